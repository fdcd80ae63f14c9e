"""Measure the frozen judge and the remote verifier, and print the figures of docs/judges.md.

python benchmarks/judges.py judge DATA OUT [--model M] [--longest N]    the embedded 360M model as a judge
python benchmarks/judges.py remote DATA URL                             a served `lm` against its own process

DATA is a folder that `jedi split` wrote. The judge's readings are kept in OUT, so it resumes.
"""

import argparse
import asyncio
from contextlib import aclosing
from pathlib import Path

import numpy as np

from jedi_ladder.ladder.config import EMBEDDED_MODELS, Config
from jedi_ladder.ladder.policy import DEFAULT_THRESHOLD
from jedi_ladder.store.rows import writing_rows
from jedi_ladder.train.calibrate import as_served
from jedi_ladder.train.calibrate_judge import calibrate_judge
from jedi_ladder.train.examples import Example, part_path, sample
from jedi_ladder.verify.load import LazyVerifier

JUDGE = EMBEDDED_MODELS["smollm2-360m"]


def drawn(args: argparse.Namespace, part: str, count: int) -> list[Example]:
    """Written answers count as real ones here, so that the everyday set can be measured alone."""
    fitting = [
        example.model_copy(update={"target": None})
        for example in as_served(part_path(args.data, part))
        if args.model in (None, example.model)
        and len(str(example.task)) + len(example.answer or "") <= args.longest
    ]
    return sample(fitting, count)


def judge(args: argparse.Namespace) -> None:
    out = Path(args.where)
    for part, count in (("validation", args.validation), ("test", args.test or 300)):
        with writing_rows(part_path(out, part)) as write:
            for example in drawn(args, part, count):
                write(example.model_dump())
    config = Config(judges=[{"model": JUDGE, "in_process": True, "int8": args.int8}])
    print("| verifier | answers | AUROC | ECE | gain over length, 95% |\n|---|--:|--:|--:|--:|")
    for name, parts in calibrate_judge(out / "judge", out, None, config, JUDGE).items():
        row = parts["test"]
        gain = "{:+.2f} to {:+.2f}".format(*row["gain_interval"])
        print(f"| {name} | {row['answers']} | {row['auroc']:.3f} | {row['ece']:.3f} | {gain} |")


async def remote(args: argparse.Namespace) -> None:
    pairs, scores = [example.opened() for example in drawn(args, "test", args.test or 40)], []
    for settings in ({"verifier_server": {"base_url": args.where, "model": "jedi-verifier"}}, {}):
        async with aclosing(LazyVerifier(Config(verifier=args.verifier, **settings))) as verifier:
            scores.append(np.array([(await verifier.score(*pair)).p_correct for pair in pairs]))
    served, own = scores
    gaps, flips = np.abs(served - own), np.sum((served >= DEFAULT_THRESHOLD) != (own >= DEFAULT_THRESHOLD))
    print(
        f"On {len(pairs)} answers with P from {own.min():.2f} to {own.max():.2f}, the server's P differs by"
    )
    print(f"{gaps.mean():.4f} on average and {gaps.max():.4f} at most. {flips} verdicts change.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["judge", "remote"])
    parser.add_argument("data", type=Path)
    parser.add_argument("where", help="the judge's OUT, or the server's URL")
    parser.add_argument("--model", help="only this model's answers")
    parser.add_argument("--longest", type=int, default=10**6, help="characters in a task and its answer")
    parser.add_argument("--validation", type=int, default=100)
    parser.add_argument("--test", type=int, help="300 for a judge, and 40 for a server")
    parser.add_argument("--verifier", default="lm", help="the one that the server has")
    parser.add_argument("--int8", action="store_true", help="judge in 8-bit integers")
    args = parser.parse_args()
    judge(args) if args.measure == "judge" else asyncio.run(remote(args))


if __name__ == "__main__":
    main()
