"""A logistic regression with what scikit-learn's lacks: an offset, soft targets and signs for the weights."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from jedi_ladder.verify.model import Array


def fit_logistic(
    columns: Any,
    target: Array,
    penalty: Array | float,
    *,
    offset: Array | float = 0.0,
    weight: Array | float = 1.0,
    signs: Array | None = None,
) -> Array:
    """One weight for each column, with no bias. A sign of 1 or -1 holds a weight to that side of zero."""

    def loss(weights: Array) -> tuple[float, Array]:
        logits = columns @ weights.astype(columns.dtype) + offset
        fit = np.sum(weight * (np.logaddexp(0, logits) - target * logits), dtype=float)
        errors = (weight * (expit(logits) - target)).astype(columns.dtype)
        return fit + np.sum(penalty * weights**2) / 2, columns.T @ errors + penalty * weights

    sides = {0: (None, None), 1: (0, None), -1: (None, 0)}
    bounds = None if signs is None else [sides[sign] for sign in signs]
    start = np.zeros(columns.shape[1])
    best: Array = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 300}
    ).x
    return best
