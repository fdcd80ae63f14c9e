import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.decide.questions import Choice, Rating
from jedi_ladder.decide.readings import softmax
from jedi_ladder.decide.temperatures import fit_temperature, tempered


def test_answers_match_values_worked_out_by_hand():
    choice = Choice(type="choice", criteria=dict.fromkeys("abc")).answer([0.1, 0.7, 0.2])
    assert (choice["choice"], choice["confidence"]) == ("b", pytest.approx(0.55))
    rating = Rating(type="score", criteria=["low", {"some": 1}, "high"]).answer([0.1, 0.1, 0.8])
    assert (rating["score"], rating["confidence"]) == pytest.approx((1.7, 1 - 0.3 / (2 / 3)))
    assert rating["legend"] == {"0": "low", "1": {"some": 1}, "2": "high"}
    assert Choice(type="choice", criteria={"only": None}).answer([1.0])["confidence"] == 1


@given(st.lists(st.floats(-800, 800), min_size=2, max_size=10), st.floats(0.05, 50))
def test_any_logits_give_answers_in_range(logits, temperature):
    chances = tempered(softmax(np.array(logits)), temperature).tolist()
    names = list(map(str, range(len(logits))))
    rating = Rating(type="score", criteria=names).answer(chances)
    choice = Choice(type="choice", criteria=dict.fromkeys(names)).answer(chances)
    assert sum(chances) == pytest.approx(1)
    assert 0 <= rating["score"] <= len(logits) - 1 + 1e-9
    assert 0 <= rating["confidence"] <= 1 and 0 <= choice["confidence"] <= 1


def test_a_known_temperature_is_found():
    chance = np.random.default_rng(0)
    logits = chance.normal(0, 3, (1500, 4))
    examples = [(softmax(row), chance.choice(4, p=softmax(row / 2.5))) for row in logits]
    assert fit_temperature(examples) == pytest.approx(2.5, rel=0.1)


def test_a_few_right_answers_do_not_give_certainty():
    chances = np.array([0.7, 0.3])
    assert 0.9 < tempered(chances, fit_temperature([(chances, 0)] * 20))[0] < 0.99
