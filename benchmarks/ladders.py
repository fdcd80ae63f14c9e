"""Measure tuned profiles on the reference ladders of a graded corpus, and print docs/tuning.md's tables.

python benchmarks/ladders.py CORPUS GRADED [--verifier V] [--plot docs/headline.svg]

GRADED is what `jedi grade` wrote for the corpus. Scores are kept in --cache, so a second run is quicker.
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.baselines import surface_gate
from jedi_ladder.evaluate.charts import Frame, curve_chart, side_by_side
from jedi_ladder.evaluate.inference import folds, ratio_intervals
from jedi_ladder.evaluate.ladder_tables import curve_table
from jedi_ladder.evaluate.recording import Recording, record_ladder
from jedi_ladder.evaluate.replay import Outcomes, rungs_alone
from jedi_ladder.evaluate.report import cell
from jedi_ladder.evaluate.scoring import LadderScores, open_scorer
from jedi_ladder.evaluate.sweep import THRESHOLDS, lower_answers, profile_curve, routing_row, threshold_curve
from jedi_ladder.ladder.config import Config, RungConfig
from jedi_ladder.records.parts import assign_parts
from jedi_ladder.records.samples import Sample, read_samples
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.store.rows import good_rows, json_rows, refuse
from jedi_ladder.tune.goal import DEFAULT_GOALS, Goal
from jedi_ladder.tune.labels import agreement_labels
from jedi_ladder.tune.tuning import certified_dial, tune

LADDERS = {
    "reasoning": (
        ("gsm8k", "math-l5", "cruxeval"),
        {"llama-3.1-8b": (0.03, 0.05), "gpt-4o-mini": (0.15, 0.6), "gpt-4o": (2.5, 10.0)},
    ),
    "knowledge": (
        ("mmlu-pro",),
        {
            "llama-3.1-8b": (0.03, 0.05),
            "gemini-1.5-flash-002": (0.075, 0.3),
            "gemini-1.5-pro-002": (1.25, 5.0),
        },
    ),
    "code": (
        ("mbpp", "humaneval"),
        {"phi-3-mini": (0.13, 0.52), "llama-3-70b": (0.4, 0.4), "claude-3-opus": (15.0, 75.0)},
    ),
    "routellm": (("gsm8k",), {"mixtral-8x7b": (0.4, 0.4), "gpt-4-1106": (10.0, 30.0)}),
}
ONE_POINT = Goal("max-loss", 0.01)
FOLDS, PROMPTS, DRAWS, SIMULATIONS = 5, 300, 5, 300


def ladder(name: str, samples: Sequence[Sample]) -> Recording:
    sources, prices = LADDERS[name]
    rungs = [
        RungConfig(name=n, in_process=True, input_price=i, output_price=o) for n, (i, o) in prices.items()
    ]
    return record_ladder([sample for sample in samples if sample.record.source in sources], rungs)


def rows_of(outcomes: Outcomes, rows: np.ndarray) -> Outcomes:
    return Outcomes(
        outcomes.recording.only(rows), outcomes.dials, outcomes.chosen[rows], outcomes.asked[rows]
    )


def pooled(parts: Sequence[Outcomes]) -> Outcomes:
    cases = [case for part in parts for case in part.recording.cases]
    recording = replace(parts[0].recording, cases=cases, right=np.vstack([p.recording.right for p in parts]))
    chosen, asked = (np.concatenate([getattr(part, name) for part in parts]) for name in ("chosen", "asked"))
    return Outcomes(recording, parts[0].dials, chosen, asked)


def figures(outcomes: Outcomes) -> list[str]:
    """The tasks, the accuracy against the top rung's in points, and the share of its bill."""
    top, tasks = outcomes.recording.cost[:, -1:], outcomes.recording.tasks
    above, below = np.hstack([-100 * outcomes.loss, outcomes.cost]), np.hstack([np.ones_like(top), top])
    (points, cost), (in_points, in_cost) = above.sum(0) / below.sum(0), ratio_intervals(above, below, tasks)
    return [
        f"{len(set(tasks)):,}",
        "{:+.1f} [{:+.1f}, {:+.1f}]".format(points, *in_points),
        "{:.2f} [{:.2f}, {:.2f}]".format(cost, *in_cost),
    ]


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(row), "|")
    print()


