"""`jedi evaluate`: how well a verifier's scores rank graded answers, and how far they can be believed."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate import metrics
from jedi_ladder.evaluate.metrics import Codes, Floats, Labels, codes, within_group_auroc
from jedi_ladder.evaluate.recording import task_codes
from jedi_ladder.evaluate.report import Report, Row, Table, cell, known, with_interval
from jedi_ladder.evaluate.scoring import Scorer
from jedi_ladder.ladder.policy import Score, accepts
from jedi_ladder.records.samples import Sample
from jedi_ladder.verify.view import clip

_FAILURES_SHOWN = 20


@dataclass(frozen=True)
class Scored:
    """Answers, each with a score and a label."""

    samples: Sequence[Sample]
    scores: Sequence[Score]
    right: Floats

    @cached_property
    def p(self) -> Floats:
        return np.array([score.p_correct for score in self.scores])

    @cached_property
    def correct(self) -> Labels:
        return self.right > 0.5

    @cached_property
    def models(self) -> Codes:
        return codes([sample.answer.model for sample in self.samples])

    @cached_property
    def tasks(self) -> Codes:
        return task_codes(self.samples)

    def accepted(self, threshold: float) -> Labels:
        return np.array([accepts(score, threshold) for score in self.scores])

    def rows(self) -> list[Row]:
        return [
            {"task_id": sample.record.id, "model": sample.answer.model, "p_correct": p, "right": right}
            for sample, p, right in zip(self.samples, self.p.tolist(), self.right.tolist(), strict=True)
        ]

    def reliability(self) -> Table:
        bins = metrics.probability_bins(self.p)
        rows = [
            {
                "range": f"{number / 10:.1f} to {(number + 1) / 10:.1f}",
                "answers": int((bins == number).sum()),
                "p_correct": float(self.p[bins == number].mean()),
                "right": float(self.right[bins == number].mean()),
            }
            for number in np.unique(bins)
        ]
        return Table("reliability", "Reliability: how often answers of each P were right", rows)

    def failures(self, accepted: Labels) -> Table:
        wrong = np.flatnonzero(accepted & ~self.correct).tolist()
        rows = [
            {
                "task_id": self.samples[row].record.id,
                "model": self.samples[row].answer.model,
                "p_correct": self.scores[row].p_correct,
                "task": clip(self.samples[row].task.text, 1000, 1000),
                "answer": clip(self.samples[row].answer.shown, 1000, 1000),
                "gold": clip(self.samples[row].record.gold or "", 500, 500),
                "reasons": "; ".join(self.scores[row].reasons),
            }
            for row in heapq.nlargest(_FAILURES_SHOWN, wrong, key=self.p.__getitem__)
        ]
        return Table("failures", "The worst silent failures: wrong, and accepted with the highest P", rows)


def score_alone(samples: Sequence[Sample], scorer: Scorer) -> Scored:
    """The graded answers, each scored with no other answer in view."""
    graded = sorted(
        (sample for sample in samples if sample.correct is not None),
        key=lambda sample: (sample.record.id, sample.answer.model or ""),
    )
    if not graded:
        raise InputError("no answer to these tasks is graded correct or wrong; run `jedi grade` first")
    scores = scorer.scores([(sample.task, [sample.answer]) for sample in graded])
    return Scored(graded, scores, np.array([sample.correct for sample in graded], dtype=float))


def evaluate(scored: Scored, threshold: float) -> Report:
    accepted = scored.accepted(threshold)
    everything = np.arange(len(scored.p))
    overall: Row = {"of": "all"} | _figures(scored, accepted, everything)
    tables = [Table("overall", f"All answers. Accepts and escalates are at {threshold:g}.", [overall])]
    slices: dict[str, list[str]] = {
        "model": [sample.answer.model or "(none)" for sample in scored.samples],
        "source": [sample.record.source for sample in scored.samples],
        "kind": [sample.record.kind for sample in scored.samples],
    }
    for name, keys in slices.items():
        members = defaultdict(list)
        for row, key in enumerate(keys):
            members[key].append(row)
        rows = [{name: key} | _figures(scored, accepted, np.array(members[key])) for key in sorted(members)]
        tables.append(Table(f"by_{name}", f"By {name}", rows))

    def within_model(rows: Codes) -> float:
        return within_group_auroc(scored.p[rows], scored.correct[rows], scored.models[rows])

    bounds = metrics.bootstrap(within_model, scored.tasks)
    headline = with_interval("auroc", overall["in_model"], bounds)
    ranking = f"AUROC within a model is {cell(headline, 'auroc')}, where 0.5 is chance."
    findings = [
        ranking if known(headline["auroc"]) else "No model has both right and wrong answers to rank.",
        f"P is off by {overall['ece']:.3f} on average (ECE). At {threshold:g}, "
        f"{cell(overall, 'false_accepts') or 'none'} of the wrong answers are accepted, and "
        f"{cell(overall, 'false_escalates') or 'none'} of the right ones escalate.",
    ]
    overall |= with_interval("in_model", overall["in_model"], bounds)
    notes = [
        "AUROC is pooled over all the answers. The next two columns take it in each model, and each task."
    ]
    tables += [scored.reliability(), scored.failures(accepted)]
    return Report("evaluate", findings, tables, notes, answers=scored.rows())


def _figures(scored: Scored, accepted: Labels, rows: Codes) -> Row:
    p, correct, passed = scored.p[rows], scored.correct[rows], accepted[rows]
    tasks = np.unique(scored.tasks[rows], return_inverse=True)[1]
    return {
        "answers": len(rows),
        "right": float(correct.mean()),
        "auroc": within_group_auroc(p, correct, np.zeros(len(rows), np.intp)),
        "in_model": within_group_auroc(p, correct, scored.models[rows]),
        "in_task": within_group_auroc(p, correct, tasks),
        "ece": metrics.calibration_error(p, correct),
        "brier": float(np.mean((p - correct) ** 2)),
        "false_accepts": float(passed[~correct].mean()) if not correct.all() else None,
        "false_escalates": float(1 - passed[correct].mean()) if correct.any() else None,
        "coverage_at_95": metrics.coverage_at_precision(p, correct),
    }
