"""Set a verifier against what length and form alone can tell, and say in plain words how it fares."""

from collections.abc import Iterator

import numpy as np

from jedi_ladder.diagnostics.swap_test import swap_table
from jedi_ladder.evaluate.baselines import surface_gate
from jedi_ladder.evaluate.ladder_tables import curve_table, policy_table
from jedi_ladder.evaluate.metrics import auroc_gain_interval, codes, within_group_auroc
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import rungs_alone
from jedi_ladder.evaluate.report import Report, Row, Table, cell, known, with_interval
from jedi_ladder.evaluate.scoring import LadderScores, Scorer
from jedi_ladder.evaluate.surface import surface_scores
from jedi_ladder.evaluate.sweep import NEAR_THE_TOP, THRESHOLDS, cost_near_the_top, threshold_curve
from jedi_ladder.evaluate.verifier_report import Scored

# A verifier that reads the final value should lose at least this much P when a right one is spoiled.
_NOTICED = 0.1
_WHOLE = "not cut off"


def diagnose(scored: Scored, scorer: Scorer, recording: Recording | None) -> Report:
    title = "AUROC, pooled and within each model and source, with the verifier's gain in the second"
    signals, swaps = Table("signals", title, list(_signals(scored))), swap_table(scored, scorer)
    findings, tables = [*_ranking_verdict(signals), *_swap_verdict(swaps)], [signals, swaps]
    notes = ["The surface regression knows length, cut off, no final answer, model and source."]
    if not recording:
        return Report("diagnose", findings, tables, notes, answers=scored.rows())
    curves = {
        "verifier": threshold_curve(recording, LadderScores(scorer)),
        "surface gate": surface_gate(recording, THRESHOLDS),
    }
    points = {name: curve.at(curve.cheapest_within(NEAR_THE_TOP)) for name, curve in curves.items()}
    title = "The ladder under each gate, at its cheapest threshold within 1 point of the top rung"
    tables += [curve_table(curves), policy_table(points | rungs_alone(recording), title)]
    findings.append(cost_near_the_top(curves))
    dial = float(points["verifier"].dials[0])
    return Report("diagnose", findings, tables, [*notes, *recording.notes], dial, scored.rows())


def _signals(scored: Scored) -> Iterator[Row]:
    signals = {
        "verifier": scored.p,
        # Out of fold, the differing intercepts would blur its ranking, and so flatter the verifier.
        "surface": surface_scores(scored.samples, scored.tasks, fit_on=np.ones_like(scored.correct)),
        "length": np.array([-len(sample.answer.shown) for sample in scored.samples], dtype=float),
    }
    groups = codes([(sample.answer.model, sample.record.source) for sample in scored.samples])
    whole = np.array([not sample.answer.cut_off for sample in scored.samples])
    parts = {"all": np.ones_like(whole)} | ({_WHOLE: whole} if whole.any() and not whole.all() else {})
    for part, rows in parts.items():
        correct, group = scored.correct[rows], groups[rows]
        ours = within_group_auroc(scored.p[rows], correct, group)
        for name, scores in signals.items():
            within = within_group_auroc(scores[rows], correct, group)
            pooled = within_group_auroc(scores[rows], correct, np.zeros_like(group))
            row = {"signal": name, "on": part, "answers": len(group), "pooled": pooled, "within": within}
            if name != "verifier":
                tasks = codes(scored.tasks[rows].tolist())
                bounds = auroc_gain_interval(scored.p[rows], scores[rows], correct, group, tasks, draws=200)
                row |= with_interval("auroc_gain", ours - within, bounds)
            yield row


def _ranking_verdict(signals: Table) -> Iterator[str]:
    # Cut-off answers escalate under any verifier, so the verdict rests on the others.
    ours, *baselines = signals.rows[-3:]
    if not known(ours["within"]):
        yield "No verdict: no model has both right and wrong answers from one source. Give more tasks."
        return
    best = min(baselines, key=lambda row: row["auroc_gain_low"])
    if best["auroc_gain_low"] > 0:
        verdict = "This verifier is more than a length detector."
    elif any(row["auroc_gain_high"] < 0 for row in baselines):
        verdict = "This verifier is worse than a length detector on these answers. Train one on them."
    else:
        verdict = "These answers do not show that this verifier is more than a length detector."
    yield (
        f"{verdict} Within a model and source its AUROC is {ours['within']:.3f}, against "
        f"{best['within']:.3f} for {best['signal']} alone: a gain of {cell(best, 'auroc_gain')}."
    )
    if ours["on"] != _WHOLE:
        yield "No answer is marked as cut off, so leaving those out changes nothing."


def _swap_verdict(swaps: Table) -> Iterator[str]:
    for row in swaps.rows:
        moves = f"P goes from {row['before']:.2f} to {row['after']:.2f}"
        if row["swap"] == "right to wrong":
            verb = "notices" if row["change"] <= -_NOTICED and row["change_high"] < 0 else "hardly notices"
            yield f"It {verb} a right final value that is swapped for a wrong one: {moves}."
        else:
            some = "rewards" if row["change"] >= _NOTICED else "slightly rewards"
            verb = some if row["change_low"] > 0 else "does not reward"
            yield f"It {verb} a right value that is put on wrong working: {moves}."
    if not swaps.rows:
        yield "No answer has a final value to swap."
