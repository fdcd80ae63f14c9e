"""Choose the shape of the climb: which rungs are worth having, and whether to skip or to look back."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from jedi_ladder.evaluate.metrics import Floats
from jedi_ladder.evaluate.replay import Outcomes
from jedi_ladder.profile.rule import Plan
from jedi_ladder.tune.dial import expected_excess
from jedi_ladder.tune.fit import Fitter
from jedi_ladder.tune.goal import Goal

_SIGHTS = (1.0, 0.6)
# Skipping saves only the lower rungs' bill. Below this share of the top's, a win would be luck.
_WORTH_SKIPPING = 0.08
_NEARBY_DIALS = 10
# Standard errors by which a change must win. Looking back needs more, as the top rung cannot stream.
_TO_CHANGE, _TO_LOOK_BACK = 1.0, 2.0


def best_plan(fitter: Fitter, plan: Plan, goal: Goal, may_look_back: bool) -> tuple[Plan, Outcomes]:
    """Start from the user's ladder, and keep each change that wins out of fold by more than chance."""
    outcomes = fitter.cross_validate(plan)

    def try_changes(changes: Iterator[Plan], margin: float) -> bool:
        nonlocal plan, outcomes
        near = _dials_near_goal(outcomes, goal)
        standing, winners = _utility(outcomes, near), []
        for change in changes:
            tried = fitter.cross_validate(change)
            gain = np.bincount(fitter.recording.tasks, _utility(tried, near) - standing)
            if gain.mean() > margin * gain.std() / np.sqrt(len(gain)) + 1e-12:
                winners.append((gain.mean(), change, tried))
        if winners:
            _, plan, outcomes = max(winners, key=lambda winner: winner[0])
        return bool(winners)

    while len(plan.route) > 2 and try_changes(_without_one_rung(plan), _TO_CHANGE):
        pass
    if may_look_back:
        try_changes(iter([replace(plan, looks_back=True)]), _TO_LOOK_BACK)
    bills = fitter.recording.cost[:, fitter.recording.places(plan.route)].sum(axis=0)
    if bills[:-1].sum() > _WORTH_SKIPPING * bills[-1]:
        try_changes((replace(plan, sight=sight) for sight in _SIGHTS), _TO_CHANGE)
    return plan, outcomes


def _without_one_rung(plan: Plan) -> Iterator[Plan]:
    for rung in plan.route[:-1]:
        yield replace(plan, route=tuple(other for other in plan.route if other != rung))


def _dials_near_goal(outcomes: Outcomes, goal: Goal) -> slice:
    """Plans are compared over a stretch of dials, since the outcome at any one of them is noisy."""
    place = goal.dial(outcomes.at(slice(-1)), expected_excess(outcomes, goal)[:-1])
    return slice(max(place - _NEARBY_DIALS, 1), min(place + _NEARBY_DIALS + 1, len(outcomes.dials) - 1))


def _utility(outcomes: Outcomes, dials: slice) -> Floats:
    """For each case, its label less its cost, at the rate of exchange that each dial stands for."""
    near = outcomes.at(dials)
    utility: Floats = near.right - (1 / near.dials - 1) * near.cost / near.recording.cost[:, -1].mean()
    return np.asarray(utility.mean(axis=1))
