"""One finished request, as the gateway reports it, and its row in the log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from jedi_ladder.api import AsyncJedi
from jedi_ladder.errors import RungError
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt, Trace
from jedi_ladder.log.tables import RequestRow
from jedi_ladder.log.text import request_text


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

    def row(self, with_text: bool) -> RequestRow:
        trace, names = self.trace, [rung.name for rung in self.jedi.config.rungs]
        attempts = trace.attempts if trace else self.attempts
        receipt = trace.receipt() if trace else _unanswered(attempts)
        for fields, attempt in zip(receipt["attempts"], attempts, strict=True):
            # A verifier's reasons and a server's errors quote prompts and answers, so they count as text.
            fields.update(reasons=[], error=fault_of(attempt))
        return RequestRow(
            id=self.id,
            at=time.time(),
            ladder=self.ladder,
            endpoint=self.endpoint,
            status=self.status,
            seconds=self.seconds,
            rung=trace.rung if trace else None,
            place=names.index(trace.rung) if trace else None,
            stop_reason=trace.stop_reason if trace else None,
            confidence=trace.confidence if trace else None,
            cost=receipt["cost"],
            top_cost=self._top_cost(),
            receipt=orjson.dumps(receipt).decode(),
            text=request_text(self.task, attempts) if with_text else None,
        )

    def top_attempt(self) -> Attempt | None:
        """The top rung's turn, if it gave an answer."""
        top = self.jedi.config.rungs[-1].name
        return next((attempt for attempt in self.attempts if attempt.rung == top and attempt.answer), None)

    def _top_cost(self) -> float | None:
        """The top rung's own bill where it answered, else the returned answer's tokens at its prices.

        No saving is claimed for a request that got no answer, or that named its rung.
        """
        if top := self.top_attempt():
            return top.cost
        if not self.trace:
            return 0.0
        if self.trace.stop_reason == "pinned":
            return self.trace.cost
        prices = self.jedi.config.rungs[-1].prices
        return prices.of(self.trace.answer.usage) if prices else None


def fault_of(attempt: Attempt) -> str | None:
    """What went wrong, in words that quote nobody."""
    if not attempt.error:
        return None
    if not isinstance(attempt.error, RungError):
        return "unscored"
    return f"status {attempt.error.status}" if attempt.error.status else "no answer"


def total_cost(attempts: Sequence[Attempt]) -> float | None:
    costs = [attempt.cost for attempt in attempts]
    return None if None in costs else sum(filter(None, costs), 0.0)


def _unanswered(attempts: Sequence[Attempt]) -> dict[str, Any]:
    return {"cost": total_cost(attempts), "attempts": [attempt.receipt() for attempt in attempts]}
