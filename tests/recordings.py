"""Made-up recordings whose answers carry their own scores, in memory and as files."""

import asyncio
import random
from contextlib import closing
from pathlib import Path

import pytest
from fakes import write_rows

from jedi_ladder.evaluate.recording import record_ladder
from jedi_ladder.evaluate.scoring import LadderScores, Scorer
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.policy import Score
from jedi_ladder.ladder.task import Answer, Task, Usage
from jedi_ladder.records.samples import Sample
from jedi_ladder.records.tasks import TaskRecord
from jedi_ladder.store.memo import Memo


class OpensWithItsScore:
    name, calls, fee = "scripted", 0, 0.0

    async def score(self, task, answer, setting=None):
        self.calls += 1
        return Score(float(answer.text.split()[0]), ("scripted",), cost=self.fee)


@pytest.fixture
def scores(tmp_path):
    with closing(Memo(tmp_path / "scripted.sqlite")) as memo, asyncio.Runner() as runner:
        yield LadderScores(Scorer(OpensWithItsScore(), "1", False, memo, runner))


def rungs(url="http://127.0.0.1:1/v1", **prices):
    """Each answer of `sample` costs its rung's price in dollars."""
    return [
        RungConfig(name=name, base_url=url, input_price=0.0, output_price=float(price))
        for name, price in prices.items()
    ]


def sample(number, model, p, right, *, prompt="What is {} + 1?", finish="stop", seconds=None, final=None):
    record = TaskRecord(f"t{number:05}", "sums", "num", prompt.format(number), str(number + 1))
    final = number + (1 if right else 1 + len(model)) if final is None else final
    answer = Answer(f"{p:.3f} sure.\nFinal answer: {final}", model, finish, usage=Usage(0, 10**6))
    return Sample(record, Task.of(record.question), answer, right, seconds=seconds)


def recording(cases, **prices):
    """Each case gives a (score, right) for each rung."""
    samples = [
        sample(number, model, *turn)
        for number, case in enumerate(cases)
        for model, turn in zip(prices, case, strict=True)
    ]
    return record_ladder(samples, rungs(**prices))


def calibrated(chance, low=0.0, high=1.0):
    """A score, and a label that is right with that probability."""
    p = chance.uniform(low, high)
    return p, chance.random() < p


def write_sums(count, *, gold=True, grades=True, first=0):
    """tasks.jsonl and answers.jsonl for `small` and `large`. Small's slips show in its working, mostly."""
    chance, tasks, answers = random.Random(first), [], []
    for number in range(first, first + count):
        a, b = 11 + number, chance.randint(3, 19)
        prompt = f"A box holds {a} pens. How many pens are in {b} boxes?"
        tasks.append({"id": f"t{number}", "prompt": prompt} | ({"gold": a * b} if gold else {}))
        for model, accuracy in (("small", 0.7), ("large", 0.97)):
            right = chance.random() < accuracy
            value = a * b + (0 if right else chance.randint(1, 9))
            doubt = "I am not sure, but maybe " if not right and chance.random() < 0.9 else ""
            row = {"task_id": f"t{number}", "model": model}
            row["text"] = f"{doubt}{a} x {b} = {value}.\nFinal answer: {value}"
            answers.append(row | ({"grade": "correct" if right else "wrong"} if grades else {}))
    write_rows(Path("tasks.jsonl"), tasks), write_rows(Path("answers.jsonl"), answers)
    return tasks, answers


def replay_upstream(upstream, tasks, answers):
    """Have the scripted server give the recorded answers, with no usage."""
    from fakes import completion

    prompts = {task["id"]: task["prompt"] for task in tasks}
    texts = {(row["model"], prompts[row["task_id"]]): row["text"] for row in answers}
    for model in {row["model"] for row in answers}:
        upstream.replies[model] = lambda body: completion(
            texts[body["model"], body["messages"][-1]["content"]], usage=None
        )
