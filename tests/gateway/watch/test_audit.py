"""Audits, through `Watch` in this process."""

import asyncio
import random
from collections import Counter
from dataclasses import replace

import pytest
from fakes import Raw, completion

from jedi_ladder.api import AsyncJedi
from jedi_ladder.gateway.watch import Served, Watch, audit
from jedi_ladder.ladder.config import load_config
from jedi_ladder.ladder.task import Task
from jedi_ladder.log.text import opened


@pytest.fixture
def audited(ladder, upstream, sqlite_log):
    """Climbs once, records that `times` over, and gives the audits' rows."""
    upstream.replies["small"] = "Final answer: 0.5"

    async def serve(times, **climb):
        task = Task.of("What is 2 / 4?")
        async with AsyncJedi(load_config(ladder)) as jedi, Watch(jedi.config) as watch:
            trace = await jedi.run(task, **{"threshold": 0} | climb)
            served = Served("", "chat", "jedi", jedi, task, trace, trace.attempts, 200, 0.1)
            for number in range(times):
                watch.record(replace(served, id=str(number)))

    def run(settings="audit_share = 1", times=1, **climb):
        ladder.write_text(f"{ladder.read_text()}[log]\n{settings}")
        asyncio.run(serve(times, **climb))
        return sqlite_log.run("SELECT * FROM jedi_audits")

    return run


@pytest.mark.parametrize(
    ("reply", "outcome", "cost"),
    [
        ("Final answer: 1/2", "agreed", 500e-6),
        ("Final answer: 2", "disagreed", 500e-6),
        (completion("Final answer: 2", "length"), "incomparable", 500e-6),
        (Raw({}, 500), "failed", 0),
    ],
)
def test_an_audit_compares_final_answers_and_counts_its_cost(audited, upstream, reply, outcome, cost):
    upstream.replies["large"] = reply
    (row,) = audited()
    assert (row["outcome"], row["cost"], row["text"]) == (outcome, pytest.approx(cost), None)


def test_the_top_answer_is_kept_where_text_is(audited, upstream):
    upstream.replies["large"] = "Final answer: 2"
    (row,) = audited("audit_share = 1\ntext = true")
    assert [(a["rung"], a["text"]) for a in opened(row["text"])["answers"]] == [("large", "Final answer: 2")]


@pytest.mark.parametrize(
    ("arguments", "asked"),
    [
        ({"settings": ""}, ["small"]),
        ({"settings": "audit_share = 0\nenabled = false"}, ["small"]),
        ({"threshold": 1}, ["small", "large"]),
        ({"rung": "small"}, ["small"]),
    ],
)
def test_nothing_is_spent_unasked_or_on_a_top_or_pinned_answer(audited, upstream, arguments, asked):
    upstream.replies["large"] = "Final answer: 2"
    assert (audited(**arguments), upstream.asked()) == ([], asked)


def test_every_draw_gets_a_row_though_the_top_rung_hangs(audited, upstream, monkeypatch):
    monkeypatch.setattr(audit, "random", random.Random(0))
    monkeypatch.setattr(audit, "MAX_IN_FLIGHT", 3)
    monkeypatch.setattr(audit, "CLOSE_SECONDS", 0.2)
    upstream.replies["large"] = upstream.hang
    rows = audited("audit_share = 0.25\nlevel = 'warning'", times=1000)
    assert 210 < len(rows) < 290
    assert Counter(row["outcome"] for row in rows) == {"skipped": len(rows)}
    assert upstream.asked().count("large") <= 3


def test_a_fault_in_recording_is_said_and_not_raised(audited, monkeypatch, caplog):
    monkeypatch.setattr(Served, "row", lambda *_: 1 / 0)
    assert audited() == []
    assert "could not be recorded" in caplog.text
