"""`jedi train` and `jedi calibrate`."""

from pathlib import Path
from typing import Any

import click

from jedi_ladder.cli.options import COUNT, PATH, say, together, trust_option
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
    click.option(
        "--hide-model",
        type=click.FloatRange(0, 1),
        default=Recipe.hide_model,
        help="Share shown without a model's name.",
    ),
    click.option("--max-examples", type=COUNT, help="Train on a seeded draw of this many."),
    click.option(
        "--max-validation", type=COUNT, default=Recipe.max_validation, help="Examples that rank checkpoints."
    ),
    click.option("--checkpoints", type=COUNT, default=Recipe.checkpoints, help="Times to validate and save."),
    click.option("--adapter-only", is_flag=True, help="Write the LoRA adapter, not the merged model."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=Recipe.seed),
)


@click.command()
@_data_option
@click.option("--out", type=PATH, required=True, help="The verifier's folder.")
@recipe_options
def train(data: Path, out: Path, verifier: str, **recipe: Any) -> None:
    """Train a verifier. Run it again to resume."""
    if run_train(data, out, verifier, Recipe(**recipe)):
        say(f"Trained {out}. Next: jedi calibrate {out} --data {data}")


def run_train(data: Path, out: Path, verifier: str, recipe: Recipe) -> bool:
    """True in the one process that holds the result."""
    from jedi_ladder.train.fit import fit_evidence

    if verifier != "evidence":
        from jedi_ladder.train.finetune import finetune

        if not finetune(data, out / "lm" if verifier == "full" else out, recipe):
            return False
    if verifier != "lm":
        fit_evidence(data, out / "evidence" if verifier == "full" else out)
    return True


@click.command()
@click.argument("folder", type=PATH)
@_data_option
@click.option("--max-examples", type=COUNT, default=CALIBRATION_EXAMPLES, help="Answers scored in each part.")
@trust_option
def calibrate(folder: Path, data: Path, max_examples: int, trust_verifier_code: bool) -> None:
    """Calibrate the verifier in FOLDER, and report on test tasks."""
    run_calibrate(folder, data, max_examples, trust_verifier_code)


def run_calibrate(folder: Path, data: Path, limit: int, trust_code: bool = False) -> None:
    from jedi_ladder.train.calibrate import calibrate

    figures = calibrate(folder, data, limit, trust_code)
    click.echo(
        f"{'verifier':10}{'part':10}{'answers':>8}{'AUROC':>8}{'length':>8}{'ECE':>8}  gain over length, 95%"
    )
    for name, parts in figures.items():
        for part, row in parts.items():
            measures = "".join(f"{row[key]:8.3f}" for key in ("auroc", "length_auroc", "ece"))
            low, high = row["gain_interval"]
            click.echo(f"{name:10}{part:10}{row['answers']:8}{measures}  {low:+.3f} to {high:+.3f}")
    say(f"Calibrated. Use it with --verifier {folder}")
