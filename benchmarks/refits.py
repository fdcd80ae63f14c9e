"""Fit the evidence again without each fold of the tasks, and without each source. Run it again to resume.

python benchmarks/refits.py WORK

WORK is the folder that scripts/rebuild_verifiers.py worked in. The refits go to WORK/folds and WORK/without.
They keep the bundled weights for agreement, logprobs and runs of code.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np

from jedi_ladder.store.files import write_json
from jedi_ladder.train.calibrate import as_served
from jedi_ladder.train.examples import part_path, sample
from jedi_ladder.train.findings import Findings
from jedi_ladder.train.fit_evidence import evidence_examples, write_evidence
from jedi_ladder.train.fit_model import fit_model
from jedi_ladder.train.scaling import fit_scaling
from jedi_ladder.verify.calibration import CALIBRATION, Calibration
from jedi_ladder.verify.evidence import EvidenceReader

FOLDS = 3
SOURCES = ("gsm8k", "math-l5", "cruxeval", "mmlu-pro", "mbpp", "humaneval")


def fold_of(example):
    return int(hashlib.sha256(example.task_id.encode()).hexdigest(), 16) // 10 % FOLDS


def main(work):
    data = work / "split"
    examples, validation = evidence_examples(data), sample(as_served(part_path(data, "validation")), 4000)
    found = Findings.of(examples)
    refits = {work / "folds" / str(n): lambda x, n=n: fold_of(x) != n for n in range(FOLDS)}
    refits |= {work / "without" / name: lambda x, name=name: x.source != name for name in SOURCES}
    for folder, kept in refits.items():
        if (folder / CALIBRATION).exists():
            continue
        arrays, _ = fit_model(found.only(np.array([kept(example) for example in examples])))
        write_evidence(folder, data, found.names, arrays, {})
        reader, its = EvidenceReader(folder), list(filter(kept, validation))
        gaps = np.array([reader.gap(*example.opened()) for example in its])
        unfitted = Calibration(a=1, b=0, fitted_for=reader.fingerprints())
        write_json(folder / CALIBRATION, fit_scaling(unfitted, gaps, its).model_dump())
        print("fitted", folder, flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
