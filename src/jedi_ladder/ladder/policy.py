"""Scores, the verifiers that give them, and the one test of a score against a threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.failures import hard_failures
from jedi_ladder.ladder.task import Answer, Task, Usage

DEFAULT_THRESHOLD = 0.7


@dataclass(frozen=True)
class Score:
    """P(correct), with reasons that a person can read. A hard failure escalates at any threshold."""

    p_correct: float
    reasons: tuple[str, ...] = ()
    hard_failure: bool = False
    usage: Usage | None = None
    """The tokens of a verifier that asked a server, which `cost` prices. None means an unknown price."""
    cost: float | None = 0.0


@dataclass(frozen=True)
class Setting:
    """What a climb can tell its verifier.

    `earlier` holds the lower rungs' answers to the task. `decision` says what the climb would do next if the
    answer got a given P, so that a verifier can leave out work that could not change it.
    """

    earlier: Sequence[Answer] = ()
    decision: Callable[[float], object] | None = None


ALONE = Setting()


class Verifier(Protocol):
    @property
    def name(self) -> str: ...

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        """Score an answer without blocking the event loop, or raise `VerifierError`."""

    def anticipate(self, task: Task, written: str = "") -> None:
        """Hear that an answer which begins with `written` is on its way. This must return at once."""


async def assess(verifier: Verifier, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
    if reasons := hard_failures(task, answer):
        return Score(0.0, reasons, hard_failure=True)
    return await verifier.score(task, answer, setting)


def accepts(score: Score, threshold: float) -> bool:
    """A threshold of 1 accepts nothing, even where a probability has rounded up to 1."""
    return not score.hard_failure and threshold < 1 and score.p_correct >= threshold


def check_threshold(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(f"the threshold is {value!r}; give a number from 0 to 1")
    return float(value)


def cut_at_client_cap(task: Task, answer: Answer | None) -> bool:
    """Whether the client's own limit cut this answer, and not a context size or a dropped connection."""
    if not (answer and answer.cut_off and task.token_cap):
        return False
    # Servers differ by a token or so in what they count, and an estimate by much more.
    return answer.usage.output_tokens >= task.token_cap * (0.5 if answer.usage.estimated else 0.9)
