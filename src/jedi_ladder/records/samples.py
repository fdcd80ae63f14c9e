"""Recorded answers, each opened as the task and the answer that a live climb would have seen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from jedi_ladder.errors import InputError
from jedi_ladder.grading.grade import Label
from jedi_ladder.ladder.task import Answer, Task, Usage, estimate_tokens, standard_finish
from jedi_ladder.ladder.thinking import split_thinking
from jedi_ladder.records.answers import answer_record, answer_rows
from jedi_ladder.records.tasks import TaskRecord
from jedi_ladder.store.rows import Fields, Report, good_rows
from jedi_ladder.store.schema import validated
from jedi_ladder.store.tables import pick
from jedi_ladder.verify.reading import Reading

CORRECT: dict[Label | None, bool] = {"correct": True, "wrong": False}
_TOKENS = {"input_tokens": ("prompt_tokens",), "output_tokens": ("completion_tokens",)}
_NOT_RECORDED = ("nan", "na", "n/a", "#n/a", "null", "none", "-")
_COLUMNS = {"rung": (), "seconds": ("latency",), "usage": (), **_TOKENS}


@dataclass(frozen=True)
class Sample:
    """`task` has no kind, because a live request has none. `correct` is None for an ungraded answer.

    `seen` says that what is being measured was fitted on this task.
    """

    record: TaskRecord
    task: Task
    answer: Answer
    correct: bool | None = None
    rung: str | None = None
    seconds: float | None = None
    seen: bool = False

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.task, self.answer)


class _Call(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    rung: str | None = None
    seconds: float | None = Field(default=None, ge=0)
    input_tokens: int | None = Field(default=None, ge=0)
    output_tokens: int | None = Field(default=None, ge=0)

    @field_validator("seconds", "input_tokens", "output_tokens", mode="before")
    @classmethod
    def _as_a_spreadsheet_writes_it(cls, value: object, info: ValidationInfo) -> object:
        text = str(value).strip().lower()
        if text in _NOT_RECORDED:
            return None
        # Only a count is sure to have no decimal comma.
        grouped = info.field_name != "seconds" and re.fullmatch(r"\d{1,3}(,\d{3})+", text)
        return text.replace(",", "") if grouped else value


def read_samples(tasks: Mapping[str, TaskRecord], path: Path, report: Report) -> list[Sample]:
    """The answers to these tasks. The second pass's are left out, since they favour disputed tasks."""
    asked = {name: Task.of(record.question) for name, record in tasks.items()}

    def parse(fields: Fields) -> Sample | None:
        row = answer_record(fields)
        if row.extra or row.task_id not in tasks:
            return None
        task, call = asked[row.task_id], _call(pick(fields, _COLUMNS))
        usage = Usage(call.input_tokens or 0, call.output_tokens or 0)
        if not usage.input_tokens + usage.output_tokens:
            usage = Usage(estimate_tokens(task.text), estimate_tokens(row.text), estimated=True)
        finish = standard_finish(row.finish_reason or "stop")
        answer = Answer(split_thinking(row.text)[1], row.model and row.model.strip(), finish, usage=usage)
        return Sample(tasks[row.task_id], task, answer, CORRECT.get(row.grade), call.rung, call.seconds)

    return list(filter(None, good_rows(answer_rows(path), parse, report)))


def _call(fields: Fields) -> _Call:
    usage: Any = fields.get("usage", {})
    try:
        usage = orjson.loads(usage) if isinstance(usage, str) else usage
    except orjson.JSONDecodeError:
        usage = None
    if not isinstance(usage, dict):
        raise InputError('usage is not JSON such as {"input_tokens": 9, "output_tokens": 4}; fix or drop it')
    return validated(_Call, fields | pick(usage, _TOKENS))
