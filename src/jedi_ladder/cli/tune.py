"""`jedi tune`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from jedi_ladder.cli.data import grade_options
from jedi_ladder.cli.generate import estimate_option, make_calls, spending_options
from jedi_ladder.cli.options import COUNT, PATH, reporting_bad_rows, say, together
from jedi_ladder.cli.records import Run, record_options
from jedi_ladder.errors import JediError

if TYPE_CHECKING:
    from jedi_ladder.records.samples import Sample
    from jedi_ladder.store.rows import Report
    from jedi_ladder.tune.goal import Goal

_GOALS = {
    "max-loss": "Accuracy to give up against the top rung: 0.01 is one point.  [default with grades: 0.01]",
    "budget": "The share of the top rung's bill to spend.  [default without grades: 0.4]",
    "max-error": "The share of all requests that may get a wrong answer from below the top rung.",
    "min-agreement": "The share of answers that must agree with the top rung's. It needs no grades.",
}


def _share(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise click.BadParameter(f"{value:g} is not a share from 0 to 1; write 1% as 0.01.")
    if option.name == "confidence" and value is not None and not 0.5 <= value < 1:
        raise click.BadParameter(f"{value:g} is not from 0.5 to below 1; 0.95 is usual.")
    return value


@click.command()
@record_options
@click.option(
    "--log", metavar="URL_OR_PATH", help="Take the tasks and answers from the gateway's request log."
)
@click.option("--out", type=PATH, default="tuned", help="The folder for the profile and its report.")
@together(
    *(click.option(f"--{name}", type=float, callback=_share, help=text) for name, text in _GOALS.items())
)
@click.option("--confidence", type=float, callback=_share, help="Make the goal a guarantee, such as at 0.95.")
@click.option("--limit", type=COUNT, help="Use a seeded sample of this many tasks.")
@grade_options
@spending_options
@estimate_option
def tune(log: str | None, confidence: float | None, **options: Any) -> None:
    """Learn when escalating pays on your own tasks, and write a profile.

    Without --answers, every rung is asked. Without grades, gold or a judge, the top rung is the reference.
    Run it again to resume.
    """
    from jedi_ladder.evaluate.scoring import LadderScores
    from jedi_ladder.evaluate.unseen import marked, verifier_prompts
    from jedi_ladder.profile.stored import Profile, save_profile
    from jedi_ladder.records.fitted import short_key
    from jedi_ladder.tune import tuning
    from jedi_ladder.tune.goal import DEFAULT_GOALS
    from jedi_ladder.tune.labels import graded, labelled
    from jedi_ladder.tune.report import tuning_report

    goal = _goal(options)
    asking = {
        name: options.pop(name) for name in ("limit", "max_tokens", "concurrency", "max_cost", "estimate")
    }
    judge, sandbox, workers = map(options.pop, ("judge", "sandbox", "workers"))
    run = Run.of(**options).with_settings(profile=None)
    if "verifier" not in run.config.model_fields_set:
        # It scores thousands of answers in seconds, and its profile serves without torch.
        run = run.with_settings(verifier="evidence")
    judge = judge and run.config.rung(judge)
    with reporting_bad_rows() as report, run.scorer() as scorer:
        run, samples, asked = _gather(run, log, report, **asking)
        if asking["estimate"]:
            return
        if not (goal and goal.name == "min-agreement"):
            samples = graded(
                samples, run.config.rungs, run.out / "grades.sqlite", judge, sandbox, workers, say
            )
        scores = LadderScores(scorer)
        samples = marked(samples, verifier_prompts(run.config.verifier))
        recording = labelled(samples, run.config.rungs, scores, goal, bool(log), strict=bool(confidence))
        goal = replace(goal or DEFAULT_GOALS[recording.measure], confidence=confidence or 0.0)
        tuned = tuning.tune(recording, scores, goal)
        found, made_from = tuning_report(tuned, scores, goal), run.made_from(True, asked)
        prompts = frozenset(short_key(case[0].task) for case in recording.cases)
        profile = Profile(tuned.rule, run.config.verifier, run.config.run_code, prompts)
        save_profile(run.out, profile, run.config.rungs, {"findings": found.findings, "made_from": made_from})
        run.publish(found, made_from)
        say(f'To use it, put `profile = "{run.out.resolve().as_posix()}"` above the rungs in jedi.toml.')


def _goal(options: dict[str, Any]) -> "Goal | None":
    from jedi_ladder.tune.goal import Goal, GoalName

    values = {name: options.pop(name.replace("-", "_")) for name in get_args(GoalName)}
    goals = [Goal(name, value) for name, value in values.items() if value is not None]
    if len(goals) > 1:
        raise click.UsageError(f"Give one goal, not {' and '.join(map(str, goals))}.")
    return goals[0] if goals else None


def _gather(
    run: Run, log: str | None, report: "Report", limit: int | None, max_tokens: int, **spending: Any
) -> tuple[Run, Sequence["Sample"], Path | None]:
    """The answers, and the file of those that had to be asked for. With --answers, no rung is asked."""
    from jedi_ladder.evaluate.recording import rung_of
    from jedi_ladder.ladder.config import LADDER_MODEL
    from jedi_ladder.records.samples import read_samples
    from jedi_ladder.records.tasks import read_tasks
    from jedi_ladder.store.files import digest
    from jedi_ladder.train.plan import Sampling, plan_calls

    if bool(log) == bool(run.tasks) or (log and run.answers):
        raise click.UsageError("Give --tasks, with --answers if you have them, or else --log or --sample.")
    if log:
        from jedi_ladder.log.export import export_records

        exported = export_records(log, run.out / "log", run.ladder or LADDER_MODEL)
        run = replace(run, tasks=exported[0], answers=exported[1])
    assert run.tasks
    tasks, rungs = read_tasks(run.tasks, report), run.config.rungs
    # In a seeded order, so that a run that is cut short still has a fair sample.
    tasks = {name: tasks[name] for name in sorted(tasks, key=digest)[:limit]}
    samples = read_samples(tasks, run.answers, report) if run.answers else []
    if run.answers and not log:
        if spending["estimate"]:
            say("The answers are given, so no rung would be asked.")
        return run, samples, None
    have = {(sample.record.id, rung.name) for sample in samples if (rung := rung_of(sample, rungs))}
    calls = plan_calls(tasks.values(), rungs, 1, False, Sampling(None, max_tokens))
    asked = run.out / "asked.jsonl"
    shortfall = make_calls(
        [call for call in calls if call.slot[:2] not in have], run.tasks, asked, **spending
    )
    samples += read_samples(tasks, asked, report)
    if shortfall:
        if len({rung.name for sample in samples if (rung := rung_of(sample, rungs))}) < len(rungs):
            raise JediError(shortfall)
        say(f"Tuning on the answers in hand, although {shortfall}.")
    return run, samples, asked
