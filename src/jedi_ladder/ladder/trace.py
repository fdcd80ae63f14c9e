"""The record of one climb, and the receipt that is made from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from jedi_ladder.errors import JediError, RungError
from jedi_ladder.ladder.policy import Score
from jedi_ladder.ladder.task import Answer, Usage

StopReason = Literal[
    "accepted", "top_rung", "earlier_answer", "pinned", "content_filter", "token_cap", "fallback"
]


@dataclass(frozen=True)
class Attempt:
    """One rung's turn. It has an answer, an error, or both when the answer is unusable or went unscored."""

    rung: str
    seconds: float
    answer: Answer | None = None
    cost: float | None = 0.0
    score: Score | None = None
    error: JediError | None = None
    accepted: bool = False
    escalate_to: str | None = None

    @property
    def confidence(self) -> float | None:
        return self.score.p_correct if self.score else None

    @property
    def verdict(self) -> str:
        return "accept" if self.accepted else "escalate"

    def receipt(self) -> dict[str, Any]:
        usage = self.answer.usage if self.answer else Usage()
        return {
            "rung": self.rung,
            "verdict": self.verdict,
            "confidence": self.confidence,
            "reasons": [
                *(self.score.reasons if self.score else ()),
                *([str(self.error)] if self.error else ()),
            ],
            "tokens": {
                "input": usage.input_tokens,
                "output": usage.output_tokens,
                "estimated": usage.estimated,
            },
            "cost": self.cost,
            "seconds": round(self.seconds, 4),
            "error": str(self.error) if self.error else None,
        }


@dataclass(frozen=True)
class Trace:
    answer: Answer
    rung: str
    confidence: float | None
    stop_reason: StopReason
    verifier: str
    attempts: Sequence[Attempt]

    @property
    def text(self) -> str:
        return self.answer.text

    @property
    def cost(self) -> float | None:
        """Dollars for every attempt, or None if a rung that answered has no prices."""
        costs = [attempt.cost for attempt in self.attempts]
        return None if None in costs else sum(filter(None, costs), 0.0)

    def receipt(self) -> dict[str, Any]:
        return {
            "rung": self.rung,
            "confidence": self.confidence,
            "stop_reason": self.stop_reason,
            "cost": self.cost,
            "verifier": self.verifier,
            "attempts": [attempt.receipt() for attempt in self.attempts],
        }


class LadderError(JediError):
    """No rung gave an answer."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        super().__init__("no rung answered. " + ". ".join(f"{a.rung}: {a.error}" for a in attempts))
        self.attempts = attempts

    @property
    def blames_request(self) -> bool:
        """Every rung called the request bad, so this is the client's fault and no outage."""
        return all(isinstance(a.error, RungError) and a.error.blames_request for a in self.attempts)
