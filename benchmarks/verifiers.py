"""Measure the bundled verifiers on test tasks, with no kind given.

python benchmarks/verifiers.py WORK [SECTION ...]

WORK is the folder that scripts/rebuild_verifiers.py and then benchmarks/refits.py worked in.
"""

import asyncio
import json
import sys
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np
from refits import FOLDS, SOURCES, fold_of

from jedi_ladder.evaluate.metrics import bootstrap, calibration_error, codes, within_group_auroc
from jedi_ladder.ladder.policy import DEFAULT_THRESHOLD, Score, assess
from jedi_ladder.sandbox import open_sandbox
from jedi_ladder.store.memo import Memo
from jedi_ladder.train.calibrate import as_served
from jedi_ladder.train.calibrate_lm import Gaps
from jedi_ladder.train.examples import part_path, sample
from jedi_ladder.verify.calibration import read_calibration, sigmoid
from jedi_ladder.verify.checkpoint import open_checkpoint
from jedi_ladder.verify.full import FullVerifier
from jedi_ladder.verify.load import BUNDLED, load_verifier
from jedi_ladder.verify.swaps import swap_final

REASONING, CODE = SOURCES[:4], SOURCES[4:]
EVERYDAY = Path(__file__).parents[1] / "data/everyday/graded.jsonl"


class KeptLanguageModel:
    """The bundled language model, with the gaps that calibration has stored."""

    def __init__(self, memo):
        exact = read_calibration(BUNDLED / "lm").model_copy(update={"int8": False})
        self.gaps = Gaps(open_checkpoint(BUNDLED / "lm"), exact, memo)

    async def weigh(self, task, answer):
        logit = self.gaps.calibration.logit(self.gaps.gap(task, answer))
        return logit, Score(sigmoid(logit))

    async def score(self, task, answer, setting):
        return (await self.weigh(task, answer))[1]


def scores(verifier, pairs):
    async def run():
        return [(await assess(verifier, *pair)).p_correct for pair in pairs]

    return np.array(asyncio.run(run()))


class Rows:
    def __init__(self, examples):
        self.examples, self.pairs = examples, [x.opened() for x in examples]
        self.correct, self.sources = (
            np.array([x.correct for x in examples]),
            np.array([x.source for x in examples]),
        )
        self.models, self.tasks = codes([x.model for x in examples]), codes([x.task_id for x in examples])
        self.shortness = np.array([-len(answer.shown) for _, answer in self.pairs])

    def auroc(self, values, sources, baseline=None):
        """The mean over the sources, less the baseline's, with its 95% interval."""

        def measure(rows, values=values):
            its = [rows[self.sources[rows] == source] for source in sources]
            return np.mean([within_group_auroc(values[r], self.correct[r], self.models[r]) for r in its])

        def gain(rows):
            return measure(rows) - (0 if baseline is None else measure(rows, baseline))

        low, high = bootstrap(gain, self.tasks)
        return f"{gain(np.arange(len(values))):.3f} ({low:.3f} to {high:.3f})"


