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
from jedi_ladder.evaluate.replay import rungs_alone
from jedi_ladder.evaluate.report import Report, cell
from jedi_ladder.evaluate.scoring import LadderScores
from jedi_ladder.evaluate.sweep import THRESHOLDS, answer_tables, lower_answers, threshold_curve
from jedi_ladder.tune.goal import Goal
from jedi_ladder.tune.tuning import Tuned

_FEW_TASKS = 300


def tuning_report(tuned: Tuned, scores: LadderScores, goal: Goal) -> Report:
    ours, recording = tuned.outcomes, tuned.curve.recording
    curves = {"profile": tuned.curve, "plain threshold": threshold_curve(recording, scores, THRESHOLDS)}
    plain = curves["plain threshold"].at(goal.dial(curves["plain threshold"]))
    points = {"profile": ours, "plain threshold": plain} | rungs_alone(recording)
    policies = policy_table(points, "The profile, the plain threshold for the same goal, and each rung alone")
    differences, lower = difference_table(points), lower_answers(recording, scores)
    count = len(set(recording.tasks))
    where = (
        f"On {count:,} tasks kept out of the fit" if goal.confidence else f"Out of fold, on {count:,} tasks"
    )
    findings = [f"{where}, {headline(policies, differences, recording.measure)}", *_verdicts(tuned, goal)]
    if goal.name == "max-error":
        findings.insert(
            1, f"Silent failures are {cell(policies.rows[0], 'silent_failures')} of all requests."
        )
    if count < _FEW_TASKS:
        findings.append(f"So few tasks set the dial only roughly. Tune again with {_FEW_TASKS} or more.")
    reliability, failures = answer_tables(lower, ours)
    reliability = replace(reliability, title="The verifier before tuning: how often each P was right")
    tables = [curve_table(curves), policies, differences, rung_table(ours), reliability, failures]
    return Report("tune", findings, tables, recording.notes, tuned.rule.threshold, lower.rows())


def _verdicts(tuned: Tuned, goal: Goal) -> Iterator[str]:
    plan, names = tuned.rule.plan, tuned.curve.recording.names
    if goal.confidence:
        yield f"With confidence {goal.confidence:g}, {goal} holds on traffic like these tasks."
    elif goal.excess(tuned.outcomes).mean() > 1e-12:
        yield f"No setting meets {goal}, so the profile takes the nearest."
    else:
        yield f"The dial is set for {goal}. That is an estimate, and --confidence would make it a guarantee."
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
