"""Faults that send an answer up the ladder whatever a verifier would say of it."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

from jedi_ladder.errors import InputError
from jedi_ladder.ladder import demands
from jedi_ladder.ladder.demands import check_request
from jedi_ladder.ladder.task import Answer, Json, Task

__all__ = ["check_request", "hard_failures"]

# The CPU time that all the schema checks of one answer may take. Past it, the answer is not blamed.
SCHEMA_SECONDS = 0.25
_MOST_REASONS = 5


def hard_failures(task: Task, answer: Answer) -> tuple[str, ...]:
    faults = {
        "the answer is empty": not answer.shown,
        "the answer was cut off": answer.cut_off,
        "the model refused": answer.refused,
    }
    reasons = tuple(reason for reason, found in faults.items() if found)
    if reasons or not (task.params or answer.tool_calls):
        return reasons
    return tuple(dict.fromkeys(islice(_form_faults(task.params, answer), _MOST_REASONS)))


def _form_faults(params: Json, answer: Answer) -> Iterator[str]:
    tools = demands.offered_tools(params)
    required, allowed = demands.read_choice(params)
    if not answer.tool_calls:
        if required and tools:
            yield "tool_choice requires a tool call, and the answer makes none"
        elif (kind := demands.format_type(params)) in ("json_object", "json_schema"):
            schema = demands.format_schema(params)
            if fault := _json_fault(
                _content(answer), schema, SCHEMA_SECONDS, is_object=kind == "json_object"
            ):
                yield f"response_format is not met: {fault}"
        return

    if len(answer.tool_calls) > 1 and params.get("parallel_tool_calls") is False:
        yield f"parallel_tool_calls is false, and the answer makes {len(answer.tool_calls)} calls"
    seconds = SCHEMA_SECONDS / len(answer.tool_calls)
    for call in answer.tool_calls:
        name = demands.name_of(call)
        if name not in tools and "" not in tools:
            yield f"the answer calls {name[:64]!r}, which is not one of the request's tools"
        elif allowed is not None and name not in allowed:
            yield f"the answer calls {name[:64]!r}, which tool_choice does not allow"
        elif name and name in tools and tools[name].get("type", "function") == "function":
            # Some servers write no arguments as "", which clients read as an empty object.
            arguments = demands.body_of(call).get("arguments")
            text = "{}" if arguments in ("", None) else arguments
            schema = demands.body_of(tools[name]).get("parameters")
            if fault := _json_fault(text, schema, seconds, is_object=True):
                yield f"the arguments of {name[:64]!r} are wrong: {fault}"


def _content(answer: Answer) -> str:
    """What the client will parse, which unlike `answer.text` holds any thinking that was left in it."""
    match answer.completion:
        case {"choices": [{"message": {"content": str(content)}}, *_]}:
            return content
    return answer.text


def _json_fault(text: object, schema: object, seconds: float, *, is_object: bool) -> str | None:
    try:
        value = json.loads(text, parse_constant=_refuse) if isinstance(text, str) else text
    except (ValueError, RecursionError) as error:
        return f"the text is not JSON ({error})"
    if is_object and not isinstance(value, dict):
        return "the JSON is not an object"
    if not schema or not isinstance(schema, dict):
        return None
    from jedi_ladder.ladder.schemas import schema_fault  # Slow to import, and most requests have no schema.

    try:
        return schema_fault(value, demands.encode_schema(schema, "the request"), seconds)
    except InputError:
        return None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")
