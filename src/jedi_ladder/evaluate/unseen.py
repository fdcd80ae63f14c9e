"""Keep figures honest: tasks that the verifier or the profile was fitted on are set aside, or pointed out."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from jedi_ladder.ladder.config import BUNDLED_VERIFIERS
from jedi_ladder.records.fitted import read_fitted_on, short_key
from jedi_ladder.records.samples import Sample
from jedi_ladder.verify.load import BUNDLED

_FEWEST_TASKS = 30


def verifier_prompts(name: str) -> set[str]:
    folder = BUNDLED if name in BUNDLED_VERIFIERS else Path(name)
    return read_fitted_on(folder, folder / "evidence", folder / "lm")


def marked(samples: Sequence[Sample], prompts: Collection[str]) -> list[Sample]:
    tasks = {sample.record.id: sample.task for sample in samples}
    seen = {name for name, task in tasks.items() if prompts and short_key(task) in prompts}
    return [replace(sample, seen=True) if sample.record.id in seen else sample for sample in samples]


def fair_rows(samples: Sequence[Sample], fitted: str = "verifier") -> tuple[list[int], tuple[str, ...]]:
    """The places of the samples to report on, and what the reader must be told of them."""
    seen, unseen = ({sample.record.id for sample in samples if sample.seen is side} for side in (True, False))
    everything = list(range(len(samples)))
    if not seen:
        return everything, ()
    fact = f"The {fitted} was fitted on {len(seen):,} of the {len(seen) + len(unseen):,} tasks"
    if len(unseen) < min(_FEWEST_TASKS, len(seen)):
        return everything, (f"{fact}, so these figures are too good. Measure it on other tasks.",)
    return [row for row in everything if not samples[row].seen], (f"{fact}, so the figures leave those out.",)
