"""The `evidence` verifier: a calibrated linear model over surface features. It needs no torch."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest
from jedi_ladder.verify import surface
from jedi_ladder.verify.calibration import (
    CALIBRATION,
    Calibration,
    check_fit,
    read_calibration,
    read_fitted,
    sigmoid,
)

WEIGHTS = "evidence.json"
# A feature is given as a reason once it takes this much off the logit of a typical answer.
_WORTH_SAYING = 0.2


class Weights(BaseModel):
    """One entry for each feature. `low` and `high` are the range that was seen in training."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    features: list[str]
    low: list[float]
    high: list[float]
    mean: list[float]
    weight: list[float]


class LinearReader:
    """Reads an uncalibrated score z, feature by feature."""

    def __init__(self, folder: Path) -> None:

        weights = read_fitted(Weights, folder / WEIGHTS)
        self._fingerprint = digest(weights.model_dump())
        self.names = weights.features
        self._low, self._high, self._mean, self._weight = np.array(
            [weights.low, weights.high, weights.mean, weights.weight]
        )

    def fingerprints(self) -> dict[str, str]:
        return {"model": self._fingerprint, "view": surface.VERSION}

    def pulls(self, task: Task, answer: Answer) -> NDArray[np.float64]:
        features = surface.surface_features(task, answer)
        # A line fitted on one range of lengths says nothing beyond it.
        values = np.clip([features[name] for name in self.names], self._low, self._high)
        pulls: NDArray[np.float64] = (values - self._mean) * self._weight
        return pulls

    def gap(self, task: Task, answer: Answer) -> float:
        return float(self.pulls(task, answer).sum())


class EvidenceVerifier:
    def __init__(self, name: str, reader: LinearReader, calibration: Calibration) -> None:
        self.name, self.calibration, self._reader = name, calibration, reader

    @classmethod
    def load(cls, name: str, folder: Path) -> "EvidenceVerifier":
        reader, calibration = LinearReader(folder), read_calibration(folder)
        check_fit(folder / CALIBRATION, calibration.fitted_for, reader.fingerprints())
        return cls(name, reader, calibration)

    def weigh(self, task: Task, answer: Answer) -> tuple[float, tuple[str, ...]]:
        """The calibrated logit, and what counts against the answer, worst first."""
        pulls = self._reader.pulls(task, answer)
        against = sorted(zip(pulls.tolist(), self._reader.names, strict=True))
        reasons = tuple(
            surface.REASONS[name]
            for pull, name in against
            if pull < -_WORTH_SAYING and name in surface.REASONS
        )
        return self.calibration.logit(float(pulls.sum())), reasons

    def anticipate(self, task: Task, written: str = "") -> None:
        pass

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        logit, reasons = self.weigh(task, answer)
        return Score(sigmoid(logit), reasons or ("nothing on the surface counts against it",))
