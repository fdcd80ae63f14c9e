"""Fit a profile's forecasts, and replay its rule on forecasts that were made out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jedi_ladder.evaluate.inference import folds
from jedi_ladder.evaluate.metrics import Codes, Floats
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Outcomes, replay
from jedi_ladder.evaluate.scoring import LadderScores, identity
from jedi_ladder.ladder.task import Task
from jedi_ladder.profile.forecast import (
    SUREST_LOGIT,
    Forecaster,
    Heads,
    Outlook,
    Seen,
    State,
    feature_count,
    features,
    kind_columns,
)
from jedi_ladder.profile.rule import DIALS, Plan, TunedRule
from jedi_ladder.train.logistic import fit_logistic

_FOLDS = 10
# Chosen by cross-validation on several pools of models, from 300 tasks up. The results are flat around them.
_OWN_PENALTY, _AHEAD_PENALTY, _COST_PENALTY, _BIAS_PENALTY = 10.0, 5.0, 1.0, 0.1
# Kinds of task differ by more than a unit of anything else does.
_KIND_LENIENCE = 4
# A free rung still takes time, and a gain must be held against something.
_LEAST_COST = 1e-4


@dataclass(frozen=True)
class _Rows:
    """The features of one state, for the cases that can be in it."""

    cases: Codes
    features: Floats


class Fitter:
    """Each state's features and out-of-fold forecasts are worked out once, whichever plans share it."""

    def __init__(self, recording: Recording, scores: LadderScores) -> None:
        self.recording, self._scores = recording, scores
        self._fold = folds(recording.tasks, _FOLDS)
        lower = range(len(recording.names) - 1)
        scores.cover(recording, [lower])
        fees = [[*(score.cost or 0 for score in scores.along(case, lower)), 0] for case in recording.cases]
        cost = recording.cost + np.array(fees) * recording.in_dollars
        self._cost = np.maximum(cost / recording.cost[:, -1].mean(), _LEAST_COST)
        self._rows: dict[State, _Rows] = {}
        self._out_of_fold: dict[tuple[int, ...], Outlook] = {}

    def forecaster(self, plan: Plan) -> Forecaster:
        self._prepare(plan)
        return Forecaster({state: self._fit(state, self._rows[state]) for state in plan.states})

    def cross_validate(self, plan: Plan) -> Outcomes:
        """Every task is climbed with forecasts that were fitted without it."""
        self._prepare(plan)
        return replay(self.recording, self._scores.of, DIALS, lambda dial: TunedRule(dial, plan, self.recall))

    def recall(self, task: Task, seen: Sequence[Seen]) -> Outlook:
        return self._out_of_fold[identity(task, *(one.answer for one in seen))]

    def _prepare(self, plan: Plan) -> None:
        new = [state for state in plan.states if state not in self._rows]
        self._scores.cover(self.recording, map(self.recording.places, new))
        for state in new:
            rows = self._rows[state] = self._features(state)
            places = self.recording.places(state)
            for fold in np.unique(self._fold[rows.cases]):
                held = self._fold[rows.cases] == fold
                heads = self._fit(state, _Rows(rows.cases[~held], rows.features[~held]))
                for row, values in zip(
                    rows.cases[held], heads.read(rows.features[held]).tolist(), strict=True
                ):
                    case = self.recording.cases[row]
                    key = identity(case[0].task, *(case[place].answer for place in places))
                    self._out_of_fold[key] = heads.outlook(values)

    def _features(self, state: State) -> _Rows:
        places = self.recording.places(state)
        cases = np.flatnonzero(self.recording.sound[:, places].all(axis=1))
        rows = [
            features(
                case[0].task,
                [case[place].reading for place in places],
                [score.p_correct for score in self._scores.along(case, places)],
            )
            for case in self.recording.only(cases).cases
        ]
        return _Rows(cases, np.array(rows).reshape(len(cases), feature_count(len(state))))

    def _fit(self, state: State, known: _Rows) -> Heads:
        names, places = self.recording.names, self.recording.places(state)
        ahead = range(places[-1] + 1 if places else 0, len(names))
        right, cost = self.recording.right[known.cases], self._cost[known.cases]
        # With no case to learn from, one row of zeros stands in for the range.
        seen = known.features if len(known.cases) else np.zeros((1, known.features.shape[1]))
        low, high, mean = seen.min(axis=0), seen.max(axis=0), seen.mean(axis=0)
        low[: len(state)], high[: len(state)] = -SUREST_LOGIT, SUREST_LOGIT
        rows = np.column_stack([np.ones(len(right)), known.features - mean])
        unit = np.eye(rows.shape[1])

        def penalty(size: float) -> Floats:
            sizes = np.full(known.features.shape[1], size)
            sizes[kind_columns(len(state))] /= _KIND_LENIENCE
            return np.append(_BIAS_PENALTY, sizes)

        columns = []
        for number, place in enumerate(places):
            # With few tasks, the fit stays near the verifier's own P.
            prior = unit[number + 1] + unit[0] * mean[number]
            columns.append(
                prior + fit_logistic(rows, right[:, place], penalty(_OWN_PENALTY), offset=rows @ prior)
            )
        last = right[:, places[-1]] if places else np.ones(len(right))
        for place in ahead:
            for weight in (last, 1 - last):
                columns.append(fit_logistic(rows, right[:, place], penalty(_AHEAD_PENALTY), weight=weight))
            columns.append(_fit_log_mean(rows, cost[:, place], penalty(_COST_PENALTY)))
        bias, weights = np.array(columns).T[0], np.array(columns).T[1:]
        return Heads(state, tuple(names[place] for place in ahead), low, high, weights, bias - mean @ weights)


def _fit_log_mean(rows: Floats, amounts: Floats, penalty: Floats) -> Floats:
    """A line for the log of an amount, raised until the amounts' sum is right. Column 0 is the constant."""
    slopes = np.linalg.solve(rows.T @ rows + np.diag(penalty), rows.T @ np.log(amounts)).astype(float)
    if len(rows):
        slopes[0] += np.log(amounts.sum() / np.exp(rows @ slopes).sum())
    return slopes
