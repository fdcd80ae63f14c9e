"""The logistic fits: the evidence verifier's weights, Platt scaling and the blend."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.metrics import Floats, Labels
from jedi_ladder.store.files import file_hash, write_json
from jedi_ladder.train.examples import part_path, require_both_labels, scorable_examples
from jedi_ladder.verify.calibration import CALIBRATION
from jedi_ladder.verify.evidence import WEIGHTS, Weights
from jedi_ladder.verify.surface import surface_features


def fit_platt(columns: Floats, correct: Labels) -> tuple[list[float], float]:
    """A slope for each column, and the bias. Platt's soft targets keep a small set from giving 0 and 1."""
    right, wrong = correct.sum(), (~correct).sum()
    target = np.where(correct, (right + 1) / (right + 2), 1 / (wrong + 2))
    model = LogisticRegression(C=1e4, tol=1e-8, max_iter=1000).fit(
        np.vstack([columns, columns]), np.repeat([1, 0], len(correct)), np.concatenate([target, 1 - target])
    )
    return model.coef_[0].tolist(), float(model.intercept_[0])


def fit_evidence(data: Path, out: Path) -> None:
    if (out / CALIBRATION).exists() and not (out / WEIGHTS).exists():
        raise InputError(f"{out} holds another verifier; give a new --out")
    train = part_path(data, "train")
    examples = scorable_examples(train)
    require_both_labels(examples, "train")
    names = list(surface_features(*examples[0].opened()))
    values = np.array([list(surface_features(*example.opened()).values()) for example in examples])
    mean = values.mean(axis=0)
    # Unscaled, the penalty holds a feature that is rarely seen near zero.
    model = LogisticRegression(max_iter=2000).fit(values - mean, [example.correct for example in examples])
    low, high = values.min(axis=0), values.max(axis=0)
    weights = Weights(
        features=names,
        low=low.tolist(),
        high=high.tolist(),
        mean=mean.tolist(),
        weight=model.coef_[0].tolist(),
    )
    write_json(out / WEIGHTS, weights.model_dump() | {"data": {"train": file_hash(train)}})
