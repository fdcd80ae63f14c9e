"""What the user asks of a profile, and the dial that meets it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from jedi_ladder.evaluate.metrics import Floats
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Outcomes

GoalName = Literal["max-loss", "budget", "max-error", "min-agreement"]


@dataclass(frozen=True)
class Goal:
    name: GoalName
    value: float
    confidence: float = 0.0

    def __str__(self) -> str:
        return f"--{self.name} {self.value:g}"

    def excess(self, outcomes: Outcomes) -> Floats:
        """For each case and dial, how far it goes past the goal. The mean must not be above 0."""
        if self.name == "budget":
            return outcomes.cost - self.value * outcomes.recording.cost[:, -1:]
        if self.name == "max-error":
            return outcomes.silent - self.value
        return outcomes.loss - (self.value if self.name == "max-loss" else 1 - self.value)

    def bound(self, seen: Recording) -> float:
        """The largest excess. No sample can bound a cost, so a dearer request counts as this one."""
        return 2 * seen.cost.sum(axis=1).max() if self.name == "budget" else 1.0

    def dial(self, outcomes: Outcomes, expected: Floats | None = None) -> int:
        """The place of the best dial that meets the goal, or else of the one that comes nearest.

        `expected` stands in for each dial's mean excess.
        """
        excess = self.excess(outcomes).mean(axis=0) if expected is None else expected
        allowed = np.flatnonzero(excess <= 1e-12)
        if not len(allowed):
            return int(excess.argmin())
        return int(
            allowed[-1] if self.name == "budget" else allowed[outcomes.share_of_bill[allowed].argmin()]
        )


DEFAULT_GOALS = {"accuracy": Goal("max-loss", 0.01), "agreement": Goal("budget", 0.4)}
