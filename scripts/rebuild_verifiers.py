"""Rebuild the bundled verifiers from a corpus of recorded answers. Run it again to resume.

python scripts/rebuild_verifiers.py CORPUS WORK_FOLDER
"""

import shutil
import subprocess
import sys
from pathlib import Path

from jedi_ladder.store.rows import good_rows, json_rows, refuse, writing_rows
from jedi_ladder.verify.load import BUNDLED

# RouteLLM's verdicts misread amounts of money, or are a model's opinion.
ROUTELLM_MODELS = ("mixtral-8x7b", "gpt-4-1106")
ROUTELLM_SOURCES = ("gsm8k", "mt-bench")
RECIPE = (
    "--verifier full --base HuggingFaceTB/SmolLM2-360M-Instruct --layers 12 --lora-rank 16 --lora-layers 4 "
    "--adapter-only --epochs 1 --learning-rate 5e-4 --warmup-steps 10 --batch-size 8 --hide-model 0.5 "
    "--max-examples 2240 --max-validation 120 --checkpoints 2"
)
CALIBRATION_EXAMPLES = 700


def write_published_grades(corpus: Path, out: Path) -> None:
    sources = {
        task["id"]: task["source"] for task in good_rows(json_rows(corpus / "tasks.jsonl.gz"), dict, refuse)
    }
    with writing_rows(out) as write:
        for answer in good_rows(json_rows(corpus / "answers.jsonl.gz"), dict, refuse):
            routellm = answer["model"] in ROUTELLM_MODELS and sources[answer["task_id"]] in ROUTELLM_SOURCES
            if answer["published_correct"] is not None and not routellm:
                write(answer | {"grade": "correct" if answer["published_correct"] else "wrong"})


def jedi(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "jedi_ladder", *map(str, arguments)], check=True)


def main(corpus: Path, work: Path) -> None:
    graded, parts, verifier = work / "graded.jsonl", work / "split", work / "verifier"
    write_published_grades(corpus, graded)
    jedi("split", "--tasks", corpus / "tasks.jsonl.gz", "--answers", graded, "--out", parts)
    jedi("train", "--data", parts, "--out", verifier, *RECIPE.split())
    jedi("calibrate", verifier, "--data", parts, "--max-examples", CALIBRATION_EXAMPLES)
    shutil.copytree(verifier, BUNDLED, dirs_exist_ok=True, ignore=shutil.ignore_patterns("README.md"))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
