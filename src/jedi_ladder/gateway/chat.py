"""Chat completions: the rung's own reply, with what it left out filled in, and the receipt."""

import time
import uuid
from typing import Any, Literal

from jedi_ladder.gateway.bodies import ChatBody, Object
from jedi_ladder.gateway.wire import Failure, event
from jedi_ladder.ladder.rung import Chunk
from jedi_ladder.ladder.task import Answer, Json
from jedi_ladder.ladder.trace import Trace
from jedi_ladder.store.schema import validated

_OURS = frozenset({"model", "messages", "stream", "stream_options", "jedi"})
_DONE = b"data: [DONE]\n\n"


class Chat:
    endpoint: Literal["chat", "responses"] = "chat"

    def __init__(self, fields: Any) -> None:
        self.body = validated(ChatBody, fields, "the request")
        self.messages = self.body.messages
        self.params = {name: value for name, value in fields.items() if name not in _OURS}
        if self.body.stream and self.body.stream_options:
            self.params["stream_options"] = fields["stream_options"]
        self._frame: Object = {}

    def whole(self, trace: Trace, receipt: Object) -> Object:
        reply = trace.answer.completion
        frame = _frame(reply, "chat.completion", trace.answer.model)
        return {**reply, **frame, "usage": _usage(trace.answer), "jedi": receipt}

    def events(self, chunks: list[Chunk]) -> bytes:
        if chunks and not self._frame:
            self._frame = _frame(chunks[0], "chat.completion.chunk", self.body.model)
        return b"".join([event(chunk | self._frame) for chunk in chunks])

    def ending(self, trace: Trace, receipt: Object) -> bytes:
        reply = {name: value for name, value in trace.answer.completion.items() if name != "usage"}
        ends: list[Object] = [
            {name: value for name, value in choice.items() if name != "message"}
            | {"delta": {}, "logprobs": None}
            for choice in reply["choices"]
        ]
        # Clients read the first choice of a chunk, so each choice ends in a chunk of its own.
        chunks = [reply | {"choices": [end]} for end in ends]
        if self.body.stream_options and self.body.stream_options.include_usage:
            chunks.append({"choices": [], "usage": _usage(trace.answer)})
        chunks[-1]["jedi"] = receipt
        return self.events(chunks) + _DONE

    def failed(self, failure: Failure) -> bytes:
        return event(failure.body()) + _DONE


def _frame(reply: Json, kind: str, model: str | None) -> Object:
    return {
        "id": reply.get("id") or f"chatcmpl-{uuid.uuid4().hex}",
        "object": kind,
        "created": reply.get("created") or int(time.time()),
        "model": reply.get("model") or model,
    }


def _usage(answer: Answer) -> Object:
    """The rung's own figures, with any count that it left out filled in."""
    given, usage = answer.completion.get("usage"), answer.usage
    given = given if isinstance(given, dict) else {}
    counts = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
    }
    return given | {name: given.get(name) or count for name, count in counts.items()}
