"""Other ways to run the same ladder, to set beside a verifier."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from jedi_ladder.evaluate.metrics import Labels, codes
from jedi_ladder.evaluate.recording import Recording
from jedi_ladder.evaluate.replay import Outcomes, replay, routed
from jedi_ladder.evaluate.surface import lacks_final_answer, surface_scores
from jedi_ladder.ladder.policy import Score
from jedi_ladder.records.samples import Sample
from jedi_ladder.verify.agreement import same_final


def _below_top(recording: Recording) -> list[Sample]:
    return [sample for case in recording.cases for sample in case[:-1]]


def _gated(recording: Recording, passes: Labels, dials: Sequence[float]) -> Outcomes:
    """`passes` is by case, dial and lower rung. Of cases with the same faults and passes, one is climbed."""
    faults = codes([tuple((s.answer.finish, not s.answer.shown) for s in case) for case in recording.cases])
    bits = 1 << np.arange(passes.shape[2])
    patterns = faults[:, None] * 2 * bits[-1] + passes @ bits
    _, firsts, alike = np.unique(patterns.ravel(), return_index=True, return_inverse=True)
    climbs = [
        _climb_once(recording.only([row]), passes[row, dial])
        for row, dial in zip(*np.unravel_index(firsts, patterns.shape), strict=True)
    ]
    alike = alike.reshape(patterns.shape)
    chosen = np.array([one.chosen[0, 0] for one in climbs])[alike]
    asked = np.array([one.asked[0, 0] for one in climbs])[alike]
    return Outcomes(recording, np.array(dials, dtype=float), chosen, asked, np.zeros(chosen.shape))


def _climb_once(one: Recording, passes: Labels) -> Outcomes:
    known = {id(sample.answer): float(p) for sample, p in zip(_below_top(one), passes, strict=True)}
    return replay(one, lambda answers: Score(known[id(answers[-1])]), [0.5])


def _yes_or_no(recording: Recording, passes: Iterable[bool]) -> Outcomes:
    return _gated(recording, np.fromiter(passes, bool).reshape(len(recording.cases), 1, -1), [np.nan])


def surface_gate(recording: Recording, dials: Sequence[float], fit_on: Labels | None = None) -> Outcomes:
    samples, each = _below_top(recording), len(recording.names) - 1
    scores = surface_scores(
        samples, np.repeat(recording.tasks, each), None if fit_on is None else np.repeat(fit_on, each)
    )
    # A threshold of 1 accepts nothing.
    needed = np.where(np.less(dials, 1), dials, np.inf)
    return _gated(recording, scores.reshape(-1, 1, each) >= needed[:, None], dials)


def format_check(recording: Recording) -> Outcomes:
    return _yes_or_no(recording, (not lacks_final_answer(sample) for sample in _below_top(recording)))


def oracle(recording: Recording) -> Outcomes:
    return _yes_or_no(recording, (recording.right[:, :-1] > 0.5).ravel().tolist())


def at_random(recording: Recording, dials: Sequence[float]) -> Outcomes:
    """That share of the tasks goes straight to the top rung, and the rest to the rung below it."""
    draws = np.random.default_rng(0).random((len(recording.cases), 1))
    return routed(recording, len(recording.names) - 2 + (draws < dials), dials)


def self_consistency(recording: Recording) -> Outcomes | None:
    """Accept once two answers agree. Rungs are asked twice if every task has repeated samples."""
    recording = _asked_twice(recording) or recording
    if len(recording.names) < 3:
        return None
    agreements = (
        any(same_final(sample.reading, case[other].reading) for other in range(place) if sound[other])
        for case, sound in zip(recording.cases, recording.sound, strict=True)
        for place, sample in enumerate(case[:-1])
    )
    return _yes_or_no(recording, agreements)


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
