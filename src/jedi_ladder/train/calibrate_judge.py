"""Calibrate a frozen judge beside the bundled evidence, and measure each of the two alone as well."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing, closing
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.metrics import Floats
from jedi_ladder.evaluate.platt import fit_platt
from jedi_ladder.ladder.config import JUDGE_PREFIX, Config
from jedi_ladder.store.files import digest, write_json
from jedi_ladder.store.memo import Memo
from jedi_ladder.train.calibrate import measure, served_parts
from jedi_ladder.train.examples import Example, require_both_labels, sample
from jedi_ladder.verify.evidence import EvidenceVerifier
from jedi_ladder.verify.judge import JUDGE, Judge, JudgeFit
from jedi_ladder.verify.load import BUNDLED, judge_fingerprints

_AT_ONCE = 4


def calibrate_judge(folder: Path, data: Path, limit: int | None, config: Config, name: str) -> dict[str, Any]:
    """Write the verifier in `folder`, and return its figures by verifier and part. Readings are kept."""
    if folder.is_file() or (any(folder.glob("*")) and not (folder / JUDGE).exists()):
        raise InputError(f"{folder} holds something other than a judge; give a new folder")
    judge = Judge(config.judge(name.removeprefix(JUDGE_PREFIX)))
    whole, made_from = served_parts(data, limit)
    parts = {part: sample([x for x in examples if x.real], limit) for part, examples in whole.items()}
    require_both_labels(parts["validation"], "validation")

    async def read(memo: Memo) -> dict[str, Floats]:
        async with aclosing(judge):
            return {part: await _signals(judge, examples, memo, part) for part, examples in parts.items()}

    with closing(Memo(data / "scores.sqlite")) as memo:
        signals = asyncio.run(read(memo))
    correct = np.array([example.correct for example in parts["validation"]])
    (alone,), offset = fit_platt(signals["validation"][:, :1], correct)
    weights, bias = fit_platt(signals["validation"], correct)
    mixes = {"judge": ([alone, 0], offset), "evidence": ([0, 1], 0), "both": (weights, bias)}
    unseen = [part for part in parts if part != "validation" and parts[part]]
    figures = {
        mix: {part: measure(parts[part], signals[part] @ np.array(slopes) + shift) for part in unseen}
        for mix, (slopes, shift) in mixes.items()
    }
    fitted_for = judge_fingerprints(judge)
    fit = JudgeFit(
        name=judge.config.name, judge=weights[0], evidence=weights[1], bias=bias, fitted_for=fitted_for
    )
    write_json(folder / JUDGE, fit.model_dump() | made_from)
    write_json(folder / "figures.json", made_from | {"figures": figures})
    return figures


async def _signals(judge: Judge, examples: Sequence[Example], memo: Memo, part: str) -> Floats:
    """A row for each example: the judge's log odds, and the evidence's logit."""
    evidence, fingerprints = EvidenceVerifier("evidence", BUNDLED / "evidence"), judge.fingerprints()
    rows = np.zeros((len(examples), 2))
    waiting = iter(enumerate(tqdm(examples, f"judge {part}", disable=None)))

    async def work() -> None:
        for place, example in waiting:
            task, answer = example.opened()
            if (odds := memo.get(key := digest(fingerprints, task.text, answer.shown))) is None:
                memo.put(key, odds := (await judge.read(task, answer)).values[0])
            rows[place] = odds, (await evidence.weigh(task, answer)).text

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(_AT_ONCE):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return rows
