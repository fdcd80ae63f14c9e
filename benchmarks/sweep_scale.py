"""Time `jedi sweep` on made-up three-rung recordings of growing size, and a profile's share of a request.

python benchmarks/sweep_scale.py [TASKS ...]
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jedi_ladder.evaluate.recording import Recording, record_ladder
from jedi_ladder.evaluate.replay import replay
from jedi_ladder.evaluate.scoring import LadderScores, open_scorer
from jedi_ladder.evaluate.sweep import THRESHOLDS, lower_answers, sweep
from jedi_ladder.ladder.config import load_config
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.profile.rule import Plan, TunedRule
from jedi_ladder.records.samples import read_samples
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.store.rows import refuse, writing_rows
from jedi_ladder.tune.fit import Fitter

RUNGS = {"small": (0.6, 0.1), "middle": (0.8, 1.0), "large": (0.9, 10.0)}


def write_records(folder: Path, count: int) -> None:
    chance = random.Random(0)
    rung = '[[rungs]]\nname = "{0}"\nin_process = true\ninput_price = {1}\noutput_price = {1}\n'
    rungs = "".join(rung.format(name, price) for name, (_, price) in RUNGS.items())
    (folder / "jedi.toml").write_text(f'verifier = "evidence"\n{rungs}')
    with (
        writing_rows(folder / "tasks.jsonl") as add_task,
        writing_rows(folder / "answers.jsonl") as add_answer,
    ):
        for number in range(count):
            a, b = number + 2, chance.randint(2, 99)
            add_task({"id": number, "prompt": f"A box holds {a} pens. How many pens are in {b} boxes?"})
            for model, (accuracy, _) in RUNGS.items():
                right = chance.random() < accuracy
                value = a * b + (not right) * chance.randint(1, 9)
                working = "Each box holds the same number of pens. " * chance.randint(1, 12)
                text = f"{working}{a} x {b} = {value}.\nFinal answer: {value}"
                add_answer(
                    {"task_id": number, "model": model, "text": text, "grade": ("wrong", "correct")[right]}
                )


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def profile_milliseconds(recording: Recording, scores: LadderScores) -> float:
    """What a tuned rule adds to a climb of all three rungs, over the plain rule."""
    some, plan = recording.only(range(1000)), Plan(tuple(recording.names))
    rule = TunedRule(0.9999, plan, Fitter(some, scores).forecaster(plan))
    tuned, plain = (
        timed(replay, some, scores.of, [0], lambda _, each=each: each) for each in (rule, Rule(1))
    )
    return (tuned - plain) / len(some.cases) * 1000


def main() -> None:
    print("| tasks | the 101-point curve | with every baseline and test | the command, scores cached |")
    print("|---|---|---|---|")
    for count in map(int, sys.argv[1:] or (5_000, 10_000, 20_000)):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_records(folder, count)
            config, tasks = load_config(folder / "jedi.toml"), read_tasks(folder / "tasks.jsonl", refuse)
            recording = record_ladder(read_samples(tasks, folder / "answers.jsonl", refuse), config.rungs)
            with open_scorer(config, folder / "reports/scores.sqlite") as scorer:
                scores = LadderScores(scorer)
                lower_answers(recording, scores)
                curve = timed(replay, recording, scores.of, THRESHOLDS)
                whole = timed(sweep, recording, scores, 0.7, None)
                added = profile_milliseconds(recording, scores)
            command = [
                sys.executable,
                *["-m", "jedi_ladder", "sweep", "--tasks", "tasks.jsonl", "--answers", "answers.jsonl"],
            ]
            seconds = timed(subprocess.run, command, cwd=folder, check=True, capture_output=True)
            print(f"| {count:,} | {curve:.1f} s | {whole:.1f} s | {seconds:.1f} s |")
    print(f"\nA profile adds {added:.3f} ms to a climb of three rungs.")


if __name__ == "__main__":
    main()
