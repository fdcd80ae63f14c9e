"""Platt scaling: the logistic fit that turns scores into probabilities."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from jedi_ladder.evaluate.metrics import Floats, Labels


def fit_platt(columns: Floats, correct: Labels) -> tuple[list[float], float]:
    """A slope for each column, and the bias. Platt's soft targets keep a small set from giving 0 and 1."""
    right, wrong = correct.sum(), (~correct).sum()
    target = np.where(correct, (right + 1) / (right + 2), 1 / (wrong + 2))
    model = LogisticRegression(C=1e4, tol=1e-8, max_iter=1000).fit(
        np.vstack([columns, columns]), np.repeat([1, 0], len(correct)), np.concatenate([target, 1 - target])
    )
    return model.coef_[0].tolist(), float(model.intercept_[0])
