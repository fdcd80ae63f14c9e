"""The official client against the real server on loopback."""

import json

import openai
import pytest
from fakes import Raw, completion, until

HI = [{"role": "user", "content": "Hi"}]


def test_a_climb_and_its_receipt(client, upstream):
    reply = client.chat.completions.create(model="jedi", messages=HI, seed=3, extra_body={"top_k": 4})
    assert reply.choices[0].message.content == "final"
    first, second = reply.jedi.pop("attempts")
    assert reply.jedi == {
        "id": reply._request_id,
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
    (served,) = until(lambda: client.served)
    assert (served.id, served.status, served.ladder, len(served.attempts)) == (
        reply._request_id,
        200,
        "jedi",
        2,
    )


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


@pytest.mark.parametrize(("status", "reported"), [(401, 502), (429, 429), (400, 400)])
@pytest.mark.parametrize("stream", [False, True])
def test_a_failed_ladder_is_an_error_and_is_climbed_once(client, upstream, stream, status, reported):
    upstream.replies.update(small=Raw({}, status), large=Raw({}, status))
    with pytest.raises(openai.APIStatusError, match="no rung answered") as error:
        client.chat.completions.create(model="jedi", messages=HI, stream=stream)
    assert (error.value.status_code, upstream.asked()) == (reported, ["small", "large"])


def test_unknown_fields_pass_both_ways(client, upstream):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    messages = [*HI, {"role": "assistant", "content": "Yes?", "x": 1}, {"role": "user", "content": [picture]}]
    fields = {"stop": ["x"], "logprobs": True, "top_logprobs": 2, "temperature": 1, "user": "u"}
    sent = completion("a 0.9", reasoning_content="hm", novel=[1]) | {"timings": {"ms": 3}}
    sent["choices"][0] |= {"logprobs": {"content": [{"token": "a", "logprob": -0.5}]}, "stop_reason": 7}
    sent["usage"]["prompt_tokens_details"] = {"cached_tokens": 4}
    upstream.replies["small"] = sent
    got = json.loads(client.raw("/v1/chat/completions", {"messages": messages, **fields}).text)
    assert got.pop("jedi")["attempts"][0]["tokens"]["cached"] == 4
    assert got == sent
    assert upstream.requests[0]["body"] == {"model": "small", "messages": messages, **fields}


def test_a_rungs_error_code_reaches_the_client(client, upstream):
    too_long = Raw({"error": {"message": "the request exceeds the available context size"}}, 500)
    upstream.replies.update(small=too_long, large=too_long)
    with pytest.raises(openai.BadRequestError) as error:
        client.chat.completions.create(model="jedi", messages=HI)
    assert (error.value.code, upstream.asked()) == ("context_length_exceeded", ["small", "large"])
    assert until(lambda: client.served)[0].status == 400


def test_named_ladders_and_aliases(gateway, upstream):
    client = gateway(f"""
        [ladders.eager]
        rungs = ["small", "large"]
        threshold = 0.1
        [ladders.other]
        rungs = ["small", {{name = "coder", base_url = "{upstream.url}"}}]
        [aliases]
        "gpt-4o" = "jedi"
        "vendor/mini" = "coder"
    """)
    upstream.replies["coder"] = "code"
    answered = {
        m.id: client.chat.completions.create(model=m.id, messages=HI).jedi["rung"]
        for m in client.models.list()
    }
    assert answered == {
        **dict.fromkeys(["jedi", "large", "gpt-4o"], "large"),
        **dict.fromkeys(["eager", "small"], "small"),
        **dict.fromkeys(["other", "coder", "vendor/mini"], "coder"),
    }
    assert client.models.retrieve("vendor/mini").id == "vendor/mini"
    with pytest.raises(openai.NotFoundError, match="jedi, eager, other") as error:
        client.chat.completions.create(model="gpt", messages=HI)
    assert error.value.code == "model_not_found"


def test_a_deadline_and_a_cost_cap(client, upstream):
    capped = client.chat.completions.create(
        model="jedi", messages=HI, extra_body={"jedi": {"max_cost": 1e-4}}
    )
    assert (capped.jedi["rung"], capped.jedi["stop_reason"], upstream.asked()) == (
        "small",
        "cost_cap",
        ["small"],
    )
    upstream.replies["small"] = upstream.hang
    with pytest.raises(openai.APIStatusError, match="deadline") as error:
        client.chat.completions.create(model="jedi", messages=HI, extra_headers={"x-jedi-deadline": "0.1"})
    assert error.value.status_code == 408


@pytest.mark.parametrize("stream", [False, True])
def test_the_call_is_cancelled_when_the_client_leaves(client, upstream, stream):
    upstream.replies["large"] = upstream.hang
    connection = client.connect()
    connection.request("POST", "/v1/chat/completions", json.dumps({"messages": HI, "stream": stream}))
    until(lambda: len(upstream.requests) == 2)
    connection.close()
    assert upstream.hung_up.wait(30)
    (served,) = until(lambda: client.served)
    assert (served.status, [a.cost for a in served.attempts]) == (499, [pytest.approx(50e-6), 0])
    assert "cancelled" in served.row(with_text=False).receipt


def test_verify(client):
    scored = {"p_correct": 0.25, "reasons": ["scripted"], "verifier": "scripted"}
    assert json.loads(client.raw("/v1/verify", {"task": HI, "answer": "a 0.25"}).text) == scored
    assert client.raw("/v1/verify", {"task": "q"}).status == 400
    assert client.raw("/v1/verify", {"task": "q", "answer": "unscorable"}).status == 502


def test_a_body_saved_with_a_byte_order_mark(client):
    assert client.raw("/v1/chat/completions", json.dumps({"messages": HI}).encode("utf-8-sig")).status == 200
