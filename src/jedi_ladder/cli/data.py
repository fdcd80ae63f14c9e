"""`jedi tasks`, `jedi grade` and `jedi split`."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from jedi_ladder.cli.options import COUNT, PATH, config_option, reporting_bad_rows, say, together
from jedi_ladder.errors import ConfigError, InputError
from jedi_ladder.train.recipe import WRONG_SHARE

if TYPE_CHECKING:
    from jedi_ladder.store.rows import Report

tasks_option = click.option("--tasks", type=PATH, required=True, help="JSON Lines, CSV or Parquet.")
hold_out_option = click.option(
    "--hold-out", multiple=True, metavar="SOURCE", help="Keep this source out of training."
)
limit_option = click.option("--limit", type=COUNT, help="The most tasks to take from each source.")
grade_options = together(
    click.option("--judge", metavar="RUNG", help="The rung that grades open tasks."),
    click.option("--sandbox", type=click.Choice(["auto", "bubblewrap", "docker"]), default="auto"),
    click.option("--workers", type=COUNT, help="[default: one for each core]"),
)


@click.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The task file to write.")
@limit_option
def tasks(sources: Sequence[str], out: Path, limit: int | None) -> None:
    """Gather tasks from files and public sets.

    Each of SOURCES is a file (JSON Lines, CSV or Parquet) or one of gsm8k, math, mmlu-pro, arc-challenge,
    mbpp, humaneval, aqua-rat, commonsense-qa and bbh. NAME:SPLIT takes another split of a set.
    """
    with reporting_bad_rows() as report:
        run_tasks(sources, out, limit, report)


def run_tasks(sources: Sequence[str], out: Path, limit: int | None, report: "Report") -> None:
    from tqdm import tqdm

    from jedi_ladder.records.tasks import file_source, task_records
    from jedi_ladder.store.files import record_origin, refuse_overwrite
    from jedi_ladder.store.rows import writing_rows
    from jedi_ladder.train.public_sets import PUBLIC_SETS, public_rows

    refuse_overwrite(out, *map(Path, sources))
    seen: dict[str, int] = {}
    with writing_rows(out) as write:
        for source in sources:
            name, _, split = source.lower().partition(":")
            if source == "-" or Path(source).is_file():
                rows, name = file_source(Path(source))
            elif name in PUBLIC_SETS:
                rows = public_rows(name, split)
            else:
                raise InputError(
                    f"{source} is not a file or a known set; choose from {', '.join(PUBLIC_SETS)}"
                )
            for task in tqdm(
                islice(task_records(rows, name, report, seen), limit), name, unit=" tasks", disable=None
            ):
                write(task.fields())
        if not seen:
            raise InputError("there is no task in those sources; give rows with a prompt or messages")
    record_origin(
        out,
        {f"source {n}": Path(source) for n, source in enumerate(sources, 1)},
        sources=[Path(source).name for source in sources],
        limit=limit,
    )
    say(f"Wrote {len(seen):,} tasks to {out}")


@click.command()
@tasks_option
@click.option("--answers", type=PATH, required=True, help="Rows with task_id and text.")
@click.option("--out", type=PATH, required=True, help="The same rows, each with its grade.")
@grade_options
@config_option
def grade(**options: Any) -> None:
    """Grade answers. Run it again to resume."""
    with reporting_bad_rows() as report:
        run_grade(report=report, **options)


def run_grade(
    tasks: Path,
    answers: Path,
    out: Path,
    report: "Report",
    config: Path | None,
    judge: str | None,
    sandbox: Any,
    workers: int | None,
) -> None:
    from jedi_ladder.grading.grade import Label
    from jedi_ladder.ladder.config import load_config
    from jedi_ladder.train.grade import grade_file

    rung = load_config(config).rung(judge) if judge else None
    result = grade_file(tasks, answers, out, report, workers or os.cpu_count() or 1, sandbox, rung)
    say(f"Wrote {out}: " + ", ".join(f"{result.counts[label]:,} {label}" for label in get_args(Label)))
    for reason, count in result.why_ungraded.most_common(5):
        say(f"  {count:,} ungraded: {reason}")
    if result.faults:
        raise ConfigError("; ".join(sorted(result.faults)))


@click.command()
@tasks_option
@click.option("--answers", type=PATH, required=True, help="What `jedi grade` wrote.")
@click.option("--out", type=PATH, required=True, help="The folder for the parts.")
@hold_out_option
@click.option(
    "--wrong-share",
    type=click.FloatRange(0, 0.9),
    default=WRONG_SHARE,
    help="Oversample train up to this share.",
)
def split(**options: Any) -> None:
    """Split graded answers by task into train, validation and test."""
    with reporting_bad_rows() as report:
        run_split(report=report, **options)


def run_split(tasks: Path, answers: Path, out: Path, report: "Report", **options: Any) -> None:
    from jedi_ladder.records.parts import PARTS
    from jedi_ladder.train.split import split

    counts = split(tasks, answers, out, report, **options)
    for part in PARTS:
        if part != "held_out" or options["hold_out"]:
            say(f"{part}: {counts[part, True]:,} correct, {counts[part, False]:,} wrong")
