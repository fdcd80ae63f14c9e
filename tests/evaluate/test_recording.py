from dataclasses import replace
from pathlib import Path

import pytest
from fakes import write_rows
from recordings import rungs, sample

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.recording import record_ladder
from jedi_ladder.evaluate.scoring import LadderScores
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.task import Usage
from jedi_ladder.records.samples import read_samples
from jedi_ladder.records.tasks import read_tasks


def read(path):
    bad = []
    tasks = read_tasks(
        write_rows(Path("t.jsonl"), [{"id": 1, "prompt": "Ten chars?", "kind": "mc"}]), bad.append
    )
    return read_samples(tasks, path, bad.append), [str(row) for row in bad]


def test_samples_are_opened_as_a_live_climb_would_see_them():
    rows = [
        {"text": "<think>hm</think>Yes", "grade": "Correct"},
        {"text": "No", "usage": {"prompt_tokens": 7, "completion_tokens": 9}, "finish_reason": "max_tokens"},
        {"text": "second pass", "extra": True},
        {"text": "another task's", "task_id": "2"},
        {"text": "x", "seconds": -1},
    ]
    (first, second), bad = read(write_rows(Path("a.jsonl"), [{"task_id": "1"} | row for row in rows]))
    assert (first.answer.text, first.answer.usage, first.correct) == ("Yes", Usage(3, 5, True), True)
    assert (second.answer.usage, second.answer.cut_off, second.correct) == (Usage(7, 9), True, None)
    assert first.task.kind is None
    assert len(bad) == 1 and bad[0].startswith("a.jsonl:5: seconds")


def test_a_spreadsheet_gives_tokens_and_seconds_in_columns():
    Path("a.csv").write_text("Task ID;Answer;Input tokens;Output tokens;Seconds\n1;Yes;7;9;1.5\n")
    (only,), bad = read(Path("a.csv"))
    assert (only.answer.usage, only.seconds, bad) == (Usage(7, 9), 1.5, [])


def test_grouped_thousands_and_blanks_are_read_but_a_decimal_comma_is_not_guessed_at():
    Path("a.csv").write_text("task_id;text;input_tokens;seconds\n1;Yes;1,200;N/A\n1;No;7;1,500\n")
    (only,), bad = read(Path("a.csv"))
    assert (only.answer.usage.input_tokens, only.seconds) == (1200, None) and "a.csv:3: seconds" in bad[0]


def test_answers_match_a_rung_by_name_or_model_and_others_are_ignored():
    ladder = [rung.model_copy(update={"model": f"org/{rung.name}"}) for rung in rungs(a=1, b=2)]
    models = {0: ("a", "org/b", "other"), 1: ("org/a", "b"), 2: ("a",)}
    found = record_ladder([sample(n, m, 0.5, True) for n in models for m in models[n]], ladder)
    assert [[s.answer.model for s in case] for case in found.cases] == [["org/a", "org/b"]] * 2
    assert "from every rung: 1." in found.notes[0]


def test_the_rung_field_tells_two_rungs_of_one_model_apart():
    ladder = [rung.model_copy(update={"model": "m"}) for rung in rungs(quick=1, slow=2)]
    samples = [replace(sample(0, "m", 0.5, name == "slow"), rung=name) for name in ("slow", "quick")]
    assert record_ladder(samples, ladder).right.tolist() == [[0, 1]]


def test_a_rung_without_answers_is_named_beside_the_models_found():
    with pytest.raises(InputError, match=r"rung 'b'.*found: a, c"):
        record_ladder([sample(0, model, 0.5, True) for model in "ac"], rungs(a=1, b=2))


def test_a_ladder_without_prices_gets_assumed_ones_and_says_so():
    ladder = [RungConfig(name=name, in_process=True) for name in "ab"]
    found = record_ladder([sample(0, model, 0.5, True) for model in "ab"], ladder)
    assert (found.cost.tolist(), found.in_dollars, "no prices" in found.notes[0]) == ([[1, 4]], False, True)


def test_each_answer_is_scored_once_for_each_set_of_sound_earlier_answers(scores):
    samples = [
        sample(n, m, 0.5, True, finish="length" if (n, m) == (1, "a") else "stop")
        for n in (0, 1)
        for m in "abc"
    ]
    found = record_ladder(samples, rungs(a=1, b=2, c=3))
    for again in (scores, scores, LadderScores(scores.scorer)):
        again.cover(found, [(0, 1), (1,)])
        # Task 0: a, b after a, and b alone. Task 1: b alone, since a was cut off.
        assert scores.scorer.verifier.calls == 4
    LadderScores(replace(scores.scorer, fingerprint="retrained")).cover(found, [(0, 1), (1,)])
    assert scores.scorer.verifier.calls == 8
