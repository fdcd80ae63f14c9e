import random

import numpy as np
import pytest
from recordings import calibrated, recording, rungs, sample

from jedi_ladder.evaluate.recording import record_ladder
from jedi_ladder.evaluate.replay import replay
from jedi_ladder.evaluate.sweep import profile_curve, threshold_curve
from jedi_ladder.profile.rule import DIALS, Plan, TunedRule
from jedi_ladder.tune.fit import Fitter
from jedi_ladder.tune.goal import Goal
from jedi_ladder.tune.labels import agreement_labels
from jedi_ladder.tune.report import tuning_report
from jedi_ladder.tune.tuning import tune

ONE_POINT = Goal("max-loss", 0.01)
SUM, PROOF = "What is {} + 1?", r"Find \sqrt{{{}}}."


def two_families(turns, count=200, **prices):
    """`turns` gives each rung's (score, right) for a prompt of either family."""
    chance, samples = random.Random(0), []
    for number in range(count):
        prompt = (SUM, PROOF)[number % 2]
        for model, turn in zip(prices, turns(chance, prompt), strict=True):
            samples.append(sample(number, model, *turn, prompt=prompt))
    return record_ladder(samples, rungs(**prices))


def test_it_learns_not_to_pay_where_the_top_rung_is_no_better(scores):
    def turns(chance, prompt):
        p, right = calibrated(chance, *((0.0, 0.4) if prompt == PROOF else (0.4, 1.0)))
        return (p, right), (0, right or prompt == SUM)

    found = two_families(turns, a=1, b=50)
    tuned, plain = tune(found, scores, ONE_POINT).outcomes, threshold_curve(found, scores)
    assert tuned.loss.mean() <= 0.01 and tuned.share_of_bill < 0.65
    assert plain.share_of_bill[ONE_POINT.dial(plain)] > 0.85


def test_it_starts_higher_where_the_cheap_rung_will_fail(scores):
    def turns(chance, prompt):
        return (0.5, prompt == SUM), (0, True)

    tuned = tune(two_families(turns, a=4, b=10), scores, ONE_POINT)
    assert tuned.outcomes.asked[:2, 0].tolist() == [[True, False], [False, True]]


def test_it_drops_a_rung_that_is_not_worth_having_and_says_so(scores):
    def turns(chance, prompt):
        return calibrated(chance, 0.3), (0.05, False), (0, True)

    tuned = tune(two_families(turns, a=1, bb=30, ccc=50), scores, ONE_POINT)
    assert not tuned.outcomes.asked[:, 0, 1].any()
    assert any("bb is not worth having" in line for line in tuning_report(tuned, scores, ONE_POINT).findings)


def test_it_returns_an_earlier_answer_that_scores_better(scores):
    def turns(chance, prompt):
        top_right = chance.random() < 0.7
        return (0.5, chance.random() < 0.5), (0.95 if top_right else 0.05, top_right)

    tuned = tune(two_families(turns, a=1, bb=50), scores, ONE_POINT)
    careful = tuned.curve.at(len(DIALS) - 2)
    assert tuned.rule.plan.looks_back and careful.asked.all() and careful.loss.mean() < -0.1


def test_it_recalibrates_a_verifier_that_is_too_sure(scores):
    chance = random.Random(0)
    found = recording([[(0.95, chance.random() < 0.6), (0, True)] for _ in range(200)], a=1, b=50)
    forecaster = Fitter(found, scores).forecaster(Plan(("a", "b")))
    (heads,) = (heads for state, heads in forecaster.heads.items() if state)
    outlook = heads.outlook(heads.read(np.array([np.log(19), *heads.low[1:]])))
    assert outlook.right == pytest.approx({"a": found.right[:, 0].mean(), "b": 1}, abs=0.03)
    assert outlook.cost["b"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("goal", "figure"),
    [
        (Goal("budget", 0.4), "share_of_bill"),
        (Goal("max-error", 0.05), "silent"),
        (Goal("max-loss", 0.05), "loss"),
    ],
)
def test_each_goal_is_met_with_little_to_spare(scores, goal, figure):
    chance = random.Random(0)
    found = recording([[calibrated(chance), (0, chance.random() < 0.9)] for _ in range(200)], a=1, b=50)
    assert 0.6 * goal.value < getattr(tune(found, scores, goal).outcomes, figure).mean() <= goal.value


def test_a_budget_that_nothing_meets_gives_the_thriftiest_profile_and_says_so(scores):
    goal = Goal("budget", 0.01)
    tuned = tune(recording([[(0.5, True), (0, True)]] * 5, a=1, b=2), scores, goal)
    assert tuned.outcomes.share_of_bill == 0.5
    assert "No setting meets --budget 0.01" in tuning_report(tuned, scores, goal).findings[1]


def test_a_tuned_sweep_equals_a_climb_at_every_dial(scores):
    chance, samples = random.Random(0), []
    for number in range(25):
        for model, low in (("a", 0), ("bb", 0.3), ("ccc", 0.6)):
            finish = "length" if chance.random() < 0.2 else "stop"
            prompt = (SUM, PROOF)[number % 2]
            samples.append(sample(number, model, *calibrated(chance, low), prompt=prompt, finish=finish))
    found, plan = record_ladder(samples, rungs(a=2, bb=4, ccc=10)), Plan(("a", "bb", "ccc"), 0.6, True)
    forecaster, dials = Fitter(found, scores).forecaster(plan), [*DIALS[::8], 1.0]
    whole = profile_curve(found, scores, TunedRule(0.5, plan, forecaster), dials)
    each = [
        replay(found, scores.of, [dial], lambda dial: TunedRule(dial, plan, forecaster)) for dial in dials
    ]
    assert len(np.unique(whole.asked.reshape(-1, 3), axis=0)) >= 5
    assert (whole.asked == np.hstack([one.asked for one in each])).all()
    assert (whole.chosen == np.hstack([one.chosen for one in each])).all()


def test_agreement_is_by_value_and_feedback_comes_first(scores):
    finals = [("0.5", "1/2", None), ("3", "4", None), ("3", "4", True), ("3", "I cannot tell.", None)]
    samples = [
        sample(number, model, 0.25, grade, final=final)
        for number, (ours, theirs, feedback) in enumerate(finals)
        for model, final, grade in (("a", ours, feedback), ("b", theirs, None))
    ]
    found = record_ladder(samples, rungs(a=1, b=2), graded=False)
    assert agreement_labels(found, scores, feedback=True, strict=False).right[:, 0].tolist() == [
        1,
        0,
        1,
        0.25,
    ]
    assert agreement_labels(found, scores, feedback=False, strict=True).right.tolist() == [
        [1, 1],
        [0, 1],
        [0, 1],
    ]
