"""Fit what turns scores into probabilities: one verifier's calibration, and the mix of two."""

from collections.abc import Sequence

import numpy as np

from jedi_ladder.evaluate.metrics import Floats
from jedi_ladder.evaluate.platt import fit_platt
from jedi_ladder.train.examples import Example
from jedi_ladder.train.logistic import fit_logistic
from jedi_ladder.verify.blend import Mix
from jedi_ladder.verify.calibration import Calibration

_PENALTY, _TAIL = 5.0, 5
# Half of the written answers are flawed, and far fewer real ones. This was chosen on validation.
FLAW_WEIGHT = 0.17


def fit_scaling(calibration: Calibration, scores: Floats, examples: Sequence[Example]) -> Calibration:
    """On real answers alone: how often a written one is flawed says nothing of any model."""
    real, correct = np.array([(example.real, example.correct) for example in examples]).T
    (a,), b = fit_platt(scores[real, None], correct[real])
    return calibration.model_copy(update={"a": a, "b": b})


def fit_mix(evidence: Floats, lm: Floats, examples: Sequence[Example]) -> Mix:
    """With few examples or none, the mix stays near the evidence."""
    if not examples:
        return Mix(evidence=0, lm=0, bias=0, low=0, high=0)
    columns = np.column_stack([evidence, lm, np.ones(len(lm))])
    wanted = np.array([example.wanted for example in examples])
    weight = np.array([1 if example.real or example.correct else FLAW_WEIGHT for example in examples])
    weights = fit_logistic(
        columns, wanted, _PENALTY, offset=evidence, weight=weight, signs=np.array([0, 1, 0])
    )
    low, high = np.percentile(columns @ weights, [_TAIL, 100 - _TAIL])
    return Mix(evidence=weights[0], lm=weights[1], bias=weights[2], low=min(low, 0), high=max(high, 0))
