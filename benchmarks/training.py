"""Compare other ways of training the language model with the bundled one, on validation. It resumes.

python benchmarks/training.py WORK

WORK is the folder that scripts/rebuild_verifiers.py worked in. The LoRA runs are small enough for a CPU.
"""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from verifiers import Rows

from jedi_ladder.store.memo import Memo
from jedi_ladder.train.calibrate import as_served
from jedi_ladder.train.calibrate_lm import Gaps
from jedi_ladder.train.examples import part_path, read_examples, sample
from jedi_ladder.verify.calibration import Calibration
from jedi_ladder.verify.checkpoint import RECORD, open_checkpoint
from jedi_ladder.verify.load import BUNDLED

LORA = "--lora-rank 8 --lora-layers 2 --epochs 1 --batch-size 8 --warmup-steps 3 --learning-rate 5e-4"
LORA_EXAMPLES, SEEDS, COMPARED = 120, 2, 200
SOURCES = ("gsm8k", "math-l5", "cruxeval", "mmlu-pro")


def jedi(*arguments, **options):
    subprocess.run([sys.executable, "-m", "jedi_ladder", *map(str, arguments)], check=True, **options)


def few_examples(data, out):
    out.mkdir(parents=True, exist_ok=True)
    for part, count in (("train", LORA_EXAMPLES), ("validation", 12)):
        real = [x for x in read_examples(part_path(data, part)) if x.source in SOURCES]
        lines = (f"{example.model_dump_json()}\n" for example in sample(real, count))
        part_path(out, part).write_text("".join(lines), encoding="utf-8")
    return out


def main(work):
    data, out = work / "split", work / "training"
    recipe = json.loads((BUNDLED / "lm" / RECORD).read_text())["recipe"]
    train = "train", "--base", recipe["base"], "--layers", recipe["layers"], "--adapter-only"
    few, seeds = few_examples(data, out / "few"), [out / f"seed {seed}" for seed in range(SEEDS)]
    if not (teacher := out / "teacher.jsonl").exists():
        verify = "verify", part_path(data, "train"), "--verifier", "evidence"
        with (scratch := out / "scores.part").open("w") as scores:
            jedi(*verify, stdout=scores)
        scratch.rename(teacher)
    head = "--head-only", "--max-examples", recipe["max_examples"], "--soft-targets", teacher
    jedi(*train, "--data", data, "--out", out / "soft targets", *head)
    for seed, folder in enumerate(seeds):
        jedi(*train, "--data", few, "--out", folder, *LORA.split(), "--checkpoints", 1, "--seed", seed)
    if not (out / "soup").exists():
        jedi("soup", *seeds, "--out", out / "soup")

    validation = sample(as_served(part_path(data, "validation")), None)
    rows, bundled = Rows([x for x in validation if x.source in SOURCES][:COMPARED]), None
    with closing(Memo(out / "scores.sqlite")) as memo:
        for folder in (BUNDLED / "lm", out / "soft targets", seeds[0], out / "soup"):
            checkpoint = open_checkpoint(folder)
            unfitted = Calibration(a=1, b=0, int8=True, fitted_for=checkpoint.fingerprints())
            gaps = Gaps(checkpoint, unfitted, memo).of(rows.examples)
            bundled = gaps if bundled is None else bundled
            # So few answers leave too few to a model, so these are pooled over models.
            rows.models[:] = 0
            print(
                folder.name,
                rows.auroc(gaps, SOURCES),
                "over lm",
                rows.auroc(gaps, SOURCES, bundled),
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
