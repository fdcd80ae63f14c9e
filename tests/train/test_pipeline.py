"""Every stage, small, with a real model as both the rung and the verifier's base."""

import json
from pathlib import Path

from fakes import read_rows, write_rows

# Ids whose hashes fall in each part. The second gold of each pair is untrue, so that both labels occur.
IDS = {"train": ("t0", "t1"), "validation": ("t5", "t21"), "test": ("t10", "t11")}
CAPITALS = {
    "France": "Paris",
    "Italy": "Rome",
    "Japan": "Tokyo",
    "Spain": "Madrid",
    "Germany": "Berlin",
    "England": "London",
}


def test_from_a_task_file_to_a_verifier_in_use(jedi, small_model, upstream):
    names = [name for pair in IDS.values() for name in pair]
    rows = [
        {"id": name, "prompt": f"What is the capital of {country}?", "gold": "Atlantis" if n % 2 else city}
        for n, (name, (country, city)) in enumerate(zip(names, CAPITALS.items(), strict=True))
    ]
    write_rows(Path("tasks.jsonl"), rows)
    upstream.replies["canned"] = "Final answer: Nowhere"
    Path("jedi.toml").write_text(
        f'[[rungs]]\nname = "canned"\nbase_url = "{upstream.url}"\n'
        f'[[rungs]]\nname = "tiny"\nin_process = true\nmodel = "{small_model}"\n'
    )
    options = "--temperature 0 --max-tokens 24 --extra-samples 1 --layers 2 --lora-rank 4 --checkpoints 1"
    command = ["pipeline", "tasks.jsonl", "--out", "run", "--base", small_model, *options.split()]
    result = jedi(*command)
    assert result.status == 0, result.err

    graded = read_rows(Path("run/graded.jsonl"))
    assert {row["task_id"] for row in graded if row["grade"] == "correct"} == {
        pair[0] for pair in IDS.values()
    }
    assert [row["task_id"] for row in graded if row["extra"]] == [IDS["train"][0]] * 2
    assert json.loads(Path("run/verifier/figures.json").read_text())["figures"]["lm"]["test"]["answers"] >= 3

    made = {path: path.read_bytes() for path in Path("run").rglob("*.*") if path.suffix != ".sqlite"}
    assert jedi(*command).status == 0
    assert len(upstream.requests) == 7 and all(path.read_bytes() == content for path, content in made.items())

    asked = jedi("--verifier", "run/verifier", "--threshold", 0, "What is the capital of Peru?")
    assert asked.out == "Final answer: Nowhere\n" and 0 < asked.verdicts[0]["confidence"] < 1


def test_a_fault_of_a_later_stage_is_found_before_any_call(jedi, ladder, upstream):
    write_rows(Path("tasks.jsonl"), [{"prompt": "Say hello."}])
    assert "--judge" in jedi("pipeline", "tasks.jsonl", "--out", "run").err
    assert "hold out one of tasks" in jedi("pipeline", "tasks.jsonl", "--out", "run", "--hold-out", "x").err
    assert upstream.requests == []
