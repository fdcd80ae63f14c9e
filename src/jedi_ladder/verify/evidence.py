"""The `evidence` verifier: small checks, weighed by a fitted model. It needs no torch."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict

from jedi_ladder.errors import VerifierError, first_line
from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.sandbox import Sandbox
from jedi_ladder.store.files import digest, file_hash
from jedi_ladder.verify.calibration import (
    CALIBRATION,
    Calibration,
    check_fit,
    read_calibration,
    read_fitted,
    sigmoid,
)
from jedi_ladder.verify.checks import VERSION, examine
from jedi_ladder.verify.code import run_examples
from jedi_ladder.verify.context import MOST_EARLIER, check_agreement, check_logprobs, shift
from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.grams import grams
from jedi_ladder.verify.model import Model
from jedi_ladder.verify.reading import Reading

WEIGHTS, ARRAYS = "evidence.json", "evidence.npz"
_LITTLE_TO_GO_ON = "nothing in it could be checked, so P is near the base rate of such answers"
_MOST_REASONS = 6
# From these log-odds of a flaw on, P is no longer near the base rate.
_SUSPECT = -2


class Weights(BaseModel):
    """The names of the model's columns, and the weights of the evidence from beyond the text."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    checks: str
    features: list[str]
    context: dict[str, float]


class EvidenceReader:
    """Reads an uncalibrated score z from an answer's text."""

    def __init__(self, folder: Path) -> None:
        self.weights = read_fitted(Weights, folder / WEIGHTS)
        if self.weights.checks != VERSION:
            raise VerifierError(
                f"{folder} was fitted on other checks than this Jedi's; run `jedi train` again"
            )
        try:
            with np.load(folder / ARRAYS, allow_pickle=False) as arrays:
                self._model = Model(self.weights.features, dict(arrays))
        except (OSError, ValueError, KeyError, IndexError, EOFError, BadZipFile) as error:
            raise VerifierError(
                f"cannot load {folder / ARRAYS} ({first_line(error)}); get a whole copy"
            ) from error
        self._fingerprint = digest(self.weights.model_dump(), file_hash(folder / ARRAYS))

    def fingerprints(self) -> dict[str, str]:
        return {"model": self._fingerprint, "view": VERSION}

    def read(self, reading: Reading) -> tuple[float, Finding]:
        found = examine(reading)
        logit, flawed = self._model.logits(found.features, grams(reading))
        if flawed > _SUSPECT and not found.reasons:
            found.reasons["flawed"] = "its wording is more like that of a stray or garbled answer than most"
        return logit, found

    def gap(self, task: Task, answer: Answer) -> float:
        return self.read(Reading(task, answer))[0]


@dataclass(frozen=True)
class Weighed:
    """Calibrated logits: of the text alone, and of all the evidence."""

    text: float
    whole: float
    reasons: tuple[str, ...]
    free_text: bool


class EvidenceVerifier:
    """Given a sandbox, it runs the examples of a code task."""

    def __init__(self, name: str, folder: Path, sandbox: Sandbox | None = None) -> None:
        self.name, self._sandbox = name, sandbox
        self._reader = EvidenceReader(folder)
        self._calibration: Calibration = read_calibration(folder)
        check_fit(folder / CALIBRATION, self._calibration.fitted_for, self._reader.fingerprints())

    async def weigh(self, task: Task, answer: Answer, earlier: Sequence[Answer] = ()) -> Weighed:
        reading = Reading(task, answer)
        z, found = self._reader.read(reading)
        others = [Reading(task, other) for other in earlier[-MOST_EARLIER:]]
        beyond = [check_agreement(reading, others, lambda other: self._reader.read(other)[0])]
        if self._sandbox and reading.kind == "code":
            beyond.insert(0, await asyncio.to_thread(run_examples, task, answer, self._sandbox))
        beyond.append(check_logprobs(answer))
        shifted = z + sum(shift(self._reader.weights.context, each.features, z) for each in beyond)
        reasons = dict.fromkeys(reason for each in (found, *beyond) for reason in each.reasons.values())
        logit = self._calibration.logit
        said = tuple(reasons)[:_MOST_REASONS] or (_LITTLE_TO_GO_ON,)
        return Weighed(logit(z), logit(shifted), said, reading.kind == "open")

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        weighed = await self.weigh(task, answer, setting.earlier)
        return Score(sigmoid(weighed.whole), weighed.reasons)

    def anticipate(self, task: Task, written: str = "") -> None:
        """The checks are too quick to be worth starting early."""
