"""`jedi pipeline`."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from jedi_ladder.cli.data import grade_options, hold_out_option, limit_option, run_grade, run_split, run_tasks
from jedi_ladder.cli.generate import generate_options, run_generate
from jedi_ladder.cli.options import PATH, config_option, reporting_bad_rows
from jedi_ladder.cli.train import CALIBRATION_EXAMPLES, recipe_options, run_calibrate, run_train
from jedi_ladder.errors import InputError
from jedi_ladder.train.recipe import Recipe


@click.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The folder for every stage's files.")
@config_option
@limit_option
@generate_options
@grade_options
@hold_out_option
@recipe_options
def pipeline(
    sources: Sequence[str],
    out: Path,
    config: Path | None,
    limit: int | None,
    hold_out: Sequence[str],
    verifier: str,
    **options: Any,
) -> None:
    """Go from tasks to a calibrated verifier. Run it again to resume.

    SOURCES are as for `jedi tasks`. The stages are tasks, generate, grade, the second pass and its
    grading, split, train and calibrate.
    """
    recipe = Recipe(
        **{field.name: options.pop(field.name) for field in fields(Recipe) if field.name in options}
    )
    grading = {name: options.pop(name) for name in ("judge", "sandbox", "workers")}
    tasks, answers, graded = (out / f"{name}.jsonl" for name in ("tasks", "answers", "graded"))
    with reporting_bad_rows() as report:
        run_tasks(sources, tasks, limit, report)
        _check_before_paying(
            tasks, config, grading["judge"], hold_out, None if verifier == "evidence" else recipe
        )
        for second_pass in (None, graded):
            run_generate(
                tasks=tasks,
                out=answers,
                report=report,
                config=config,
                hold_out=hold_out,
                second_pass=second_pass,
                **options,
            )
            run_grade(tasks, answers, graded, report, config, **grading)
        run_split(tasks, graded, out / "split", report, hold_out=hold_out)
        if run_train(out / "split", out / "verifier", verifier, recipe):
            run_calibrate(out / "verifier", out / "split", CALIBRATION_EXAMPLES)


def _check_before_paying(
    tasks: Path, config: Path | None, judge: str | None, hold_out: Sequence[str], recipe: Recipe | None
) -> None:
    """Find now what would stop a later stage."""
    from jedi_ladder.ladder.config import load_config
    from jedi_ladder.records.parts import assign_parts
    from jedi_ladder.records.tasks import read_tasks
    from jedi_ladder.store.rows import refuse

    records = read_tasks(tasks, refuse)
    assign_parts(records, hold_out)
    if judge:
        load_config(config).rung(judge).api_key()
    elif not any(task.kind != "open" and (task.gold or task.tests) for task in records.values()):
        raise InputError("no task could be graded; add gold answers or tests, or name a rung with --judge")
    if recipe:
        from jedi_ladder.ladder.hardware import model_folder

        model_folder(recipe.base)
