"""The prompts that a verifier or a profile was fitted on, as short hashes. Its figures there are too good."""

from collections.abc import Iterable
from pathlib import Path

from jedi_ladder.ladder.task import Task
from jedi_ladder.records.parts import text_key
from jedi_ladder.store.files import read_json, write_json

FITTED_ON = "fitted_on.json"
_DIGITS = 10


def short_key(task: Task) -> str:
    return text_key(task)[:_DIGITS]


def write_fitted_on(folder: Path, tasks: Iterable[Task]) -> None:
    write_json(folder / FITTED_ON, {"prompts": " ".join(sorted(set(map(short_key, tasks))))})


def read_fitted_on(*folders: Path) -> set[str]:
    """A folder that keeps no list names no prompt."""
    lists = (read_json(path) for folder in folders if (path := folder / FITTED_ON).is_file())
    return {key for fields in lists for key in str(fields.get("prompts", "")).split()}
