"""How well scores tell right answers from wrong ones, and whether they can be read as probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Floats = NDArray[np.float64]
Labels = NDArray[np.bool_]
Codes = NDArray[np.intp]


def codes(names: Sequence[object]) -> Codes:
    """Number the distinct names from 0."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.intp)


def within_group_auroc(scores: Floats, correct: Labels, groups: Codes) -> float:
    """The mean of the groups' AUROCs, weighted by size. NaN if no group has both right and wrong answers."""
    total = weight = 0.0
    for group in np.unique(groups):
        members = groups == group
        size, right = int(members.sum()), int(correct[members].sum())
        if 0 < right < size:
            wins = rankdata(scores[members])[correct[members]].sum() - right * (right + 1) / 2
            total += size * wins / (right * (size - right))
            weight += size
    return total / weight if weight else float("nan")


def calibration_error(p_correct: Floats, correct: Labels, bins: int = 10) -> float:
    """ECE: the mean gap between P and the share that is right, over bins of equal width."""
    bin_of = np.minimum((p_correct * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, weights=p_correct - correct)).sum() / len(correct))


def auroc_gain_interval(
    scores: Floats, baseline: Floats, correct: Labels, groups: Codes, tasks: Codes, draws: int = 500
) -> tuple[float, float]:
    """A paired 95% bootstrap interval for the gain over a baseline. Tasks are drawn whole."""
    chance = np.random.default_rng(0)
    count = tasks.max() + 1
    gains = []
    for _ in range(draws):
        times_drawn = np.bincount(chance.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(len(tasks)), times_drawn[tasks])
        ours, theirs = (within_group_auroc(x[rows], correct[rows], groups[rows]) for x in (scores, baseline))
        gains.append(ours - theirs)
    low, high = np.percentile([gain for gain in gains if not np.isnan(gain)] or gains, [2.5, 97.5])
    return float(low), float(high)
