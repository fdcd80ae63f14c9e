"""OpenAI's wire format: a chat request in, and a completion, its chunks or an error out."""

import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson
from fastapi import Response
from pydantic import BaseModel, ConfigDict

from jedi_ladder.ladder.config import LADDER_MODEL
from jedi_ladder.ladder.policy import check_threshold
from jedi_ladder.ladder.task import Kind, Task
from jedi_ladder.ladder.trace import Trace
from jedi_ladder.store.schema import validated


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    threshold: Any = None
    kind: Kind | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Body(BaseModel):
    """The fields that Jedi reads. All others go to the rungs as they came."""

    model_config = ConfigDict(extra="allow", strict=True)

    model: str = LADDER_MODEL
    messages: list[Any]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    jedi: _Options | None = None


@dataclass(frozen=True)
class ChatRequest:
    task: Task
    model: str
    threshold: float | None
    stream: bool
    include_usage: bool


def read_chat_request(fields: object, threshold_header: str | None) -> ChatRequest:
    body = validated(_Body, fields, "the request")
    options = body.jedi or _Options()
    threshold = options.threshold
    if threshold is None and threshold_header is not None:
        threshold = threshold_header
        with suppress(ValueError):
            threshold = float(threshold_header)
    return ChatRequest(
        task=Task.of(body.messages, options.kind, body.model_extra),
        model=body.model,
        threshold=None if threshold is None else check_threshold(threshold),
        stream=bool(body.stream),
        include_usage=bool(body.stream_options and body.stream_options.include_usage),
    )


def completion(trace: Trace) -> dict[str, Any]:
    """The chosen rung's own reply, with what it left out filled in, and the receipt."""
    reply, usage = trace.answer.completion, trace.answer.usage
    counted = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    return {
        **reply,
        "id": reply.get("id") or f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": reply.get("created") or int(time.time()),
        "model": reply.get("model") or trace.answer.model,
        "usage": {
            **counted,
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": counted.get("total_tokens") or usage.input_tokens + usage.output_tokens,
        },
        "jedi": trace.receipt(),
    }


def event_stream(reply: dict[str, Any], include_usage: bool) -> Response:
    """A finished completion as server-sent events. The last chunk carries the receipt."""
    frame = {key: value for key, value in reply.items() if key not in ("choices", "usage", "jedi")}
    frame["object"] = "chat.completion.chunk"
    chunks = [frame | {"choices": [delta]} for choice in reply["choices"] for delta in _deltas(choice)]
    if include_usage:
        chunks.append(frame | {"choices": [], "usage": reply["usage"]})
    chunks[-1]["jedi"] = reply["jedi"]
    events = b"".join(b"data: %s\n\n" % data for data in [*map(orjson.dumps, chunks), b"[DONE]"])
    return Response(events, media_type="text/event-stream", headers={"cache-control": "no-cache"})


def _deltas(choice: dict[str, Any]) -> Iterator[dict[str, Any]]:
    delta = dict(choice["message"])
    if delta.get("tool_calls"):
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(delta["tool_calls"])]
    yield {
        "index": choice["index"],
        "delta": delta,
        "logprobs": choice.get("logprobs"),
        "finish_reason": None,
    }
    yield {"index": choice["index"], "delta": {}, "logprobs": None, "finish_reason": choice["finish_reason"]}


def json_response(fields: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(fields), status, headers, "application/json")


def error_response(status: int, message: str, code: str | None = None, **more: object) -> Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    error = {"message": message, "type": kind, "param": None, "code": code}
    # Without this header the official client would climb, and pay for, a failed ladder three times.
    return json_response({"error": error, **more}, status, {"x-should-retry": "false"})
