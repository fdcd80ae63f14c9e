import asyncio
import time
from email.utils import formatdate

import pytest
from fakes import Raw, completion

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.complaints import retry_after
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.rung import Prices
from jedi_ladder.ladder.task import Task, Usage
from jedi_ladder.ladder.upstream import Upstream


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


def test_cached_input_and_thinking_are_billed_as_servers_count_them(upstream):
    counts = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    for more, usage in [
        ({"prompt_tokens_details": None, "reasoning_tokens": 5}, Usage(100, 20, reasoning_tokens=5)),
        ({"prompt_tokens_details": {"cached_tokens": 80}}, Usage(100, 20, cached_tokens=80)),
        (
            {"completion_tokens_details": {"reasoning_tokens": 30}, "total_tokens": 150},
            Usage(100, 50, reasoning_tokens=30),
        ),
    ]:
        upstream.replies["m"] = completion("hi") | {"usage": counts | more}
        assert ask(upstream.url).usage == usage
    assert Prices(2, 10, 0.5).of(Usage(100, 20, cached_tokens=80)) == pytest.approx((40 + 40 + 200) / 1e6)
    assert Prices(2, 10).of(Usage(100, 20, cached_tokens=80)) == pytest.approx(400 / 1e6)


def test_json_that_only_python_writes(upstream):
    reply = completion("half \ud83d")
    reply["choices"][0]["logprobs"] = {"content": [{"logprob": float("-inf")}]}
    upstream.replies["m"] = reply
    answer = ask(upstream.url)
    assert (answer.text, answer.completion["choices"][0]["logprobs"]["content"]) == (
        "half ?",
        [{"logprob": -9999}],
    )


@pytest.mark.parametrize(
    ("status", "body", "code", "doubt"),
    [
        (
            400,
            {"error": {"message": "Too big", "code": "context_length_exceeded"}},
            "context_length_exceeded",
            None,
        ),
        (
            400,
            {"object": "error", "message": "This model's maximum context length is 4096"},
            "context_length_exceeded",
            None,
        ),
        (
            500,
            {"error": {"message": "No room", "type": "exceed_context_size_error"}},
            "context_length_exceeded",
            None,
        ),
        (200, {"error": {"message": "Input exceeds the context window"}}, "context_length_exceeded", None),
        (400, b"prompt is too long: 9000 tokens", "context_length_exceeded", None),
        (
            400,
            {"error": {"message": "gemma does not support tools", "type": "invalid_request_error"}},
            None,
            None,
        ),
        (400, {"error": {"message": "Conversation roles must alternate"}}, None, None),
        (400, [{"error": {"message": "Invalid schema for f", "code": "invalid_value"}}], "invalid_value", 0),
        (500, {"error": {"message": "image input is not supported - hint: provide the mmproj"}}, None, None),
        (500, {"error": {"message": "Failed to parse tools: Missing tool function: {}"}}, None, 0),
        (422, {"detail": [{"msg": "Field required"}]}, None, 0),
        (400, {"error": {"message": "No", "type": "invalid_request_error"}}, None, 1),
    ],
)
def test_whose_fault_a_rejection_is(upstream, status, body, code, doubt):
    upstream.replies["m"] = Raw(body, status)
    with pytest.raises(RungError) as error:
        ask(upstream.url)
    assert (error.value.blames_request, error.value.code, error.value.doubt) == (True, code, doubt)


def test_missing_usage_is_estimated_and_marked(upstream):
    upstream.replies["m"] = completion("12345678", usage=None, reasoning_content="1234")
    assert ask(upstream.url).usage == Usage(3, 3, estimated=True)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Raw({"error": {"message": "busy, my-key"}}, 503), r"HTTP 503 \(busy, \[key\]\)"),
        (Raw({"error": {"message": "bad key my-k***"}}, 401), "^HTTP 401; check the key in MINE$"),
        (Raw({"object": "error", "message": "too long"}, 400), "too long"),
        (Raw({"error": "quota of my-key"}), r"sent an error \(quota of \[key\]\)"),
        (Raw({"choices": [{"message": None}]}), "no chat completion"),
        (Raw(b"<html>", headers={"content-type": "text/html"}), "not JSON"),
        (Raw(b"{", headers={"content-length": 99}), "cannot reach"),
        (
            Raw({"error": {"message": "no credit on my-k***y"}}, 400),
            r"on \[key\]\); check the rung's account",
        ),
        (Raw(b"[" * 300 + b"]" * 300), "not JSON"),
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
