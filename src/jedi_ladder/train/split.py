"""Turn graded answers into the labelled examples of each part."""

import math
import random
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import TypeGuard

from tqdm import tqdm

from jedi_ladder.errors import InputError
from jedi_ladder.records.answers import AnswerRecord, answer_record, answer_rows
from jedi_ladder.records.parts import PARTS, assign_parts
from jedi_ladder.records.tasks import TaskRecord, read_tasks
from jedi_ladder.store.files import read_json, record_origin, refuse_overwrite, write_json
from jedi_ladder.store.rows import Fields, Report, good_rows, writing_rows
from jedi_ladder.train.examples import Example, part_path
from jedi_ladder.train.recipe import WRONG_SHARE

# More copies than this of a few wrong answers would teach those answers, not what is wrong with them.
_MOST_COPIES = 10
_SETTLED = "parts.json"


def split(
    tasks_path: Path,
    answers: Path,
    out: Path,
    report: Report,
    hold_out: Collection[str] = (),
    wrong_share: float = WRONG_SHARE,
) -> Counter[tuple[str, bool]]:
    """Write one file for each part, and return the number of examples by part and label."""
    tasks = read_tasks(tasks_path, report)
    settled = _settled(out, tasks_path, answers)
    parts = assign_parts(tasks, hold_out, settled)

    def graded(fields: Fields) -> tuple[AnswerRecord, Example]:
        answer = answer_record(fields)
        if answer.grade is None:
            raise InputError("it has no grade; run `jedi grade` first")
        if answer.task_id not in tasks:
            raise InputError(f"{tasks_path} has no task {answer.task_id!r}; give the tasks that it answers")
        return answer, _example(tasks[answer.task_id], answer, fields.get("logprobs"))

    counts: Counter[tuple[str, bool]] = Counter()
    wrong_in_train = []
    with ExitStack() as stack:
        write = {part: stack.enter_context(writing_rows(part_path(out, part))) for part in PARTS}
        for answer, example in tqdm(
            good_rows(answer_rows(answers), graded, report), "split", unit=" answers", disable=None
        ):
            part = parts[answer.task_id]
            if answer.grade == "ungraded" or (answer.extra and part != "train"):
                continue
            write[part](example.model_dump())
            counts[part, answer.grade == "correct"] += 1
            if part == "train" and answer.grade == "wrong":
                wrong_in_train.append(example)
        if not counts:
            raise InputError(f"{answers} has no answer graded correct or wrong; run `jedi grade` first")
        random.Random(0).shuffle(wrong_in_train)
        wanted = math.ceil(counts["train", True] * wrong_share / (1 - wrong_share))
        for example in (wrong_in_train * _MOST_COPIES)[len(wrong_in_train) : wanted]:
            write["train"](example.model_dump())
            counts["train", False] += 1
        write_json(out / _SETTLED, {"prompts": settled})
    inputs = {"tasks": tasks_path, "answers": answers}
    record_origin(out / "split", inputs, hold_out=sorted(hold_out), wrong_share=wrong_share)
    return counts


def _settled(out: Path, *inputs: Path) -> dict[str, str]:
    """What an earlier split into this folder decided."""
    for path in (part_path(out, part) for part in PARTS):
        refuse_overwrite(path, *inputs)
        if path.exists() and not (out / _SETTLED).exists():
            raise InputError(f"{path} was not written by `jedi split`, and would be lost; give another --out")
    return dict(read_json(out / _SETTLED)["prompts"]) if (out / _SETTLED).exists() else {}


def _example(task: TaskRecord, answer: AnswerRecord, logprobs: object) -> Example:
    return Example(
        task=task.question,
        answer=answer.text,
        model=answer.model,
        kind=task.kind,
        finish_reason=answer.finish_reason,
        # Other tools give this name to other shapes, which say nothing against the rest of the row.
        logprobs=logprobs if _is_numbers(logprobs) else None,
        correct=answer.grade == "correct",
        task_id=task.id,
        source=task.source,
    )


def _is_numbers(value: object) -> TypeGuard[list[float]]:
    return isinstance(value, list) and all(isinstance(number, int | float) for number in value)
