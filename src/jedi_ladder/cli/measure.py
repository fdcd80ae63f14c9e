"""`jedi evaluate`, `jedi sweep` and `jedi diagnose`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from jedi_ladder.cli.options import PATH, reporting_bad_rows, threshold_option
from jedi_ladder.cli.records import Run, record_options
from jedi_ladder.errors import InputError

out_option = click.option("--out", type=PATH, default="reports", help="The folder for the report.")


@click.command()
@record_options
@threshold_option
@out_option
def evaluate(**options: Any) -> None:
    """Measure a verifier on graded answers."""
    from jedi_ladder.evaluate.verifier_report import evaluate, score_alone

    run = Run.of(**options)
    with reporting_bad_rows() as report:
        samples, caveats = run.samples(report)
        with run.scorer() as scorer:
            found = evaluate(score_alone(samples, scorer), run.config.threshold)
        run.publish(found, run.made_from(), caveats)


@click.command()
@record_options
@threshold_option
@click.option("--profile", type=PATH, help="Replay this profile too.  [default: the file's, if any]")
@out_option
def sweep(profile: Path | None, **options: Any) -> None:
    """Replay the ladder at every threshold: its accuracy and its cost."""
    from jedi_ladder.api import with_profile
    from jedi_ladder.evaluate.recording import record_ladder
    from jedi_ladder.evaluate.scoring import LadderScores
    from jedi_ladder.evaluate.sweep import sweep
    from jedi_ladder.profile import load_profile

    run = Run.of(**options)
    if profile and options["verifier"]:
        raise click.UsageError("A profile selects its own verifier, so give only one of the two.")
    if profile or options["verifier"]:
        run = run.with_settings(profile=profile and str(profile))
    config = with_profile(run.config)[0]
    run = replace(run, config=config)
    tuned = load_profile(Path(config.profile), config.rungs) if config.profile else None
    with reporting_bad_rows() as report:
        samples, caveats = run.samples(report, tuned.prompts if tuned else frozenset())
        recording = record_ladder(samples, config.rungs)
        with run.scorer() as scorer:
            found = sweep(recording, LadderScores(scorer), config.threshold, tuned.rule if tuned else None)
        run.publish(found, run.made_from(True), caveats)


@click.command()
@record_options
@out_option
def diagnose(**options: Any) -> None:
    """Find whether a verifier is more than a length detector."""
    from jedi_ladder.diagnostics.diagnose import diagnose
    from jedi_ladder.evaluate.recording import record_ladder
    from jedi_ladder.evaluate.verifier_report import score_alone

    run = Run.of(**options).with_settings(profile=None)
    with reporting_bad_rows() as report:
        (samples, caveats), recording, notes = run.samples(report), None, []
        try:
            recording = record_ladder(samples, run.config.rungs)
        except InputError as error:
            notes.append(f"The ladder was not replayed: {error}.")
        with run.scorer() as scorer:
            found = diagnose(score_alone(samples, scorer), scorer, recording)
        run.publish(replace(found, notes=[*found.notes, *notes]), run.made_from(bool(recording)), caveats)
