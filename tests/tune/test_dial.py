import numpy as np
import pytest
from recordings import recording

from jedi_ladder.evaluate.replay import routed
from jedi_ladder.profile.rule import DIALS
from jedi_ladder.tune.dial import best_dial, expected_loss, forecast_loss
from jedi_ladder.tune.goal import Goal

ONE_POINT = Goal("max-loss", 0.01)


def curve(found, gains):
    """The first rung is free, and a task goes to the top at the dials where its forecast gain pays."""
    dials = np.array(DIALS)
    return routed(found, ((dials * (1 + gains[:, None]) > 1) | (dials == 1)).astype(int), dials)


def test_the_forecast_loss_is_the_sum_of_the_gains_that_were_passed_up():
    gains = np.array([0.05, 0.1, 0.2, 0.4])
    outcomes = curve(recording([[(0.5, True), (0, True)]] * 4, a=0, b=1), gains)
    passed_up = ((outcomes.chosen == 0) * gains[:, None]).mean(axis=0)
    assert passed_up[0] == pytest.approx(0.1875)
    assert forecast_loss(outcomes) == pytest.approx(passed_up, rel=0.03)


def test_with_few_tasks_the_dial_strays_less_than_the_measured_loss_alone_would_make_it():
    chance, gains = np.random.default_rng(0), np.linspace(-0.02, 0.2, 300)
    found = recording([[(0.5, True), (0, True)]] * 300, a=0, b=1)
    true_loss = ((curve(found, gains).chosen == 0) * gains[:, None]).mean(axis=0)
    ours, measured = [], []
    for _ in range(60):
        draws = chance.random(300)
        found.right[:] = np.column_stack([draws > 0.08 + gains, draws < 0.92])
        outcomes = curve(found, gains)
        ours.append(true_loss[best_dial(outcomes, ONE_POINT)])
        measured.append(true_loss[ONE_POINT.dial(outcomes)])
    assert np.std(ours) < 0.7 * np.std(measured) and 0.005 < np.mean(ours) < 0.016


def test_forecasts_do_not_overrule_a_loss_that_is_plain_to_see():
    found = recording([[(0.5, number % 5 > 0), (0, True)] for number in range(200)], a=0, b=1)
    outcomes = curve(found, np.full(200, 0.003))
    assert expected_loss(outcomes)[0] > 0.17 and outcomes.chosen[:, best_dial(outcomes, ONE_POINT)].all()


@pytest.mark.parametrize(("count", "returned"), [(3, 1), (50, 0)])
def test_a_handful_of_tasks_without_a_loss_is_not_enough_to_trust_the_cheap_rung(count, returned):
    outcomes = curve(recording([[(0.5, True), (0, True)]] * count, a=0, b=1), np.zeros(count))
    assert (outcomes.chosen[:, best_dial(outcomes, ONE_POINT)] == returned).all()
