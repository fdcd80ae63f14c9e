import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from jedi_ladder.evaluate.metrics import (
    auroc_gain_interval,
    calibration_error,
    coverage_at_precision,
    routing_measures,
    within_group_auroc,
)
from jedi_ladder.evaluate.platt import fit_platt


def test_auroc_agrees_with_scikit_learn_and_ignores_a_groups_level():
    chance = np.random.default_rng(0)
    correct, groups = chance.random(400) < 0.6, np.repeat([0, 1], [100, 300])
    scores = np.round(correct + chance.normal(size=400)) + 50 * groups
    first, second = (roc_auc_score(correct[groups == n], scores[groups == n]) for n in (0, 1))
    assert within_group_auroc(scores, correct, groups) == pytest.approx(first / 4 + 3 * second / 4)
    assert np.isnan(within_group_auroc(scores, groups == 1, groups))


def test_calibration_error_by_hand():
    # Bins: {0.25, 0.25} is right half the time, and {0.9, 1.0} always.
    p_correct, correct = np.array([0.25, 0.25, 0.9, 1.0]), np.array([True, False, True, True])
    assert calibration_error(p_correct, correct) == pytest.approx(0.25 / 2 + 0.05 / 2)


def test_copies_of_a_task_do_not_narrow_the_interval():
    chance = np.random.default_rng(0)
    correct = chance.random(60) < 0.5
    columns = [correct + chance.normal(size=60), np.zeros(60), correct, np.zeros(60, int), np.arange(60)]
    low, high = auroc_gain_interval(*columns)
    assert low < roc_auc_score(correct, columns[0]) - 0.5 < high
    assert auroc_gain_interval(*(np.repeat(column, 5) for column in columns)) == pytest.approx((low, high))


def test_platt_recovers_a_known_curve():
    chance = np.random.default_rng(0)
    z = chance.normal(size=20_000) * 3
    (a,), b = fit_platt(z[:, None], chance.random(len(z)) < 1 / (1 + np.exp(-(0.5 * z - 1))))
    assert (a, b) == pytest.approx((0.5, -1), abs=0.05)


def test_coverage_by_hand_and_ties_are_not_split():
    scores, correct = np.array([0.9, 0.8, 0.7, 0.7, 0.1]), np.array([1, 1, 1, 0, 0], dtype=bool)
    assert [coverage_at_precision(scores, correct, p) for p in (0.95, 0.75, 0.5)] == [0.4, 0.8, 1]
    assert coverage_at_precision(scores, ~correct) == 0


def test_routing_measures_by_hand():
    weak, strong = np.array([0.0, 1, 0, 1]), np.ones(4)
    # PGR at each quarter: 0, 0.5, 0.5, 1, 1.
    assert routing_measures(np.arange(4.0), weak, strong) == pytest.approx(
        {"apgr": 0.625, "cpt_50": 0.25, "cpt_80": 0.65}
    )
    assert routing_measures(np.zeros(4), weak, strong) == pytest.approx(
        {"apgr": 0.5, "cpt_50": 0.5, "cpt_80": 0.8}
    )
    assert np.isnan(routing_measures(np.arange(4.0), strong, weak)["apgr"])
