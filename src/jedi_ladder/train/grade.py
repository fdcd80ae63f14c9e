"""Grade a file of answers, in order, holding only a window of them in memory."""

from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from jedi_ladder.errors import InputError
from jedi_ladder.grading.grade import Grade, Label
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.records.answers import answer_record, answer_rows
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.sandbox import Backend
from jedi_ladder.store.files import record_origin, refuse_overwrite
from jedi_ladder.store.rows import Fields, Report, good_rows, row_bytes, writing_rows
from jedi_ladder.store.tables import plain_name
from jedi_ladder.train.graders import Graders

# Wide enough that the other workers stay busy while one waits out a time-out.
_WINDOW = 4096

Pending = tuple[Fields, Grade | Future[Grade]]


@dataclass(frozen=True)
class Graded:
    counts: Counter[Label]
    why_ungraded: Counter[str]
    faults: set[str]


def grade_file(
    tasks_path: Path,
    answers: Path,
    out: Path,
    report: Report,
    workers: int,
    backend: Backend = "auto",
    judge: RungConfig | None = None,
) -> Graded:
    refuse_overwrite(out, tasks_path, answers)
    tasks = read_tasks(tasks_path, report)
    graders = Graders(out.with_name(f"{out.name}.sqlite"), workers, backend, judge)
    result = Graded(Counter(), Counter(), graders.faults)

    def start(fields: Fields) -> Pending:
        fields = {key: value for key, value in fields.items() if plain_name(key) != "grade"}
        answer = answer_record(fields)
        try:
            row_bytes(fields)
        except TypeError as error:
            raise InputError(f"it cannot be written as JSON ({error}); save the file as UTF-8") from error
        task = tasks.get(answer.task_id)
        grade = (
            graders.grade(task, answer.text)
            if task
            else Grade("ungraded", None, "its task is not in the tasks")
        )
        return {"task_id": answer.task_id, "text": answer.text} | fields, grade

    with graders, writing_rows(out) as write:
        started = good_rows(answer_rows(answers), start, report)
        for fields, pending in tqdm(_running_ahead(started), "grade", unit=" answers", disable=None):
            grade = pending if isinstance(pending, Grade) else pending.result()
            write(fields | {"grade": grade.label, "extracted": grade.extracted, "grade_reason": grade.reason})
            result.counts[grade.label] += 1
            if grade.label == "ungraded":
                result.why_ungraded[grade.reason] += 1
        if not result.counts:
            raise InputError(f"{answers} holds no answer; give rows with task_id and text")
    record_origin(out, {"tasks": tasks_path, "answers": answers}, judge=judge and judge.model_id)
    return result


def _running_ahead(started: Iterator[Pending]) -> Iterator[Pending]:
    """Give each row once it is graded, or once the window behind it is full."""
    window: deque[Pending] = deque()
    for row in started:
        window.append(row)
        while window and (len(window) > _WINDOW or isinstance(window[0][1], Grade) or window[0][1].done()):
            yield window.popleft()
    yield from window
