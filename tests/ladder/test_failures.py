import json
import socket
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from jedi_ladder.errors import InputError
from jedi_ladder.ladder import schemas
from jedi_ladder.ladder.failures import check_request, hard_failures
from jedi_ladder.ladder.task import Answer, Task

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": CITY}}
CLOCK = {"type": "function", "function": {"name": "clock"}}
SHELL = {"type": "custom", "custom": {"name": "shell"}}
TOOLS = {"tools": [WEATHER, CLOCK, SHELL]}
OBJECT = {"response_format": {"type": "json_object"}}


def task(**params):
    return Task([{"role": "user", "content": "Hi"}], params=params)


def formatted(schema):
    return task(response_format={"type": "json_schema", "json_schema": {"name": "x", "schema": schema}})


def faults(schema, value):
    return hard_failures(formatted(schema), Answer(json.dumps(value)))


def call(name="weather", arguments='{"city": "Oslo"}'):
    return {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}


def calls(*made):
    return Answer("", finish="tool_calls", tool_calls=made)


def only(mode, *tools):
    return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": list(tools)}}


@pytest.mark.parametrize(
    ("params", "answer", "reason"),
    [
        ({}, Answer("Hello"), None),
        (OBJECT, Answer(" "), "empty"),
        (OBJECT, Answer('{"a": ', finish="length"), "cut off"),
        (OBJECT, Answer(' {"a": 1}\n'), None),
        (OBJECT, Answer('```json\n{"a": 1}\n```'), "not JSON"),
        (OBJECT, Answer('{"a": NaN}'), "not JSON"),
        (OBJECT, Answer("[" * 100_000), "not JSON"),
        (OBJECT, Answer("[1]"), "not an object"),
        (OBJECT, Answer("{}", completion={"choices": [{"message": {"content": "a</think>{}"}}]}), "not JSON"),
        ({"response_format": {"type": "text"}}, Answer("Hello"), None),
        (OBJECT | TOOLS, calls(call()), None),
        (TOOLS, Answer("Hello"), None),
        (TOOLS, calls(call(), call("clock", "")), None),
        (TOOLS, calls({"type": "custom", "custom": {"name": "shell", "input": "ls"}}), None),
        (TOOLS, calls(call("wether")), "'wether', which is not one"),
        ({}, calls(call()), "not one of the request's tools"),
        ({"tools": [{"type": "web_search"}]}, calls(call("search")), None),
        (TOOLS, calls(call(arguments="{'city': 1}")), "not JSON"),
        (TOOLS, calls(call(arguments="[]")), "not an object"),
        (TOOLS, calls(call(arguments="")), "'city' is a required property"),
        (TOOLS, calls(call(), call(arguments='{"city": 1}')), "1 is not of type 'string' (at $.city)"),
        (TOOLS, calls(call(arguments={"city": "Oslo", "day": 1})), "'day' is not allowed"),
        (TOOLS | {"tool_choice": "required"}, Answer("Hello"), "requires a tool call"),
        (TOOLS | {"tool_choice": "required"}, calls(call()), None),
        (TOOLS | {"tool_choice": "none"}, calls(call()), "does not allow"),
        (TOOLS | {"tool_choice": CLOCK}, calls(call()), "does not allow"),
        (TOOLS | {"tool_choice": SHELL}, Answer("Hello"), "requires a tool call"),
        (TOOLS | {"tool_choice": WEATHER}, calls(call()), None),
        (TOOLS | {"tool_choice": only("auto", CLOCK)}, Answer("Hello"), None),
        (TOOLS | {"tool_choice": only("auto", CLOCK)}, calls(call()), "does not allow"),
        (TOOLS | {"tool_choice": only("required", CLOCK)}, Answer("Hello"), "requires a tool call"),
        (TOOLS | {"parallel_tool_calls": False}, calls(call(), call()), "makes 2 calls"),
        ({"functions": [WEATHER["function"]]}, calls(call()["function"]), None),
        ({"functions": [WEATHER["function"]]}, calls(call(arguments="{}")["function"]), "required property"),
        ({"functions": [{"name": "f"}], "function_call": {"name": "f"}}, Answer("Hello"), "requires"),
    ],
)
def test_each_fault_has_one_reason(params, answer, reason):
    found = hard_failures(task(**params), answer)
    assert [reason in text for text in found] == ([True] if reason else [])


