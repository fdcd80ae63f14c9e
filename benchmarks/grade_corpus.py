"""Time `jedi grade` on a corpus of recorded answers, and compare its grades with the published ones.

python benchmarks/grade_corpus.py CORPUS [--tenfold]

With --tenfold, it measures instead the memory for ten copies of every task and answer. It needs psutil.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from jedi_ladder.store.rows import good_rows, json_rows, refuse, writing_rows

REFERENCE_MODELS = ("llama-3.1-8b", "gpt-4o-mini", "gpt-4o", "claude-3.5-sonnet")
ROUTELLM_MODELS = ("mixtral-8x7b", "gpt-4-1106")


def read(path: Path) -> Iterator[dict[str, Any]]:
    return good_rows(json_rows(path), dict, refuse)


def write(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with writing_rows(path) as add:
        for row in rows:
            add(row)
    return path


def timed_grade(label: str, tasks: Path, answers: Path, out: Path) -> None:
    """Memory is the largest sum over the command and its workers, sampled twice a second."""
    arguments = ["grade", "--tasks", tasks, "--answers", answers, "--out", out]
    start, peak, own = time.perf_counter(), 0, 0
    run = psutil.Popen([sys.executable, "-m", "jedi_ladder", *arguments], stderr=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            own = max(own, run.memory_info().rss)
            peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children(recursive=True)]))
        with suppress(psutil.TimeoutExpired):
            run.wait(0.5)
    seconds = time.perf_counter() - start
    if run.returncode:
        sys.exit(f"jedi {' '.join(map(str, arguments))} failed")
    count = sum(1 for _ in read(out))
    print(f"{label}: {count:,} answers in {seconds:.0f} s, {count / seconds:.0f} a second")
    print(f"  memory: {peak / 1e6:.0f} MB, of which the command itself {own / 1e6:.0f} MB", flush=True)


def compare(tasks: dict[str, dict[str, Any]], graded: Path) -> None:
    agree, right = Counter[tuple[str, bool]](), Counter[tuple[str, bool]]()
    for answer in read(graded):
        source, model = tasks[answer["task_id"]]["source"], answer["model"]
        if answer["published_correct"] is None:
            if model in REFERENCE_MODELS:
                right[f"{source}, {model}: percent correct", answer["grade"] == "correct"] += 1
        elif source != "mt-bench":
            publisher = ", RouteLLM's" if source == "gsm8k" and model in ROUTELLM_MODELS else ""
            published = "correct" if answer["published_correct"] else "wrong"
            agree[f"{source}{publisher}: agreement", answer["grade"] == published] += 1
    for counts in (agree, right):
        for name in sorted({name for name, _ in counts}):
            total = counts[name, True] + counts[name, False]
            print(f"{name} {100 * counts[name, True] / total:.2f} ({counts[name, True]:,} of {total:,})")


def copy(answer: dict[str, Any], n: int, kind: str) -> dict[str, Any]:
    """Padding makes a copy be graded afresh. Code is left to repeat, as each run has its own process."""
    return answer | {
        "task_id": f"{answer['task_id']}#{n}",
        "text": answer["text"] + "\n" * n * (kind != "code"),
    }


def main(corpus: Path, tenfold: bool, work: Path) -> None:
    tasks_path, answers_path = corpus / "tasks.jsonl.gz", corpus / "answers.jsonl.gz"
    tasks = {task["id"]: task for task in read(tasks_path)}
    if tenfold:
        copies = (task | {"id": f"{name}#{n}"} for n in range(10) for name, task in tasks.items())
        answers = (copy(a, n, tasks[a["task_id"]]["kind"]) for n in range(10) for a in read(answers_path))
        timed_grade(
            "tenfold", write(work / "t.jsonl", copies), write(work / "a.jsonl", answers), work / "g.jsonl"
        )
        return
    timed_grade("everything", tasks_path, answers_path, work / "all.jsonl")
    compare(tasks, work / "all.jsonl")
    code = write(work / "a.jsonl", (a for a in read(answers_path) if tasks[a["task_id"]]["kind"] == "code"))
    timed_grade("code alone", tasks_path, code, work / "code.jsonl")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tenfold", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), work=Path(folder))
