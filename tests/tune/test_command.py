import json
from pathlib import Path

import pytest
from fakes import Raw, read_rows
from log.databases import request_row, sqlite_log  # noqa: F401
from recordings import replay_upstream, write_sums

from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.ladder.trace import Attempt
from jedi_ladder.log.text import request_text

FILES = ("--tasks", "tasks.jsonl", "--answers", "answers.jsonl")


def test_the_sample_needs_no_file_key_or_model(jedi):
    result = jedi("tune", "--sample", "--budget", "0.6")
    assert result.status == 0 and " tasks, accuracy is" in result.out
    assert json.loads(Path("tuned/profile.json").read_text())["verifier"] == "evidence"


def test_prompts_alone_are_asked_as_live_traffic_once_and_after_the_cost_is_shown(jedi, ladder, upstream):
    tasks, answers = write_sums(20, gold=False)
    replay_upstream(upstream, tasks, answers)
    assert "40 of 40 answers to get: about $" in jedi("tune", "--tasks", "tasks.jsonl", "--estimate").err
    assert not upstream.requests and not Path("tuned/profile.json").exists()
    for goal in ((), ("--min-agreement", "0.9")):
        result = jedi("tune", "--tasks", "tasks.jsonl", *goal)
        assert result.status == 0 and len(upstream.requests) == 40
        assert "agreement with the top rung is" in result.out
        assert "accuracy" not in result.out.replace("not accuracy", "")
    sent = {request["body"]["messages"][0]["content"] for request in upstream.requests}
    assert sent == {task["prompt"] for task in tasks}
    assert not any("temperature" in request["body"] for request in upstream.requests)


def test_gold_grades_the_answers_and_a_failed_call_does_not_stop_it(jedi, ladder, upstream):
    tasks, answers = write_sums(12)
    replay_upstream(upstream, tasks, answers)
    recorded = upstream.replies["large"]
    upstream.replies["large"] = lambda body: Raw({}, 408) if " 11 pens" in str(body) else recorded(body)
    result = jedi("tune", "--tasks", "tasks.jsonl", "--json")
    assert result.status == 0 and "1 answers are missing" in result.err
    expected = sum(row["grade"] == "correct" for row in answers[2::2]) / 11
    assert json.loads(result.out)["policies"][-2]["accuracy"] == pytest.approx(expected)


def test_a_judge_grades_tasks_that_have_no_gold(jedi, ladder, upstream):
    write_sums(6, gold=False, grades=False)
    upstream.replies["large"] = lambda body: f"Verdict: {'wrong' if 'maybe' in str(body) else 'correct'}"
    result = jedi("tune", *FILES, "--judge", "large", "--max-loss", "0.01")
    assert "large judges up to 12 answers, for about $" in result.err and "accuracy is" in result.out


def test_from_the_log_only_missing_answers_are_asked_for(jedi, ladder, upstream, sqlite_log):  # noqa: F811
    tasks, answers = write_sums(10, gold=False)
    replay_upstream(upstream, tasks, answers)
    for task, row in zip(tasks, answers[::2], strict=True):
        text = request_text(Task.of(task["prompt"]), [Attempt("small", 0.1, Answer(row["text"], "small"))])
        sqlite_log.add(request_row(task["id"], text=text))
    result = jedi("tune", "--log", sqlite_log.url)
    assert result.status == 0 and upstream.asked() == ["large"] * 10
    assert "on 10 tasks, agreement" in result.out and len(read_rows(Path("tuned/asked.jsonl"))) == 10


def test_a_named_ladder_is_tuned_for_its_own_rungs(jedi, ladder, upstream):
    write_sums(10)
    rungs = (
        f'[[rungs]]\nname = "mid"\nbase_url = "{upstream.url}"\n[ladders.pair]\nrungs = ["small", "large"]\n'
    )
    ladder.write_text(ladder.read_text() + rungs)
    assert "rung 'mid'" in jedi("tune", *FILES).err
    assert jedi("tune", *FILES, "--ladder", "pair").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "Give --tasks"),
        ((*FILES, "--max-loss", "5"), "write 1% as 0.01"),
        ((*FILES, "--budget", "nan"), "not a share"),
        ((*FILES, "--confidence", "1"), "0.95 is usual"),
        ((*FILES, "--max-loss", "0.01", "--budget", "0.5"), "Give one goal"),
        ((*FILES, "--max-loss", "0.01"), "use --min-agreement or --budget"),
        ((*FILES, "--min-agreement", "0.95", "--confidence", "0.95"), "too few"),
    ],
)
def test_a_fault_is_one_line_and_writes_no_profile(jedi, ladder, arguments, words):
    write_sums(6, gold=False, grades=False)
    result = jedi("tune", *arguments)
    assert result.status and result.err.count("\n") == 1 and words in result.err
    assert not Path("tuned/profile.json").exists()
