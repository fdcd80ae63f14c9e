import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import recording, rungs, sample

from jedi_ladder.evaluate import baselines
from jedi_ladder.evaluate.recording import record_ladder
from jedi_ladder.evaluate.replay import replay
from jedi_ladder.evaluate.surface import surface_scores
from jedi_ladder.evaluate.sweep import sweep, threshold_curve
from jedi_ladder.evaluate.verifier_report import evaluate, score_alone
from jedi_ladder.ladder.policy import Score

CASES = [
    [(0.9, True), (0.9, True), (0, True)],
    [(0.8, False), (0.9, True), (0, True)],
    [(0.2, False), (0.75, True), (0, True)],
    [(0.1, True), (0.3, False), (0, True)],
]


def by_name(report, table):
    return {next(iter(row.values())): row for row in report.rows(table)}


def test_a_sweep_by_hand(scores):
    report = sweep(recording(CASES, a=1, bb=2, ccc=10), scores, 0.7, None)
    policies = by_name(report, "policies")
    figures = ("accuracy", "cost", "dollars_per_1000", "silent_failures", "calls")
    for policy, expected in {
        "verifier": (0.75, 18 / 40, 4500, 0.25, 7 / 4),
        "oracle": (1, 8 / 40, 2000, 0, 6 / 4),
        "format check": (0.5, 4 / 40, 1000, 0.5, 1),
        "self-consistency": (1, 42 / 40, 10500, 0, 11 / 4),
        "bb alone": (0.75, 8 / 40, 2000, 0.25, 1),
    }.items():
        assert [policies[policy][name] for name in figures] == pytest.approx(expected), policy
    assert [(row["fixed"], row["broke"]) for row in report.rows("rungs")] == [(0, 0), (1, 1), (1, 0)]
    against_top = by_name(report, "differences")["ccc alone"]
    assert (against_top["accuracy_gain"], against_top["cost_gain"]) == pytest.approx((-0.25, 22 / 40))
    assert [(row["task_id"], row["p_correct"]) for row in report.rows("failures")] == [("t00001", 0.8)]
    ends = [row for row in report.rows("curve") if row["policy"] == "verifier"][::100]
    assert [(row["dial"], row["calls"]) for row in ends] == [(0, 1), (1, 3)]


def test_added_latency_counts_only_tasks_that_were_timed(scores):
    turns = [
        (0, "a", 0.9, 1),
        (0, "b", 0, 5),
        (1, "a", 0.1, 2),
        (1, "b", 0, 5),
        (2, "a", 0.1, None),
        (2, "b", 0, 9),
    ]
    samples = [sample(number, model, p, True, seconds=seconds) for number, model, p, seconds in turns]
    report = sweep(record_ladder(samples, rungs(a=1, b=2)), scores, 0.7, None)
    assert report.rows("policies")[0]["added_seconds"] == (-4 + 2) / 2


def test_self_consistency_pays_for_both_samples():
    turns = [("a", 1), ("a", 1), ("b", 1), ("b", 1)]
    samples = [sample(0, model, 0.5, True, final=final) for model, final in turns]
    samples += [sample(1, model, 0.5, True, final=final) for final, (model, _) in enumerate(turns)]
    outcomes = baselines.self_consistency(record_ladder(samples, rungs(a=1, b=10)))
    assert outcomes.cost[:, 0].tolist() == [2, 2, 12, 12]


TURN = st.tuples(st.sampled_from([0, 0.25, 0.5, 0.6, 1]), st.sampled_from(["stop", "stop", "length"]))


@settings(max_examples=40)
@given(st.lists(st.tuples(TURN, TURN, TURN), min_size=1, max_size=4))
def test_skipping_repeated_climbs_changes_nothing(cases):
    samples = [
        sample(number, model, p, True, finish=finish)
        for number, case in enumerate(cases)
        for model, (p, finish) in zip("abc", case, strict=True)
    ]
    found, dials = record_ladder(samples, rungs(a=1, b=2, c=3)), [0, 0.25, 0.3, 0.5, 0.55, 0.99, 1]

    def gate(answers):
        return Score(float(answers[-1].text.split()[0]))

    whole = replay(found, gate, dials)
    assert (whole.asked == np.hstack([replay(found, gate, [dial]).asked for dial in dials])).all()
    assert (np.diff(whole.cost) >= 0).all() and whole.asked[:, -1].all()


def test_evaluate_by_hand(scores):
    turns = [(0, "a", 0.9, True), (0, "b", 0.8, False), (1, "a", 0.2, False), (1, "b", 0.6, True)]
    report = evaluate(score_alone([sample(*turn) for turn in turns], scores.scorer), 0.7)
    expected = {"auroc": 0.75, "in_model": 0.5, "in_task": 1, "false_accepts": 0.5, "false_escalates": 0.5}
    expected |= {"brier": (0.01 + 0.64 + 0.04 + 0.16) / 4, "ece": 1.5 / 4, "coverage_at_95": 0.25}
    assert {name: report.rows("overall")[0][name] for name in expected} == pytest.approx(expected)
    assert {name: row["auroc"] for name, row in by_name(report, "by_model").items()} == {"a": 1, "b": 0}


def test_a_paid_verifiers_fees_are_part_of_the_bill(scores):
    scores.scorer.verifier.fee = 0.5
    curve = threshold_curve(recording([[(0.6, True), (0, True)]], a=1, b=10), scores, [0.5, 0.7])
    assert curve.cost.tolist() == [[1.5, 11.5]]


def test_a_baseline_that_climbs_once_for_alike_cases_equals_a_climb_of_each():
    chance = random.Random(0)
    finishes = ("stop", "stop", "stop", "length", "content_filter")
    samples = [
        sample(number, model, 0.5, chance.random() < 0.6, finish=chance.choice(finishes), final="7" * size)
        for number in range(80)
        for model, size in zip("abc", chance.sample(range(1, 40), 3), strict=True)
    ]
    found, dials = record_ladder(samples, rungs(a=1, b=2, c=3)), [0, 0.5, 0.6, 0.7, 1]
    lower = [one for case in found.cases for one in case[:-1]]
    scores = surface_scores(lower, np.repeat(found.tasks, 2))
    known = {id(one.answer): Score(p) for one, p in zip(lower, scores, strict=True)}
    each, ours = (
        replay(found, lambda answers: known[id(answers[-1])], dials),
        baselines.surface_gate(found, dials),
    )
    assert (ours.chosen == each.chosen).all() and (ours.asked == each.asked).all()
