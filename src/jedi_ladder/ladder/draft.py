"""A streamed reply, gathered into a completion while its chunks are put into OpenAI's form."""

import uuid
from typing import Any

import orjson

from jedi_ladder.errors import RungError
from jedi_ladder.ladder.replies import quote_arguments, written_text
from jedi_ladder.ladder.rung import Chunk
from jedi_ladder.ladder.task import content_text

# Servers repeat these in every delta, where other text arrives piece by piece.
_LABELS = ("role", "id", "type")


class _Pieces(list[str]):
    """Text that is joined once, at the end."""


def _merge(whole: dict[str, Any], delta: dict[str, Any]) -> None:
    for name, value in delta.items():
        held, kind = whole.get(name), type(value)
        if kind is str and name not in _LABELS:
            if type(held) is not _Pieces:
                held = whole[name] = _Pieces()
            held.append(value)
        elif kind is dict:
            if type(held) is not dict:
                held = whole[name] = {}
            _merge(held, value)
        elif kind is list:
            if type(held) is not list:
                held = whole[name] = []
            held += value
        elif value is not None:
            whole[name] = value


def _joined(value: Any) -> Any:
    if type(value) is dict:
        return {name: _joined(inner) for name, inner in value.items()}
    return "".join(value) if type(value) is _Pieces else value


class Choice:
    """`written` is all that the model has written for this choice, and `size` is its length."""

    def __init__(self) -> None:
        self.written: list[str] = []
        self.size = 0
        self.finish: object = None
        self._fields: dict[str, Any] = {}
        self._message: dict[str, Any] = {}
        self._calls: list[dict[str, Any]] = []
        self._place_of_id: dict[str, int] = {}
        self._place_of_index: dict[int, int] = {}

    @property
    def content(self) -> str:
        return content_text(self._message.get("content"))

    def add(self, choice: dict[str, Any]) -> bool:
        """Take in a chunk's choice, mend it, and say whether anything is left in it to pass on."""
        self.finish = choice.get("finish_reason") or self.finish
        choice["finish_reason"] = None
        delta = choice["delta"] = choice["delta"] if type(choice.get("delta")) is dict else {}
        if len(choice) > 3:
            self._note_fields(choice)
        if self._message:
            delta.pop("role", None)
        else:
            delta["role"] = "assistant"
        if type(content := delta.get("content")) is list:
            content = delta["content"] = content_text(content)
        calls = delta.pop("tool_calls", None)
        _merge(self._message, delta)
        if calls and type(calls) is list:
            delta["tool_calls"] = [self._add_call(call) for call in calls if type(call) is dict]
        text = content if len(delta) == 1 and type(content) is str else written_text(delta)
        self.written.append(text)
        self.size += len(text)
        return any(delta.values()) or bool(choice.get("logprobs"))

    def _note_fields(self, choice: dict[str, Any]) -> None:
        for name, value in choice.items():
            if name == "logprobs":
                _merge(self._fields, {name: value})
            elif value is not None:
                self._fields[name] = value

    def _add_call(self, call: dict[str, Any]) -> dict[str, Any]:
        quote_arguments(call)
        index = call.pop("index", None)
        index = index if type(index) is int else None
        identity = str(call.pop("id", None) or "")
        function = call["function"] if type(call.get("function")) is dict else {}
        place = self._place(index, identity, function.get("name"))
        if place is None:
            place = len(self._calls)
            self._calls.append({})
            call["id"] = identity or f"call_{uuid.uuid4().hex[:24]}"
            call["type"] = call.get("type") or "function"
            self._place_of_id[identity] = place
        elif function.get("name") == self._function(place, "name"):
            del function["name"]
        if index is not None:
            self._place_of_index[index] = place
        _merge(self._calls[place], call)
        return call | {"index": place}

    def _place(self, index: int | None, identity: str, name: object) -> int | None:
        """The call that a fragment continues. Servers leave out the index, or give every call the same."""
        if not self._calls or (index is not None and index not in self._place_of_index):
            return None
        place = len(self._calls) - 1 if index is None else self._place_of_index[index]
        if identity and identity != self._calls[place]["id"]:
            return self._place_of_id.get(identity)
        return None if name and not identity and _is_json(self._function(place, "arguments")) else place

    def _function(self, place: int, field: str) -> str:
        function = self._calls[place].get("function")
        return content_text(function.get(field)) if type(function) is dict else ""

    def whole(self) -> dict[str, Any]:
        message = _joined(self._message)
        if self._calls:
            message["tool_calls"] = list(map(_joined, self._calls))
        fields = {name: value for name, value in _joined(self._fields).items() if name != "delta"}
        # A stream that ends with no finish reason was cut.
        return fields | {"message": message, "finish_reason": self.finish or "length"}


def _is_json(text: str) -> bool:
    try:
        return text.rstrip().endswith("}") and isinstance(orjson.loads(text), dict)
    except orjson.JSONDecodeError:
        return False


class Draft:
    def __init__(self, choices_wanted: int) -> None:
        self.choices: dict[int, Choice] = {}
        self._wanted = choices_wanted
        self._usage: object = None
        self._fields: dict[str, Any] = {}

    @property
    def finished(self) -> bool:
        return len(self.choices) == self._wanted and all(choice.finish for choice in self.choices.values())

    def add(self, chunks: list[Chunk]) -> list[Chunk]:
        """The chunks that a client could be sent. Finish reasons and usage are kept back for the end."""
        passed = []
        for chunk in chunks:
            self._usage = chunk.pop("usage", None) or self._usage
            self._fields.update(chunk)
            choices = chunk.get("choices")
            if type(choices) is list and (kept := [c for c in choices if self._choice(c).add(c)]):
                chunk["choices"] = kept
                passed.append(chunk)
        return passed

    def _choice(self, choice: Any) -> Choice:
        if type(choice) is not dict:
            raise RungError("its stream holds no chat completion; check base_url and model")
        # With one choice asked for, the index means nothing, and some servers count chunks in it.
        index = choice.get("index") if self._wanted > 1 else 0
        index = choice["index"] = index if type(index) is int else 0
        if index not in self.choices:
            self.choices[index] = Choice()
        return self.choices[index]

    def completion(self) -> dict[str, Any]:
        choices = [choice.whole() for _, choice in sorted(self.choices.items())]
        return self._fields | {"choices": choices, "usage": self._usage}