class Bench:
    def __init__(self, work, memo):
        self.work, self.memo, self.evidence = work, memo, load_verifier("evidence")
        self.test = self.part("test")

    @cached_property
    def drawn(self):
        limit = json.loads((BUNDLED / "figures.json").read_text())["max_examples"]
        return [x for x in sample(self.test, limit) if x.real]

    def part(self, name):
        return as_served(part_path(self.work / "split", name))

    def all_three(self):
        lm = KeptLanguageModel(self.memo)
        return {"evidence": self.evidence, "lm": lm, "full": FullVerifier("full", BUNDLED, self.evidence, lm)}

    def ranking(self):
        rows = Rows([x for x in self.test if x.real])
        p = scores(self.evidence, rows.pairs)
        print(f"evidence on {len(p)} answers: ECE {calibration_error(p, rows.correct):.3f}")
        for sources in (REASONING, *([source] for source in SOURCES)):
            print(" ", *sources, rows.auroc(p, sources), "length", rows.auroc(rows.shortness, sources))
        rows = Rows(self.drawn)
        drawn = {name: scores(verifier, rows.pairs) for name, verifier in self.all_three().items()}
        for name, p in drawn.items():
            print(f"{name} on {len(p)} answers: ECE {calibration_error(p, rows.correct):.3f}, AUROC", end=" ")
            print(rows.auroc(p, REASONING), "over evidence", rows.auroc(p, REASONING, drawn["evidence"]))

    def swaps(self):
        for name, verifier in self.all_three().items():
            right = [
                x
                for x in (self.test if name == "evidence" else self.drawn)
                if x.source == "gsm8k" and x.correct
            ]
            pairs = [(*x.opened(), x.chance("swap")) for x in right]
            swapped = [
                (task, answer, twin)
                for task, answer, chance in pairs
                if (twin := swap_final(task, answer, chance))
            ]
            before, after = (scores(verifier, [(row[0], row[side]) for row in swapped]) for side in (1, 2))
            print(f"{name}: P falls by {np.mean(before - after):.3f} over {len(swapped)} swaps")

    def everyday(self):
        graded = map(json.loads, EVERYDAY.read_text(encoding="utf-8").splitlines())
        flaw_of = {(row["task_id"], row["text"]): row["flaw"] or "sound" for row in graded}
        rows = Rows([x for x in self.test if not x.real])
        flaws = np.array([flaw_of[x.task_id, x.answer] for x in rows.examples])
        fuller = np.array([int(x.task_id[-3:]) > 500 for x in rows.examples])
        groups = {"sound": rows.correct, "flawed": ~rows.correct}
        groups |= {
            f"{style} {name}": its & (fuller == (style == "fuller"))
            for style in ("fuller", "terse")
            for name, its in groups.items()
        }
        groups |= {flaw: flaws == flaw for flaw in ("refusal", "off-topic", "loop", "nonsense")}
        embedded = Rows([x for x in self.test if "SmolLM2" in (x.model or "")])
        for name, verifier in self.all_three().items():
            told = (scores(verifier, rows.pairs) >= DEFAULT_THRESHOLD) == rows.correct
            print(name, *(f"{group} {told[its].mean():.1%} of {its.sum()};" for group, its in groups.items()))
            p = scores(verifier, embedded.pairs)
            for model in sorted({x.model for x in embedded.examples}):
                its = np.array([x.model == model for x in embedded.examples])
                print(f"  {model}: P {p[its].mean():.2f}, right {embedded.correct[its].mean():.2f}")

    def code(self):
        rows = Rows(
            [x for x in (*self.part("train"), *self.part("validation"), *self.test) if x.source in CODE]
        )
        p, folds = np.zeros(len(rows.pairs)), np.array([fold_of(x) for x in rows.examples])
        with open_sandbox() as sandbox:
            for fold in range(FOLDS):
                verifier = load_verifier(str(self.work / "folds" / str(fold)), sandbox=sandbox)
                p[folds == fold] = scores(verifier, [rows.pairs[n] for n in np.flatnonzero(folds == fold)])
        for source in CODE:
            print(source, "with run_code, cross-fitted:", rows.auroc(p, [source]))

    def unseen(self):
        """The code sources are small, and a refit without one has seen none of its tasks, so all are used."""
        others = [x for part in ("train", "validation") for x in self.part(part) if x.source in CODE]
        rows = Rows([x for x in (*self.test, *others) if x.source in SOURCES])
        p = np.zeros(len(rows.pairs))
        for source in SOURCES:
            its = np.flatnonzero(rows.sources == source)
            p[its] = scores(load_verifier(str(self.work / "without" / source)), [rows.pairs[n] for n in its])
        for sources in (*([source] for source in SOURCES), SOURCES):
            print(
                *sources,
                "left out:",
                rows.auroc(p, sources),
                "over length",
                rows.auroc(p, sources, rows.shortness),
            )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with closing(Memo(Path(sys.argv[1], "split/scores.sqlite"))) as kept:
        bench = Bench(Path(sys.argv[1]), kept)
        for section in sys.argv[2:] or ("ranking", "swaps", "everyday", "code", "unseen"):
            getattr(bench, section)()
