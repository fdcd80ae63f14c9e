"""Measure tuned profiles on the reference ladders of a graded corpus, and print docs/tuning.md's tables.

python benchmarks/ladders.py TASKS GRADED [--folds WORK/folds] [--plot docs/headline.svg]

GRADED is what `jedi grade` wrote for the corpus. benchmarks/refits.py fits the folds' verifiers, each
without a third of the tasks. Scores are kept in --cache, so a second run is quicker.
"""

import argparse
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.baselines import surface_gate
from jedi_ladder.evaluate.charts import Frame, curve_chart, side_by_side
from jedi_ladder.evaluate.inference import folds, ratio_intervals
from jedi_ladder.evaluate.ladder_tables import curve_table
from jedi_ladder.evaluate.metrics import Labels
from jedi_ladder.evaluate.recording import Recording, record_ladder
from jedi_ladder.evaluate.replay import Outcomes, rungs_alone
from jedi_ladder.evaluate.report import cell
from jedi_ladder.evaluate.scoring import LadderScores, open_scorer
from jedi_ladder.evaluate.sweep import THRESHOLDS, lower_answers, profile_curve, routing_row, threshold_curve
from jedi_ladder.evaluate.unseen import marked, verifier_prompts
from jedi_ladder.ladder.config import Config, RungConfig
from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.records.parts import assign_parts
from jedi_ladder.records.samples import Sample, read_samples
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.store.files import digest
from jedi_ladder.store.rows import good_rows, json_rows, refuse
from jedi_ladder.tune.goal import DEFAULT_GOALS, Goal
from jedi_ladder.tune.labels import agreement_labels
from jedi_ladder.tune.tuning import certified_dial, tune
from jedi_ladder.verify.load import LazyVerifier, verifier_fingerprint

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
# The others have too few validation and test tasks, and are only cross-fitted.
LARGE = ("reasoning", "knowledge")
ONE_POINT = Goal("max-loss", 0.01)
GUARANTEES = Goal("max-loss", 0.02, 0.95), Goal("max-error", 0.05, 0.95), Goal("budget", 0.4, 0.95)
VERIFIER_FOLDS, PROFILE_FOLDS, FEW, DRAWS, TESTED, SIMULATIONS = 3, 5, 300, 5, 2000, 500
MEASURED = "tasks", "points against the top rung", "share of its bill"
HEADINGS = {
    "tuned": ("ladder", "method", "rule", *MEASURED, "in hindsight"),
    "few": ("ladder", "method", "given", *MEASURED, "worst points", "worst share"),
    "guarantees": ("ladder", "goal", "profile given", "goal broken", "mean share of the bill"),
    "routellm": ("verdicts", "tasks", "APGR", "CPT(50%)", "CPT(80%)"),
}

Rows = Iterator[list[str]]


def ladder(name: str, samples: Sequence[Sample]) -> Recording:
    sources, prices = LADDERS[name]
    rungs = [
        RungConfig(name=n, in_process=True, input_price=i, output_price=o) for n, (i, o) in prices.items()
    ]
    return record_ladder([sample for sample in samples if sample.record.source in sources], rungs)


@dataclass(frozen=True)
class CrossFitted:
    """Each task is scored by the verifier that was fitted without it."""

    by_task: Mapping[int, LazyVerifier]
    name: str = "cross-fitted"

    def anticipate(self, task: Task, written: str = "") -> None:
        pass

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        return await self.by_task[id(task)].score(task, answer, setting)


