"""Train an evidence verifier, and write its folder."""

from pathlib import Path

import numpy as np

from jedi_ladder.errors import InputError
from jedi_ladder.records.fitted import write_fitted_on
from jedi_ladder.sandbox import Sandbox
from jedi_ladder.store.files import file_hash, replacing, write_json
from jedi_ladder.train.augment import augmented
from jedi_ladder.train.examples import Example, part_path, read_examples, require_both_labels, scorable
from jedi_ladder.train.findings import Findings
from jedi_ladder.train.fit_context import fit_context
from jedi_ladder.train.fit_model import fit_model, unseen_logits
from jedi_ladder.verify.calibration import CALIBRATION, read_fitted
from jedi_ladder.verify.checks import VERSION
from jedi_ladder.verify.context import kind_of
from jedi_ladder.verify.evidence import ARRAYS, WEIGHTS, Weights
from jedi_ladder.verify.load import BUNDLED
from jedi_ladder.verify.model import Arrays


def evidence_examples(data: Path) -> list[Example]:
    pool = scorable(read_examples(part_path(data, "train")))
    require_both_labels(pool, "train")
    # A name is kept, since it enters as one number, skill, and an unknown model's is the average.
    return list(augmented(pool, hide_names=False))


def fit_evidence(data: Path, out: Path, sandbox: Sandbox | None = None) -> None:
    """Given a sandbox, it also learns what a run of a code task's examples is worth."""
    if (out / CALIBRATION).exists() and not (out / WEIGHTS).exists():
        raise InputError(f"{out} holds another verifier; give a new --out")
    examples = evidence_examples(data)
    found = Findings.of(examples)
    arrays, rows = fit_model(found)
    scored = zip(examples, unseen_logits(found, rows, arrays).tolist(), strict=True)
    context = fit_context([(example, logit) for example, logit in scored if example.real], sandbox)
    write_evidence(out, data, found.names, arrays, context)
    write_fitted_on(out, (example.opened()[0] for example in examples if example.real))


def write_evidence(
    out: Path, data: Path, names: list[str], arrays: Arrays, context: dict[str, float]
) -> None:
    """Evidence that `context` has no weights for keeps those that it has in the bundled verifier."""
    fitted = set(map(kind_of, context))
    bundled = read_fitted(Weights, BUNDLED / "evidence" / WEIGHTS).context
    context = context | {name: weight for name, weight in bundled.items() if kind_of(name) not in fitted}
    with replacing(out / ARRAYS) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, **arrays)
    weights = Weights(checks=VERSION, features=names, context=context)
    write_json(out / WEIGHTS, weights.model_dump() | {"data": {"train": file_hash(part_path(data, "train"))}})
