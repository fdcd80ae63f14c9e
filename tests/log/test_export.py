import sqlite3
from contextlib import closing

import pytest
from fakes import read_rows
from log.databases import request_row

from jedi_ladder.errors import JediError
from jedi_ladder.ladder.task import Answer, Task, Usage
from jedi_ladder.ladder.trace import Attempt
from jedi_ladder.log import export
from jedi_ladder.log.export import export_records
from jedi_ladder.log.tables import AuditRow, FeedbackRow
from jedi_ladder.log.text import audit_text, feedback_text, request_text

CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi\0"}]


def said(rung, text):
    return Attempt(rung, 0.5, Answer(text, f"{rung}-model", usage=Usage(3, 4)), 0.25)


def asked(name, task, **fields):
    return request_row(name, text=request_text(task, [Attempt("down", 0.1), said("small", "5")]), **fields)


def test_the_log_becomes_records_that_can_be_graded(log, tmp_path, monkeypatch, jedi):
    monkeypatch.setattr(export, "_PAGE_ROWS", 2)
    log.add(
        asked("a", Task.of("What is 2 + 2?")),
        asked("b", Task.of(CHAT, "open")),
        asked("tools", Task.of("Hi", params={"tools": [{}]})),
        asked("failed", Task.of("Hi"), status=502),
        asked("z", Task.of("Hi"), ladder="other"),
        request_row("no text"),
        AuditRow("a", 60, "disagreed", 1.0, audit_text([said("large", "4")])),
        FeedbackRow("a", 70, "wrong", feedback_text("4")),
    )
    tasks, answers = export_records(log.url, tmp_path / "out", "jedi")
    usual = {"source": "jedi", "jedi_format": 1}
    assert read_rows(tasks) == [
        {"id": "a", "prompt": "What is 2 + 2?", "gold": "4", **usual},
        {"id": "b", "messages": CHAT, "kind": "open", **usual},
    ]
    rows = read_rows(answers)
    assert [(r["task_id"], r["rung"], r["text"], r.get("grade")) for r in rows] == [
        ("a", "small", "5", "wrong"),
        ("a", "large", "4", None),
        ("b", "small", "5", None),
    ]
    assert (rows[1]["model"], rows[1]["usage"]["output_tokens"], rows[1]["seconds"]) == (
        "large-model",
        4,
        0.5,
    )
    assert jedi("grade", "--tasks", tasks, "--answers", answers, "--out", "graded.jsonl").status == 0
    assert [row["grade"] for row in read_rows(tmp_path / "graded.jsonl")] == ["wrong", "correct", "ungraded"]
    assert [row["id"] for row in read_rows(export_records(log.url, tmp_path / "all")[0])] == ["a", "b", "z"]


def test_a_log_without_text_or_a_missing_one_names_the_remedy_and_writes_nothing(sqlite_log, tmp_path):
    with pytest.raises(JediError, match="check that it is there"):
        export_records(sqlite_log.url, tmp_path / "out")
    assert not list(tmp_path.iterdir())
    sqlite_log.add(request_row("a"))
    with pytest.raises(JediError, match=r"set text = true in \[log\]"):
        export_records(sqlite_log.url, tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_another_database_is_not_touched(tmp_path):
    path = tmp_path / "my grades?#%20.sqlite"
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE grades (id)")
    before = path.read_bytes()
    with pytest.raises(JediError, match="no such table"):
        export_records(str(path), tmp_path / "out")
    assert path.read_bytes() == before