class Bench:
    """One ladder. Its splits are pairs of rows to tune on and rows to measure on."""

    def __init__(self, name: str, recording: Recording, scores: LadderScores, parts: dict[str, str]) -> None:
        self.name, self.recording, self.scores = name, recording, scores
        self.part = np.array([parts[case[0].record.id] for case in recording.cases])
        fold = folds(recording.tasks, FOLDS)
        held = [fold == each for each in range(FOLDS)] if name == "code" else [self.part == "test"]
        self.splits = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held]
        self.curves: dict[str, list[Outcomes]] = {"profile": [], "plain threshold": [], "surface gate": []}
        self.points: dict[str, list[Outcomes]] = {policy: [] for policy in self.curves}
        plain = threshold_curve(recording, scores)
        for known, unseen in self.splits:
            tuned = tune(recording.only(known), scores, ONE_POINT)
            self._add("profile", profile_curve(recording.only(unseen), scores, tuned.rule), tuned.dial)
            surface = surface_gate(recording, THRESHOLDS, np.isin(np.arange(len(self.part)), known))
            for policy, curve in (("plain threshold", plain), ("surface gate", surface)):
                self._add(policy, rows_of(curve, unseen), ONE_POINT.dial(rows_of(curve, known)))

    def _add(self, policy: str, curve: Outcomes, dial: int) -> None:
        self.curves[policy].append(curve)
        self.points[policy].append(curve.at(dial))

    def tuned(self) -> Iterable[list[str]]:
        for policy, points in self.points.items():
            curve = pooled(self.curves[policy])
            hindsight = f"{curve.share_of_bill[curve.cheapest_within(0.01)]:.2f}"
            yield [self.name, policy, *figures(pooled(points)), hindsight]
        if len(self.splits) > 1:
            order = np.concatenate([unseen for _, unseen in self.splits])
            test = rows_of(pooled(self.points["profile"]), np.flatnonzero(self.part[order] == "test"))
            yield [self.name, "profile, test tasks only", *figures(test), ""]
            return
        train, validation = (
            self.recording.only(np.flatnonzero(self.part == p)) for p in ("train", "validation")
        )
        rule = tune(train, self.scores, ONE_POINT).rule
        dial = ONE_POINT.dial(profile_curve(validation, self.scores, rule))
        test = profile_curve(self.curves["profile"][0].recording, self.scores, rule).at(dial)
        yield [self.name, "profile, dial from validation alone", *figures(test), ""]

    def unlabelled(self) -> list[str]:
        results = []
        for draw in range(DRAWS):
            known, unseen = self.splits[draw % len(self.splits)]
            prompts = self.recording.only(np.random.default_rng(draw).permutation(known)[:PROMPTS])
            labelled = agreement_labels(prompts, self.scores, feedback=False, strict=False)
            rule = tune(labelled, self.scores, DEFAULT_GOALS["agreement"]).rule
            results.append(profile_curve(self.recording.only(unseen), self.scores, rule, [rule.threshold]))
        points = [-100 * result.loss.mean() for result in results]
        return [self.name, *figures(pooled(results)), f"{min(points):+.1f} to {max(points):+.1f}"]

    def guarantees(self) -> Iterable[list[str]]:
        """The unseen tasks stand for all traffic, so the truth is known. Each run draws from them."""
        curve, chance = pooled(self.curves["profile"]), np.random.default_rng(0)
        for goal in (Goal("max-loss", 0.02, 0.95), Goal("max-error", 0.05, 0.95), Goal("budget", 0.4, 0.95)):
            excess, bound = goal.excess(curve), goal.bound(curve.recording)
            dials = []
            for _ in range(SIMULATIONS):
                drawn = excess[chance.integers(len(excess), size=2000)]
                try:
                    dials.append(certified_dial(drawn, curve.share_of_bill < 1, bound, goal, len(drawn)))
                except InputError:
                    continue
            broken = (excess.mean(axis=0)[dials] > 0).sum() / SIMULATIONS
            cost = f"{curve.share_of_bill[dials].mean():.2f}" if dials else ""
            yield [self.name, f"`{goal}`", f"{len(dials) / SIMULATIONS:.0%}", f"{broken:.1%}", cost]

    def chart(self) -> str:
        curves = {policy: pooled(parts) for policy, parts in self.curves.items()}
        recording = curves["profile"].recording
        points = {"profile": pooled(self.points["profile"])} | dict(list(rungs_alone(recording).items())[1:])
        lines, dots = curve_table(curves).rows, curve_table(points).rows
        top = recording.right[:, -1].mean()
        frame = Frame(380, 300, 1.15, top - 0.1, top + 0.03)
        return curve_chart(frame, lines, dots, "accuracy", f"on {len(recording.cases):,} {self.name} tasks")


