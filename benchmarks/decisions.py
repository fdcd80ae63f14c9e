"""Measure typed decisions on the embedded models, and print the figures of docs/decisions.md.

python benchmarks/decisions.py state             eight questions on one state, against eight requests
python benchmarks/decisions.py choices CORPUS    short MMLU-Pro tasks posed as `choice`

Readings for `choices` are kept in --cache, so it resumes, and every row comes from the same readings.
"""

import argparse
import asyncio
import random
import time
from pathlib import Path
from typing import Any

import numpy as np

from jedi_ladder.decide import Decider, DecisionRequest
from jedi_ladder.decide.calibrate import LabelledRequest, fit_temperatures
from jedi_ladder.evaluate.metrics import calibration_error, coverage_at_precision
from jedi_ladder.grading.options import read_options
from jedi_ladder.ladder.config import EMBEDDED_MODELS, Config, RungConfig
from jedi_ladder.ladder.hardware import load_tokenizer, model_folder
from jedi_ladder.ladder.task import Usage
from jedi_ladder.records.parts import assign_parts
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.store.files import digest
from jedi_ladder.store.memo import Memo
from jedi_ladder.store.rows import refuse
from jedi_ladder.verify.model_reader import open_reader
from jedi_ladder.verify.reader import Logits, Query

SMALL, LARGE = EMBEDDED_MODELS
LONGEST, VALIDATION, TEST = 350, 60, 300
# Validation tasks for a row that reads only some of the test tasks.
FEWER = 30
PRECISIONS = (0.3, 0.5)
QUESTIONS = {
    "refund": {"type": "noul", "instructions": "Does anyone ask for a refund?"},
    "late": {"type": "noul", "instructions": "Was any order late?"},
    "legal": {"type": "noul", "instructions": "Does anyone threaten legal action?"},
    "team": {
        "type": "choice",
        "instructions": "Who should act?",
        "criteria": {"billing": None, "post": None},
    },
    "tone": {
        "type": "choice",
        "instructions": "What is the tone?",
        "criteria": {"calm": None, "angry": None},
    },
    "item": {
        "type": "choice",
        "instructions": "What sells best?",
        "criteria": {"lamps": None, "desks": None},
    },
    "urgency": {"type": "score", "instructions": "How urgent is it?", "criteria": ["low", "medium", "high"]},
    "detail": {"type": "score", "instructions": "How detailed is it?", "criteria": ["bare", "fair", "full"]},
}


def embedded(int8: bool) -> Config:
    rungs = [RungConfig(name=n, model=m, in_process=True, int8=int8) for n, m in EMBEDDED_MODELS.items()]
    return Config(rungs=rungs)


async def shared_state(int8: bool) -> None:
    decider, tokenizer = Decider(embedded(int8)), load_tokenizer(model_folder(EMBEDDED_MODELS[SMALL]))

    def state(number: int) -> str:
        """1,000 tokens that open as no other state does."""
        pick = random.Random(number).choice
        orders = (
            f"Order {place}: {pick(['a lamp', 'a desk'])} that came {pick(['late', 'broken', 'on time'])}."
            for place in range(200)
        )
        return tokenizer.decode(tokenizer.encode(f"{number}. {' '.join(orders)}")[:1000])

    async def timed(name: str, requests: list[tuple[str, dict[str, Any]]]) -> float:
        wall, cpu = time.perf_counter(), time.process_time()
        for text, questions in requests:
            await decider.decide(DecisionRequest(model=SMALL, state=text, questions=questions))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"| {name} | {wall:.1f} | {cpu:.1f} |", flush=True)
        return cpu

    each = [{name: question} for name, question in QUESTIONS.items()]
    print("| requests | seconds | CPU seconds |\n|---|--:|--:|")
    await timed("loading the model", [("Hello.", each[0])])
    together = await timed("one, with eight questions", [(state(0), QUESTIONS)])
    apart = await timed("eight, each with a new state", [(state(n), one) for n, one in enumerate(each, 1)])
    await timed("eight in a row, on one state", [(state(9), one) for one in each])
    print(f"\nOne request takes {together / apart:.2f} of the CPU time of eight that share nothing.")


