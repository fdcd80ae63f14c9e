"""Run the one climb over recorded answers, at many settings of the dial."""

from bisect import bisect_right
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jedi_ladder.evaluate.metrics import Codes, Floats, Labels
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.ladder.climb import climb
from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.rung import Rung
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.ladder.trace import Attempt, LadderError, Trace

Gate = Callable[[Sequence[Answer]], Score]
"""The score of the last of some answers, given the others."""


@dataclass(frozen=True)
class Outcomes:
    """For each case and each dial: the rung returned, the rungs asked, and the verifier's fees."""

    recording: Recording
    dials: Floats
    chosen: Codes
    asked: Labels
    fees: Floats

    @cached_property
    def right(self) -> Floats:
        return np.take_along_axis(self.recording.right, self.chosen, axis=1)

    @cached_property
    def cost(self) -> Floats:
        return self.total(self.recording.cost) + self.fees

    @property
    def silent(self) -> Floats:
        """A wrong answer, accepted without asking the top rung."""
        return (1 - self.right) * ~self.asked[:, :, -1]

    @property
    def loss(self) -> Floats:
        return self.recording.right[:, -1:] - self.right

    @property
    def share_of_bill(self) -> Floats:
        """For each dial, the whole cost over the top rung's."""
        share: Floats = self.cost.sum(axis=0) / self.recording.cost[:, -1].sum()
        return share

    def total(self, each_answer: Floats) -> Floats:
        """The sum of something over the answers that were asked for."""
        sums: Floats = np.einsum("cdr,cr->cd", self.asked, each_answer)
        return sums

    def cheapest_within(self, max_loss: float) -> int:
        """The place of the cheapest dial that loses no more than this, or else of the last dial."""
        allowed = np.flatnonzero(self.loss.mean(axis=0) <= max_loss + 1e-12)
        return int(allowed[self.share_of_bill[allowed].argmin()]) if len(allowed) else len(self.dials) - 1

    def at(self, places: int | slice) -> "Outcomes":
        some = slice(places, places + 1) if isinstance(places, int) else places
        parts = self.chosen[:, some], self.asked[:, some], self.fees[:, some]
        return Outcomes(self.recording, self.dials[some], *parts)

    def only(self, rows: Sequence[int] | Codes) -> "Outcomes":
        parts = self.chosen[rows], self.asked[rows], self.fees[rows]
        return Outcomes(self.recording.only(rows), self.dials, *parts)


class _RecordedModel:
    answer: Answer

    async def ask(self, task: Task) -> Answer:
        return self.answer

    async def aclose(self) -> None:
        pass


@dataclass(frozen=True)
class _RecordedVerifier:
    gate: Gate
    name: str = "recorded"

    def anticipate(self, task: Task, written: str = "") -> None:
        pass

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        return self.gate([*setting.earlier, answer])


def _finish(climbing: Coroutine[object, None, Trace]) -> tuple[str, Sequence[Attempt]]:
    """Nothing recorded ever waits, so a climb needs no event loop."""
    try:
        climbing.send(None)
    except StopIteration as end:
        return end.value.rung, end.value.attempts
    except LadderError as error:
        return error.attempts[-1].rung, error.attempts
    raise AssertionError("a replayed climb waited for something")


def replay(
    recording: Recording, gate: Gate, dials: Sequence[float], rule_at: Callable[[float], Rule] = Rule
) -> Outcomes:
    """`dials` must rise. A case is climbed again only where the rule says that its climb could change."""
    models = [_RecordedModel() for _ in recording.names]
    rungs = [Rung(name, model) for name, model in zip(recording.names, models, strict=True)]
    verifier, rules = _RecordedVerifier(gate), list(map(rule_at, dials))
    chosen, asked, fees, spans = [], [], [], []
    for case in recording.cases:
        for model, sample in zip(models, case, strict=True):
            model.answer = sample.answer
        task, start = case[0].task, 0
        while start < len(dials):
            rule = rules[start]
            name, attempts = _finish(climb(task, rungs, verifier, rule))
            end = bisect_right(dials, rule.holds_until(task, attempts), start + 1)
            names = [attempt.rung for attempt in attempts]
            chosen.append(recording.names.index(name))
            asked.append([each in names for each in recording.names])
            fees.append(sum(attempt.score.cost or 0.0 for attempt in attempts if attempt.score))
            spans.append(end - start)
            start = end
    shape = len(recording.cases), len(dials)
    return Outcomes(
        recording,
        np.array(dials, dtype=float),
        np.repeat(chosen, spans).reshape(shape),
        np.repeat(asked, spans, axis=0).reshape(*shape, -1),
        np.repeat(fees, spans).reshape(shape) * recording.in_dollars,
    )


def routed(recording: Recording, chosen: Codes, dials: Sequence[float]) -> Outcomes:
    """Each case asks only the rung that is chosen for it."""
    asked = chosen[:, :, None] == np.arange(len(recording.names))
    return Outcomes(recording, np.array(dials, dtype=float), chosen, asked, np.zeros(chosen.shape))


def rungs_alone(recording: Recording) -> dict[str, Outcomes]:
    return {
        f"{name} alone": routed(recording, np.full((len(recording.cases), 1), place), [np.nan])
        for place, name in enumerate(recording.names)
    }
