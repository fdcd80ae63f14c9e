"""A request that has been read, whichever of OpenAI's two APIs it came by."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from jedi_ladder.errors import InputError
from jedi_ladder.gateway.bodies import Body, Object, Options
from jedi_ladder.gateway.wire import Failure
from jedi_ladder.ladder.failures import check_request
from jedi_ladder.ladder.limits import Limits
from jedi_ladder.ladder.policy import check_threshold
from jedi_ladder.ladder.rung import Chunk
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Trace

_NO_OPTIONS = Options()


class Dialect(Protocol):
    """One request in one API: its chat form, and the way to write its answer. Streams are sent as bytes."""

    endpoint: Literal["chat", "responses"]
    messages: list[Any]
    params: Object

    @property
    def body(self) -> Body: ...

    def whole(self, trace: Trace, receipt: Object) -> Object: ...

    def events(self, chunks: list[Chunk]) -> bytes: ...

    def ending(self, trace: Trace, receipt: Object) -> bytes: ...

    def failed(self, failure: Failure) -> bytes: ...


@dataclass(frozen=True)
class Asked:
    dialect: Dialect
    task: Task
    threshold: float | None
    limits: Limits


def read_request(dialect: Dialect, headers: Mapping[str, str], max_messages: int) -> Asked:
    if (count := len(dialect.messages)) > max_messages:
        raise InputError(f"the request has {count:,} messages; send {max_messages:,}, or raise max_messages")
    options = dialect.body.jedi or _NO_OPTIONS

    def option(name: str) -> Any:
        """The body's setting, else the header's."""
        value = getattr(options, name)
        if value is None and (value := headers.get(f"x-jedi-{name.replace('_', '-')}")) is not None:
            with suppress(ValueError):
                return float(value)
        return value

    task = Task.of(dialect.messages, options.kind, dialect.params)
    check_request(task)
    threshold = option("threshold")
    limits = Limits(option("deadline"), option("max_cost"))
    return Asked(dialect, task, None if threshold is None else check_threshold(threshold), limits)