class Remembered:
    """A reader whose readings are kept. Its model is loaded only for one that is not."""

    def __init__(self, rung: RungConfig, cache: Path) -> None:
        self.rung, self.reader = rung, open_reader(rung)
        self.memo = Memo(cache / f"{Path(rung.model_id).name}.sqlite")

    async def read(self, query: Query) -> Logits:
        key = digest(self.rung.model_id, self.rung.int8, query.system, query.text, query.options)
        if (values := self.memo.get(key)) is None:
            self.memo.put(key, values := (await self.reader.read(query)).values)
        return Logits(values, Usage())


def posed(task: Any, model: str, **options: Any) -> LabelledRequest:
    listed = {letter: text.strip() for letter, text in read_options(task.prompt).items()}
    question = {"type": "choice", "instructions": "Which answer is right?"}
    return LabelledRequest(
        model=model,
        state=task.prompt.rpartition("\n\nA. ")[0],
        questions={"q": question | {"criteria": dict.fromkeys(listed.values())}},
        labels={"q": listed[task.gold]},
        jedi=options,
    )


async def choices(corpus: Path, cache: Path, int8: bool, climbing: int, threshold: float) -> None:
    tasks = read_tasks(corpus / "tasks.jsonl.gz", refuse)
    parts = assign_parts(tasks)
    short = [task for task in tasks.values() if task.source == "mmlu-pro" and len(task.prompt) <= LONGEST]
    short.sort(key=lambda task: digest(task.id))
    validation = [task for task in short if parts[task.id] == "validation"][:VALIDATION]
    test = [task for task in short if parts[task.id] == "test"][:TEST]
    decider = Decider(embedded(int8), threshold, lambda rung: Remembered(rung, cache))

    async def row(name: str, count: int, model: str, **options: Any) -> None:
        requests = [posed(task, model, **options) for task in test[:count]]
        known = [posed(task, model, **options) for task in validation[: None if count == TEST else FEWER]]
        errors = []
        for fitted in ({}, await fit_temperatures(decider, known)):
            decider.temperatures = fitted
            replies = [await decider.decide(request) for request in requests]
            chosen = [reply["answers"]["q"]["choice"] for reply in replies]
            right = np.array(chosen) == np.array([request.labels["q"] for request in requests])
            receipts = [reply["jedi"]["answers"]["q"] for reply in replies]
            top, split = (np.array([receipt[key] for receipt in receipts]) for key in ("p_top", "split"))
            errors.append(calibration_error(top, right))
        up = np.mean([receipt["rung"] == LARGE for receipt in receipts])
        margin = 1.96 * right.std() / count**0.5
        cells = [f"{right.mean():.3f} ± {margin:.3f}", *(f"{error:.3f}" for error in errors)]
        cells += [f"{coverage_at_precision(top, right, precision):.3f}" for precision in PRECISIONS]
        cells += [f"{split.mean():.2f}", f"{right[~split].mean():.3f}", f"{up:.2f}"]
        print(f"| {name} | {count} | {' | '.join(cells)} |", flush=True)

    guess = np.mean([1 / len(read_options(task.prompt)) for task in test])
    print(f"A guess is right {guess:.3f} of the time.\n")
    covered = " | ".join(f"coverage at {precision}" for precision in PRECISIONS)
    print(f"| readings | tasks | accuracy | raw ECE | ECE | {covered} | split | right if agreed | 1.7B |")
    print(f"|---|{'--:|' * (7 + len(PRECISIONS))}")
    await row("360M, one order", TEST, SMALL, readings=["letters"])
    await row("360M, two orders", TEST, SMALL)
    await row("360M, pairs", TEST, SMALL, readings=["pairs"])
    await row("360M, all three fused", TEST, SMALL, readings=["letters", "reversed", "pairs"])
    if climbing:
        await row("1.7B, one order", climbing, LARGE, readings=["letters"])
        await row("1.7B, two orders", climbing, LARGE)
        await row(f"ladder at {threshold}", climbing, "jedi")
        await row(f"ladder at {threshold}, rungs fused", climbing, "jedi", fuse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["state", "choices"])
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--int8", action="store_true", help="read in 8-bit integers")
    parser.add_argument("--cache", type=Path, default=Path("runs/decisions"))
    parser.add_argument("--climbing", type=int, default=TEST, help="test tasks that the 1.7B model reads")
    parser.add_argument("--threshold", type=float, default=0.7)
    args = parser.parse_args()
    if args.measure == "state":
        asyncio.run(shared_state(args.int8))
    elif args.corpus:
        asyncio.run(choices(args.corpus, args.cache, args.int8, args.climbing, args.threshold))
    else:
        parser.error("choices needs the corpus's folder")


if __name__ == "__main__":
    main()
