"""Faults that send an answer up the ladder whatever a verifier would say of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NoReturn

from jedi_ladder.ladder import demands
from jedi_ladder.ladder.demands import check_request
from jedi_ladder.ladder.task import Answer, Json, Task

__all__ = ["check_request", "hard_failures"]

_MOST_REASONS = 5


@dataclass(frozen=True)
class _Owed:
    """JSON that the answer owes, and the words that open a complaint about it."""

    complaint: str
    text: object
    schema: object
    is_object: bool = True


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
    owed = []
    if not answer.tool_calls:
        if required and tools:
            yield "tool_choice requires a tool call, and the answer makes none"
        elif (kind := demands.format_type(params)) in ("json_object", "json_schema"):
            schema = demands.format_schema(params)
            owed.append(_Owed("response_format is not met", _content(answer), schema, kind == "json_object"))
    elif len(answer.tool_calls) > 1 and params.get("parallel_tool_calls") is False:
        yield f"parallel_tool_calls is false, and the answer makes {len(answer.tool_calls)} calls"

    for call in answer.tool_calls:
        name = demands.name_of(call)
        if name not in tools and "" not in tools:
            yield f"the answer calls {name[:64]!r}, which is not one of the request's tools"
        elif allowed is not None and name not in allowed:
            yield f"the answer calls {name[:64]!r}, which tool_choice does not allow"
        elif name and name in tools and tools[name].get("type", "function") == "function":
            # Some servers write no arguments as "", which clients read as an empty object.
            arguments = demands.body_of(call).get("arguments") or "{}"
            schema = demands.body_of(tools[name]).get("parameters")
            owed.append(_Owed(f"the arguments of {name[:64]!r} are wrong", arguments, schema))
    yield from _json_faults(owed)


def _content(answer: Answer) -> str:
    """What the client will parse, which unlike `answer.text` holds any thinking that was left in it."""
    match answer.completion:
        case {"choices": [{"message": {"content": str(content)}}, *_]}:
            return content
    return answer.text


def _json_faults(owed: list[_Owed]) -> Iterator[str]:
    checks = []
    for item in owed:
        try:
            value = json.loads(item.text, parse_constant=_refuse) if isinstance(item.text, str) else item.text
        except (ValueError, RecursionError) as error:
            yield f"{item.complaint}: the text is not JSON ({error})"
            continue
        if item.is_object and not isinstance(value, dict):
            yield f"{item.complaint}: the JSON is not an object"
        elif item.schema and isinstance(item.schema, dict):
            checks.append((item.complaint, value, item.schema))
    if checks:
        from jedi_ladder.ladder.schemas import schema_faults  # Slow to import, and seldom needed.

        yield from schema_faults(checks)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")
