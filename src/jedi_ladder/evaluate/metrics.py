"""How well scores tell right answers from wrong ones, and whether they can be read as probabilities."""

from collections.abc import Callable, Iterator, Sequence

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


def _tie_ends(ordered: Floats) -> Codes:
    """The last place of each run of equal values."""
    return np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))


def within_group_auroc(scores: Floats, correct: Labels, groups: Codes) -> float:
    """The mean of the groups' AUROCs, weighted by size. NaN if no group has both right and wrong answers."""
    size, right = np.bincount(groups), np.bincount(groups, weights=correct)
    mixed = (right > 0) & (right < size)
    if not mixed.any():
        return float("nan")
    # One ranking by group and then by score serves every group, however many there are.
    ranks = rankdata(groups * (len(scores) + 1.0) + rankdata(scores)) - (np.cumsum(size) - size)[groups]
    wins = np.bincount(groups, weights=ranks * correct) - right * (right + 1) / 2
    return float(np.average(wins[mixed] / (right * (size - right))[mixed], weights=size[mixed]))


def probability_bins(p_correct: Floats, bins: int = 10) -> Codes:
    return np.minimum((p_correct * bins).astype(np.intp), bins - 1)


def calibration_error(p_correct: Floats, correct: Labels, bins: int = 10) -> float:
    """ECE: the mean gap between P and the share that is right, over bins of equal width."""
    gaps = np.bincount(probability_bins(p_correct, bins), weights=p_correct - correct)
    return float(np.abs(gaps).sum() / len(correct))


def coverage_at_precision(scores: Floats, correct: Labels, precision: float = 0.95) -> float:
    """The largest share of answers that a threshold can accept while that share of them is right."""
    order = np.argsort(-scores, kind="stable")
    ends = _tie_ends(scores[order])
    enough = np.cumsum(correct[order])[ends] >= precision * (ends + 1) - 1e-9
    return float((ends[enough].max(initial=-1) + 1) / len(scores))


def routing_measures(scores: Floats, weak: Floats, strong: Floats) -> dict[str, float]:
    """RouteLLM's APGR and CPT, where the lowest-scored tasks go to the strong model. Ties go at random."""
    order = np.argsort(scores, kind="stable")
    ends = _tie_ends(scores[order])
    sent = np.append(0, (ends + 1) / len(scores))
    gained = np.append(0, np.cumsum((strong - weak)[order])[ends])
    if gained[-1] <= 0:
        return dict.fromkeys(("apgr", "cpt_50", "cpt_80"), float("nan"))
    recovered = gained / gained[-1]

    def cpt(share: float) -> float:
        first = int(np.argmax(recovered >= share))
        return float(np.interp(share, recovered[first - 1 : first + 1], sent[first - 1 : first + 1]))

    return {"apgr": float(np.trapezoid(recovered, sent)), "cpt_50": cpt(0.5), "cpt_80": cpt(0.8)}


def resamples(count: int, draws: int) -> Iterator[Codes]:
    """For each bootstrap draw, how often each of `count` tasks was drawn."""
    chance = np.random.default_rng(0)
    for _ in range(draws):
        yield np.bincount(chance.integers(count, size=count), minlength=count)


def bootstrap(measure: Callable[[Codes], float], tasks: Codes, draws: int = 200) -> tuple[float, float]:
    """A 95% interval for any measure of a choice of rows. Tasks are drawn whole."""
    rows = np.arange(len(tasks))
    values = [measure(np.repeat(rows, times[tasks])) for times in resamples(tasks.max() + 1, draws)]
    low, high = np.percentile([value for value in values if not np.isnan(value)] or values, [2.5, 97.5])
    return float(low), float(high)


def auroc_gain_interval(
    scores: Floats, baseline: Floats, correct: Labels, groups: Codes, tasks: Codes, draws: int = 500
) -> tuple[float, float]:
    """A paired interval for the gain over a baseline."""

    def gain(rows: Codes) -> float:
        ours, theirs = (within_group_auroc(x[rows], correct[rows], groups[rows]) for x in (scores, baseline))
        return ours - theirs

    return bootstrap(gain, tasks, draws)
