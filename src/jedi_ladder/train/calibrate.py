"""Calibrate a verifier on the validation part, and measure it on the parts that it has never seen."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.metrics import (
    Floats,
    Labels,
    auroc_gain_interval,
    calibration_error,
    codes,
    within_group_auroc,
)
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest, file_hash, write_json
from jedi_ladder.store.memo import Memo
from jedi_ladder.train.examples import Example, part_path, require_both_labels, scorable_examples
from jedi_ladder.train.fit import fit_platt
from jedi_ladder.verify.calibration import CALIBRATION, Calibration, read_calibration
from jedi_ladder.verify.evidence import WEIGHTS, LinearReader

Parts = dict[str, list[Example]]
Logits = dict[str, Floats]


class _Reader(Protocol):
    def gap(self, task: Task, answer: Answer) -> float: ...

    def fingerprints(self) -> dict[str, str]: ...


def calibrate(folder: Path, data: Path, limit: int | None, trust_code: bool = False) -> dict[str, Any]:
    """Write the calibration of the verifier in `folder`, and return its figures by verifier and part."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that `jedi train` wrote")
    paths = {part: part_path(data, part) for part in ("validation", "test", "held_out")}
    parts = {
        part: scorable_examples(path, limit)
        for part, path in paths.items()
        if part == "validation" or path.exists()
    }
    require_both_labels(parts["validation"], "validation")
    made_from = {"data": {part: file_hash(paths[part]) for part in parts}, "max_examples": limit}
    with closing(Memo(data / "scores.sqlite")) as memo:
        if (folder / "evidence" / WEIGHTS).exists():
            logits = {
                name: _scale(folder / name, parts, memo, made_from, trust_code) for name in ("evidence", "lm")
            }
            logits["full"] = _blend(folder, parts, logits, made_from)
        else:
            name = "evidence" if (folder / WEIGHTS).exists() else "lm"
            logits = {name: _scale(folder, parts, memo, made_from, trust_code)}
    unseen = [part for part in parts if part != "validation" and parts[part]]
    figures = {name: {part: _measure(parts[part], logits[name][part]) for part in unseen} for name in logits}
    write_json(folder / "figures.json", made_from | {"figures": figures})
    return figures


def _labels(examples: Sequence[Example]) -> Labels:
    return np.array([example.correct for example in examples], dtype=bool)


def _scale(folder: Path, parts: Parts, memo: Memo, made_from: dict[str, Any], trust_code: bool) -> Logits:
    earlier = read_calibration(folder) if (folder / CALIBRATION).exists() else Calibration(a=1, b=0)
    reader: _Reader
    if (folder / WEIGHTS).exists():
        reader = LinearReader(folder)
    else:
        from jedi_ladder.verify.checkpoint import open_checkpoint
        from jedi_ladder.verify.lm import GapReader

        reader = GapReader(open_checkpoint(folder, trust_code), earlier.accept_token, earlier.escalate_token)
    fitted_for = reader.fingerprints()

    def gap(example: Example) -> float:
        key = digest(fitted_for, earlier.accept_token, earlier.escalate_token, example.model_dump())
        if (known := memo.get(key)) is None:
            memo.put(key, known := reader.gap(*example.opened()))
        return float(known)

    gaps = {
        part: np.array([gap(example) for example in tqdm(examples, f"score {part}", disable=None)])
        for part, examples in parts.items()
    }
    (a,), b = fit_platt(gaps["validation"][:, None], _labels(parts["validation"]))
    write_json(
        folder / CALIBRATION, earlier.model_dump() | {"a": a, "b": b, "fitted_for": fitted_for} | made_from
    )
    return {part: a * values + b for part, values in gaps.items()}


def _blend(folder: Path, parts: Parts, logits: dict[str, Logits], made_from: dict[str, Any]) -> Logits:
    from jedi_ladder.verify.full import BLEND, Blend, part_fingerprints

    columns = {part: np.column_stack([logits["evidence"][part], logits["lm"][part]]) for part in parts}
    (evidence, lm), bias = fit_platt(columns["validation"], _labels(parts["validation"]))
    blend = Blend(evidence=evidence, lm=lm, bias=bias, fitted_for=part_fingerprints(folder))
    write_json(folder / BLEND, blend.model_dump() | made_from)
    return {part: values @ np.array([evidence, lm]) + bias for part, values in columns.items()}


def _measure(examples: Sequence[Example], logits: Floats) -> dict[str, Any]:
    """AUROC is taken within each source and model, so that knowing which model is strong earns nothing."""
    correct, groups = _labels(examples), codes([(example.source, example.model) for example in examples])
    shortness = np.array([-len(example.opened()[1].shown) for example in examples], dtype=float)
    tasks = codes([example.task_id or digest(example.task) for example in examples])
    sources = np.array([example.source or "" for example in examples])

    def figures(rows: Labels) -> dict[str, Any]:
        return {
            "answers": int(rows.sum()),
            "auroc": within_group_auroc(logits[rows], correct[rows], groups[rows]),
            "length_auroc": within_group_auroc(shortness[rows], correct[rows], groups[rows]),
            "ece": calibration_error(expit(logits[rows]), correct[rows]),
        }

    return figures(np.ones(len(examples), dtype=bool)) | {
        "gain_interval": auroc_gain_interval(logits, shortness, correct, groups, tasks),
        "by_source": {str(source): figures(sources == source) for source in np.unique(sources)},
    }
