"""Labels for a ladder's answers: their grades, gold or a judge, or else agreement with the top rung."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.recording import Recording, record_ladder, rung_of
from jedi_ladder.evaluate.scoring import LadderScores
from jedi_ladder.evaluate.sweep import lower_answers
from jedi_ladder.grading.grade import Grade
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.task import Usage, estimate_tokens
from jedi_ladder.records.samples import CORRECT, Sample
from jedi_ladder.sandbox import Backend
from jedi_ladder.train.graders import Graders
from jedi_ladder.tune.goal import Goal
from jedi_ladder.verify.agreement import same_final

_ENOUGH_GRADED = 300
_JUDGE_OVERHEAD = Usage(input_tokens=120, output_tokens=50)


def graded(
    samples: Sequence[Sample],
    rungs: Sequence[RungConfig],
    memo: Path,
    judge: RungConfig | None,
    sandbox: Backend,
    workers: int | None,
    say: Callable[[str], None],
) -> list[Sample]:
    """The ladder's answers. One without a grade gets it from its task's gold or tests, or from the judge."""
    samples = [sample for sample in samples if rung_of(sample, rungs)]
    ungraded = {place: sample for place, sample in enumerate(samples) if sample.correct is None}
    wanted = {place: s for place, s in ungraded.items() if judge or s.record.gold or s.record.tests}
    if not wanted:
        return samples
    if judge:
        read = sum(
            estimate_tokens(s.task.text + s.answer.text) + _JUDGE_OVERHEAD.input_tokens
            for s in wanted.values()
        )
        cost = judge.prices and judge.prices.of(Usage(read, len(wanted) * _JUDGE_OVERHEAD.output_tokens))
        say(f"{judge.name} judges up to {len(wanted):,} answers{f', for about ${cost:.4f}' if cost else ''}.")
    reasons: Counter[str] = Counter()
    with Graders(memo, workers or os.cpu_count() or 1, sandbox, judge) as graders:
        pending = {
            place: graders.grade(sample.record, sample.answer.text) for place, sample in wanted.items()
        }
        for place, result in tqdm(pending.items(), "grade", disable=None):
            grade = result if isinstance(result, Grade) else result.result()
            samples[place] = replace(samples[place], correct=CORRECT.get(grade.label))
            reasons[grade.reason] += grade.label == "ungraded"
    for reason, count in (+reasons).most_common(5):
        say(f"{count:,} ungraded: {reason}")
    return samples


def labelled(
    samples: Sequence[Sample],
    rungs: Sequence[RungConfig],
    scores: LadderScores,
    goal: Goal | None,
    feedback: bool,
    strict: bool,
) -> Recording:
    """By grades if the goal needs them or there are enough, and otherwise by agreement."""
    recording = record_ladder(samples, rungs, graded=False)
    whole = int((~np.isnan(recording.right).any(axis=1)).sum())
    if goal and goal.name in ("max-loss", "max-error"):
        if not whole:
            raise InputError(
                f"--{goal.name} needs graded answers from every rung; give the tasks gold, name a --judge, "
                "or use --min-agreement or --budget"
            )
    elif (goal and goal.name == "min-agreement") or whole < min(len(recording.cases) / 2, _ENOUGH_GRADED):
        return agreement_labels(recording, scores, feedback, strict)
    return record_ladder(samples, rungs)


def agreement_labels(recording: Recording, scores: LadderScores, feedback: bool, strict: bool) -> Recording:
    """With `feedback`, an answer's own grade comes first. `strict` leaves out what cannot be compared."""

    def label(sample: Sample, top: Sample) -> bool | None:
        if feedback and sample.correct is not None:
            return sample.correct
        if sample.answer.shown == top.answer.shown or (same := same_final(sample.reading, top.reading)):
            return True
        return False if top.reading.final is not None else same

    lower = np.array([[label(sample, case[-1]) for sample in case[:-1]] for case in recording.cases], float)
    lower[~recording.sound[:, :-1]] = 0
    unknown = np.isnan(lower)
    lower[unknown] = lower_answers(recording, scores).p.reshape(lower.shape)[unknown]
    right = np.column_stack([lower, np.ones(len(lower))])
    notes = [*recording.notes, "The top rung's answer is the reference, so this is agreement, not accuracy."]
    if count := int(unknown.any(axis=1).sum()):
        done = "They are left out." if strict else "For them, the verifier's P stands in for agreement."
        notes.append(
            f"On {count:,} of {len(lower):,} tasks, the top rung gives no final value to compare. {done} "
            "Name a --judge to have them graded."
        )
    labelled = replace(recording, right=right, measure="agreement", notes=tuple(notes))
    return labelled.only(np.flatnonzero(~unknown.any(axis=1))) if strict else labelled