def routellm(recording: Recording, scores: LadderScores, graded: Path, parts: dict[str, str]) -> None:
    """By RouteLLM's own verdicts, so that the figures compare with its paper."""
    answers = good_rows(json_rows(graded), dict, refuse)
    published = {(row["task_id"], row["model"]): row["published_correct"] for row in answers}
    right = [[published[s.record.id, s.answer.model] for s in case] for case in recording.cases]
    recording, rows = replace(recording, right=np.array(right, dtype=float)), []
    for name, wanted in (("test", {"test"}), ("validation and test", {"validation", "test"})):
        some = recording.only(
            n for n, case in enumerate(recording.cases) if parts[case[0].record.id] in wanted
        )
        row = routing_row(some, lower_answers(some, scores).p)
        rows.append([name, str(len(some.cases)), *(cell(row, key) for key in ("apgr", "cpt_50", "cpt_80"))])
    print_table(["routellm", "tasks", "APGR", "CPT(50%)", "CPT(80%)"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("graded", type=Path)
    parser.add_argument("--verifier", default="evidence")
    parser.add_argument("--ladders", nargs="+", choices=LADDERS, default=list(LADDERS))
    parser.add_argument("--cache", type=Path, default=Path("runs/ladders.sqlite"))
    parser.add_argument("--plot", type=Path)
    given, start = parser.parse_args(), time.perf_counter()

    tasks = read_tasks(given.corpus / "tasks.jsonl.gz", refuse)
    samples, parts = read_samples(tasks, given.graded, refuse), assign_parts(tasks)
    tuned: list[list[str]] = []
    guarantees: list[list[str]] = []
    unlabelled, charts = [], []
    for name in given.ladders:
        with open_scorer(Config(verifier=given.verifier, run_code=name == "code"), given.cache) as scorer:
            if name == "routellm":
                routellm(ladder(name, samples), LadderScores(scorer), given.graded, parts)
                continue
            bench = Bench(name, ladder(name, samples), LadderScores(scorer), parts)
            tuned += bench.tuned()
            unlabelled.append(bench.unlabelled())
            guarantees += bench.guarantees()
            charts.append(bench.chart())
    measured = ["tasks", "points against the top rung", "share of its bill"]
    print_table(["ladder", "rule", *measured, "in hindsight"], tuned)
    print_table(["ladder", *measured, f"points in each of {DRAWS} draws"], unlabelled)
    print_table(["ladder", "goal", "profile given", "goal broken", "mean share of the bill"], guarantees)
    if given.plot:
        given.plot.write_text(side_by_side(charts, 380, 300) + "\n", encoding="utf-8")
    print(f"{given.verifier}: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
