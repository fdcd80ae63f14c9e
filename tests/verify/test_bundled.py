import asyncio
import json
import shutil
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.errors import VerifierError
from jedi_ladder.ladder.policy import ALONE, Setting, assess
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.load import BUNDLED, load_verifier

PENCILS = "A shop sells pencils at 3 for $1.20. How much do 15 pencils cost, in dollars?"
RIGHT = "15 / 3 = 5 groups. 5 x 1.20 = 6.00. Final answer: 6"
SLIP = "15 / 3 = 5 groups. 5 x 1.20 = 5.00. Final answer: 5"
bundled = cache(load_verifier)
both = pytest.mark.parametrize("name", ["evidence", "full"])


def score(name, task, answer, setting=ALONE, **facts):
    return asyncio.run(assess(bundled(name), Task.of(task), Answer(answer, **facts), setting))


@both
def test_a_right_worked_answer_passes(name):
    assert score(name, PENCILS, RIGHT).p_correct > 0.8


@both
def test_an_answer_that_is_cut_off_fails(name):
    assert score(name, PENCILS, RIGHT[:28], finish="length").p_correct < 0.1


@both
def test_a_slip_fails_and_is_named(name):
    slip = score(name, PENCILS, SLIP)
    assert slip.p_correct < 0.3 and "5 x 1.20 is 6, not 5.00" in slip.reasons


@pytest.mark.parametrize("name", ["evidence", "lm", "full"])
def test_a_plain_answer_beats_a_lost_one(name):
    task = "Which metal is liquid at room temperature?\nA. Iron\nB. Mercury\nC. Tin\nD. Zinc"
    plain = score(
        name, task, "Mercury melts at -39 C, so it is liquid at room temperature. The answer is (B)."
    )
    lost = score(name, task, "I am not sure. Maybe it is tin, or perhaps none of the options is right. " * 12)
    assert 1 > plain.p_correct > lost.p_correct > 0


def test_an_earlier_answer_counts_for_or_against():
    same, other = (Setting([Answer(f"They cost {x} dollars. Final answer: {x}")]) for x in ("6.0", "18"))
    agreeing, alone, differing = (
        score("evidence", PENCILS, RIGHT, x).p_correct for x in (same, ALONE, other)
    )
    assert agreeing > alone > differing


@pytest.mark.parametrize("answer", [RIGHT, SLIP])
def test_on_a_ladder_the_language_model_runs_only_near_the_threshold(answer):
    whole, alone = (score(name, PENCILS, answer) for name in ("full", "evidence"))
    assert whole.p_correct != alone.p_correct
    for threshold, expected in ((alone.p_correct, whole), (0.001, alone), (0.999, alone)):
        setting = replace(ALONE, decision=threshold.__le__)
        assert score("full", PENCILS, answer, setting).p_correct == pytest.approx(expected.p_correct)


@given(st.text(), st.text())
def test_any_text_gets_a_probability_and_a_reason(task, answer):
    found = asyncio.run(bundled("evidence").score(Task.of(f"?{task}"), Answer(answer)))
    assert 0 < found.p_correct < 1 and found.reasons


def test_a_bare_number_is_not_accepted_for_being_short():
    assert score("evidence", "What is 37 x 48?", "1676").p_correct < 0.7


def test_changed_weights_are_refused(tmp_path):
    file = shutil.copytree(BUNDLED / "evidence", tmp_path / "mine") / "evidence.json"
    weights = json.loads(file.read_text())
    weights["context"]["agrees_value"] += 1
    file.write_text(json.dumps(weights))
    with pytest.raises(VerifierError, match="not fitted for this model"):
        load_verifier(str(file.parent))


def test_the_weights_stay_small():
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*")) < 20e6
