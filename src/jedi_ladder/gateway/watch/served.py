"""One finished request, as the gateway reports it, and its row in the log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from jedi_ladder.api import AsyncJedi
from jedi_ladder.errors import RungError, VerifierError
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt, Trace, total_cost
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
        """The top rung's turn, if it gave a usable answer."""
        top = self.jedi.config.rungs[-1].name
        return next((a for a in self.attempts if a.rung == top and a.answer and not a.error), None)

    def _top_cost(self) -> float | None:
        """The top rung's own bill where it answered, else the returned answer's tokens at its prices.

        No saving is claimed for a request that got no answer, or that named its rung.
        """
        if not self.trace:
            return 0.0
        if self.trace.stop_reason == "pinned":
            return self.trace.cost
        top, prices = self.top_attempt(), self.jedi.config.rungs[-1].prices
        answer = top.answer if top and top.answer else self.trace.answer
        return prices.of(answer.usage) if prices else None


def fault_of(attempt: Attempt) -> str | None:
    """What went wrong, in words that quote nobody."""
    if not attempt.error:
        return None
    if isinstance(attempt.error, VerifierError):
        return "unscored"
    if attempt.skipped or not isinstance(attempt.error, RungError):
        return str(attempt.error)
    return f"status {attempt.error.status}" if attempt.error.status else "no usable answer"


def _unanswered(attempts: Sequence[Attempt]) -> dict[str, Any]:
    return {"cost": total_cost(a.cost for a in attempts), "attempts": [a.receipt() for a in attempts]}
