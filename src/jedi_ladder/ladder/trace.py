"""The record of one climb, and the receipt that is made from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from jedi_ladder.errors import JediError, LimitError, RungError, SkipError
from jedi_ladder.ladder.policy import Score
from jedi_ladder.ladder.task import Answer, Usage

StopReason = Literal[
    "accepted",
    "top_rung",
    "earlier_answer",
    "pinned",
    "content_filter",
    "token_cap",
    "fallback",
    "deadline",
    "cost_cap",
    "interrupted",
]


@dataclass(frozen=True)
class Attempt:
    """One rung's turn. It has an answer, an error, or both when the answer is unusable or went unscored.

    `cost` includes what a remote verifier charged to check the answer.
    """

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

    @property
    def skipped(self) -> bool:
        return isinstance(self.error, SkipError)

    @property
    def limit(self) -> Literal["deadline", "cost_cap"] | None:
        """The request's own limit that ended this turn, if one did."""
        return self.error.limit if isinstance(self.error, LimitError) else None

    def receipt(self) -> dict[str, Any]:
        receipt = {
            "rung": self.rung,
            "verdict": self.verdict,
            "confidence": self.confidence,
            "reasons": [
                *(self.score.reasons if self.score else ()),
                *([str(self.error)] if self.error else ()),
            ],
            "tokens": _tokens(self.answer.usage if self.answer else Usage()),
            "cost": self.cost,
            "seconds": round(self.seconds, 4),
            "error": str(self.error) if self.error else None,
        }
        if self.score and self.score.usage:
            receipt["verifier"] = _fees(self.score)
        return receipt


def score_receipt(score: Score) -> dict[str, Any]:
    """What is told of an answer that was scored outside a climb."""
    return {"p_correct": score.p_correct, "reasons": score.reasons, **_fees(score)}


def _fees(score: Score) -> dict[str, Any]:
    return {"tokens": _tokens(score.usage), "cost": score.cost} if score.usage else {}


def _tokens(usage: Usage) -> dict[str, int]:
    details = {"cached": usage.cached_tokens, "reasoning": usage.reasoning_tokens}
    counts = {"input": usage.input_tokens, "output": usage.output_tokens, "estimated": usage.estimated}
    return counts | {name: count for name, count in details.items() if count}


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, or None if any part is unknown."""
    known = list(costs)
    return None if None in known else sum(filter(None, known), 0.0)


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
        return total_cost(attempt.cost for attempt in self.attempts)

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
        """The highest rung that was tried, or else every rung, called the request bad. This is no outage."""
        errors = [a.error for a in self.attempts if not a.skipped][-1:] or [a.error for a in self.attempts]
        return all(isinstance(error, RungError) and error.blames_request for error in errors)
