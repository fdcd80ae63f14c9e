"""The log as a tasks file and an answers file, which the offline stages read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.log_config import Address
from jedi_ladder.log.database import Database
from jedi_ladder.log.text import opened
from jedi_ladder.store.rows import Fields, writing_rows

_PAGE_ROWS = 50
# A task record holds only messages, so a rung that is asked again would not be given these.
_SHAPING_PARAMS = ("tools", "functions", "response_format")
_PAGE = """
    SELECT r.id, r.at, r.ladder, r.rung, r.text, a.text AS audit, l.grade, l.text AS feedback
    FROM jedi_requests r LEFT JOIN jedi_audits a ON a.id = r.id LEFT JOIN jedi_labels l ON l.id = r.id
    WHERE (r.at, r.id) > (?, ?) AND r.ladder = COALESCE(?, r.ladder) AND r.status = 200 AND r.text IS NOT NULL
    ORDER BY r.at, r.id LIMIT ?"""


def export_records(url_or_sqlite_path: str, folder: Path, ladder: str | None = None) -> tuple[Path, Path]:
    """Write `tasks.jsonl` and `answers.jsonl`. Each answered request is a task, under the request's id."""
    address = Address.of(url_or_sqlite_path)
    tasks, answers = folder / "tasks.jsonl", folder / "answers.jsonl"
    with (
        Database(address, create=False) as database,
        writing_rows(tasks) as add_task,
        writing_rows(answers) as add_answer,
    ):
        count = 0
        for row in _requests(database, ladder):
            text = opened(row["text"])
            if not any(map(text["params"].get, _SHAPING_PARAMS)):
                count += 1
                add_task(_task(row, text))
                for answer in _answers(row, text):
                    add_answer(answer)
        if not count:
            raise InputError(
                f"the log at {address.shown} holds no text to learn from"
                + (f" for the ladder {ladder!r}" if ladder else "")
                + "; set text = true in [log], and serve some requests without tools or a response_format"
            )
    return tasks, answers


def _requests(database: Database, ladder: str | None) -> Iterator[dict[str, Any]]:
    after = (0.0, "")
    while page := database.run(_PAGE, *after, ladder, _PAGE_ROWS):
        yield from page
        after = (page[-1]["at"], page[-1]["id"])


def _task(row: Fields, text: Fields) -> Fields:
    first, *rest = text["messages"]
    lone = not rest and first["role"] == "user" and isinstance(first.get("content"), str)
    question = {"prompt": first["content"]} if lone else {"messages": text["messages"]}
    kind = {"kind": text["kind"]} if text["kind"] else {}
    return {"id": row["id"], "source": row["ladder"], **kind, **question, **opened(row["feedback"])}


def _answers(row: Fields, text: Fields) -> Iterator[Fields]:
    """Feedback grades the answer that the client saw, and no other."""
    for answer in text["answers"] + opened(row["audit"]).get("answers", []):
        graded = {"grade": row["grade"]} if row["grade"] and answer["rung"] == row["rung"] else {}
        yield {"task_id": row["id"], **answer, **graded}