class Node(BaseModel):
    name: str = Field(pattern=r"^[a-z]+$")
    children: list["Node"] = []


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (
            Node.model_json_schema(),
            {"name": "a", "children": [{"name": "b"}]},
            {"name": "a", "children": [{}]},
        ),
        ({"pattern": r"^[\u0041-\u005a]\p{L}+$"}, "José", "josé"),
        ({"pattern": "^(a+)+$"}, "aaa", "a" * 5000 + "!"),
        (
            {"patternProperties": {"^(a+)+$": {}}, "additionalProperties": False},
            {"a": 1},
            {"a" * 99 + "!": 1},
        ),
        ({"patternProperties": {"^n_": {"type": "number"}}}, {"n_a": 1, "b": ""}, {"n_a": ""}),
        ({"additionalProperties": {"type": "number"}}, {"a": 1}, {"a": ""}),
        ({"uniqueItems": True}, [1, True], [{"a": n % 4999} for n in range(5000)]),
        ({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": False}, {"a": 1}, {"b": 1}),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"properties": {"a": {"type": "string", "nullable": True}}}, {"a": None}, {"a": 1}),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]}, [""], [1]),
        (
            {"items": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}},
            [],
            ["a" * 99 + "!"],
        ),
        ({"pattern": "^(?!x)", "maxLength": 2}, "ab", "abc"),
    ],
)
def test_a_schema_tells_good_from_bad(schema, good, bad):
    check_request(formatted(schema))
    assert faults(schema, good) == ()
    (reason,) = faults(schema, bad)
    assert reason.startswith("response_format is not met") and len(reason) < 300


def fan_out(keyword, leaf, **more):
    levels = {str(n): {keyword: [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    return {**more, "$ref": "#/$defs/0", "$defs": levels | {"40": leaf}}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "dict"},
        {"required": "abc"},
        {"properties": [1]},
        {"$schema": {}},
        {"$ref": "#/$defs/absent"},
        {"$ref": "#"},
        {"anyOf": [{"$ref": "#"}, {"$ref": "#"}]},
        {"unevaluatedProperties": False, "$ref": "#"},
        {"properties": {"a": {"pattern": "("}}},
        {"properties": {"a": {"not": {"pattern": "^(?!a)"}}}},
        {"unevaluatedProperties": False, "patternProperties": {"^(a+)+$": {}}},
        fan_out("allOf", {}),
        fan_out("anyOf", {"type": "string"}),
        fan_out("allOf", {}, unevaluatedProperties=False),
    ],
)
def test_a_schema_with_no_verdict_is_not_the_answers_fault(schema, monkeypatch):
    monkeypatch.setattr(schemas, "SCHEMA_SECONDS", 0.1)
    assert faults(schema, {"a": "a", "a" * 99 + "!": 1}) == ()


def test_a_reference_opens_no_url_and_no_file(tmp_path):
    (tmp_path / "s.json").write_text('{"type": "string"}')
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/s.json"
        for schema in (
            *({key: url} for key in ("$ref", "$dynamicRef", "$schema")),
            {"$id": url, "$ref": "other.json"},
            {"$ref": (tmp_path / "s.json").as_uri()},
        ):
            assert faults(schema, 1) == ()
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_requests_past_the_limits_are_refused_with_the_cause():
    deep = {}
    for _ in range(101):
        deep = {"items": deep}
    with pytest.raises(InputError, match="response_format nests over 100"):
        check_request(formatted(deep))
    with pytest.raises(InputError, match=r"'big'.*1,048,576 bytes"):
        check_request(task(functions=[{"name": "big", "parameters": {"enum": ["x" * 99] * 11_000}}]))
    with pytest.raises(InputError, match="2,049 tools"):
        check_request(task(tools=[CLOCK] * 2049))
    check_request(formatted({"properties": {str(n): CITY for n in range(5000)}, "title": "{" * 200}))


WORDS = st.sampled_from(
    [
        *("type", "function", "name", "parameters", "json_schema", "json_object", "schema", "allowed_tools"),
        *("tools", "mode", "required", "none", "arguments", "properties", "items", "$ref", "#", "$id"),
        *("enum", "pattern", "anyOf", "multipleOf", "additionalProperties"),
    ]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(ANY_JSON, ANY_JSON)
def test_any_json_in_any_field_gives_reasons_and_no_error(field, value):
    names = ("tools", "functions", "tool_choice", "function_call", "response_format")
    for request in (formatted(field), *(task(**TOOLS | {name: field}) for name in names)):
        check_request(request)
        for answer in (Answer(json.dumps(value)), calls(call(arguments=value)), calls({"function": value})):
            assert all(isinstance(reason, str) for reason in hard_failures(request, answer))


def test_the_schema_library_is_not_imported_until_it_is_needed():
    code = "import sys, jedi_ladder.ladder.failures; sys.exit('jsonschema' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
