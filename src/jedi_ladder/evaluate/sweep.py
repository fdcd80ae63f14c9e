"""`jedi sweep`: a ladder at every threshold, beside the other ways to run it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jedi_ladder.evaluate import baselines
from jedi_ladder.evaluate.ladder_tables import (
    curve_table,
    difference_table,
    headline,
    policy_table,
    rung_table,
)
from jedi_ladder.evaluate.metrics import Codes, Floats, bootstrap, routing_measures
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Outcomes, replay, rungs_alone
from jedi_ladder.evaluate.report import Report, Row, Table, with_interval
from jedi_ladder.evaluate.scoring import LadderScores, identity
from jedi_ladder.evaluate.verifier_report import Scored
from jedi_ladder.ladder.task import Task
from jedi_ladder.profile.forecast import Outlook, Seen
from jedi_ladder.profile.rule import DIALS, TunedRule

THRESHOLDS = [step / 100 for step in range(101)]
NEAR_THE_TOP = 0.01


def threshold_curve(
    recording: Recording, scores: LadderScores, thresholds: Sequence[float] = THRESHOLDS
) -> Outcomes:
    scores.cover(recording, [range(len(recording.names) - 1)])
    return replay(recording, scores.of, thresholds)


def profile_curve(
    recording: Recording, scores: LadderScores, rule: TunedRule, dials: Sequence[float] = DIALS
) -> Outcomes:
    scores.cover(recording, map(recording.places, rule.plan.states))
    known: dict[tuple[int, ...], Outlook] = {}

    def forecast(task: Task, seen: Sequence[Seen]) -> Outlook:
        if (key := identity(task, *(one.answer for one in seen))) not in known:
            known[key] = rule.forecast(task, seen)
        return known[key]

    return replay(recording, scores.of, dials, lambda dial: TunedRule(dial, rule.plan, forecast))


def lower_answers(recording: Recording, scores: LadderScores) -> Scored:
    """The answers below the top rung, case by case, scored as on the way up."""
    route = range(len(recording.names) - 1)
    scores.cover(recording, [route])
    return Scored(
        [sample for case in recording.cases for sample in case[:-1]],
        [score for case in recording.cases for score in scores.along(case, route)],
        recording.right[:, :-1].ravel(),
    )


def answer_tables(lower: Scored, ours: Outcomes) -> list[Table]:
    early = (ours.chosen == np.arange(len(ours.recording.names) - 1)) & ~ours.asked[:, :, -1]
    return [lower.reliability(), lower.failures(early.ravel())]


def cost_near_the_top(curves: dict[str, Outcomes]) -> str:
    costs = []
    for name, curve in curves.items():
        dial = curve.cheapest_within(NEAR_THE_TOP)
        costs.append(f"{name} {curve.share_of_bill[dial]:.2f} (at {curve.dials[dial]:.3g})")
    return (
        f"With the dial read in hindsight, coming within 1 point of the top rung costs: {', '.join(costs)}."
    )


def sweep(recording: Recording, scores: LadderScores, threshold: float, rule: TunedRule | None) -> Report:
    thresholds = sorted({*THRESHOLDS, threshold})
    curves = {"verifier": threshold_curve(recording, scores, thresholds)}
    points = {"verifier": curves["verifier"].at(thresholds.index(threshold))}
    if rule:
        dials = sorted({*DIALS, rule.threshold})
        curves = {"profile": profile_curve(recording, scores, rule, dials)} | curves
        points = {"profile": curves["profile"].at(dials.index(rule.threshold))} | points
    policy, ours = next(iter(points.items()))
    for name, baseline in (("surface gate", baselines.surface_gate), ("random", baselines.at_random)):
        curves[name] = baseline(recording, THRESHOLDS)
        points[name] = curves[name].at(int(np.abs(curves[name].share_of_bill - ours.share_of_bill).argmin()))
    points["format check"] = baselines.format_check(recording)
    notes = list(recording.notes)
    if consistent := baselines.self_consistency(recording):
        points["self-consistency"] = consistent
    else:
        notes.append(
            "Self-consistency needs three rungs, or two samples from each (`jedi generate --samples 2`)."
        )
    points |= {"oracle": baselines.oracle(recording)} | rungs_alone(recording)

    policies = policy_table(
        points, f"Other policies. The surface gate and random are set to the {policy}'s cost."
    )
    differences, lower = difference_table(points), lower_answers(recording, scores)
    tables = [curve_table(curves), policies, differences, rung_table(ours)]
    if len(recording.names) == 2:
        title = "RouteLLM's measures. CPT counts calls to the top rung, and leaves out those to the first."
        tables.append(Table("routing", title, [{"policy": "verifier"} | routing_row(recording, lower.p)]))
    setting = "With the profile" if rule else f"At the threshold {threshold:g}"
    findings = [
        f"{setting}, on {len(set(recording.tasks)):,} tasks, {headline(policies, differences, 'accuracy')}",
        cost_near_the_top(curves),
    ]
    tables += answer_tables(lower, ours)
    return Report("sweep", findings, tables, notes, float(ours.dials[0]), lower.rows())


def routing_row(recording: Recording, p_correct: Floats) -> Row:
    weak, strong = recording.right.T

    def measure(name: str, rows: Codes) -> float:
        return routing_measures(p_correct[rows], weak[rows], strong[rows])[name]

    row: Row = {}
    for name, value in routing_measures(p_correct, weak, strong).items():
        row |= with_interval(name, value, bootstrap(partial(measure, name), recording.tasks))
    return row
