"""Which part each task belongs to."""

import hashlib
import unicodedata
from collections.abc import Collection, Mapping

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.task import Task
from jedi_ladder.records.tasks import TaskRecord
from jedi_ladder.store.files import digest

PARTS = ("train", "validation", "test", "held_out")
_BY_TENTH = ("train",) * 7 + ("validation", "test", "test")


def text_key(task: Task) -> str:
    """The same for prompts that differ only in case or spacing."""
    return digest(unicodedata.normalize("NFKC", task.text).casefold().split())


def prompt_key(task: TaskRecord) -> str:
    return text_key(task.task)


def assign_parts(
    tasks: Mapping[str, TaskRecord], hold_out: Collection[str] = (), settled: dict[str, str] | None = None
) -> dict[str, str]:
    """Each task id's part: by the hash of the id, or of the first id with the same prompt.

    `settled` holds the parts that an earlier split gave to prompts. They stand, and new ones are added to it.
    """
    sources = {task.source for task in tasks.values()}
    if unknown := set(hold_out) - sources:
        raise InputError(
            f"no task has the source {min(unknown)!r}; hold out one of {', '.join(sorted(sources))}"
        )
    settled = {} if settled is None else settled
    keys = {name: prompt_key(task) for name, task in tasks.items()}
    for name, key in keys.items():
        settled.setdefault(key, _BY_TENTH[int(hashlib.sha256(name.encode()).hexdigest(), 16) % 10])
    held = {keys[name] for name, task in tasks.items() if task.source in hold_out}
    return {name: "held_out" if key in held else settled[key] for name, key in keys.items()}
