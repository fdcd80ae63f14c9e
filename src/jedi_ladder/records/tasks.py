"""Task records: a question, and the gold answer or tests that grade it."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict, field_validator

from jedi_ladder.errors import InputError
from jedi_ladder.grading.numbers import read_number
from jedi_ladder.ladder.kinds import infer_kind
from jedi_ladder.ladder.task import Kind, Task, content_text
from jedi_ladder.store.files import digest
from jedi_ladder.store.rows import Fields, Report, Row, good_rows
from jedi_ladder.store.schema import validated
from jedi_ladder.store.tables import pick, table_rows
from jedi_ladder.verify.pairs import AnyCaseKind

_COLUMNS = {
    "prompt": ("question", "problem", "input", "task"),
    "messages": (),
    "id": ("task_id",),
    "gold": ("answer", "target", "reference", "expected", "gold_answer", "expected_answer", "ground_truth"),
    "tests": ("test",),
    "kind": (),
    "source": (),
    "options": ("choices",),
}
_LONGEST_EXACT_WORDS = 12


@dataclass(frozen=True, slots=True)
class TaskRecord:
    id: str
    source: str
    kind: Kind
    question: str | list[dict[str, Any]]
    gold: str | None = None
    tests: str | None = None

    @property
    def task(self) -> Task:
        return Task.of(self.question, self.kind)

    @property
    def prompt(self) -> str:
        """What the user last said."""
        if isinstance(self.question, str):
            return self.question
        return next(
            (content_text(m.get("content")) for m in reversed(self.question) if m["role"] == "user"), ""
        )

    def fields(self) -> Fields:
        asked = {"prompt" if isinstance(self.question, str) else "messages": self.question}
        answers = {name: value for name, value in (("gold", self.gold), ("tests", self.tests)) if value}
        return {"id": self.id, "source": self.source, "kind": self.kind, **asked, **answers}


class _TaskRow(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    prompt: str | None = None
    messages: list[dict[str, Any]] | None = None
    id: str | None = None
    gold: str | None = None
    tests: str | None = None
    kind: AnyCaseKind = None
    source: str | None = None
    options: Any = None

    @field_validator("messages", mode="before")
    @classmethod
    def _from_a_cell(cls, messages: Any) -> Any:
        return orjson.loads(messages) if isinstance(messages, str) else messages

    @field_validator("gold", mode="before")
    @classmethod
    def _as_text(cls, gold: Any) -> str | None:
        # pandas writes a missing value as NaN.
        return None if isinstance(gold, float) and math.isnan(gold) else str(gold).strip()

    @field_validator("tests", mode="before")
    @classmethod
    def _as_one_program(cls, tests: Any) -> Any:
        return "\n".join(map(str, tests)) if isinstance(tests, list) else tests


def read_tasks(path: Path, report: Report) -> dict[str, TaskRecord]:
    tasks = {task.id: task for task in task_records(*file_source(path), report, {})}
    if not tasks:
        raise InputError(f"{path} holds no task; give rows with a prompt or messages")
    return tasks


def file_source(path: Path) -> tuple[Iterator[Row], str]:
    """A file's rows, and the source of those that name none."""
    return table_rows(path, ["prompt", "messages", *_COLUMNS["prompt"]]), path.name.split(".")[0]


def task_records(
    rows: Iterable[Row], source: str, report: Report, seen: dict[str, int]
) -> Iterator[TaskRecord]:
    """A task that comes twice is kept once. `seen` carries the ids from one source to the next."""

    def parse(fields: Fields) -> TaskRecord | None:
        record = _record(validated(_TaskRow, pick(fields, _COLUMNS)), source)
        content = hash((str(record.question), record.gold, record.tests))
        if record.id not in seen:
            seen[record.id] = content
            return record
        if seen[record.id] != content:
            raise InputError(
                f"an earlier task has the id {record.id!r} too, and differs; give each its own id"
            )
        return None

    return filter(None, good_rows(rows, parse, report))


def _record(row: _TaskRow, source: str) -> TaskRecord:
    question = row.messages or row.prompt
    if not question:
        raise InputError("it has no prompt or messages; add one")
    text = Task.of(question, params=row.model_dump(include={"id", "gold", "tests", "source"})).text
    if row.options and infer_kind(text) != "mc":
        raise InputError(
            "its options would not reach a model; put them in the prompt, as lines A., B. and so on"
        )
    kind = row.kind or _kind(text, row.gold, row.tests)
    if kind == "num" and re.fullmatch(r"\D*[\d.]+,(\d{1,2}|\d{4,})\D*", row.gold or ""):
        raise InputError(
            f"the gold {row.gold!r} may be a decimal or a list; write a point, or the kind `exact`"
        )
    name = (row.id or "").strip() or digest(question)[:12]
    return TaskRecord(name, (row.source or source).strip(), kind, question, row.gold, row.tests)


def _kind(text: str, gold: str | None, tests: str | None) -> Kind:
    """The kind that the gold or the tests can grade."""
    guess = infer_kind(text)
    if tests:
        return "code"
    if not gold:
        return guess if guess == "code" else "open"
    if guess == "mc" and re.fullmatch(r"\(?[A-Za-z][.)]?", gold):
        return "mc"
    if guess != "exact" and (read_number(gold) or re.fullmatch(r"[-$€£]*\d[\d.,]* ?[%€]?", gold)):
        return "num"
    if guess == "math" or re.search(r"\\[a-z]{2}", gold):
        return "math"
    return "exact" if guess == "exact" or len(gold.split()) <= _LONGEST_EXACT_WORDS else "open"
