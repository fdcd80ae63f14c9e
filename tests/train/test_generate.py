import json
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
from fakes import Raw, completion, read_rows, write_rows

from jedi_ladder.records.parts import assign_parts
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.store.rows import refuse

GENERATE = ("generate", "--tasks", "tasks.jsonl", "--out", "answers.jsonl")
OUT = Path("answers.jsonl")


@pytest.fixture(autouse=True)
def tasks(ladder, upstream):
    upstream.replies.update(small="Final answer: 1", large="Final answer: 2")
    return write_rows(
        Path("tasks.jsonl"), [{"id": n, "prompt": f"Question {n}?", "gold": 2 + n % 2} for n in range(10)]
    )


def test_each_answer_is_recorded_and_none_is_asked_twice(jedi, upstream):
    assert jedi(*GENERATE, "--rung", "small").status == 0
    assert jedi(*GENERATE, "--samples", 2).status == 0
    rows = read_rows(OUT)
    assert (
        len({(row["task_id"], row["model"], row["sample"]) for row in rows}) == len(upstream.requests) == 40
    )
    assert rows[0]["usage"].items() >= {"input_tokens": 10, "output_tokens": 20, "estimated": False}.items()
    assert (rows[0]["finish_reason"], rows[0]["cost"], "seconds" in rows[0]) == ("stop", 50e-6, True)
    sent = upstream.requests[0]["body"]
    assert sent["temperature"] == 0.6 and "Final answer:" in sent["messages"][0]["content"]


def test_an_estimate_calls_nothing(jedi, upstream):
    result = jedi(*GENERATE, "--estimate")
    assert "20 of 20 answers to get: about $0.06" in result.err
    assert (result.status, upstream.requests) == (0, [])


def test_the_cap_holds_over_runs_even_when_every_answer_is_as_long_as_allowed(jedi, upstream):
    upstream.replies["large"] = completion("on and on", "length", usage=(30, 1000))
    for _ in range(2):
        result = jedi(*GENERATE, "--rung", "large", "--max-tokens", 1000, "--max-cost", 0.07)
        assert result.status == 1 and "raise --max-cost" in result.err
        assert sum(row["cost"] for row in read_rows(OUT)) == pytest.approx(3 * 0.0203)


def test_concurrency_is_reached_and_not_passed(jedi, upstream):
    together, lock, count = threading.Barrier(5, timeout=20), threading.Lock(), Counter()

    def reply(request):
        with lock:
            count["now"] += 1
            count["most"] = max(count["most"], count["now"])
        together.wait()
        with lock:
            count["now"] -= 1
        return "4"

    upstream.replies["small"] = reply
    assert jedi(*GENERATE, "--rung", "small", "--concurrency", 5).status == 0
    assert count["most"] == 5


def test_a_rate_limit_is_retried_and_a_bad_key_is_not(jedi, upstream):
    limited = iter([Raw({}, 429, {"retry-after-ms": 10})] * 2)
    upstream.replies.update(small=lambda request: next(limited, "4"), large=Raw({}, 401))
    result = jedi(*GENERATE, "--concurrency", 1)
    assert Counter(upstream.asked()) == {"small": 12, "large": 1}
    assert result.status == 1 and "10 answers are missing" in result.err


@pytest.mark.parametrize(("how", "kept", "asked"), [(signal.SIGKILL, 4, 21), (signal.SIGTERM, 5, 20)])
def test_a_killed_run_resumes(jedi, upstream, how, kept, asked):
    def reply(request):
        if len(upstream.requests) == 5:
            run.send_signal(how)
        return "4"

    upstream.replies.update(small=reply, large=reply)
    run = subprocess.Popen([sys.executable, "-m", "jedi_ladder", *GENERATE, "--concurrency", "1"])
    assert run.wait() != 0 and len(read_rows(OUT)) == kept
    OUT.write_text(OUT.read_text() + '{"task_id": "7", "te')
    assert jedi(*GENERATE).status == 0
    assert (len(read_rows(OUT)), len(upstream.requests)) == (20, asked)


def test_a_foreign_or_outdated_file_is_left_alone(jedi, tasks):
    OUT.write_text('{"mine": 1}\n{"half')
    assert "did not write this" in jedi(*GENERATE).err
    assert OUT.read_text() == '{"mine": 1}\n{"half'
    OUT.unlink()
    jedi(*GENERATE)
    tasks.write_text(tasks.read_text().replace("Question 3", "Riddle 3"))
    assert "has changed" in jedi(*GENERATE).err


def test_the_second_pass_takes_disputed_train_tasks_alone(jedi, tasks):
    jedi(*GENERATE)
    jedi("grade", "--tasks", tasks, "--answers", OUT, "--out", "graded.jsonl")
    assert jedi(*GENERATE, "--second-pass", "graded.jsonl", "--extra-samples", 3).status == 0
    parts = assign_parts(read_tasks(tasks, refuse))
    disputed = [name for name in "02468" if parts[name] == "train"]
    assert 0 < len(disputed) < 5
    assert Counter(row["task_id"] for row in read_rows(OUT) if row["extra"]) == dict.fromkeys(disputed, 6)
    assert json.loads(Path("answers.jsonl.origin.json").read_text())["models"] == {
        "small": "small",
        "large": "large",
    }
