"""Rebuild the bundled verifiers from graded records. Run it again to resume.

python scripts/rebuild_verifiers.py TASKS GRADED WORK_FOLDER
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from jedi_ladder.records.parts import assign_parts
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.store.rows import good_rows, json_rows, refuse, writing_rows
from jedi_ladder.train.examples import Example, part_path, read_examples
from jedi_ladder.verify.load import BUNDLED

ROOT = Path(__file__).resolve().parents[1]
SAMPLE, EVERYDAY = ROOT / "src/jedi_ladder/sample", ROOT / "data/everyday"
RECIPE = (
    "--verifier full --run-code --base HuggingFaceTB/SmolLM2-360M-Instruct --layers 10 --head-only "
    "--adapter-only --max-examples 2000"
)
CALIBRATION_EXAMPLES = 600
# Real answers to tasks like the everyday ones, which say how often such an answer is right.
OPEN_SOURCES = ("mt-bench", "everyday")


def rows(path: Path) -> Iterator[dict[str, Any]]:
    return good_rows(json_rows(path), dict, refuse)


def gather(tasks: Path, graded: Path, work: Path) -> None:
    """The given records and the embedded rungs' answers. A published verdict stands in for a judge."""
    with writing_rows(work / "tasks.jsonl") as write:
        for task in (*rows(tasks), *rows(SAMPLE / "tasks.jsonl")):
            write(task)
    with writing_rows(work / "graded.jsonl") as write:
        for answer in (*rows(graded), *rows(SAMPLE / "graded.jsonl")):
            if answer["grade"] == "ungraded" and answer.get("published_correct") is not None:
                answer["grade"] = "correct" if answer["published_correct"] else "wrong"
            write(answer)


def add_everyday(parts: Path) -> None:
    """A sound written answer is taught as being right as often as real answers to such tasks are."""
    examples = {part: read_examples(part_path(parts, part)) for part in ("train", "validation", "test")}
    train = examples["train"]
    base_rate = mean(mean(x.correct for x in train if x.source == source) for source in OPEN_SOURCES)
    tasks = read_tasks(EVERYDAY / "tasks.jsonl", refuse)
    part_of = assign_parts(tasks)
    for answer in rows(EVERYDAY / "graded.jsonl"):
        task, sound = tasks[answer["task_id"]], answer["grade"] == "correct"
        facts = {"task_id": task.id, "source": task.source, "kind": task.kind, "target": base_rate * sound}
        examples[part_of[task.id]].append(
            Example(task=task.question, answer=answer["text"], correct=sound, **facts)
        )
    for part, its in examples.items():
        with writing_rows(part_path(parts, part)) as write:
            for example in its:
                write(example.model_dump())


def jedi(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "jedi_ladder", *map(str, arguments)], check=True)


def prepare(tasks: Path, graded: Path, work: Path) -> Path:
    gather(tasks, graded, work)
    records = "--tasks", work / "tasks.jsonl", "--answers", work / "graded.jsonl"
    jedi("split", *records, "--wrong-share", 0, "--out", work / "split")
    add_everyday(work / "split")
    return work / "split"


def main(tasks: Path, graded: Path, work: Path) -> None:
    parts, verifier = prepare(tasks, graded, work), work / "verifier"
    jedi("train", "--data", parts, "--out", verifier, *RECIPE.split())
    jedi("calibrate", verifier, "--data", parts, "--max-examples", CALIBRATION_EXAMPLES)
    shutil.rmtree(BUNDLED / "lm")
    shutil.copytree(verifier, BUNDLED, dirs_exist_ok=True, ignore=shutil.ignore_patterns("README.md"))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
