"""The official client against the real server on loopback."""

import http.client
import json
import socket
import subprocess
import sys
import threading

import openai
import pytest
import uvicorn
from fakes import Raw, ReadsTheScore, completion

from jedi_ladder import AsyncJedi
from jedi_ladder.gateway.app import create_app
from jedi_ladder.gateway.guards import MAX_BODY_BYTES

HI = [{"role": "user", "content": "Hi"}]


@pytest.fixture
def client(ladder, upstream):
    upstream.replies.update(small="draft 0.4", large="final")
    server = uvicorn.Server(
        uvicorn.Config(create_app(AsyncJedi(verifier=ReadsTheScore())), log_level="error")
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        with openai.OpenAI(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}/v1", api_key="mine"
        ) as client:
            yield client
        server.should_exit = True
        thread.join()


def post(client, path, body, **headers):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
    connection.request("POST", path, body if isinstance(body, bytes) else json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_a_climb_and_its_receipt(client, upstream):
    reply = client.chat.completions.create(model="jedi", messages=HI, seed=3, extra_body={"top_k": 4})
    assert reply.choices[0].message.content == "final"
    first, second = reply.jedi.pop("attempts")
    assert reply.jedi == {
        "rung": "large",
        "confidence": None,
        "stop_reason": "top_rung",
        "cost": pytest.approx(550e-6),
        "verifier": "scripted",
    }
    assert (first["rung"], first["confidence"], first["reasons"]) == ("small", 0.4, ["scripted"])
    assert second["tokens"] == {"input": 10, "output": 20, "estimated": False}
    assert upstream.requests[1]["body"] == {"model": "large", "messages": HI, "seed": 3, "top_k": 4}
    assert "mine" not in str(upstream.requests)


@pytest.mark.parametrize(
    ("options", "rung"),
    [
        ({"extra_body": {"jedi": {"threshold": 0.3}}}, "small"),
        ({"extra_headers": {"x-jedi-threshold": "0"}}, "small"),
        ({"extra_headers": {"x-jedi-threshold": "0"}, "extra_body": {"jedi": {"threshold": 1}}}, "large"),
        ({"model": "small"}, "small"),
    ],
)
def test_one_requests_dial(client, upstream, options, rung):
    assert client.chat.completions.create(**{"model": "jedi", "messages": HI, **options}).jedi["rung"] == rung
    assert "jedi" not in upstream.requests[0]["body"]


@pytest.mark.parametrize("usage", [False, True])
def test_a_stream_holds_only_the_accepted_answer(client, usage):
    options = {"stream": True, "stream_options": {"include_usage": usage}}
    chunks = list(client.chat.completions.create(model="jedi", messages=HI, **options))
    assert "".join(c.delta.content or "" for chunk in chunks for c in chunk.choices) == "final"
    assert "draft" not in str(chunks)
    assert [c.finish_reason for chunk in chunks for c in chunk.choices][-1] == "stop"
    assert (chunks[-1].jedi["rung"], bool(chunks[-1].usage)) == ("large", usage)


def test_streamed_tool_calls_come_out_whole(client, upstream):
    calls = [{"id": n, "type": "function", "function": {"name": n, "arguments": "{}"}} for n in "ab"]
    upstream.replies["small"] = completion(None, "tool_calls", tool_calls=calls)
    with client.chat.completions.stream(model="jedi", messages=HI) as stream:
        choice = stream.get_final_completion().choices[0]
    assert ([call.function.name for call in choice.message.tool_calls], choice.finish_reason) == (
        ["a", "b"],
        "tool_calls",
    )


@pytest.mark.parametrize(("status", "reported"), [(500, 502), (401, 502), (400, 400)])
@pytest.mark.parametrize("stream", [False, True])
def test_a_failed_ladder_is_an_error_and_is_climbed_once(client, upstream, stream, status, reported):
    upstream.replies.update(small=Raw({}, status), large=Raw({}, status))
    with pytest.raises(openai.APIStatusError, match="no rung answered") as error:
        client.chat.completions.create(model="jedi", messages=HI, stream=stream)
    assert (error.value.status_code, upstream.asked()) == (reported, ["small", "large"])


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"{", {}, 400, "not JSON"),
        ([], {}, 400, "object"),
        ({}, {}, 400, "messages is missing"),
        ({"messages": []}, {}, 400, "empty"),
        ({"messages": ["Hi"]}, {}, 400, "list of objects"),
        ({"messages": HI, "model": "gpt"}, {}, 404, "jedi, small, large"),
        ({"messages": HI, "max_tokens": "9"}, {}, 400, "max_tokens"),
        ({"messages": HI, "jedi": {"threshold": True}}, {}, 400, "from 0 to 1"),
        ({"messages": HI, "jedi": {"treshold": 1}}, {}, 400, "jedi.treshold"),
        ({"messages": HI, "x": json.loads("[" * 300 + "]" * 300)}, {}, 400, "nesting"),
        ({"messages": HI}, {"x-jedi-threshold": "nan"}, 400, "from 0 to 1"),
        ({"messages": HI}, {"origin": "https://page.test"}, 403, "other web pages"),
        ({"messages": HI}, {"origin": "http://page.test:80", "host": "page.test:80"}, 403, "other web pages"),
        (b"", {"content-length": str(MAX_BODY_BYTES + 1)}, 413, "32 MiB"),
    ],
)
def test_bad_requests_cost_nothing(client, upstream, body, headers, status, cause):
    got, reply = post(client, "/v1/chat/completions", body, **headers)
    assert (got, upstream.requests) == (status, [])
    assert cause in reply["error"]["message"]


def test_models_and_verify(client):
    assert [model.id for model in client.models.list()] == ["jedi", "small", "large"]
    assert client.models.retrieve("small").id == "small"
    scored = {"p_correct": 0.25, "reasons": ["scripted"], "verifier": "scripted"}
    assert post(client, "/v1/verify", {"task": HI, "answer": "a 0.25"}) == (200, scored)
    assert post(client, "/v1/verify", {"task": "q"})[0] == 400


def test_the_command_serves_on_loopback(ladder, upstream):
    upstream.replies.update(small="", large="final")
    command = [sys.executable, "-m", "jedi_ladder", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            client = openai.OpenAI(base_url=url, api_key="none")
            assert client.chat.completions.create(model="jedi", messages=HI).jedi["verifier"] == "evidence"
            assert client.get(url.replace("/v1", "/health"), cast_to=object)["status"] == "ok"
        finally:
            server.terminate()
