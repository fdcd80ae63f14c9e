"""Labelled examples: the rows that `jedi split` writes, and that training and calibration read."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.failures import hard_failures
from jedi_ladder.store.files import digest
from jedi_ladder.store.rows import good_rows, json_rows, refuse
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.pairs import Pair


class Example(Pair):
    """`target` marks an answer that was written for training, and is the P(correct) to learn for it."""

    correct: bool
    task_id: str | None = None
    source: str | None = None
    target: float | None = Field(default=None, ge=0, le=1)
    pull: float = Field(default=0, exclude=True)
    """What a teacher's score adds to the P(correct) to learn."""

    @property
    def real(self) -> bool:
        return self.target is None

    @property
    def task_key(self) -> str:
        return self.task_id or digest(self.task)

    @property
    def wanted(self) -> float:
        return (float(self.correct) if self.target is None else self.target) + self.pull

    def chance(self, purpose: str) -> random.Random:
        """Seeded by the example alone, so that adding examples leaves the others' draws as they were."""
        return random.Random(digest(purpose, self.task_id or self.task, self.model, self.answer))


def part_path(data: Path, part: str) -> Path:
    return data / f"{part}.jsonl"


def read_examples(path: Path) -> list[Example]:
    return list(good_rows(json_rows(path), lambda fields: validated(Example, fields), refuse))


def scorable(examples: Sequence[Example]) -> list[Example]:
    """No verifier is asked about a hard failure, so none is fitted to one or flattered by one."""
    return [example for example in examples if not hard_failures(*example.opened())]


def sample(examples: Sequence[Example], limit: int | None) -> list[Example]:
    """All written answers, and a seeded draw of real ones. A source's share follows its size's root."""
    real = [example for example in examples if example.real]
    sizes = Counter(example.source for example in real)
    real.sort(key=lambda x: x.chance("sample").expovariate(sizes[x.source] ** -0.5))
    return [*(example for example in examples if not example.real), *real[:limit]]


def require_both_labels(examples: Sequence[Example], part: str) -> None:
    right = sum(example.correct for example in examples)
    if not 0 < right < len(examples):
        raise InputError(
            f"the {part} part has {right} right and {len(examples) - right} wrong answers, and needs both; "
            "add tasks, or answers from another model"
        )
