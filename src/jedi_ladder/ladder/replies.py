"""Read a chat completion as real servers write it, with anything null, absent or oddly named."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.rung import Chunk
from jedi_ladder.ladder.task import Answer, Json, Task, Usage, content_text, estimate_tokens, standard_finish
from jedi_ladder.ladder.thinking import split_thinking

_NEVER = -9999.0


def parse(raw: bytes) -> Any:
    """JSON that can be written out again. Infinite logprobs and halves of characters are mended."""
    with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        value = orjson.loads(raw)
        if len(raw) > 400:
            orjson.dumps([[[[value]]]])  # orjson reads deeper nesting than it writes
        return value
    with suppress(ValueError, TypeError, RecursionError):
        loose = json.loads(raw.decode("utf-8-sig", "replace"), parse_constant=lambda _: _NEVER)
        value = orjson.loads(json.dumps(loose, ensure_ascii=False).encode(errors="replace"))
        orjson.dumps([[[[value]]]])
        return value
    raise RungError("its reply is not JSON; point base_url at the API, not at a web page")


def read_reply(body: Any, task: Task, model: str) -> Answer | None:
    """The reply as an answer, if it holds one. `body` is put into OpenAI's form and kept with it."""
    choices = body.get("choices") if isinstance(body, dict) else None
    if not choices or not isinstance(choices, list) or not all(map(_has_message, choices)):
        return None
    first, *others = (_read_choice(index, choice, model) for index, choice in enumerate(choices))
    return replace(first, usage=_usage(body, task), completion=body, others=others)


def _has_message(choice: object) -> bool:
    if not isinstance(choice, dict) or not isinstance(choice.get("message"), dict):
        return False
    calls = choice["message"].get("tool_calls") or []
    return isinstance(calls, list) and all(isinstance(call, dict) for call in calls)


def _read_choice(index: int, choice: dict[str, Any], model: str) -> Answer:
    message = choice["message"]
    choice["index"], message["role"] = index, "assistant"
    # A whole JSON body did not lose its end on the way, so silence here means done.
    choice["finish_reason"] = standard_finish(str(choice.get("finish_reason") or "stop"))
    if isinstance(message.setdefault("content"), list):
        message["content"] = content_text(message["content"])
    calls = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    for call in message.get("tool_calls") or ():
        quote_arguments(call)
    refusal = content_text(message.get("refusal"))
    text = split_thinking(content_text(message["content"]))[1] or refusal
    return Answer(
        text, model, choice["finish_reason"], calls, bool(refusal), completion={"choices": [choice]}
    )


def quote_arguments(call: dict[str, Any]) -> None:
    """Some servers give a tool call's arguments as an object, where clients expect JSON text."""
    match call:
        case {"function": {"arguments": dict() | list() as arguments}}:
            call["function"]["arguments"] = orjson.dumps(arguments).decode()


def reasoning_text(message: Json) -> str:
    return content_text(message.get("reasoning_content") or message.get("reasoning"))


def written_text(message: Json) -> str:
    """All that a model wrote in a message, or in a delta of one."""
    text = (
        reasoning_text(message) + content_text(message.get("content")) + content_text(message.get("refusal"))
    )
    for call in [*(message.get("tool_calls") or ()), {"function": message.get("function_call")}]:
        if isinstance(function := call.get("function") or call.get("custom"), dict):
            text += "".join(value for value in function.values() if isinstance(value, str))
    return text


def _count(fields: object, *path: str) -> int:
    for name in path:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return fields if type(fields) is int and 0 <= fields < 2**40 else 0


def _usage(body: Json, task: Task) -> Usage:
    usage = body.get("usage")
    read, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    if not read + written:
        output = "".join(written_text(choice["message"]) for choice in body["choices"])
        return Usage(estimate_tokens(task.text), estimate_tokens(output), estimated=True)
    thought = _count(usage, "completion_tokens_details", "reasoning_tokens") or _count(
        usage, "reasoning_tokens"
    )
    return Usage(
        read,
        # Some providers bill thinking, but count it only in the total.
        max(written, _count(usage, "total_tokens") - read),
        cached_tokens=min(read, _count(usage, "prompt_tokens_details", "cached_tokens")),
        reasoning_tokens=thought,
    )


def as_chunk(completion: Json) -> Chunk:
    """A whole completion as the one chunk of a stream."""
    choices = []
    for choice in completion["choices"]:
        delta = {name: value for name, value in choice["message"].items() if value is not None}
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        choices.append(
            {name: value for name, value in choice.items() if name != "message"} | {"delta": delta}
        )
    return {**completion, "choices": choices}
