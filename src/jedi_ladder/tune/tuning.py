"""From a labelled recording and a goal to a rule, and the outcomes that it was chosen on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.metrics import Floats, Labels
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Outcomes
from jedi_ladder.evaluate.scoring import LadderScores
from jedi_ladder.evaluate.sweep import profile_curve
from jedi_ladder.profile.rule import DIALS, Plan, TunedRule
from jedi_ladder.tune.dial import best_dial
from jedi_ladder.tune.fit import Fitter
from jedi_ladder.tune.goal import Goal
from jedi_ladder.tune.guarantee import passed_in_order, rows_needed
from jedi_ladder.tune.presumed import presumed_right
from jedi_ladder.tune.search import best_plan

# The forecasts are fitted well by a few hundred tasks, but the test wants all that it can get.
_FITTED_SHARE, _MOST_FITTED = 0.3, 2000
# With fewer new tasks than this, those that the verifier was fitted on do more good than harm.
ENOUGH_TASKS = 300


@dataclass(frozen=True)
class Tuned:
    """`curve` holds only outcomes of tasks that their forecasts were not fitted on."""

    rule: TunedRule
    curve: Outcomes

    @property
    def dial(self) -> int:
        return DIALS.index(self.rule.threshold)

    @property
    def outcomes(self) -> Outcomes:
        return self.curve.at(self.dial)


def tune(recording: Recording, scores: LadderScores, goal: Goal) -> Tuned:
    unseen = np.flatnonzero(~recording.seen)
    if recording.seen.any() and (goal.confidence or len(unseen) >= ENOUGH_TASKS):
        if len(unseen) < 2:
            raise InputError(
                "the verifier was fitted on these tasks, so they can guarantee nothing; "
                "give other tasks, or leave out --confidence"
            )
        count = len(set(recording.tasks[recording.seen]))
        recording = recording.only(unseen).noting(
            f"Tasks left out, as the verifier was fitted on them: {count:,}."
        )
    return (_guaranteed if goal.confidence else _fitted)(recording, scores, goal)


def _fitted(recording: Recording, scores: LadderScores, goal: Goal) -> Tuned:
    graded, right = recording.measure == "accuracy", recording.right.copy()
    if goal.name == "max-error":
        # Whatever the top rung says, asking it removes a silent failure.
        right[:, -1] = 1
    elif goal.name == "budget" and not graded:
        right = presumed_right(recording, scores)
    fitter = Fitter(replace(recording, right=right), scores)
    whole = Plan(tuple(recording.names), recalibrates=graded)
    plan, curve = best_plan(fitter, whole, goal, may_look_back=graded and goal.name != "max-error")
    curve = replace(curve, recording=recording)
    return Tuned(TunedRule(DIALS[best_dial(curve, goal)], plan, fitter.forecaster(plan)), curve)


def _guaranteed(recording: Recording, scores: LadderScores, goal: Goal) -> Tuned:
    # The test needs independent rows, in an order that says nothing of them.
    rows = np.random.default_rng(0).permutation(np.unique(recording.tasks, return_index=True)[1])
    share = min(math.ceil(len(rows) * _FITTED_SHARE), _MOST_FITTED)
    if len(rows) < 2:
        raise InputError("a guarantee needs several hundred tasks; add them, or leave out --confidence")
    fitted = _fitted(recording.only(rows[:share]), scores, goal)
    curve = profile_curve(recording.only(rows[share:]), scores, fitted.rule)
    bound = goal.bound(fitted.curve.recording)
    dial = certified_dial(goal.excess(curve), curve.share_of_bill < 1, bound, goal, len(rows))
    return Tuned(TunedRule(DIALS[dial], fitted.rule.plan, fitted.rule.forecast), curve)


def certified_dial(excess: Floats, saves: Labels, bound: float, goal: Goal, tasks: int) -> int:
    """The place of the best dial that saves, and is shown to meet the goal. `tasks` counts all of them."""
    safest_first = np.arange(len(saves))[:: 1 if goal.name == "budget" else -1]
    excess, saves = np.minimum(excess[:, safest_first], bound), saves[safest_first]
    passed = np.flatnonzero(saves[: passed_in_order(excess, bound, goal.confidence)])
    if not len(passed):
        raise InputError(_too_few(excess[:, saves.argmax()].var(), -excess[:, 0].mean(), bound, goal, tasks))
    return int(safest_first[passed[-1]])


def _too_few(variance: float, margin: float, bound: float, goal: Goal, count: int) -> str:
    wanted = f"{goal} at --confidence {goal.confidence:g}"
    tested = rows_needed(variance, margin, bound, goal.confidence) if margin > 1e-12 else 0
    needed = min(math.ceil(tested / (1 - _FITTED_SHARE)), tested + _MOST_FITTED)
    if needed <= count:
        return f"no setting that saves anything can be shown to meet {wanted}; loosen the goal"
    return (
        f"{count:,} tasks are too few to guarantee {wanted}, which needs about {needed:,} or more; "
        "add tasks, loosen the goal, or leave out --confidence"
    )
