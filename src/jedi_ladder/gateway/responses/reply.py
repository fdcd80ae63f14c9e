"""A chat answer as a response. A whole one is built by the same steps as a stream of events."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any, Literal

from jedi_ladder.gateway.bodies import Object, ResponsesBody
from jedi_ladder.gateway.responses.request import chat_messages, chat_params
from jedi_ladder.gateway.wire import Failure, event
from jedi_ladder.ladder.replies import as_chunk, reasoning_text
from jedi_ladder.ladder.rung import Chunk
from jedi_ladder.ladder.task import content_text
from jedi_ladder.ladder.trace import Trace
from jedi_ladder.store.schema import validated

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_ECHOED: Object = {
    **dict.fromkeys(["instructions", "max_output_tokens", "previous_response_id", "reasoning"]),
    **dict.fromkeys(["temperature", "top_p"]),
    "metadata": {},
    "parallel_tool_calls": True,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
}
# For each kind of output: the prefix of its item's id, and the field that holds its text.
_KINDS = {
    "reasoning_text": ("rs", "text"),
    "output_text": ("msg", "text"),
    "refusal": ("msg", "refusal"),
    "function_call_arguments": ("fc", "arguments"),
}


@dataclass
class _Output:
    kind: str
    place: int
    id: str
    call_id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    logprobs: list[Object] = field(default_factory=list)
    status: str = "in_progress"

    @property
    def is_call(self) -> bool:
        return self.kind == "function_call_arguments"

    def where(self) -> Object:
        return {"item_id": self.id, "output_index": self.place} | (
            {} if self.is_call else {"content_index": 0}
        )

    def text(self) -> Object:
        text = {_KINDS[self.kind][1]: "".join(self.pieces)}
        return text | {"logprobs": self.logprobs} if self.kind == "output_text" else text

    def part(self) -> Object:
        return {"type": self.kind, **self.text()} | (
            {"annotations": []} if self.kind == "output_text" else {}
        )

    def item(self) -> Object:
        item = {"id": self.id, "status": self.status}
        if self.is_call:
            return item | {"type": "function_call", "call_id": self.call_id, "name": self.name, **self.text()}
        content = [] if self.status == "in_progress" else [self.part()]
        if self.kind == "reasoning_text":
            return item | {"type": "reasoning", "summary": [], "content": content}
        return item | {"type": "message", "role": "assistant", "content": content}


class Responses:
    endpoint: Literal["chat", "responses"] = "responses"

    def __init__(self, fields: Any) -> None:
        self.body = validated(ResponsesBody, fields, "the request")
        self.params = chat_params(self.body, fields)
        self.messages: list[Any] = chat_messages(self.body)
        self._response: Object = {
            "id": f"resp_{uuid.uuid4().hex}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "model": self.body.model,
            "output": [],
            "store": False,
            **dict.fromkeys(["error", "incomplete_details", "usage"]),
            **{name: _ECHOED[name] if fields.get(name) is None else fields[name] for name in _ECHOED},
        }
        self._outputs: list[_Output] = []
        self._open: dict[str | int, _Output] = {}
        self._unsent: list[bytes] = []
        self._count = 0
        self._say("created", response=self._response)
        self._say("in_progress", response=self._response)

    def whole(self, trace: Trace, receipt: Object) -> Object:
        self.events([as_chunk(trace.answer.completion)])
        self.ending(trace, receipt)
        return self._response

    def events(self, chunks: list[Chunk]) -> bytes:
        for choice in (chunk["choices"][0] for chunk in chunks):
            delta, logprobs = choice["delta"], choice.get("logprobs")
            self._write("reasoning_text", reasoning_text(delta))
            scored = logprobs.get("content") if isinstance(logprobs, dict) else None
            self._write("output_text", content_text(delta.get("content")), scored)
            self._write("refusal", content_text(delta.get("refusal")))
            for call in delta.get("tool_calls") or ():
                self._write_call(call)
        return self._flush()

    def ending(self, trace: Trace, receipt: Object) -> bytes:
        usage, reason = trace.answer.usage, _INCOMPLETE.get(trace.answer.finish)
        counts = {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {"cached_tokens": usage.cached_tokens},
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        }
        model = trace.answer.completion.get("model") or trace.answer.model
        self._response |= {
            "model": model,
            "usage": counts,
            "incomplete_details": reason and {"reason": reason},
        }
        return self._end("incomplete" if reason else "completed", receipt)

    def failed(self, failure: Failure) -> bytes:
        self._response["error"] = {"code": failure.code or "server_error", "message": failure.message}
        return self._end("failed", failure.receipt)

    def _end(self, status: str, receipt: Object | None) -> bytes:
        for key in list(self._open):
            self._close(key, "completed" if status == "completed" else "incomplete")
        self._response |= {"status": status, "output": [o.item() for o in self._outputs], "jedi": receipt}
        self._say(status, response=self._response)
        return self._flush()

    def _write(self, kind: str, text: str, logprobs: object = None) -> None:
        if not text:
            return
        output = self._open.get(kind) or self._begin(kind, kind)
        scored = logprobs if isinstance(logprobs, list) else []
        output.pieces.append(text)
        output.logprobs += scored
        self._say(
            f"{kind}.delta",
            **output.where(),
            delta=text,
            **{"logprobs": scored} if kind == "output_text" else {},
        )

    def _write_call(self, call: Object) -> None:
        function = call["function"] if isinstance(call.get("function"), dict) else {}
        name, arguments = content_text(function.get("name")), content_text(function.get("arguments"))
        if output := self._open.get(call["index"]):
            output.name += name
        else:
            call_id = str(call.get("id") or f"call_{uuid.uuid4().hex[:24]}")
            output = self._begin(call["index"], "function_call_arguments", call_id, name)
        if arguments:
            output.pieces.append(arguments)
            self._say("function_call_arguments.delta", **output.where(), delta=arguments)

    def _begin(self, key: str | int, kind: str, call_id: str = "", name: str = "") -> _Output:
        # Thinking is over once anything else begins. The rest stay open, since a server may interleave them.
        if "reasoning_text" in self._open:
            self._close("reasoning_text", "completed")
        output = _Output(kind, len(self._outputs), f"{_KINDS[kind][0]}_{uuid.uuid4().hex}", call_id, name)
        self._outputs.append(output)
        self._open[key] = output
        self._say("output_item.added", output_index=output.place, item=output.item())
        if not output.is_call:
            self._say("content_part.added", **output.where(), part=output.part())
        return output

    def _close(self, key: str | int, status: str) -> None:
        output = self._open.pop(key)
        output.status = status
        named = {"name": output.name} if output.is_call else {}
        self._say(f"{output.kind}.done", **output.where(), **output.text(), **named)
        if not output.is_call:
            self._say("content_part.done", **output.where(), part=output.part())
        self._say("output_item.done", output_index=output.place, item=output.item())

    def _say(self, what: str, /, **fields: object) -> None:
        if self.body.stream:
            data = event({"type": f"response.{what}", "sequence_number": self._count, **fields})
            self._unsent.append(b"event: response.%b\n%b" % (what.encode(), data))
            self._count += 1

    def _flush(self) -> bytes:
        data, self._unsent = b"".join(self._unsent), []
        return data