@contextmanager
def cross_fitted(recording: Recording, config: Config, folder: Path, cache: Path) -> Iterator[LadderScores]:
    names = [str(folder / str(fold)) for fold in range(VERIFIER_FOLDS)]
    verifiers = [LazyVerifier(config.model_copy(update={"verifier": name})) for name in names]
    hashes = {id(s.task): hashlib.sha256(s.record.id.encode()).hexdigest() for s, *_ in recording.cases}
    by_task = {task: verifiers[int(hashed, 16) // 10 % VERIFIER_FOLDS] for task, hashed in hashes.items()}
    fingerprint = digest(*map(verifier_fingerprint, names))
    with open_scorer(config, cache) as scorer:
        yield LadderScores(replace(scorer, verifier=CrossFitted(by_task), fingerprint=fingerprint))


def pooled(parts: Sequence[Outcomes]) -> Outcomes:
    cases = [case for part in parts for case in part.recording.cases]
    recording = replace(parts[0].recording, cases=cases, right=np.vstack([p.recording.right for p in parts]))
    arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in ("chosen", "asked", "fees"))
    return Outcomes(recording, parts[0].dials, *arrays)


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


@dataclass
class Bench:
    """One ladder. Each split marks the rows to tune on and the rows to measure on."""

    label: tuple[str, str]
    recording: Recording
    scores: LadderScores
    splits: Sequence[tuple[Labels, Labels]]
    curves: dict[str, Outcomes] = field(default_factory=dict)
    points: dict[str, Outcomes] = field(default_factory=dict)

    def tuned(self) -> Rows:
        found: dict[str, list[tuple[Outcomes, int]]] = {
            "profile": [],
            "plain threshold": [],
            "surface gate": [],
        }
        for split in self.splits:
            known, unseen = map(np.flatnonzero, split)
            tuning, measured = self.recording.only(known), self.recording.only(unseen)
            profile = tune(tuning, self.scores, ONE_POINT)
            found["profile"].append((profile_curve(measured, self.scores, profile.rule), profile.dial))
            dial = ONE_POINT.dial(threshold_curve(tuning, self.scores))
            found["plain threshold"].append((threshold_curve(measured, self.scores), dial))
            surface = surface_gate(self.recording, THRESHOLDS, fit_on=~split[1])
            found["surface gate"].append((surface.only(unseen), ONE_POINT.dial(surface.only(known))))
        for rule, parts in found.items():
            curve = self.curves[rule] = pooled([curve for curve, _ in parts])
            self.points[rule] = pooled([curve.at(dial) for curve, dial in parts])
            hindsight = curve.share_of_bill[curve.cheapest_within(ONE_POINT.value)]
            yield [*self.label, rule, *figures(self.points[rule]), f"{hindsight:.2f}"]

    def few(self, graded: bool) -> Rows:
        """Tuned with the defaults on a few drawn tasks, and measured by the true grades of others."""
        measurable = np.any([unseen for _, unseen in self.splits], axis=0)
        pool, results = np.flatnonzero(measurable if measurable.all() else ~measurable), []
        for draw in range(DRAWS):
            rows = np.random.default_rng(draw).permutation(pool)[:FEW]
            drawn = self.recording.only(rows)
            drawn = drawn if graded else agreement_labels(drawn, self.scores, feedback=False, strict=False)
            rule = tune(drawn, self.scores, DEFAULT_GOALS[drawn.measure]).rule
            others = self.recording.only(np.setdiff1d(np.flatnonzero(measurable), rows))
            results.append(profile_curve(others, self.scores, rule, [rule.threshold]))
        loss, share = max(r.loss.mean() for r in results), max(r.share_of_bill[0] for r in results)
        given = "grades" if graded else "prompts alone"
        yield [*self.label, given, *figures(pooled(results)), f"{-100 * loss:+.1f}", f"{share:.2f}"]

    def guarantees(self) -> Rows:
        """The measured tasks stand for all traffic, so the truth is known. Each run draws from them."""
        fitting, traffic = (self.recording.only(np.flatnonzero(rows)) for rows in self.splits[0])
        chance = np.random.default_rng(0)
        for goal in GUARANTEES:
            rule = tune(fitting, self.scores, replace(goal, confidence=0)).rule
            curve = profile_curve(traffic, self.scores, rule)
            excess, bound, dials = goal.excess(curve), goal.bound(fitting), []
            for _ in range(SIMULATIONS):
                drawn = excess[chance.integers(len(excess), size=TESTED)]
                try:
                    dials.append(certified_dial(drawn, curve.share_of_bill < 1, bound, goal, TESTED))
                except InputError:
                    continue
            broken = (excess.mean(axis=0)[dials] > 0).sum() / SIMULATIONS
            cost = f"{curve.share_of_bill[dials].mean():.2f}" if dials else ""
            yield [self.label[0], f"`{goal}`", f"{len(dials) / SIMULATIONS:.1%}", f"{broken:.1%}", cost]

    def chart(self) -> str:
        recording = self.curves["profile"].recording
        points = {"profile": self.points["profile"]} | dict(list(rungs_alone(recording).items())[1:])
        lines, dots = curve_table(self.curves).rows, curve_table(points).rows
        top = recording.right[:, -1].mean()
        frame = Frame(380, 300, 1.15, top - 0.1, top + 0.03)
        return curve_chart(
            frame, lines, dots, "accuracy", f"on {len(recording.cases):,} {self.label[0]} tasks"
        )


def routellm(recording: Recording, scores: LadderScores, graded: Path) -> Rows:
    """RouteLLM's own verdicts compare with its paper, but misread some right answers."""
    answers = good_rows(json_rows(graded), dict, refuse)
    published = {(row["task_id"], row["model"]): row["published_correct"] for row in answers}
    theirs = np.array(
        [[published[s.record.id, s.answer.model] for s in case] for case in recording.cases], float
    )
    for verdicts, right in (("RouteLLM's", theirs), ("`jedi grade`", recording.right)):
        row = routing_row(replace(recording, right=right), lower_answers(recording, scores).p)
        yield [verdicts, f"{len(right):,}", *(cell(row, key) for key in ("apgr", "cpt_50", "cpt_80"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("graded", type=Path)
    parser.add_argument(
        "--verifier", default="evidence", help="Measured on the test tasks. '' leaves that out."
    )
    parser.add_argument("--folds", type=Path, help="Holds the verifiers 0, 1 and 2, for cross-fitting.")
    parser.add_argument("--ladders", nargs="+", choices=LADDERS, default=list(LADDERS))
    parser.add_argument("--cache", type=Path, default=Path("runs/ladders.sqlite"))
    parser.add_argument("--plot", type=Path, help="Draw the cross-fitted curves here.")
    given = parser.parse_args()

    tasks = read_tasks(given.tasks, refuse)
    samples, parts = read_samples(tasks, given.graded, refuse), assign_parts(tasks)
    tables: dict[str, list[list[str]]] = {name: [] for name in HEADINGS}
    charts = []

    for name in given.ladders:
        config = Config(verifier=given.verifier or "evidence", run_code=name == "code")
        if given.verifier and name in LARGE:
            recording = ladder(name, marked(samples, verifier_prompts(given.verifier)))
            part = np.array([parts[case[0].record.id] for case in recording.cases])
            with open_scorer(config, given.cache) as scorer:
                split = part == "validation", part == "test"
                bench = Bench((name, "test"), recording, LadderScores(scorer), [split])
                tables["tuned"] += bench.tuned()
                tables["few"] += bench.few(graded=False)
                tables["guarantees"] += bench.guarantees()
        if not given.folds:
            continue
        recording = ladder(name, samples)
        with cross_fitted(recording, config, given.folds, given.cache) as scores:
            if name == "routellm":
                tables[name] += routellm(recording, scores, given.graded)
                continue
            fold = folds(recording.tasks, PROFILE_FOLDS)
            splits = [(fold != each, fold == each) for each in range(PROFILE_FOLDS)]
            bench = Bench((name, "cross-fitted"), recording, scores, splits)
            tables["tuned"] += bench.tuned()
            tables["few"] += bench.few(graded=name in LARGE)
            charts.append(bench.chart())
    for name, headings in HEADINGS.items():
        for row in (headings, ["---"] * len(headings), *tables[name]) if tables[name] else ():
            print("|", " | ".join(row), "|")
        print()
    if given.plot and charts:
        given.plot.write_text(side_by_side(charts, 380, 300) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
