import numpy as np
import pytest
from scipy import stats

from jedi_ladder.evaluate.inference import folds, holm, permutation_p, ratio_intervals


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_permutation_test_is_the_sign_test_for_wins_and_losses():
    differences = np.repeat([1.0, -1, 0], [14, 6, 30])[:, None]
    (p,) = permutation_p(differences, np.arange(50))
    assert p == pytest.approx(stats.binomtest(14, 20).pvalue, abs=0.02)
    assert permutation_p(np.repeat(differences, 9, axis=0), np.repeat(np.arange(50), 9)) == [p]


def test_an_interval_agrees_with_scipy_and_copies_of_a_task_do_not_narrow_it():
    above, below = np.random.default_rng(1).exponential(size=(2, 200, 1))
    (ours,) = ratio_intervals(above, below, np.arange(200))
    theirs = stats.bootstrap(
        (above[:, 0], below[:, 0]),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert ours == pytest.approx(theirs, abs=0.02)
    copies = (np.repeat(column, 4, axis=0) for column in (above, below, np.arange(200)))
    assert ratio_intervals(*copies)[0] == pytest.approx(ours)


def test_a_task_stays_in_one_fold():
    fold = folds(np.repeat(np.arange(20), 3), 5).reshape(20, 3)
    assert (fold == fold[:, :1]).all() and list(np.bincount(fold[:, 0])) == [4] * 5
