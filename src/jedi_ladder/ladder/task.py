"""What is asked and what comes back. A task never holds its gold answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import orjson

from jedi_ladder.errors import InputError

Kind = Literal["num", "math", "mc", "exact", "code", "open"]
Json = Mapping[str, Any]

CAP_FIELDS = ("max_completion_tokens", "max_tokens")

_FINISHED = frozenset({"stop", "tool_calls", "function_call", "content_filter"})
_STOP_ALIASES = frozenset({"end_turn", "eos", "eos_token", "stop_sequence", "complete"})
_THINKING_PARTS = ("thinking", "reasoning")


def standard_finish(reason: str | None) -> str:
    """Name a finish reason as OpenAI does. One that is not known to mean done counts as cut off."""
    reason = (reason or "").lower()
    if reason in _FINISHED:
        return reason
    if reason == "tool_use":
        return "tool_calls"
    return "stop" if reason in _STOP_ALIASES else "length"


def content_text(content: object) -> str:
    """The text of a message's content, which may be a string, a list of parts or null."""
    if isinstance(content, list):
        parts = (p for p in content if not (isinstance(p, dict) and p.get("type") in _THINKING_PARTS))
        texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
        return "".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def estimate_tokens(text: str) -> int:
    """Four characters to a token, for when no server has counted them."""
    return -(-len(text) // 4)


def _with_calls(text: str, tool_calls: object) -> str:
    if not tool_calls or not isinstance(tool_calls, list | tuple):
        return text
    calls = [call.get("function", call) if isinstance(call, dict) else call for call in tool_calls]
    return f"{text}\nTool calls: {orjson.dumps(calls).decode()}".lstrip()


@dataclass(frozen=True)
class Task:
    """A chat request. `params` holds its other fields, which reach every rung unchanged."""

    messages: Sequence[Json]
    kind: Kind | None = None
    params: Json = field(default_factory=dict)

    @classmethod
    def of(
        cls, question: str | Sequence[Json], kind: Kind | None = None, params: Json | None = None
    ) -> "Task":
        """A task from a question or a list of chat messages, refused if there is nothing to answer."""
        messages = [{"role": "user", "content": question}] if isinstance(question, str) else question
        if not isinstance(messages, list | tuple) or not all(
            isinstance(message, dict) and isinstance(message.get("role"), str) for message in messages
        ):
            raise InputError('messages must be a list of objects such as {"role": "user", "content": "Hi"}')
        contents = (message.get("content") for message in messages)
        if not any(content.strip() if isinstance(content, str) else content for content in contents):
            raise InputError("the question is empty; give some text to answer")
        if kind not in (None, *get_args(Kind)):
            raise InputError(f"the kind is {kind!r}; give one of {', '.join(get_args(Kind))}")
        for name in (*CAP_FIELDS, "n"):
            cap = (params or {}).get(name)
            if cap is not None and (type(cap) is not int or cap < 1):
                raise InputError(f"{name} is {cap!r}; give a whole number of 1 or more")
        try:
            orjson.dumps([messages, params])
        except orjson.JSONEncodeError as error:
            raise InputError(
                f"the request cannot be sent as JSON ({error}); use UTF-8 text and less nesting"
            ) from error
        return cls(messages, kind, params or {})

    @cached_property
    def text(self) -> str:
        """The task as a verifier reads it: a lone question as it is, a conversation with its roles."""
        turns = [_with_calls(content_text(m.get("content")), m.get("tool_calls")) for m in self.messages]
        if len(turns) == 1:
            return turns[0]
        return "\n\n".join(f"{m['role']}: {turn}" for m, turn in zip(self.messages, turns, strict=True))

    @property
    def token_cap(self) -> int | None:
        """The client's own limit on output tokens, under either of its names."""
        return next(filter(None, map(self.params.get, CAP_FIELDS)), None)

    @property
    def choices_wanted(self) -> int:
        return self.params.get("n") or 1

    @property
    def uses_tools(self) -> bool:
        offered = self.params.get("tools") or self.params.get("functions")
        return bool(offered) and self.params.get("tool_choice") != "none"

    @cached_property
    def part_types(self) -> set[str]:
        """The types of the messages' content parts, such as `text` and `image_url`."""
        lists = (m["content"] for m in self.messages if isinstance(m.get("content"), list))
        return {str(part.get("type")) for parts in lists for part in parts if isinstance(part, dict)}

    @cached_property
    def prompt_tokens(self) -> int:
        """An estimate at four bytes to a token, which also suits scripts whose characters take several."""
        schemas = [self.params[name] for name in ("tools", "functions") if self.params.get(name)]
        return (len(self.text.encode()) + sum(len(orjson.dumps(schema)) for schema in schemas) + 3) // 4


@dataclass(frozen=True)
class Usage:
    """`cached_tokens` are among the input tokens, and `reasoning_tokens` among the output tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    cached_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass(frozen=True)
class Answer:
    """One model's reply. `text` holds no thinking, and `completion` is the whole reply of a live rung.

    With `n` above 1 this is the first choice, `others` are the rest, and `usage` counts them all.
    """

    text: str
    model: str | None = None
    finish: str = "stop"
    tool_calls: Sequence[Json] = ()
    refused: bool = False
    usage: Usage = field(default_factory=Usage)
    completion: Json = field(default_factory=dict, repr=False)
    others: Sequence["Answer"] = ()

    @cached_property
    def shown(self) -> str:
        """The answer as a verifier reads it: its text, then any tool calls."""
        return _with_calls(self.text, self.tool_calls).strip()

    @property
    def cut_off(self) -> bool:
        return self.finish == "length"
