import openai
import pytest
from fakes import END, Events, Raw, chunk, completion
from pydantic import BaseModel

TOOL = {"type": "function", "name": "f", "parameters": {"type": "object"}}


def test_a_response_and_its_receipt(client, upstream):
    upstream.replies["large"] = completion("final", reasoning="hm")
    reply = client.responses.create(
        model="jedi",
        input="Hi",
        instructions="Be brief",
        max_output_tokens=99,
        store=False,
        reasoning={"effort": "low"},
        tools=[],
        extra_body={"top_k": 3},
    )
    assert (reply.output_text, reply.status, reply.jedi["rung"]) == ("final", "completed", "large")
    assert (reply.output[0].content[0].text, reply.usage.total_tokens) == ("hm", 30)
    assert upstream.requests[0]["body"] == {
        "model": "small",
        "messages": [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}],
        "max_tokens": 99,
        "reasoning_effort": "low",
        "top_k": 3,
    }


def test_a_function_call_and_its_output_go_round(client, upstream):
    calls = [{"id": n, "type": "function", "function": {"name": "f", "arguments": "{}"}} for n in "ab"]
    upstream.replies["small"] = completion("Looking", "tool_calls", tool_calls=calls, reasoning="hm")
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AA=="}
    items = [{"role": "user", "content": [{"type": "input_text", "text": "Hi"}, picture]}]
    choice = {"type": "function", "name": "f"}
    with client.responses.stream(model="jedi", input=items, tools=[TOOL], tool_choice=choice) as events:
        done = [event.item.type for event in events if event.type == "response.output_item.done"]
        output = events.get_final_response().output
    assert (
        done == [item.type for item in output] == ["reasoning", "message", "function_call", "function_call"]
    )
    results = [
        {"type": "function_call_output", "call_id": item.call_id, "output": "7"} for item in output[2:]
    ]
    client.responses.create(model="large", input=[*items, *output, *results])
    first, second = (request["body"] for request in upstream.requests)
    assert first["tools"] == [
        {"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}
    ]
    assert first["tool_choice"] == {"type": "function", "function": {"name": "f"}}
    assert first["messages"][0]["content"][1] == {
        "type": "image_url",
        "image_url": {"url": picture["image_url"]},
    }
    assert second["messages"][1:] == [
        {"role": "assistant", "content": "Looking", "tool_calls": calls},
        *({"role": "tool", "tool_call_id": n, "content": "7"} for n in "ab"),
    ]


def test_structured_output(client, upstream):
    class Jars(BaseModel):
        count: int

    upstream.replies["large"] = '{"count": 168}'
    assert client.responses.parse(model="jedi", input="Hi", text_format=Jars).output_parsed == Jars(count=168)
    assert upstream.requests[0]["body"]["response_format"]["json_schema"]["name"] == "Jars"


def test_a_stream_ends_as_its_answer_did(client, upstream):
    for ending, last in ((END, "completed"), ((), "incomplete"), ([{"error": "overloaded"}], "failed")):
        upstream.replies["large"] = Events("fi", chunk("nal"), *ending)
        events = list(client.responses.create(model="jedi", input="Hi", stream=True))
        assert [event.type.removeprefix("response.") for event in events] == [
            *("created", "in_progress", "output_item.added", "content_part.added"),
            *("output_text.delta", "output_text.delta", "output_text.done"),
            *("content_part.done", "output_item.done", last),
        ]
        assert [event.sequence_number for event in events] == list(range(10))
        assert (events[-1].response.output_text, events[-1].response.jedi["rung"]) == ("final", "large")


def test_what_cannot_be_translated_is_refused(client, upstream):
    for fields, cause in [
        ({"previous_response_id": "resp_1"}, "keeps none"),
        ({"tools": [{"type": "web_search"}]}, "only function tools"),
        ({"input": [{"type": "item_reference", "id": "x"}]}, r"input\[0\]"),
        ({"input": [{"type": "function_call_output", "output": "7"}]}, "needs a call_id"),
        ({"input": [{"role": "user", "content": [{"type": "input_image", "file_id": "f"}]}]}, "image_url"),
    ]:
        with pytest.raises(openai.BadRequestError, match=cause):
            client.responses.create(**{"model": "jedi", "input": "Hi", **fields})
    assert upstream.requests == []
    upstream.replies.update(small=Raw({}, 500), large=Raw({}, 500))
    with pytest.raises(openai.InternalServerError, match="no rung answered"):
        client.responses.create(model="jedi", input="Hi", stream=True)
