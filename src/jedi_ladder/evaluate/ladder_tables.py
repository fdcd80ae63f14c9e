"""The tables that describe a replayed ladder. A policy is a name and its outcomes."""

from collections.abc import Mapping

import numpy as np

from jedi_ladder.evaluate.inference import holm, permutation_p, ratio_intervals
from jedi_ladder.evaluate.replay import Outcomes
from jedi_ladder.evaluate.report import Row, Table, cell, with_interval

Policies = Mapping[str, Outcomes]


def _figures(policy: str, outcomes: Outcomes) -> list[Row]:
    recording = outcomes.recording
    timed = ~np.isnan(recording.seconds).any(axis=1)
    added = (outcomes.total(recording.seconds) - recording.seconds[:, -1:])[timed]
    unknown = np.full(len(outcomes.dials), np.nan)
    columns = {
        "dial": outcomes.dials,
        recording.measure: outcomes.right.mean(axis=0),
        "cost": outcomes.share_of_bill,
        "dollars_per_1000": 1000 * outcomes.cost.mean(axis=0) if recording.in_dollars else unknown,
        "silent_failures": outcomes.silent.mean(axis=0),
        "calls": outcomes.asked.sum(axis=2).mean(axis=0),
        "added_seconds": added.mean(axis=0) if timed.any() else unknown,
    }
    rows = np.column_stack(list(columns.values())).tolist()
    return [{"policy": policy, **dict(zip(columns, row, strict=True))} for row in rows]


def curve_table(curves: Policies) -> Table:
    rows = [row for policy, outcomes in curves.items() for row in _figures(policy, outcomes)]
    return Table("curve", "What each setting of the dial costs and gives", rows)


def policy_table(points: Policies, title: str) -> Table:
    """Each policy has one dial here."""
    recording = next(iter(points.values())).recording
    names = (recording.measure, "cost", "silent_failures")
    top, ones = recording.cost[:, -1:], np.ones((len(recording.cases), 1))
    above = np.hstack([column for o in points.values() for column in (o.right, o.cost, o.silent)])
    bounds = ratio_intervals(above, np.hstack([ones, top, ones] * len(points)), recording.tasks)
    rows = [_figures(policy, outcomes)[0] for policy, outcomes in points.items()]
    for row, each in zip(rows, bounds.reshape(len(points), len(names), 2), strict=True):
        for name, pair in zip(names, each, strict=True):
            row |= with_interval(name, row[name], pair)
    return Table("policies", title, rows)


def difference_table(points: Policies) -> Table:
    """The first policy against each of the others, paired by task."""
    (policy, ours), *others = points.items()
    recording = ours.recording
    gains = np.hstack([c for _, other in others for c in (ours.right - other.right, other.cost - ours.cost)])
    below = np.hstack([np.ones((len(gains), 1)), recording.cost[:, -1:]] * len(others))
    values, bounds = gains.sum(axis=0) / below.sum(axis=0), ratio_intervals(gains, below, recording.tasks)
    p = holm(permutation_p(gains, recording.tasks))
    rows: list[Row] = [{"against": name} for name, _ in others]
    for column, value in enumerate(values):
        name = (recording.measure, "cost")[column % 2]
        rows[column // 2] |= with_interval(f"{name}_gain", value, bounds[column])
        rows[column // 2][f"{name}_p"] = float(p[column])
    title = f"What the {policy} gains over each, paired by task, with Holm-corrected permutation tests"
    return Table("differences", title, rows)


def rung_table(outcomes: Outcomes) -> Table:
    """A rung fixes or breaks an answer when it is asked, and differs from the rung last asked before it."""
    recording, asked = outcomes.recording, outcomes.asked[:, 0]
    before = np.full(len(asked), np.nan)
    rows = []
    for place, name in enumerate(recording.names):
        change = (recording.right[:, place].round() - before)[asked[:, place]]
        before = np.where(asked[:, place], recording.right[:, place].round(), before)
        rows.append(
            {
                "rung": name,
                "asked": float(asked[:, place].mean()),
                "returned": float((outcomes.chosen == place).mean()),
                "fixed": int((change > 0).sum()),
                "broke": int((change < 0).sum()),
            }
        )
    return Table("rungs", "Each rung, and the answers of the rung before it that it fixed and broke", rows)


def headline(policies: Table, differences: Table, measure: str) -> str:
    """The first policy against the top rung, which is the last policy."""
    ours, top = policies.rows[0], policies.rows[-1]
    bill = f"{cell(ours, 'cost')} of its bill"
    if measure == "agreement":
        return f"agreement with the top rung is {cell(ours, measure)}, at {bill}."
    gain = cell(differences.rows[-1], "accuracy_gain").replace("%", "")
    return (
        f"accuracy is {ours[measure]:.1%} against the top rung's {top[measure]:.1%}, "
        f"a difference of {gain} points, at {bill}."
    )
