"""Other people's software against the gateway: LangChain, schemathesis, and llama.cpp as a rung."""

import os
import socket
import subprocess
from contextlib import suppress
from urllib.request import urlopen

import pytest
from fakes import END, Events, completion, until
from hypothesis import HealthCheck, Phase, given, settings

LLAMA, GGUF = os.environ.get("JEDI_TEST_LLAMA_SERVER"), os.environ.get("JEDI_TEST_GGUF")


def test_langchain_by_both_apis(client, upstream):
    from langchain_openai import ChatOpenAI

    def add(a: int, b: int) -> int:
        """Add two numbers."""

    call = {"id": "c", "type": "function", "function": {"name": "add", "arguments": '{"a": 1, "b": 2}'}}
    for responses in (False, True):
        model = ChatOpenAI(
            model="jedi", base_url=str(client.base_url), api_key="k", use_responses_api=responses
        )
        upstream.replies.update(small=completion(None, "tool_calls", tool_calls=[call]))
        asked = model.bind_tools([add]).invoke("1 + 2?")
        assert [(call["name"], call["args"]) for call in asked.tool_calls] == [("add", {"a": 1, "b": 2})]
        upstream.replies.update(small="draft 0.4", large=Events("It is ", "3", *END))
        history = [("user", "1 + 2?"), asked, {"role": "tool", "content": "3", "tool_call_id": "c"}]
        assert "".join(piece.text for piece in model.stream(history)) == "It is 3"
        assert [message["role"] for message in upstream.requests[-1]["body"]["messages"]] == [
            "user",
            "assistant",
            "tool",
        ]


def test_schemathesis_finds_no_server_error(client, upstream):
    import schemathesis

    schema = schemathesis.openapi.from_url(str(client.base_url.join("/openapi.json")))
    operations = [result.ok() for result in schema.get_all_operations()]
    assert {"/v1/chat/completions", "/v1/responses", "/v1/verify"} <= {
        one.path for one in operations if one.body
    }
    examples = int(os.environ.get("JEDI_TEST_EXAMPLES", 6))
    for operation in (one for one in operations if one.body):
        for mode in schemathesis.GenerationMode:

            @settings(max_examples=examples, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode))
            def send(case):
                assert case.call().status_code != 500, case.body

            send()


@pytest.mark.skipif(
    not (LLAMA and GGUF), reason="set JEDI_TEST_LLAMA_SERVER and JEDI_TEST_GGUF to run llama.cpp"
)
def test_a_real_llama_cpp_rung(gateway, upstream, request):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [LLAMA, "-m", GGUF, "--port", str(port), "-t", "1", "-c", "256", "-np", "1", "--no-warmup"]
    )
    request.addfinalizer(server.wait)
    request.addfinalizer(server.terminate)

    def ready():
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health") as reply:
            return reply.status == 200

    until(ready)
    client = gateway(
        f'[ladders.real]\nrungs = [{{name = "llama", base_url = "http://127.0.0.1:{port}"}}, "large"]'
    )
    question = [{"role": "user", "content": "What is the capital of France?"}]
    ask = {"model": "llama", "messages": question, "temperature": 0, "max_tokens": 10, "stop": ["."]}
    whole = client.chat.completions.create(**ask, logprobs=True).choices[0]
    assert ("Paris" in whole.message.content, whole.finish_reason, bool(whole.logprobs.content)) == (
        True,
        "stop",
        True,
    )
    chunks = list(client.chat.completions.create(**ask, stream=True))
    assert "".join(c.choices[0].delta.content or "" for c in chunks) == whole.message.content
    assert len(chunks) > 3 and not chunks[-1].jedi["attempts"][0]["tokens"]["estimated"]
    assert client.responses.create(model="llama", input=question, max_output_tokens=2).status == "incomplete"
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]
    for refused in ({"messages": picture}, {"tools": [{"type": "function"}]}):
        assert client.raw("/v1/chat/completions", ask | refused).status == 400
    for stream in (False, True):
        long = [{"role": "user", "content": "word " * 600}]
        reply = client.chat.completions.create(model="real", messages=long, stream=stream)
        receipt = (list(reply)[-1] if stream else reply).jedi
        assert (receipt["rung"], "context" in receipt["attempts"][0]["error"]) == ("large", True)
