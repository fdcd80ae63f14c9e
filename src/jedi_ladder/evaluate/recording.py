"""A ladder's recorded answers, as a table with a row for each task and a column for each rung."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.metrics import Codes, Floats, Labels, codes
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.failures import hard_failures
from jedi_ladder.ladder.rung import Prices
from jedi_ladder.records.parts import prompt_key
from jedi_ladder.records.samples import Sample

# With no prices to go by, a token costs this many times more at each rung than at the one below.
_ASSUMED_STEP = 4

Case = tuple[Sample, ...]
"""One answer from each rung to one task."""


@dataclass(frozen=True)
class Recording:
    """`right` holds each answer's label, from 0 to 1, and `measure` says what the labels mean."""

    names: Sequence[str]
    prices: Sequence[Prices]
    in_dollars: bool
    cases: Sequence[Case]
    right: Floats
    measure: str = "accuracy"
    notes: tuple[str, ...] = ()

    @cached_property
    def cost(self) -> Floats:
        return np.array(
            [[p.of(s.answer.usage) for p, s in zip(self.prices, case, strict=True)] for case in self.cases]
        )

    @cached_property
    def seconds(self) -> Floats:
        return np.array([[sample.seconds for sample in case] for case in self.cases], dtype=float)

    @cached_property
    def sound(self) -> Labels:
        """Whether each answer is free of hard failures."""
        return np.array([[not hard_failures(s.task, s.answer) for s in case] for case in self.cases])

    @cached_property
    def seen(self) -> Labels:
        return np.array([case[0].seen for case in self.cases], dtype=bool)

    @cached_property
    def tasks(self) -> Codes:
        """A number for each case's task, shared by repeated samples and repeated prompts."""
        return task_codes([case[0] for case in self.cases])

    def places(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def only(self, rows: Iterable[int]) -> "Recording":
        kept = list(rows)
        return replace(self, cases=[self.cases[row] for row in kept], right=self.right[kept])

    def noting(self, *notes: str) -> "Recording":
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))


def task_codes(samples: Sequence[Sample]) -> Codes:
    records = {sample.record.id: sample.record for sample in samples}
    keys = {name: prompt_key(record) for name, record in records.items()}
    return codes([keys[sample.record.id] for sample in samples])


def rung_of(sample: Sample, rungs: Sequence[RungConfig]) -> RungConfig | None:
    """The rung whose name or model the answer gives. Its own `rung` tells two rungs of one model apart."""
    model = sample.answer.model or sample.rung
    matches = [rung for rung in rungs if model in (rung.name, rung.model_id)]
    return next((rung for rung in matches if rung.name == (sample.rung or model)), next(iter(matches), None))


def record_ladder(samples: Sequence[Sample], rungs: Sequence[RungConfig], graded: bool = True) -> Recording:
    """The tasks that every rung answered. A task that each answered twice gives two cases, and so on."""
    if len(rungs) < 2:
        raise InputError("a ladder of one rung has nothing to decide; add a second rung to the config")
    by_task: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: {rung.name: [] for rung in rungs})
    found: Counter[str] = Counter()
    for sample in samples:
        if rung := rung_of(sample, rungs):
            found[rung.name] += 1
            answers = by_task[sample.record.id][rung.name]
            if sample.correct is not None or not graded:
                # The verifier must be told the model that it will be told live.
                if sample.answer.model != rung.model_id:
                    sample = replace(sample, answer=replace(sample.answer, model=rung.model_id))
                answers.append(sample)
    for rung in rungs:
        if not found[rung.name]:
            models = sorted({sample.answer.model or "(none)" for sample in samples})
            raise InputError(
                f"no answer to these tasks is from rung {rung.name!r}; an answer's task_id must be a task's "
                f"id, and its model a rung's name or model (found: {', '.join(models[:30]) or 'none'})"
            )
    # In the order of the ids, so that the order of a file's rows changes nothing.
    cases = [case for name in sorted(by_task) for case in zip(*by_task[name].values(), strict=False)]
    kind = "a graded answer" if graded else "an answer"
    if not cases:
        remedy = "grade" if graded else "generate"
        raise InputError(f"no task has {kind} from every rung; run `jedi {remedy}` first")
    prices, in_dollars, notes = _prices(rungs)
    if partial := sum(not all(answers.values()) for answers in by_task.values()):
        notes.append(f"Tasks left out for want of {kind} from every rung: {partial:,}.")
    if any(sample.answer.usage.estimated for case in cases for sample in case):
        notes.append("Where no usage was recorded, four characters count as a token.")
    right = np.array([[sample.correct for sample in case] for case in cases], dtype=float)
    return Recording([rung.name for rung in rungs], prices, in_dollars, cases, right, notes=tuple(notes))


def _prices(rungs: Sequence[RungConfig]) -> tuple[list[Prices], bool, list[str]]:
    """Each rung's prices, whether they are true ones, and what was assumed."""
    if rungs[-1].input_price or rungs[-1].output_price:
        free = [f"{rung.name} has no prices, and counts as free." for rung in rungs if not rung.prices]
        return [rung.prices or Prices(0, 0) for rung in rungs], True, free
    assumed = (
        f"The top rung has no prices, so each rung's tokens count {_ASSUMED_STEP} times those of the one "
        "below. Set input_price and output_price for true costs."
    )
    return [Prices(_ASSUMED_STEP**n, _ASSUMED_STEP**n) for n in range(len(rungs))], False, [assumed]
