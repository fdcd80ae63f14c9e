"""Answer records, graded or not. Fields that Jedi does not know are carried along."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

from jedi_ladder.errors import InputError
from jedi_ladder.grading.grade import Label
from jedi_ladder.store.rows import Fields, Row
from jedi_ladder.store.schema import validated
from jedi_ladder.store.tables import pick, plain_name, table_rows

_COLUMNS = {
    "task_id": ("id",),
    "text": ("answer", "response", "output", "completion"),
    "model": (),
    "finish_reason": (),
    "grade": (),
    "extra": (),
}
_TEXT_NAMES = {"text", *_COLUMNS["text"]}


class AnswerRecord(BaseModel):
    """`extra` marks a sample of the second pass, which only training may use."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    task_id: Annotated[str, BeforeValidator(lambda name: str(name).strip())]
    text: str = ""
    model: str | None = None
    finish_reason: str | None = None
    grade: Annotated[Label, BeforeValidator(lambda label: str(label).strip().lower())] | None = None
    extra: bool = False


def answer_rows(path: Path) -> Iterator[Row]:
    return table_rows(path, ["task_id", "id"])


def answer_record(fields: Fields) -> AnswerRecord:
    picked = pick(fields, _COLUMNS)
    # An empty answer is a wrong one, but a row with no such column is a mistake in the file.
    if "text" not in picked and not _TEXT_NAMES & set(map(plain_name, fields)):
        raise InputError("text is missing; add the model's answer")
    return validated(AnswerRecord, picked)
