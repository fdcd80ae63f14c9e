"""What a profile expects of each rung, from the task and the answers so far. It reads only the request."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from jedi_ladder.ladder.task import Answer, Kind, Task
from jedi_ladder.verify.agreement import same_final
from jedi_ladder.verify.calibration import sigmoid
from jedi_ladder.verify.reading import Reading

VERSION = "forecast-1"
"""Stored in a profile. It must change whenever a feature's definition does."""

_KINDS = get_args(Kind)
_SUREST = 0.01
SUREST_LOGIT = math.log(1 / _SUREST - 1)
_NO_ANSWER = Answer("")

Array = NDArray[np.float64]
State = tuple[str, ...]
"""The rungs whose answers are in hand and sound, in the order asked."""


@dataclass(frozen=True)
class Seen:
    """A rung's sound answer, and the verifier's own P for it."""

    rung: str
    task: Task
    answer: Answer
    p_correct: float

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.task, self.answer)


@dataclass(frozen=True)
class Outlook:
    """P(right) for each rung asked or ahead, and for each ahead its cost over the top rung's mean."""

    right: Mapping[str, float]
    cost: Mapping[str, float]


def features(task: Task, readings: Sequence[Reading], p_correct: Sequence[float]) -> list[float]:
    """The verifier's logits come first, since a fit starts from them."""
    kind = (readings[0] if readings else Reading(task, _NO_ANSWER)).kind
    held = (min(max(p, _SUREST), 1 - _SUREST) for p in p_correct)
    row = [math.log(p / (1 - p)) for p in held]
    row += [math.log1p(len(task.text)), *(float(kind == each) for each in _KINDS)]
    for place, reading in enumerate(readings):
        row += [math.log1p(len(reading.answer.shown)), float(reading.final is None)]
        for earlier in readings[:place]:
            same = same_final(reading, earlier)
            row += [float(same is True), float(same is False)]
    return row


def kind_columns(answers: int) -> slice:
    return slice(answers + 1, answers + 1 + len(_KINDS))


def feature_count(answers: int) -> int:
    task = Task.of("?")
    return len(features(task, [Reading(task, _NO_ANSWER)] * answers, [0.5] * answers))


@dataclass(frozen=True)
class Heads:
    """Linear models of one state's features, a column of `weights` each.

    First comes a logit of P(right) for each rung of the state. Then, for each rung ahead: its logit if the
    last answer is right, its logit if that is wrong, and the log of its cost.
    """

    state: State
    ahead: State
    low: Array
    high: Array
    weights: Array
    bias: Array

    def read(self, rows: Array) -> Array:
        # A line fitted on one range of lengths says nothing beyond it.
        values: Array = np.minimum(np.maximum(rows, self.low), self.high) @ self.weights + self.bias
        return values

    def outlook(self, values: Sequence[float]) -> Outlook:
        asked = len(self.state)
        right = dict(zip(self.state, map(sigmoid, values), strict=False))
        last = right[self.state[-1]] if asked else 1.0
        cost = {}
        for place, rung in enumerate(self.ahead):
            keeps, fixes, log_cost = values[asked + 3 * place : asked + 3 * place + 3]
            right[rung] = last * sigmoid(keeps) + (1 - last) * sigmoid(fixes)
            cost[rung] = math.exp(log_cost)
        return Outlook(right, cost)


@dataclass(frozen=True)
class Forecaster:
    heads: Mapping[State, Heads]

    def __call__(self, task: Task, seen: Sequence[Seen]) -> Outlook:
        heads = self.heads[tuple(one.rung for one in seen)]
        row = features(task, [one.reading for one in seen], [one.p_correct for one in seen])
        return heads.outlook(heads.read(np.array(row)).tolist())
