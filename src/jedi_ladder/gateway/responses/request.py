"""A Responses request as a chat request."""

from typing import Any

from jedi_ladder.errors import InputError
from jedi_ladder.gateway.bodies import Item, Object, ResponsesBody
from jedi_ladder.ladder.task import content_text
from jedi_ladder.store.schema import validated

_NEEDS_STATE = ("previous_response_id", "conversation", "background", "prompt")
_NOT_FOR_CHAT = frozenset({*ResponsesBody.model_fields, *_NEEDS_STATE, "max_tool_calls", "n"}) - {
    "temperature",
    "top_p",
}


def chat_messages(body: ResponsesBody) -> list[Object]:
    items = [{"role": "user", "content": body.input}] if isinstance(body.input, str) else body.input
    if not isinstance(items, list):
        raise InputError("input should be text, or a list of items")
    messages: list[Object] = [{"role": "system", "content": body.instructions}] if body.instructions else []
    for place, fields in enumerate(items):
        item = validated(Item, fields, f"input[{place}]")
        match item:
            case Item(type="message", role=str(role)):
                # Most servers know no developer role, and OpenAI's treat the two alike.
                messages.append(
                    {"role": role.replace("developer", "system"), "content": _content(item.content)}
                )
            case Item(type="function_call", call_id=str(), name=str()):
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                function = {"name": item.name, "arguments": item.arguments or "{}"}
                call = {"id": item.call_id, "type": "function", "function": function}
                messages[-1].setdefault("tool_calls", []).append(call)
            case Item(type="function_call_output", call_id=str()):
                messages.append(
                    {"role": "tool", "tool_call_id": item.call_id, "content": _content(item.output)}
                )
            case Item(type="reasoning"):
                pass  # another model's thinking is no use to this one
            case _:
                needs = {"message": "a role", "function_call": "a call_id and a name"}.get(
                    item.type, "a call_id"
                )
                raise InputError(f"input[{place}] is a {item.type}, which needs {needs}; add it")
    return messages


def _content(content: str | list[Object] | None) -> str | list[Object]:
    if not isinstance(content, list):
        return content or ""
    parts = list(map(_part, content))
    return content_text(parts) if len(parts) < 2 and all(p["type"] == "text" for p in parts) else parts


def _part(part: Object) -> Object:
    match part:
        case {"type": "input_text" | "output_text" | "text", "text": str(text)} | {"refusal": str(text)}:
            return {"type": "text", "text": text}
        case {"type": "input_image", "image_url": str(url)}:
            return {"type": "image_url", "image_url": {"url": url, **_picked(part, "detail")}}
        case {"type": "input_file"} if file := _picked(part, "file_data", "file_id"):
            return {"type": "file", "file": file | _picked(part, "filename")}
        case {"type": "input_audio"}:
            return part
    raise InputError(
        f"a content part of type {str(part.get('type'))[:40]!r} cannot be sent to a rung; "
        "give input_text, input_image with image_url, or input_file with file_data"
    )


def _picked(fields: Object, *names: str) -> Object:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def chat_params(body: ResponsesBody, fields: Object) -> Object:
    for name in _NEEDS_STATE:
        if fields.get(name):
            raise InputError(f"{name} needs stored responses, and Jedi keeps none; send the whole input")
    wants_logprobs = "message.output_text.logprobs" in (body.include or ()) or bool(body.top_logprobs)
    translated: Object = {
        "max_tokens": body.max_output_tokens,
        "response_format": body.text and _response_format(body.text.format),
        "verbosity": body.text and body.text.verbosity,
        "reasoning_effort": body.reasoning and body.reasoning.effort,
        "logprobs": wants_logprobs or None,
        "top_logprobs": body.top_logprobs or None,
    }
    if body.tools:
        translated |= {
            "tools": list(map(_tool, body.tools)),
            "tool_choice": _tool_choice(body.tool_choice),
            "parallel_tool_calls": body.parallel_tool_calls,
        }
    passed = {name: value for name, value in fields.items() if name not in _NOT_FOR_CHAT}
    return passed | _picked(translated, *translated)


def _nested(fields: Object) -> Object:
    """Chat keeps under the type's name what Responses keeps beside it."""
    kind = fields["type"]
    return {"type": kind, kind: _picked(fields, *(name for name in fields if name != "type"))}


def _response_format(form: Object | None) -> Object | None:
    if not form or form.get("type") == "text":
        return None
    return _nested(form) if form.get("type") == "json_schema" else form


def _tool(tool: Any) -> Object:
    if not (isinstance(tool, dict) and tool.get("type") == "function" and isinstance(tool.get("name"), str)):
        raise InputError('only function tools can be sent to a rung; give {"type": "function", "name": ...}')
    return _nested(tool)


def _tool_choice(choice: str | Object | None) -> str | Object | None:
    match choice:
        case {"type": "allowed_tools", "tools": list(tools)}:
            return _nested({**choice, "tools": list(map(_tool, tools))})  # type: ignore[dict-item]
        case dict():
            return _tool(choice)
    return choice
