"""Other ways to run the same ladder, to set beside a verifier."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from jedi_ladder.evaluate.metrics import Labels
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Gate, Outcomes, replay, routed
from jedi_ladder.evaluate.surface import lacks_final_answer, surface_scores
from jedi_ladder.ladder.policy import Score
from jedi_ladder.ladder.task import Answer
from jedi_ladder.records.samples import Sample
from jedi_ladder.verify.agreement import same_final


def _below_top(recording: Recording) -> list[Sample]:
    return [sample for case in recording.cases for sample in case[:-1]]


def _gate(samples: Sequence[Sample], scores: Iterable[float]) -> Gate:
    known = {id(sample.answer): Score(float(p)) for sample, p in zip(samples, scores, strict=True)}
    return lambda answers: known[id(answers[-1])]


def _yes_or_no(recording: Recording, gate: Gate) -> Outcomes:
    return replace(replay(recording, gate, [0.5]), dials=np.array([np.nan]))


def surface_gate(recording: Recording, dials: Sequence[float], fit_on: Labels | None = None) -> Outcomes:
    samples, each = _below_top(recording), len(recording.names) - 1
    scores = surface_scores(
        samples, np.repeat(recording.tasks, each), None if fit_on is None else np.repeat(fit_on, each)
    )
    return replay(recording, _gate(samples, scores), dials)


def format_check(recording: Recording) -> Outcomes:
    samples = _below_top(recording)
    return _yes_or_no(recording, _gate(samples, (not lacks_final_answer(sample) for sample in samples)))


def oracle(recording: Recording) -> Outcomes:
    return _yes_or_no(recording, _gate(_below_top(recording), recording.right[:, :-1].flat))


def at_random(recording: Recording, dials: Sequence[float]) -> Outcomes:
    """That share of the tasks goes straight to the top rung, and the rest to the rung below it."""
    draws = np.random.default_rng(0).random((len(recording.cases), 1))
    return routed(recording, len(recording.names) - 2 + (draws < dials), dials)


def self_consistency(recording: Recording) -> Outcomes | None:
    """Accept once two answers agree. Rungs are asked twice if every task has repeated samples."""
    recording = _asked_twice(recording) or recording
    if len(recording.names) < 3:
        return None
    readings = {id(sample.answer): sample.reading for sample in _below_top(recording)}

    def gate(answers: Sequence[Answer]) -> Score:
        *earlier, last = (readings[id(answer)] for answer in answers)
        return Score(float(any(same_final(last, other) for other in earlier)))

    return _yes_or_no(recording, gate)


def _asked_twice(recording: Recording) -> Recording | None:
    repeats = defaultdict(list)
    for row, case in enumerate(recording.cases):
        repeats[case[0].record.id].append(row)
    if min(map(len, repeats.values())) < 2:
        return None
    second = {row: rows[place - 1] for rows in repeats.values() for place, row in enumerate(rows)}
    turns = [(place, again) for place in range(len(recording.names)) for again in (False, True)][:-1]
    picks = [[(second[row] if again else row, place) for place, again in turns] for row in sorted(second)]
    return replace(
        recording,
        names=list(map(str, turns)),
        prices=[recording.prices[place] for place, _ in turns],
        cases=[tuple(recording.cases[row][place] for row, place in case) for case in picks],
        right=np.array([[recording.right[pick] for pick in case] for case in picks]),
    )
