"""Time the verifiers beside plain `transformers` on the same weights: one answer at a time, with full logits.

python benchmarks/language_model.py WORK

WORK is the folder that scripts/rebuild_verifiers.py worked in. Run this on an idle machine.
"""

import asyncio
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from jedi_ladder.evaluate.metrics import codes, within_group_auroc
from jedi_ladder.ladder.climb import climb
from jedi_ladder.ladder.hardware import pick_device
from jedi_ladder.ladder.policy import DEFAULT_THRESHOLD, Setting
from jedi_ladder.ladder.rule import Rule
from jedi_ladder.ladder.rung import Rung
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.train.calibrate import as_served
from jedi_ladder.train.examples import part_path, sample
from jedi_ladder.verify.calibration import read_calibration, sigmoid
from jedi_ladder.verify.checkpoint import open_checkpoint
from jedi_ladder.verify.load import BUNDLED, load_verifier
from jedi_ladder.verify.prompt import Prompt

LADDER = ("llama-3.1-8b", "gpt-4o-mini", "gpt-4o")
TIMED, COMPARED, CLIMBED, TOKENS_A_SECOND = 8, 120, 40, 100


class Plain:
    def __init__(self):
        checkpoint, self.calibration = open_checkpoint(BUNDLED / "lm"), read_calibration(BUNDLED / "lm")
        self.model, self.view = checkpoint.model().to(*pick_device()), checkpoint.view
        self.prompt = Prompt(checkpoint.tokenizer)

    def tokens(self, task, answer):
        return self.prompt.tokens(self.view.query(task, answer))

    @torch.inference_mode()
    async def score(self, task, answer):
        tokens = torch.tensor([self.tokens(task, answer)], device=self.model.device)
        rows = [self.prompt.first_token(word) for word in self.calibration.verdicts]
        accept, escalate = self.model(tokens).logits[0, -1, rows].tolist()
        return sigmoid(self.calibration.logit(accept - escalate))


@dataclass
class Recorded:
    answer: Answer

    async def ask(self, task):
        return self.answer


class Unskipped:
    """`full`, told nothing of the decision, so that it always runs the language model."""

    def __init__(self, full):
        self.name, self.full = full.name, full

    async def score(self, task, answer, setting):
        return await self.full.score(task, answer, Setting(setting.earlier))


async def timed(work):
    start = time.perf_counter()
    result = await work
    return time.perf_counter() - start, result


async def wait_after_writing(lm, task, answer, streamed):
    lm.anticipate(task)
    for end in range(0, len(answer.text), 4):
        await asyncio.sleep(1 / TOKENS_A_SECOND)
        if streamed:
            lm.anticipate(task, answer.text[:end])
    return (await timed(lm.score(task, answer)))[0]


def report(name, ours, theirs):
    ours, theirs = np.mean(ours), np.mean(theirs)
    print(
        f"{name}: {ours * 1e3:.1f} ms, plain {theirs * 1e3:.0f} ms, {theirs / ours:.1f} times less",
        flush=True,
    )


async def single_checks(plain, lm, examples):
    pairs = [x.opened() for x in {x.task_id: x for x in examples[COMPARED:]}.values()]
    usual = [pair for pair in pairs if abs(len(plain.tokens(*pair)) - 450) < 25][: 3 * TIMED + 1]
    await plain.score(*usual[0]), await lm.score(*usual.pop(0))
    for way, name in enumerate(("a cold check of 450 tokens", "wait, streamed", "wait, not streamed")):
        ours, theirs = [], []
        for pair in usual[way::3]:
            theirs.append((await timed(plain.score(*pair)))[0])
            ours.append(
                await wait_after_writing(lm, *pair, way == 1) if way else (await timed(lm.score(*pair)))[0]
            )
        report(name, ours, theirs)


async def drift(plain, lm, examples):
    ours = np.array([(await lm.score(*x.opened())).p_correct for x in examples])
    theirs = np.array([await plain.score(*x.opened()) for x in examples])
    correct, sources = np.array([x.correct for x in examples]), codes([x.source for x in examples])
    change = within_group_auroc(ours, correct, sources) - within_group_auroc(theirs, correct, sources)
    print(
        f"drift on {len(ours)} answers: P {np.abs(ours - theirs).mean():.4f}, AUROC {change:+.4f}", flush=True
    )


async def on_a_ladder(plain, full, examples):
    by_task = defaultdict(dict)
    for example in examples:
        by_task[example.task_id][example.model] = example.opened()
    cases = [its for its in by_task.values() if its.keys() >= set(LADDER)][:CLIMBED]

    def climbed(case, verifier):
        rungs = [Rung(name, Recorded(case[name][1])) for name in LADDER]
        return timed(climb(case[LADDER[0]][0], rungs, verifier, Rule(DEFAULT_THRESHOLD)))

    seconds, traces = zip(*[await climbed(case, full) for case in cases], strict=True)
    checked = [
        case[a.rung] for case, trace in zip(cases, traces, strict=True) for a in trace.attempts if a.score
    ]
    theirs = [(await timed(plain.score(*pair)))[0] for pair in checked]
    report(f"full on a ladder, over {len(checked)} answers", [sum(seconds) / len(checked)], theirs)
    always = [(await climbed(case, Unskipped(full)))[1] for case in cases]
    same = sum(one.rung == other.rung for one, other in zip(traces, always, strict=True))
    print(f"  {same} of {len(cases)} climbs end as they do when the language model always runs")


async def evidence_checks(examples):
    evidence, pairs = load_verifier("evidence"), [x.opened() for x in examples]
    seconds = [(await timed(evidence.score(*pair)))[0] for pair in pairs]
    print(
        f"evidence: mean {np.mean(seconds[1:]) * 1e3:.2f} ms, p99 {np.quantile(seconds, 0.99) * 1e3:.1f} ms"
    )
    hostile = ("1 + ", "(", "1 = ", "\\frac{", "a ", "9", "**", "\n", "Final answer: ", '{"', "```", "答")
    for size in (10_000, 100_000, 1_000_000):
        answers = [Answer(piece * (size // len(piece))) for piece in hostile]
        tasks = [Task.of(text) for text in ("How many are 3 and 4?", "Write a Python function.", "Hello")]
        worst = max([(await timed(evidence.score(task, answer)))[0] for task in tasks for answer in answers])
        print(f"  the slowest hostile answer of {size:,} characters: {worst * 1e3:.0f} ms", flush=True)


async def main(work):
    examples = [x for x in sample(as_served(part_path(work / "split", "test")), None) if x.real]
    await evidence_checks(examples[:2000])
    plain, lm = Plain(), load_verifier("lm")
    await single_checks(plain, lm, examples[:3000])
    await drift(plain, lm, examples[:COMPARED])
    await on_a_ladder(plain, load_verifier("full"), examples)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(Path(sys.argv[1])))
