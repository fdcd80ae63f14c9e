import random

import numpy as np
import pytest
from recordings import rungs, sample

from jedi_ladder.evaluate.recording import record_ladder
from jedi_ladder.tune.goal import Goal
from jedi_ladder.tune.labels import agreement_labels
from jedi_ladder.tune.presumed import presumed_right
from jedi_ladder.tune.tuning import tune

SUM, PROOF = "What is {} + 1?", r"Find \sqrt{{{}}}."


def ungraded(scores, cases):
    """Each case gives a prompt, and a (score, final value) for each of two rungs."""
    samples = [
        sample(number, model, p, None, prompt=prompt, final=final)
        for number, (prompt, *turns) in enumerate(cases)
        for model, (p, final) in zip("ab", turns, strict=True)
    ]
    return agreement_labels(record_ladder(samples, rungs(a=1, b=50), graded=False), scores, False, False)


def test_a_budget_goes_to_disputes_that_the_top_rung_would_mend(scores):
    chance, cases = random.Random(0), []
    for _ in range(100):
        cases.append((PROOF, (0.1, 1), (0.1, 2)))
        cases.append((SUM, (0.6, 1), (0.9, chance.choice([1, 2]))))
    found = ungraded(scores, cases)
    to_the_top = tune(found, scores, Goal("budget", 0.55)).outcomes.chosen.reshape(-1, 2).mean(axis=0)
    assert to_the_top[0] < 0.1 and to_the_top[1] > 0.9
    assert tune(found, scores, Goal("min-agreement", 0.7)).outcomes.chosen[::2].all()


@pytest.mark.parametrize(("lower", "top"), [(0.9, 0.05), (0.5, 0.5), (0.1, 0.9)])
def test_whatever_the_verifiers_level_the_top_rung_is_presumed_to_win_a_dispute(scores, lower, top):
    finals = [(1, 1), (1, 2), ("unknown to me", "I cannot tell.")]
    found = ungraded(scores, [(SUM, (lower, ours), (top, theirs)) for ours, theirs in finals])
    agreed, disputed, not_compared = np.diff(presumed_right(found, scores)).ravel()
    assert agreed == 0 and disputed == pytest.approx(0.36, abs=0.01) and not_compared > 0
