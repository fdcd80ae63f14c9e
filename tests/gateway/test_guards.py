import json
from concurrent.futures import ThreadPoolExecutor

from fakes import until

HI = [{"role": "user", "content": "Hi"}]
CHAT = "/v1/chat/completions"
BAD = [
    (b"{", {}, 400, "not JSON"),
    ([], {}, 400, "object"),
    ({}, {}, 400, "messages is missing"),
    ({"messages": []}, {}, 400, "empty"),
    ({"messages": ["Hi"]}, {}, 400, "list of objects"),
    ({"messages": HI * 6}, {}, 400, "max_messages"),
    ({"messages": HI, "max_tokens": "9"}, {}, 400, "max_tokens"),
    ({"messages": HI, "temperature": "hot"}, {}, 400, "temperature"),
    ({"messages": HI, "n": 0}, {}, 400, "n should be"),
    ({"messages": HI, "tools": [{"type": "function"}] * 5000}, {}, 400, "tools"),
    ({"messages": HI, "jedi": {"threshold": True}}, {}, 400, "from 0 to 1"),
    ({"messages": HI, "jedi": {"treshold": 1}}, {}, 400, "jedi.treshold"),
    ({"messages": HI, "jedi": {"deadline": -1}}, {}, 400, "seconds"),
    ({"messages": HI, "x": json.loads("[" * 300 + "]" * 300)}, {}, 400, "nesting"),
    (b"[" * 100_000, {}, 400, "not JSON"),
    ({"messages": HI}, {"x-jedi-threshold": "nan"}, 400, "from 0 to 1"),
    ({"messages": HI}, {"x-jedi-max-cost": "cheap"}, 400, "dollars"),
    ({"messages": HI}, {"origin": "https://page.test"}, 403, "other web pages"),
    ({"messages": HI}, {"origin": "null"}, 403, "other web pages"),
    ({"messages": HI}, {"origin": "http://localhost:1"}, 403, "other web pages"),
    ({"messages": HI}, {"origin": "http://page.test:80", "host": "page.test:80"}, 403, "other web pages"),
    (b"", {"content-length": str(2**20 + 1)}, 413, "1 MiB"),
    (b"100001\r\n" + b" " * (2**20 + 1) + b"\r\n", {"transfer-encoding": "chunked"}, 413, "1 MiB"),
]


def test_bad_requests_cost_nothing(gateway, upstream):
    client = gateway("[server]\nmax_body_mib = 1\nmax_messages = 5")
    for body, headers, status, cause in BAD:
        reply = client.raw(CHAT, body, **headers)
        error = json.loads(reply.text)["error"]
        assert (reply.status, cause in error["message"]) == (status, True), error
        assert set(error) == {"message", "type", "param", "code"}
    assert (upstream.requests, client.served) == ([], [])


def test_with_no_keys_a_rebound_name_cannot_read_and_our_own_page_can_ask(client):
    assert client.raw("/metrics", host="page.test:8000").status == 403
    assert client.raw(CHAT, {"messages": HI}, host="localhost:8", origin="http://localhost:8").status == 200


def test_keys_guard_all_but_health_and_the_empty_page(gateway, upstream, monkeypatch):
    monkeypatch.setenv("TEAM_KEYS", "one, two,")
    client = gateway('[server]\napi_keys_env = "TEAM_KEYS"')
    for key in ("", "Bearer", "Bearer on", "Bearer one, two", "Basic one", "Bearer é"):
        assert client.raw(CHAT, {"messages": HI}, authorization=key).status == 401
    for path in ("/v1/models", "/metrics", "/dashboard/data", "/openapi.json", "/absent"):
        assert client.raw(path).status == 401
    assert [client.raw(path).status for path in ("/health", "/dashboard")] == [200, 200]
    assert upstream.requests == []
    site = {"host": "jedi.team.test", "origin": "https://jedi.team.test"}
    for key in ("Bearer one", "bearer two"):
        assert client.raw(CHAT, {"messages": HI}, authorization=key, **site).status == 200


def test_too_many_in_flight_is_a_quick_429(gateway, upstream):
    client = gateway("[server]\nmax_in_flight = 1")
    upstream.replies["large"] = upstream.hang
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.raw, CHAT, {"messages": HI})
        until(lambda: upstream.requests)
        second = client.raw(CHAT, {"messages": HI})
        assert (second.status, second.headers["retry-after"], client.raw("/health").status) == (429, "1", 200)
        upstream.closing.set()
        assert first.result().status == 200
    assert client.raw(CHAT, {"messages": HI}).status == 200
