"""Change only an answer's final value, both ways, and see whether its score follows."""

import random
from collections import defaultdict

import numpy as np

from jedi_ladder.evaluate.inference import ratio_intervals
from jedi_ladder.evaluate.report import Row, Table, with_interval
from jedi_ladder.evaluate.scoring import Scorer
from jedi_ladder.evaluate.verifier_report import Scored
from jedi_ladder.ladder.task import Answer
from jedi_ladder.verify.swaps import swap_final

_MOST_SWAPS = 500


def swap_table(scored: Scored, scorer: Scorer) -> Table:
    """A wrong answer is given the final value of a right answer to its task, or else the gold."""
    right_answers = defaultdict(list)
    for sample in scored.samples:
        if sample.correct:
            right_answers[sample.record.id].append(sample)
    chance = random.Random(0)
    swaps: dict[bool, dict[int, Answer]] = {True: {}, False: {}}
    for row in chance.sample(range(len(scored.samples)), len(scored.samples)):
        sample = scored.samples[row]
        done = swaps[bool(sample.correct)]
        if len(done) == _MOST_SWAPS or scored.scores[row].hard_failure:
            continue
        finals = (other.reading.final for other in right_answers[sample.record.id])
        to = None if sample.correct else next(filter(None, finals), sample.record.gold)
        if (sample.correct or to) and (swapped := swap_final(sample.task, sample.answer, chance, to)):
            done[row] = swapped
    names = {True: "right to wrong", False: "wrong to right"}
    rows = [{"swap": names[was]} | _change(scored, scorer, done) for was, done in swaps.items() if done]
    return Table(
        "swaps", "The swap test: the final value is changed, and the working is left as it was", rows
    )


def _change(scored: Scored, scorer: Scorer, swapped: dict[int, Answer]) -> Row:
    rows = list(swapped)
    scores = scorer.scores([(scored.samples[row].task, [answer]) for row, answer in swapped.items()])
    before, after = scored.p[rows], np.array([score.p_correct for score in scores])
    change = (after - before)[:, None]
    (bounds,) = ratio_intervals(change, np.ones_like(change), scored.tasks[rows])
    figures = {"answers": len(rows), "before": float(before.mean()), "after": float(after.mean())}
    return figures | with_interval("change", change.mean(), bounds)
