"""Calibrate a language-model verifier, and see whether it can run in 8-bit integers. This needs torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from jedi_ladder.evaluate.metrics import Floats
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest
from jedi_ladder.store.memo import Memo
from jedi_ladder.train.examples import Example
from jedi_ladder.train.scaling import fit_scaling
from jedi_ladder.verify.calibration import CALIBRATION, Calibration, read_calibration
from jedi_ladder.verify.checkpoint import Checkpoint, open_checkpoint
from jedi_ladder.verify.remote import PROBES

MOST_DRIFT, _DRIFT_EXAMPLES = 0.01, 64


class Gaps:
    """A checkpoint's logit gaps. They are kept on disk, so a stopped run goes on from where it was."""

    def __init__(self, checkpoint: Checkpoint, calibration: Calibration, memo: Memo) -> None:
        self._view, self._reader, self._memo = checkpoint.view, checkpoint.reader(calibration), memo
        self.calibration = calibration.model_copy(update={"int8": self._reader.encoder.int8})

    def gap(self, task: Task, answer: Answer) -> float:
        query = self._view.query(task, answer, self.calibration.verdicts)
        key = digest(self.calibration.fitted_for, self.calibration.int8, query)
        if (gap := self._memo.get(key)) is None:
            accept, escalate = self._reader.read_now(query).values
            self._memo.put(key, gap := accept - escalate)
        return float(gap)

    def of(self, examples: Sequence[Example]) -> Floats:
        return np.array(
            [self.gap(*x.opened()) for x in tqdm(examples, "score", unit=" answers", disable=None)]
        )


def calibrate_lm(
    folder: Path, parts: Mapping[str, Sequence[Example]], memo: Memo, trust_code: bool
) -> tuple[Calibration, dict[str, Floats]]:
    """The calibration, and the gaps of each part."""
    checkpoint, validation = open_checkpoint(folder, trust_code), parts["validation"]
    earlier = read_calibration(folder) if (folder / CALIBRATION).exists() else Calibration(a=1, b=0)
    unfitted = earlier.model_copy(update={"fitted_for": checkpoint.fingerprints(), "int8": False})
    exact = Gaps(checkpoint, unfitted, memo)
    found = {part: exact.of(examples) for part, examples in parts.items()}
    fit, few = fit_scaling(unfitted, found["validation"], validation), validation[-_DRIFT_EXAMPLES:]
    rounded = Gaps(checkpoint, unfitted.model_copy(update={"int8": True}), memo)
    theirs, ours = expit(fit.a * np.array([rounded.of(few), found["validation"][-len(few) :]]) + fit.b)
    drift = np.abs(theirs - ours).mean()
    int8, probes = rounded.calibration.int8 and bool(drift < MOST_DRIFT), tuple(exact.gap(*x) for x in PROBES)
    return fit.model_copy(update={"int8": int8, "probes": probes}), found
