"""Intervals and tests. Rows of one task stand or fall together, and every draw is seeded."""

import numpy as np

from jedi_ladder.evaluate.metrics import Codes, Floats, resamples

_DRAWS = 2000
_DRAWS_AT_ONCE = 50


def _by_task(columns: Floats, tasks: Codes) -> Floats:
    _, numbers = np.unique(tasks, return_inverse=True)
    sums = np.zeros((numbers.max() + 1, columns.shape[1]))
    np.add.at(sums, numbers, columns)
    return sums


def ratio_intervals(above: Floats, below: Floats, tasks: Codes) -> Floats:
    """95% bootstrap intervals of sum(above) / sum(below): a low and a high for each column."""
    sums = _by_task(np.hstack([above, below]), tasks)
    drawn = np.array([times @ sums for times in resamples(len(sums), _DRAWS)])
    drawn_above, drawn_below = np.hsplit(drawn, 2)
    ratios = np.divide(drawn_above, drawn_below, out=np.zeros_like(drawn_above), where=drawn_below != 0)
    return np.percentile(ratios, [2.5, 97.5], axis=0).T


def permutation_p(differences: Floats, tasks: Codes) -> Floats:
    """For each column of paired differences, the two-sided p of its sum when each task's sign is random."""
    sums = _by_task(differences, tasks)
    chance = np.random.default_rng(0)
    seen, as_large = np.abs(sums.sum(axis=0)) * (1 - 1e-9), np.zeros(sums.shape[1])
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        signs = chance.integers(2, size=(_DRAWS_AT_ONCE, len(sums))) * 2.0 - 1
        as_large += (np.abs(signs @ sums) >= seen).sum(axis=0)
    return (as_large + 1) / (_DRAWS + 1)


def holm(p: Floats) -> Floats:
    """The p-values, corrected for being tested together."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def folds(tasks: Codes, count: int) -> Codes:
    """Each row's fold. The folds are equal in tasks, and a task's rows share one."""
    distinct, numbers = np.unique(tasks, return_inverse=True)
    return np.random.default_rng(0).permutation(len(distinct))[numbers] % count
