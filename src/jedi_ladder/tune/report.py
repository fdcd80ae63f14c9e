"""What `jedi tune` tells the user of the profile that it made."""

from collections.abc import Iterator
from dataclasses import replace

from jedi_ladder.evaluate.ladder_tables import (
    curve_table,
    difference_table,
    headline,
    policy_table,
    rung_table,
)
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Outcomes, rungs_alone
from jedi_ladder.evaluate.report import Report, cell
from jedi_ladder.evaluate.scoring import LadderScores
from jedi_ladder.evaluate.sweep import THRESHOLDS, answer_tables, lower_answers, threshold_curve
from jedi_ladder.evaluate.unseen import fair_rows
from jedi_ladder.tune.dial import expected_excess, expected_loss
from jedi_ladder.tune.goal import Goal
from jedi_ladder.tune.tuning import ENOUGH_TASKS, Tuned

_MUCH_CODE, _LITTLE_SAVED, _FAR_BEHIND = 0.1, 0.75, 0.1


def tuning_report(tuned: Tuned, scores: LadderScores, goal: Goal) -> Report:
    rows, caveats = fair_rows([case[0] for case in tuned.curve.recording.cases])
    curve = tuned.curve.only(rows)
    ours, recording = curve.at(tuned.dial), curve.recording
    curves = {"profile": curve, "plain threshold": threshold_curve(recording, scores, THRESHOLDS)}
    plain = curves["plain threshold"].at(goal.dial(curves["plain threshold"]))
    points = {"profile": ours, "plain threshold": plain} | rungs_alone(recording)
    policies = policy_table(points, "The profile, the plain threshold for the same goal, and each rung alone")
    differences, lower = difference_table(points), lower_answers(recording, scores)
    count = len(set(recording.tasks))
    where = (
        f"On {count:,} tasks kept out of the fit" if goal.confidence else f"Out of fold, on {count:,} tasks"
    )
    findings = [f"{where}, {headline(policies, differences, recording.measure)}", *caveats]
    if goal.name == "max-error":
        findings.append(f"Silent failures are {cell(policies.rows[0], 'silent_failures')} of all requests.")
    findings += [*_verdicts(tuned, goal), *_little_saved(ours, goal), *_advice(tuned.curve.recording, scores)]
    reliability, failures = answer_tables(lower, ours)
    reliability = replace(reliability, title="The verifier before tuning: how often each P was right")
    tables = [curve_table(curves), policies, differences, rung_table(ours), reliability, failures]
    return Report("tune", findings, tables, recording.notes, tuned.rule.threshold, lower.rows())


def _verdicts(tuned: Tuned, goal: Goal) -> Iterator[str]:
    plan, names = tuned.rule.plan, tuned.curve.recording.names
    if goal.confidence:
        yield f"With confidence {goal.confidence:g}, {goal} holds on traffic like these tasks."
    elif expected_excess(tuned.curve, goal)[tuned.dial] > 1e-12:
        yield f"No setting meets {goal}, so the profile takes the nearest."
    else:
        yield f"The dial is set for {goal}. That is an estimate, and --confidence would make it a guarantee."
        if goal.excess(tuned.outcomes).mean() > 1e-12:
            yield (
                "The measured loss is past the goal by less than its standard error. With the profile's own "
                f"forecasts weighed in, it is {100 * expected_loss(tuned.curve)[tuned.dial]:.1f} points."
            )
    if tuned.rule.threshold >= 1:
        yield f"The lower rungs save nothing at this goal, so the profile asks {names[-1]} alone."
        return
    for place, name in enumerate(names):
        if name not in plan.route or not tuned.outcomes.asked[:, 0, place].any():
            yield f"{name} is not worth having at this goal: it was not asked for any task."
    if plan.sight:
        yield "It starts higher, or goes straight to the top, where a rung is too likely to fail."
    if plan.looks_back:
        yield f"It checks {names[-1]} against the earlier answers, so its replies do not stream live."


def _little_saved(ours: Outcomes, goal: Goal) -> Iterator[str]:
    *lower, top = ours.recording.right.mean(axis=0)
    if goal.name != "budget" and ours.share_of_bill[0] > _LITTLE_SAVED and top - max(lower) > _FAR_BEHIND:
        yield (
            f"Little is saved, as the best lower rung is {100 * (top - max(lower)):.0f} points behind. "
            "Add a stronger cheap rung, or see what --budget 0.5 gives."
        )


def _advice(recording: Recording, scores: LadderScores) -> Iterator[str]:
    if len(set(recording.tasks)) < ENOUGH_TASKS:
        yield f"So few tasks set the dial only roughly. Tune again with {ENOUGH_TASKS} or more."
    code = sum(case[0].reading.kind == "code" for case in recording.cases) / len(recording.cases)
    if code >= _MUCH_CODE and not scores.scorer.run_code:
        yield f"{code:.0%} of the tasks ask for code. With --run-code, their examples would be run."
