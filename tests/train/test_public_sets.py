"""Each loader on a row of our own, laid out in its set's documented columns."""

from pathlib import Path

import datasets
import pytest
from fakes import read_rows

from jedi_ladder.train.public_sets import PUBLIC_SETS

PICK = {"kind": "mc", "prompt": "Which floats?\n\nA. iron\nB. cork", "gold": "B"}
CASES = {
    "gsm8k": (
        {"question": "Twice 600?", "answer": "2*600=<<2*600=1200>>1,200\n#### 1,200"},
        {"kind": "num", "prompt": "Twice 600?", "gold": "1200"},
    ),
    "math": (
        {
            "problem": "Halve $x$.",
            "level": "Level 1",
            "type": "Algebra",
            "solution": r"So $\boxed{\frac{x}{2}}$.",
        },
        {"kind": "math", "gold": r"\frac{x}{2}"},
    ),
    "mmlu-pro": (
        {"question": "Which floats?", "options": ["iron", "cork"], "answer": "B", "answer_index": 1},
        PICK,
    ),
    "arc-challenge": (
        {
            "question": "Which floats?",
            "choices": {"text": ["iron", "cork"], "label": ["1", "2"]},
            "answerKey": "2",
        },
        PICK,
    ),
    "commonsense-qa": (
        {
            "question": "Which floats?",
            "choices": {"label": ["A", "B"], "text": ["iron", "cork"]},
            "answerKey": "B",
        },
        PICK,
    ),
    "aqua-rat": (
        {"question": "Which floats?", "options": ["A)iron", "B)cork"], "rationale": "", "correct": "B"},
        PICK,
    ),
    "mbpp": (
        {
            "task_id": 1,
            "prompt": "Give e.",
            "test_imports": ["import math"],
            "test_list": ["assert f() == math.e"],
        },
        {
            "prompt": "Give e.\nIt should pass this test:\nassert f() == math.e",
            "tests": "import math\nassert f() == math.e",
        },
    ),
    "humaneval": (
        {
            "task_id": "x/0",
            "prompt": "def f():\n",
            "test": "def check(c):\n    assert c()",
            "entry_point": "f",
        },
        {"kind": "code", "tests": "def check(c):\n    assert c()\n\ncheck(f)\n"},
    ),
    "bbh": ({"input": "Which?\nOptions:\n(A) x\n(B) y", "target": "(B)"}, {"kind": "mc", "gold": "B"}),
}


@pytest.fixture
def hub(monkeypatch):
    rows, asked = [], []

    def load_dataset(name, config, split):
        asked.append((name, config, split))
        return datasets.Dataset.from_list(rows)

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.setattr(datasets, "get_dataset_config_names", lambda name: ["one", "two"])
    return rows, asked


@pytest.mark.parametrize("name", PUBLIC_SETS)
def test_a_loader(jedi, hub, name):
    row, expected = CASES[name]
    hub[0].append(row)
    assert jedi("tasks", name, "--out", "t.jsonl").status == 0
    (task,) = read_rows(Path("t.jsonl"))
    assert {key: task[key] for key in expected} == expected
    assert task["source"] == name


def test_a_split_without_answers_is_reported(jedi, hub):
    hub[0].append(CASES["commonsense-qa"][0] | {"answerKey": ""})
    result = jedi("tasks", "commonsense-qa:test", "--out", "t.jsonl")
    assert hub[1] == [("tau/commonsense_qa", "default", "test")]
    assert result.status == 1 and "commonsense-qa:1: it lacks an answer" in result.err
