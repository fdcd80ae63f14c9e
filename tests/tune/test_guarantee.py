import random
import re

import numpy as np
import pytest
from recordings import calibrated, recording

from jedi_ladder.errors import InputError
from jedi_ladder.tune.goal import Goal
from jedi_ladder.tune.guarantee import passed_in_order, rows_needed
from jedi_ladder.tune.tuning import tune


def losses(chance, count, broke, fixed):
    """Nested dials: at each, these shares of tasks lose and gain a right answer."""
    draws = chance.random((count, 1))
    return (draws < broke) * 1.0 - (draws > 1 - np.asarray(fixed))


@pytest.mark.parametrize(("count", "fixed"), [(400, 0), (2000, 0), (2000, 0.05)])
def test_a_dial_that_just_misses_the_goal_is_passed_less_than_once_in_twenty(count, fixed):
    chance, true_loss = np.random.default_rng(0), np.array([0, 0.01, 0.0201, 0.0202, 0.03])
    gains = np.array([0, fixed, fixed, fixed, fixed])
    passed = [
        passed_in_order(losses(chance, count, true_loss + gains, gains) - 0.02, 1, 0.95) for _ in range(500)
    ]
    assert np.mean(np.array(passed) > 2) <= 0.05
    assert min(passed) >= 1


def test_the_number_of_rows_said_to_be_needed_is_about_right():
    chance, needed = np.random.default_rng(0), rows_needed(0.04, 0.02, 1, 0.95)
    rates = [
        np.mean([passed_in_order(losses(chance, count, 0.02, 0.02) - 0.02, 1, 0.95) for _ in range(200)])
        for count in (needed // 4, needed, 3 * needed)
    ]
    assert rates[0] < 0.4 and rates[1] > 0.5 and rates[2] > 0.95


def test_with_no_errors_it_needs_about_as_many_rows_as_the_binomial_test():
    # 0.99 ** 299 < 0.05
    assert [passed_in_order(np.full((count, 1), -0.01), 1, 0.95) for count in (298, 350)] == [0, 1]


def cases(count):
    chance = random.Random(0)
    return recording([[calibrated(chance), (0, True)] for _ in range(count)], a=1, b=50)


@pytest.mark.parametrize(
    ("name", "value", "figure"), [("max-loss", 0.1, "loss"), ("budget", 0.5, "share_of_bill")]
)
def test_a_guarantee_leaves_a_margin_on_tasks_kept_out_of_the_fit(scores, name, value, figure):
    outcomes = tune(cases(500), scores, Goal(name, value, 0.95)).outcomes
    assert len(outcomes.chosen) == 350 and 0.3 * value < getattr(outcomes, figure).mean() < 0.95 * value


def test_too_few_tasks_are_told_how_many_are_needed(scores):
    with pytest.raises(InputError, match="100 tasks are too few") as refusal:
        tune(cases(100), scores, Goal("max-loss", 0.01, 0.95))
    assert int(re.search(r"about ([\d,]+)", str(refusal.value))[1].replace(",", "")) >= 299 / 0.7
