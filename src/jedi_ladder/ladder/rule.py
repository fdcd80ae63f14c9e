"""What steers a climb: a plain threshold, or a tuned profile that does more."""

import math
from collections.abc import Iterable, Sequence

from jedi_ladder.ladder.policy import Score, accepts
from jedi_ladder.ladder.task import Task
from jedi_ladder.ladder.trace import Attempt


class Rule:
    """Ask the rungs in order, and stop at the first answer that reaches the threshold.

    `attempts` are always those made so far, and `ahead` names the rungs that may still be asked, in order.
    """

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def rescore(self, task: Task, attempts: Sequence[Attempt], score: Score) -> Score:
        """The score to record for the last attempt's answer, given the verifier's."""
        return score

    def next_rung(self, task: Task, attempts: Sequence[Attempt], ahead: Sequence[str]) -> str | None:
        """The rung to ask now, or None to stop. It stops only once it has an answer that it would return."""
        score = attempts[-1].score if attempts else None
        return None if score and accepts(score, self.threshold) else ahead[0]

    def checks_top(self, task: Task, attempts: Sequence[Attempt]) -> bool:
        """Whether the top rung's answer, not yet asked for, must be scored against the earlier ones."""
        return False

    def choose(self, task: Task, attempts: Sequence[Attempt]) -> Attempt:
        """The attempt to return, once the rule has stopped or the top rung's answer has been scored."""
        return attempts[-1]

    def levels(self, task: Task, attempts: Sequence[Attempt]) -> Iterable[float]:
        """Every value that a climb which made these attempts may have held against the threshold."""
        return (attempt.score.p_correct for attempt in attempts if attempt.score)

    def holds_until(self, task: Task, attempts: Sequence[Attempt]) -> float:
        """A threshold up to which this climb would go the same way, so that a sweep need not repeat it."""
        reached = (level for level in self.levels(task, attempts) if level >= self.threshold)
        return min(math.nextafter(1, 0), min(reached, default=1))
