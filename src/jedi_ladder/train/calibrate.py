"""Calibrate a verifier on the validation part, and measure it on the parts that it has never seen."""

from collections.abc import Sequence
from contextlib import closing
from itertools import compress
from pathlib import Path
from typing import Any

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
from jedi_ladder.store.files import file_hash, write_json
from jedi_ladder.store.memo import Memo
from jedi_ladder.train.examples import (
    Example,
    part_path,
    read_examples,
    require_both_labels,
    sample,
    scorable,
)
from jedi_ladder.train.scaling import fit_mix, fit_scaling
from jedi_ladder.verify.blend import BLEND, Blend, part_fingerprints
from jedi_ladder.verify.calibration import CALIBRATION, Calibration
from jedi_ladder.verify.evidence import WEIGHTS, EvidenceReader
from jedi_ladder.verify.reading import Reading

Parts = dict[str, list[Example]]
Logits = dict[str, Floats]


def calibrate(folder: Path, data: Path, limit: int | None, trust_code: bool = False) -> dict[str, Any]:
    """Write the calibration of the verifier in `folder`, and return its figures by verifier and part.

    A language model scores a draw of `limit` real answers from each part.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that `jedi train` wrote")
    whole, made_from = served_parts(data, limit)
    drawn = {part: sample(examples, limit) for part, examples in whole.items()}
    require_both_labels([example for example in drawn["validation"] if example.real], "validation")
    both = (folder / "evidence" / WEIGHTS).exists()
    homes = {name: folder / name for name in ("evidence", "lm")} if both else {}
    homes = homes or {"evidence" if (folder / WEIGHTS).exists() else "lm": folder}
    scored: dict[str, tuple[Parts, Logits]] = {}
    for name, home in homes.items():
        parts = whole if name == "evidence" else drawn
        fit, scores = _evidence(home, parts) if name == "evidence" else _lm(home, parts, data, trust_code)
        write_json(home / CALIBRATION, fit.model_dump() | made_from)
        scored[name] = parts, {part: fit.a * values + fit.b for part, values in scores.items()}
    if both:
        evidence = {part: _among(drawn[part], whole[part], scored["evidence"][1][part]) for part in whole}
        blend, logits = _blend(folder, drawn, evidence, scored["lm"][1])
        write_json(folder / BLEND, blend.model_dump() | made_from)
        scored["full"] = drawn, logits
    unseen = [part for part in whole if part != "validation" and any(x.real for x in whole[part])]
    figures = {
        name: {p: measure(parts[p], logits[p]) for p in unseen} for name, (parts, logits) in scored.items()
    }
    write_json(folder / "figures.json", made_from | {"figures": figures})
    return figures


def served_parts(data: Path, limit: int | None) -> tuple[Parts, dict[str, Any]]:
    """Validation and the unseen parts that exist, and what a fit on them records of its data."""
    paths = {part: part_path(data, part) for part in ("validation", "test", "held_out")}
    parts = {part: as_served(path) for part, path in paths.items() if part == "validation" or path.exists()}
    return parts, {"data": {part: file_hash(paths[part]) for part in parts}, "max_examples": limit}


def as_served(path: Path) -> list[Example]:
    """A live request does not say what kind of task it is."""
    return [example.model_copy(update={"kind": None}) for example in scorable(read_examples(path))]


def _evidence(folder: Path, parts: Parts) -> tuple[Calibration, Logits]:
    reader = EvidenceReader(folder)
    scores = {
        part: np.array([reader.gap(*x.opened()) for x in tqdm(examples, f"check {part}", disable=None)])
        for part, examples in parts.items()
    }
    unfitted = Calibration(a=1, b=0, fitted_for=reader.fingerprints())
    return fit_scaling(unfitted, scores["validation"], parts["validation"]), scores


def _lm(folder: Path, parts: Parts, data: Path, trust_code: bool) -> tuple[Calibration, Logits]:
    from jedi_ladder.train.calibrate_lm import calibrate_lm

    with closing(Memo(data / "scores.sqlite")) as memo:
        return calibrate_lm(folder, parts, memo, trust_code)


def _among(chosen: Sequence[Example], examples: Sequence[Example], values: Floats) -> Floats:
    by_identity = dict(zip(map(id, examples), values, strict=True))
    return np.array([by_identity[id(example)] for example in chosen])


def _blend(folder: Path, parts: Parts, evidence: Logits, lm: Logits) -> tuple[Blend, Logits]:
    free = {part: [Reading(*x.opened()).kind == "open" for x in examples] for part, examples in parts.items()}
    checkable, free_text = mixes = [
        fit_mix(evidence["validation"][its], lm["validation"][its], list(compress(parts["validation"], its)))
        for its in (~np.array(free["validation"]), np.array(free["validation"]))
    ]
    logits = {
        part: np.array(
            [
                z + mixes[its].shift(z, other)
                for z, other, its in zip(evidence[part], lm[part], free[part], strict=True)
            ]
        )
        for part in parts
    }
    return Blend(checkable=checkable, free_text=free_text, fitted_for=part_fingerprints(folder)), logits


def measure(examples: Sequence[Example], logits: Floats) -> dict[str, Any]:
    """AUROC is taken within each source and model, so that knowing which model is strong earns nothing."""
    logits, examples = logits[[x.real for x in examples]], [x for x in examples if x.real]
    correct, groups = (
        np.array([example.correct for example in examples]),
        codes([(example.source, example.model) for example in examples]),
    )
    shortness = np.array([-len(example.opened()[1].shown) for example in examples], dtype=float)
    tasks = codes([example.task_key for example in examples])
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
