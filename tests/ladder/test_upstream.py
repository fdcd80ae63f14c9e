import asyncio
import time
from email.utils import formatdate

import pytest
from fakes import Raw, completion

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.task import Task, Usage
from jedi_ladder.ladder.upstream import Upstream, retry_after


def ask(url, params=None, **settings):
    async def once():
        model = Upstream(RungConfig(name="m", base_url=url, **settings))
        try:
            return await model.ask(Task.of("What is up?", params=params))
        finally:
            await model.aclose()

    return asyncio.run(once())


def test_a_key_goes_only_to_the_rung_that_names_it(upstream, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient\nAuthorization: Bearer ambient")
    monkeypatch.setenv("MINE", "my-key\n")
    upstream.replies["m"] = "hi"
    ask(upstream.url)
    ask(upstream.url, api_key_env="MINE")
    assert [request["headers"].get("authorization") for request in upstream.requests] == [
        None,
        "Bearer my-key",
    ]
    assert "ambient" not in str(upstream.requests)


def test_the_request_arrives_unchanged_but_for_the_caps_name(upstream):
    upstream.replies["m"] = "hi"
    ask(upstream.url, {"max_tokens": 5, "top_k": 3}, cap_field="max_completion_tokens")
    assert upstream.requests[0]["path"] == "/v1/chat/completions"
    assert upstream.requests[0]["body"] == {
        "model": "m",
        "messages": [{"role": "user", "content": "What is up?"}],
        "top_k": 3,
        "max_completion_tokens": 5,
    }


@pytest.mark.parametrize(
    ("reply", "text", "finish"),
    [
        (completion([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]), "ab", "stop"),
        (completion("<think>hm</think>\n4", "end_turn"), "4", "stop"),
        (completion("hm</think>4", "eos"), "4", "stop"),
        (completion("Close it with `</think>`.", None), "Close it with `</think>`.", "stop"),
        (completion("<think>and on and on", "length"), "", "length"),
        (completion(None, "abort", reasoning="hm"), "", "length"),
    ],
)
def test_replies_as_servers_write_them(upstream, reply, text, finish):
    upstream.replies["m"] = reply
    answer = ask(upstream.url)
    assert (answer.text, answer.finish) == (text, finish)


def test_missing_usage_is_estimated_and_marked(upstream):
    upstream.replies["m"] = completion("12345678", usage=None, reasoning_content="1234")
    assert ask(upstream.url).usage == Usage(3, 3, estimated=True)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Raw({"error": {"message": "busy, my-key"}}, 503), r"HTTP 503 \(busy, \[key\]\)"),
        (Raw({"error": {"message": "bad key my-k***"}}, 401), "^HTTP 401; check the key in MINE$"),
        (Raw({"object": "error", "message": "too long"}, 400), "too long"),
        (Raw({"error": "quota of my-key"}), r"no chat completion \(quota of \[key\]\)"),
        (Raw({"choices": [{"message": None}]}), "no chat completion"),
        (Raw(b"<html>", headers={"content-type": "text/html"}), "not JSON"),
        (Raw(b"{", headers={"content-length": 99}), "cannot reach"),
        (Raw({}, 307, {"location": "/elsewhere"}), "redirects"),
    ],
)
def test_a_fault_is_named_and_not_retried(upstream, monkeypatch, reply, message):
    monkeypatch.setenv("MINE", "my-key")
    upstream.replies["m"] = reply
    with pytest.raises(RungError, match=message):
        ask(upstream.url, api_key_env="MINE")
    assert len(upstream.requests) == 1


def test_silence_and_refusal(upstream, dead_url):
    upstream.replies["m"] = upstream.hang
    with pytest.raises(RungError, match="timed out"):
        ask(upstream.url, timeout=0.1)
    with pytest.raises(RungError, match=r"cannot reach .* start its server"):
        ask(dead_url)


def test_retry_after_in_each_form():
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert retry_after({"retry-after": "9"}) == 9
    assert retry_after({"retry-after": formatdate(time.time() + 600, usegmt=True)}) == pytest.approx(
        600, abs=60
    )
    assert retry_after({"retry-after": "soon"}) is None
