"""From a labelled recording and a goal to a rule, and the outcomes that it was chosen on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Outcomes
from jedi_ladder.evaluate.scoring import LadderScores
from jedi_ladder.evaluate.sweep import profile_curve
from jedi_ladder.profile.rule import DIALS, Plan, TunedRule
from jedi_ladder.tune.fit import Fitter
from jedi_ladder.tune.goal import Goal
from jedi_ladder.tune.guarantee import passed_in_order, rows_needed
from jedi_ladder.tune.search import best_plan

# The forecasts are fitted well by a few hundred tasks, but the test wants all that it can get.
_FITTED_SHARE, _MOST_FITTED = 0.3, 2000


@dataclass(frozen=True)
class Tuned:
    """`curve` holds only outcomes of tasks that their forecasts were not fitted on."""

    rule: TunedRule
    curve: Outcomes

    @property
    def outcomes(self) -> Outcomes:
        return self.curve.at(DIALS.index(self.rule.threshold))


def tune(recording: Recording, scores: LadderScores, goal: Goal) -> Tuned:
    return (
        _guaranteed(recording, scores, goal, goal.confidence)
        if goal.confidence
        else _fitted(recording, scores, goal)
    )


def _fitted(recording: Recording, scores: LadderScores, goal: Goal) -> Tuned:
    graded, right = recording.measure == "accuracy", recording.right.copy()
    if goal.name == "max-error":
        # Whatever the top rung says, asking it removes a silent failure.
        right[:, -1] = 1
    fitter = Fitter(replace(recording, right=right), scores)
    whole = Plan(tuple(recording.names), recalibrates=graded)
    plan, curve = best_plan(fitter, whole, goal, may_look_back=graded and goal.name != "max-error")
    curve = replace(curve, recording=recording)
    return Tuned(TunedRule(DIALS[goal.dial(curve)], plan, fitter.forecaster(plan)), curve)


def _guaranteed(recording: Recording, scores: LadderScores, goal: Goal, confidence: float) -> Tuned:
    # The test needs independent rows, in an order that says nothing of them.
    rows = np.random.default_rng(0).permutation(np.unique(recording.tasks, return_index=True)[1])
    share = min(math.ceil(len(rows) * _FITTED_SHARE), _MOST_FITTED)
    if len(rows) < 2:
        raise InputError("a guarantee needs several hundred tasks; add them, or leave out --confidence")
    fitted = _fitted(recording.only(rows[:share]), scores, goal)
    curve = profile_curve(recording.only(rows[share:]), scores, fitted.rule)
    if goal.name == "budget":
        # No finite sample bounds an unbounded cost, so a dearer request counts as this.
        order, bound = np.arange(len(DIALS)), 2 * fitted.curve.recording.cost.sum(axis=1).max()
    else:
        order, bound = np.arange(len(DIALS))[::-1], 1.0
    excess = np.minimum(goal.excess(curve)[:, order], bound)
    passed = order[: passed_in_order(excess, bound, confidence)]
    saving = passed[curve.share_of_bill[passed] < 1]
    if not len(saving):
        first = int(np.argmax(curve.share_of_bill[order] < 1))
        raise InputError(_too_few(excess[:, first].var(), -excess[:, 0].mean(), bound, goal, len(rows)))
    return Tuned(TunedRule(DIALS[saving[-1]], fitted.rule.plan, fitted.rule.forecast), curve)


def _too_few(variance: float, margin: float, bound: float, goal: Goal, count: int) -> str:
    wanted = f"{goal} at --confidence {goal.confidence:g}"
    tested = rows_needed(variance, margin, bound, goal.confidence or 0) if margin > 1e-12 else 0
    needed = min(math.ceil(tested / (1 - _FITTED_SHARE)), tested + _MOST_FITTED)
    if needed <= count:
        return f"no setting that saves anything can be shown to meet {wanted}; loosen the goal"
    return (
        f"{count:,} tasks are too few to guarantee {wanted}, which needs about {needed:,} or more; "
        "add tasks, loosen the goal, or leave out --confidence"
    )
