"""`jedi train`, `calibrate`, `soup` and `export`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from jedi_ladder.cli.options import COUNT, PATH, config_option, say, together, trust_option
from jedi_ladder.errors import InputError
from jedi_ladder.train.recipe import Recipe

_POSITIVE = click.FloatRange(min=0, min_open=True)
CALIBRATION_EXAMPLES = 2000

_data_option = click.option("--data", type=PATH, required=True, help="A folder that `jedi split` wrote.")
recipe_options = together(
    click.option(
        "--verifier", type=click.Choice(["lm", "evidence", "full"]), default="lm", help="What to train."
    ),
    click.option("--base", default=Recipe.base, help="The model to start from: a Hub id or a folder."),
    click.option("--epochs", type=_POSITIVE, default=Recipe.epochs),
    click.option("--learning-rate", type=_POSITIVE, help="[default: 2e-5, or 2e-4 with LoRA]"),
    click.option("--warmup-steps", type=click.IntRange(min=0), default=Recipe.warmup_steps),
    click.option(
        "--batch-size", type=COUNT, default=Recipe.batch_size, help="Examples a step, over all processes."
    ),
    click.option("--lora-rank", type=COUNT, help="Train a LoRA of this rank.  [default: a full fine-tune]"),
    click.option("--lora-layers", type=COUNT, help="Adapt only this many top layers."),
    click.option("--layers", type=COUNT, help="Keep only this many of the base's first layers."),
    click.option("--head-only", is_flag=True, help="Freeze the model and fit a linear head: quick on a CPU."),
    click.option("--max-examples", type=COUNT, help="Train on a seeded draw of this many real answers."),
    click.option(
        "--max-validation", type=COUNT, default=Recipe.max_validation, help="Examples that rank checkpoints."
    ),
    click.option("--checkpoints", type=COUNT, default=Recipe.checkpoints, help="Times to validate and save."),
    click.option("--adapter-only", is_flag=True, help="Write the adapter or head, not the whole model."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=Recipe.seed),
)


@click.command()
@_data_option
@click.option("--out", type=PATH, required=True, help="The verifier's folder.")
@recipe_options
@click.option(
    "--run-code", is_flag=True, help="Learn what running a prompt's examples is worth, in the sandbox."
)
@click.option("--soft-targets", type=PATH, help="What `jedi verify` gave for train.jsonl, to learn from too.")
@click.option(
    "--soft-weight", type=click.FloatRange(0, 1), default=Recipe.soft_weight, help="Their share of the loss."
)
@click.option("--soft-where-right", is_flag=True, help="Use a score only where it agrees with the grade.")
def train(data: Path, out: Path, verifier: str, run_code: bool, **recipe: Any) -> None:
    """Train a verifier. Run it again to resume."""
    if run_train(data, out, verifier, Recipe(**recipe), run_code):
        say(f"Trained {out}. Next: jedi calibrate {out} --data {data}")


def run_train(data: Path, out: Path, verifier: str, recipe: Recipe, run_code: bool = False) -> bool:
    """True in the one process that holds the result."""
    from jedi_ladder.sandbox import open_sandbox
    from jedi_ladder.train.fit_evidence import fit_evidence

    if verifier == "lm" and run_code:
        raise InputError("only the evidence runs code; give --verifier evidence or full, or drop --run-code")
    if verifier == "evidence" and recipe.soft_targets:
        raise InputError("only the language model learns from --soft-targets; give --verifier lm or full")
    with open_sandbox() if run_code else nullcontext() as sandbox:
        if verifier != "evidence":
            from jedi_ladder.train.finetune import finetune
            from jedi_ladder.train.fit_head import fit_head

            if not (fit_head if recipe.head_only else finetune)(
                data, out / "lm" if verifier == "full" else out, recipe
            ):
                return False
        if verifier != "lm":
            fit_evidence(data, out / "evidence" if verifier == "full" else out, sandbox)
    return True


@click.command()
@click.argument("folder", type=PATH)
@_data_option
@click.option(
    "--max-examples",
    type=COUNT,
    default=CALIBRATION_EXAMPLES,
    help="Answers of each part that a language model scores.",
)
@trust_option
@click.option(
    "--judge", metavar="NAME", help="Calibrate this rung or judge as a frozen judge, and write FOLDER."
)
@config_option
def calibrate(
    folder: Path,
    data: Path,
    max_examples: int,
    trust_verifier_code: bool,
    judge: str | None,
    config: Path | None,
) -> None:
    """Calibrate the verifier in FOLDER, and report on test tasks."""
    from jedi_ladder.ladder.config import load_config
    from jedi_ladder.train.calibrate_judge import calibrate_judge
    from jedi_ladder.verify.judge import JUDGE, read_judge_fit

    judge = judge or (read_judge_fit(folder).name if (folder / JUDGE).exists() else None)
    if not judge:
        return run_calibrate(folder, data, max_examples, trust_verifier_code)
    return _report(folder, calibrate_judge(folder, data, max_examples, load_config(config), judge))


def run_calibrate(folder: Path, data: Path, limit: int, trust_code: bool = False) -> None:
    from jedi_ladder.train.calibrate import calibrate

    _report(folder, calibrate(folder, data, limit, trust_code))


def _report(folder: Path, figures: dict[str, Any]) -> None:
    click.echo(
        f"{'verifier':10}{'part':10}{'answers':>8}{'AUROC':>8}{'length':>8}{'ECE':>8}  gain over length, 95%"
    )
    for name, parts in figures.items():
        for part, row in parts.items():
            measures = "".join(f"{row[key]:8.3f}" for key in ("auroc", "length_auroc", "ece"))
            low, high = row["gain_interval"]
            click.echo(f"{name:10}{part:10}{row['answers']:8}{measures}  {low:+.3f} to {high:+.3f}")
    say(f"Calibrated. Use it with --verifier {folder}")


@click.command()
@click.argument("adapters", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The soup's folder.")
def soup(adapters: tuple[Path, ...], out: Path) -> None:
    """Average LoRA ADAPTERS that were trained alike, with different seeds."""
    from jedi_ladder.train.soup import make_soup

    make_soup(adapters, out)
    say(f"Wrote {out}. Next: jedi calibrate {out} --data FOLDER")


@click.command()
@click.argument("verifier")
@click.option("--out", type=PATH, required=True, help="A new folder.")
def export(verifier: str, out: Path) -> None:
    """Write a language-model VERIFIER as a stock causal model, for a model server."""
    from jedi_ladder.train.export import export_verifier

    export_verifier(verifier, out)
    say(f"Wrote {out}")
