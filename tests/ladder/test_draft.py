"""Streams as real servers write them."""

import json
from itertools import pairwise

import pytest
from fakes import chunk
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.events import EventReader
from jedi_ladder.ladder.loops import is_looping
from jedi_ladder.ladder.reading import Reading
from jedi_ladder.ladder.task import Task


def read(*chunks):
    reading = Reading(Task.of("q"), lambda chunks: None, None, False)
    for one in chunks:
        reading.hear([chunk(one) if isinstance(one, str) else one])
    return reading.answer("m")


@given(st.lists(st.integers(0, 90)), st.sampled_from([b"\n", b"\r\n"]))
def test_events_may_be_split_anywhere(cuts, newline):
    body = '\ufeff: hi\n\nevent: x\ndata: {"a":\ndata: "é"}\n\n\ndata:[2]\n\nerror: {"b": 1}\n\ndata: 3'
    body, reader = body.encode().replace(b"\n", newline), EventReader()
    places = [0, *sorted(cuts), len(body)]
    events = [event for a, b in pairwise(places) for event in reader.feed(body[a:b])]
    assert list(map(json.loads, events + reader.close())) == [{"a": "é"}, [2], {"error": {"b": 1}}, 3]


def call(arguments, name=None, **fields):
    return chunk(
        tool_calls=[{"function": {"arguments": arguments} | ({"name": name} if name else {}), **fields}]
    )


@pytest.mark.parametrize(
    "fragments",
    [
        [call('{"a"', "f", id="1"), call(":1}"), call("{}", "g", id="2")],
        [
            call('{"a"', "f", id="1", index=0),
            call(":1}", index=0),
            call("{", "g", id="2", index=0),
            call("}", index=0),
        ],
        [call('{"a"', "f", id="1", index=1), call("{}", "g", id="2", index=2), call(":1}", index=1)],
        [call('{"a"', "f", id="1"), call("{}", "g", id="2"), call(":1}", "f", id="1")],
        [call({"a": 1}, "f", id="", index=0), call("{}", "g", id="", index=0)],
    ],
    ids=["no index", "one index", "interleaved", "repeated id and name", "no id"],
)
def test_tool_calls_are_told_apart(fragments):
    calls = read(*fragments).tool_calls
    assert [c["function"] for c in calls] == [
        {"name": "f", "arguments": '{"a":1}'},
        {"name": "g", "arguments": "{}"},
    ]
    assert len({c["id"] for c in calls}) == 2


def test_split_tags_parts_and_finish_reasons():
    parts = chunk([{"type": "thinking", "text": "hm"}, {"type": "text", "text": "4"}])
    answer = read("hm</th", "ink>", parts, chunk(finish="end_turn"), {"choices": None, "usage": None})
    assert (answer.text, answer.finish, answer.usage.estimated) == ("4", "stop", True)
    assert read("4").finish == read("4", chunk(finish="abort")).finish == "length"


JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.text("ab", max_size=2),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["id", "index", "function", "name", "arguments", "type"]), inner, max_size=3
        )
    ),
    max_leaves=5,
)
DELTA = st.dictionaries(
    st.sampled_from(["content", "tool_calls", "function_call", "reasoning", "role"]), JSON
)


@given(
    st.lists(
        st.fixed_dictionaries({"delta": DELTA | JSON, "logprobs": JSON, "finish_reason": JSON}), max_size=3
    )
)
def test_no_stream_breaks_the_reader(choices):
    try:
        answer = read(*({"choices": [choice]} for choice in choices))
    except RungError:
        return
    assert answer is None or isinstance(answer.shown, str)


@pytest.mark.parametrize(
    ("text", "looping"),
    [
        ("Well. " + "I should check this again. " * 60, True),
        ("!" * 1200, True),
        ("".join(f"\n{n}. Drink more water." for n in range(90)), True),
        (" ".join(map(str, range(300))) * 5, True),
        (" ".join(map(str, range(300))) * 2, False),
        ("la " * 200, False),
        ("".join(f"| {n} | 0 | 0 | same words in every row |\n" for n in range(300)), False),
        ("-" * 1200 + " and then it went on", False),
    ],
    ids=range(8),
)
def test_loops(text, looping):
    assert is_looping(text) is looping
