"""One finished request, as the gateway reports it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from jedi_ladder.api import AsyncJedi
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt, Trace


@dataclass(frozen=True)
class Served:
    id: str
    endpoint: Literal["chat", "responses"]
    ladder: str
    jedi: AsyncJedi
    task: Task
    trace: Trace | None
    attempts: Sequence[Attempt]
    status: int
    seconds: float
