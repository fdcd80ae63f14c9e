"""Set a profile's dial. A few hundred tasks measure a loss only to a point or two, so the forecasts help."""

import numpy as np

from jedi_ladder.evaluate.metrics import Floats
from jedi_ladder.evaluate.replay import Outcomes
from jedi_ladder.tune.goal import Goal

# From resampling several pools of models: the true loss is about this share of the forecast one, which leaves
# out the tasks where the top rung is worse. It strays from that by a share of itself, and by a little more.
_SHARE_OF_FORECAST, _STRAYS_BY_SHARE, _STRAYS_BY = 0.8, 0.5, 0.003
# A handful of tasks with no loss proves little, so this share of one more task counts as lost.
_UNMET_LOSS = 0.25


def best_dial(curve: Outcomes, goal: Goal) -> int:
    """`curve` is a profile's, out of fold, at all its dials."""
    return goal.dial(curve, expected_excess(curve, goal))


def expected_excess(curve: Outcomes, goal: Goal) -> Floats:
    """For each dial, how far past the goal it is likely to go on new tasks."""
    if goal.name == "max-loss":
        return expected_loss(curve) - goal.value
    return np.asarray(goal.excess(curve).mean(axis=0))


def forecast_loss(curve: Outcomes) -> Floats:
    """Each step down the dial saves some cost, and by the forecasts gives up accuracy at that step's rate."""
    rates = 1 / np.maximum(curve.dials[:-1], curve.dials[1]) - 1
    steps = np.diff(curve.share_of_bill[:-1]) * (rates[1:] + rates[:-1]) / 2
    return np.append(np.cumsum(steps[::-1])[::-1], [0, 0]).clip(min=0)


def expected_loss(curve: Outcomes) -> Floats:
    count, early = len(set(curve.recording.tasks)), 1 - curve.asked[:, :, -1].mean(axis=0)
    return np.asarray(_weighed_loss(curve, count) + _UNMET_LOSS * early / count)


def _weighed_loss(curve: Outcomes, count: int) -> Floats:
    """The measured loss and the forecast one, each weighted by how sure it is."""
    measured, forecast = curve.loss.mean(axis=0), forecast_loss(curve)
    if curve.recording.seen.any():
        # A verifier half remembers the grades of tasks that it was fitted on, so the measure flatters.
        return np.asarray(np.maximum(measured, forecast))
    prior = _SHARE_OF_FORECAST * forecast
    noise = np.maximum(curve.loss.var(axis=0), prior) / count
    doubt = (_STRAYS_BY_SHARE * prior) ** 2 + _STRAYS_BY**2
    blend = (measured * doubt + prior * noise) / (doubt + noise)
    # Forecasts may not overrule what was measured by more than a standard error.
    return np.asarray(np.maximum(blend, measured - np.sqrt(noise)))
