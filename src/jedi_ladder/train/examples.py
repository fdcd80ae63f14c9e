"""Labelled examples: the rows that `jedi split` writes, and that training and calibration read."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.failures import hard_failures
from jedi_ladder.store.rows import good_rows, json_rows, refuse
from jedi_ladder.store.schema import validated
from jedi_ladder.verify.pairs import Pair


class Example(Pair):
    correct: bool
    task_id: str | None = None
    source: str | None = None


def part_path(data: Path, part: str) -> Path:
    return data / f"{part}.jsonl"


def read_examples(path: Path, limit: int | None = None) -> list[Example]:
    examples = list(good_rows(json_rows(path), lambda fields: validated(Example, fields), refuse))
    return sample(examples, limit) if limit else examples


def scorable_examples(path: Path, limit: int | None = None) -> list[Example]:
    """No verifier is asked about a hard failure, so none is fitted to one or flattered by one."""
    return [example for example in read_examples(path, limit) if not hard_failures(*example.opened())]


def sample(examples: Sequence[Example], limit: int) -> list[Example]:
    """A seeded draw. A source's share follows the square root of its size, so that small ones count."""
    sizes = Counter(example.source for example in examples)
    chance = random.Random(0)
    return sorted(examples, key=lambda example: chance.expovariate(sizes[example.source] ** -0.5))[:limit]


def require_both_labels(examples: Sequence[Example], part: str) -> None:
    right = sum(example.correct for example in examples)
    if not 0 < right < len(examples):
        raise InputError(
            f"the {part} part has {right} right and {len(examples) - right} wrong answers, and needs both; "
            "add tasks, or answers from another model"
        )
