import hashlib
from pathlib import Path

import pytest
from fakes import read_rows, write_rows
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.records.parts import PARTS, assign_parts
from jedi_ladder.records.tasks import TaskRecord

TASKS = [{"id": f"t{n}", "prompt": f"Question {n}", "source": "odd" if n % 2 else "even"} for n in range(100)]


def split(jedi, tasks, *options, grades=("correct",) * 4 + ("wrong", "ungraded")):
    answers = [{"task_id": task["id"], "text": grade, "grade": grade} for task in tasks for grade in grades]
    answers += [{"task_id": task["id"], "text": "extra", "grade": "correct", "extra": True} for task in tasks]
    write_rows(Path("t.jsonl"), tasks), write_rows(Path("g.jsonl"), answers)
    assert jedi("split", "--tasks", "t.jsonl", "--answers", "g.jsonl", "--out", "parts", *options).status == 0
    return {part: read_rows(Path(f"parts/{part}.jsonl")) for part in PARTS}


def homes(parts):
    return {row["task_id"]: part for part, rows in parts.items() for row in rows}


def test_a_task_goes_whole_to_the_part_of_its_hash(jedi):
    for part, rows in split(jedi, TASKS).items():
        tenths = {int(hashlib.sha256(row["task_id"].encode()).hexdigest(), 16) % 10 for row in rows}
        assert tenths == {"train": set(range(7)), "validation": {7}, "test": {8, 9}, "held_out": set()}[part]


def test_extra_samples_and_oversampling_touch_train_alone(jedi):
    parts = split(jedi, TASKS)
    wrong = {
        part: sum(not row["correct"] for row in rows) / len(rows) for part, rows in parts.items() if rows
    }
    assert wrong == pytest.approx({"train": 0.4, "validation": 0.2, "test": 0.2}, abs=0.005)
    assert {part for part, rows in parts.items() for row in rows if row["answer"] == "extra"} == {"train"}
    assert not any(row["answer"] == "ungraded" for rows in parts.values() for row in rows)


def test_a_held_out_source_takes_its_duplicates_with_it(jedi):
    twin = {"id": "twin", "prompt": "QUESTION  1", "source": "even"}
    held = {
        name
        for name, part in homes(split(jedi, [twin, *TASKS], "--hold-out", "odd")).items()
        if part == "held_out"
    }
    assert held == {"twin", *(task["id"] for task in TASKS[1::2])}


def test_duplicates_put_in_front_move_nothing(jedi):
    before = homes(split(jedi, TASKS))
    twins = [task | {"id": f"twin-{task['id']}"} for task in TASKS]
    after = homes(split(jedi, twins + TASKS))
    assert all(after[name] == after[f"twin-{name}"] == part for name, part in before.items())


def test_a_users_own_train_file_is_not_overwritten(jedi):
    write_rows(Path("train.jsonl"), TASKS)
    write_rows(Path("t.jsonl"), TASKS)
    assert "would be lost" in jedi("split", "--tasks", "t.jsonl", "--answers", "g.jsonl", "--out", ".").err


@given(st.lists(st.sampled_from("abcdefgh"), min_size=1), st.integers(0, 20))
def test_added_tasks_move_none_and_equal_prompts_share_a_part(prompts, kept):
    tasks = [TaskRecord(str(n), "s", "open", prompt) for n, prompt in enumerate(prompts)]
    some, every = (assign_parts({task.id: task for task in chosen}) for chosen in (tasks[:kept], tasks))
    assert some.items() <= every.items()
    assert len({(task.question, every[task.id]) for task in tasks}) == len(set(prompts))
