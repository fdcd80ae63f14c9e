import json
import threading

import openai
import pytest
from fakes import END, Events, Raw, chunk, completion, until

from jedi_ladder.gateway import exchange

HI = [{"role": "user", "content": "Hi"}]


def stream(client, **options):
    return client.chat.completions.create(model="jedi", messages=HI, stream=True, **options)


def text_and_finishes(chunks):
    choices = [choice for one in chunks for choice in one.choices]
    finishes = [choice.finish_reason for choice in choices if choice.finish_reason]
    return "".join(choice.delta.content or "" for choice in choices), finishes


@pytest.mark.parametrize("usage", [False, True])
def test_a_stream_holds_only_the_accepted_answer(client, upstream, usage):
    counted = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}
    upstream.replies.update(
        small=Events("dra", "ft 0.4", *END),
        large=Events(b": hello\n\n", "fi", "nal", END[0], counted, END[1]),
    )
    chunks = list(stream(client, stream_options={"include_usage": usage}))
    assert text_and_finishes(chunks) == ("final", ["stop"])
    assert (chunks[-1].jedi["rung"], chunks[-1].usage and chunks[-1].usage.total_tokens) == (
        "large",
        5 if usage else None,
    )
    assert chunks[-1].jedi["attempts"][1]["tokens"] == {"input": 3, "output": 2, "estimated": False}
    assert [one.choices[0].delta.role for one in chunks[:2]] == ["assistant", None]
    assert "draft" not in str(chunks)


@pytest.mark.parametrize(("live", "more"), [("large", ""), ("small", "context_size = 1")])
def test_an_answer_that_is_sure_to_stand_streams_live(gateway, upstream, live, more):
    seen = threading.Event()
    upstream.replies[live] = Events("first ", lambda: seen.wait(60), "0.1", *END)
    chunks = stream(gateway(more))
    assert next(chunks).choices[0].delta.content == "first "
    seen.set()
    assert text_and_finishes(list(chunks)) == ("0.1", ["stop"])


def test_a_chunk_that_waits_to_share_a_write_is_sent_without_a_later_one(gateway, upstream, monkeypatch):
    monkeypatch.setattr(exchange, "_SECONDS_BETWEEN_WRITES", 0.3)
    first, second = threading.Event(), threading.Event()
    upstream.replies["large"] = Events("a", lambda: first.wait(60), "b", lambda: second.wait(60), *END)
    chunks = stream(gateway("[server]\nkeep_alive = 600"))
    for text, seen in (("a", first), ("b", second)):
        assert next(chunks).choices[0].delta.content == text
        seen.set()
    assert text_and_finishes(list(chunks)) == ("", ["stop"])


def test_a_long_climb_sends_keep_alives_and_then_its_error_as_an_event(gateway, upstream):
    client, alive = gateway("[server]\nkeep_alive = 0.01"), threading.Event()
    upstream.replies.update(small=Events(lambda: alive.wait(60)), large=Raw({}, 500))
    connection = client.connect()
    connection.request("POST", "/v1/chat/completions", json.dumps({"messages": HI, "stream": True}))
    response = connection.getresponse()
    assert response.readline() == b": keep-alive\n"
    alive.set()
    data = [line[6:] for line in response.read().decode().splitlines() if line.startswith("data: ")]
    assert (json.loads(data[0])["error"]["code"], data[1:]) == ("all_rungs_failed", ["[DONE]"])


def test_a_cut_stream_is_never_a_stop(client, upstream):
    for ending in ([], [END[1]], [b'data: {"choi'], [chunk(finish="abort")]):
        upstream.replies["large"] = Events("half", *ending)
        assert text_and_finishes(list(stream(client))) == ("half", ["length"])
    upstream.replies["large"] = Events("half", {"error": {"message": "overloaded"}})
    chunks = []
    with pytest.raises(openai.APIError, match="overloaded"):
        chunks.extend(stream(client))
    assert text_and_finishes(chunks) == ("half", [])
    assert until(lambda: client.served[4:])[0].status == 502


def test_a_top_rung_that_fails_before_it_writes_gives_way(client, upstream):
    upstream.replies["large"] = Events(chunk("", role="assistant"), "\n", {"error": "overloaded"})
    chunks = list(stream(client))
    assert (text_and_finishes(chunks), chunks[-1].jedi["stop_reason"]) == (
        ("draft 0.4", ["stop"]),
        "fallback",
    )


def test_at_a_deadline_the_whole_answer_in_hand_beats_half_of_one(client, upstream):
    upstream.replies["large"] = Events("half", upstream.hang)
    held = list(stream(client, extra_body={"jedi": {"deadline": 0.7}}))
    assert (text_and_finishes(held), held[-1].jedi["stop_reason"]) == (("draft 0.4", ["stop"]), "deadline")
    upstream.replies["small"] = Raw({}, 500)
    live = list(stream(client, extra_body={"jedi": {"deadline": 0.7}}))
    assert (text_and_finishes(live), live[-1].jedi["stop_reason"]) == (("half", ["length"]), "deadline")


@pytest.mark.parametrize("model", ["jedi", "small"])
def test_tool_calls_reasoning_and_unknown_fields_come_out_whole(client, upstream, model):
    def fragment(**call):
        return chunk(tool_calls=[call], role="assistant")

    upstream.replies["small"] = Events(
        chunk(reasoning_content="h"),
        chunk(reasoning_content="m") | {"novel": 1},
        fragment(id="a", function={"name": "f", "arguments": '{"x"'}),
        fragment(function={"arguments": ": 1}"}),
        fragment(id="b", function={"name": "f", "arguments": "{}"}),
        chunk(finish="tool_calls"),
    )
    tools = [{"type": "function", "function": {"name": "f"}}]
    with client.chat.completions.stream(model=model, messages=HI, tools=tools) as events:
        reply = events.get_final_completion()
    message = reply.choices[0].message
    assert [(call.id, call.function.arguments) for call in message.tool_calls] == [
        ("a", '{"x": 1}'),
        ("b", "{}"),
    ]
    assert (message.role, message.reasoning_content, reply.choices[0].finish_reason) == (
        "assistant",
        "hm",
        "tool_calls",
    )


def test_several_choices_and_a_server_that_ignores_stream(client, upstream):
    ends = [chunk(finish="stop", index=index) for index in (1, 0)]
    upstream.replies["small"] = Events(chunk("b 0.9", index=1), chunk("a 0.9"), *ends)
    with client.chat.completions.stream(model="jedi", messages=HI, n=2) as events:
        assert [choice.message.content for choice in events.get_final_completion().choices] == [
            "a 0.9",
            "b 0.9",
        ]
    upstream.replies["small"] = completion("whole 0.9")
    assert text_and_finishes(list(stream(client))) == ("whole 0.9", ["stop"])
