import asyncio
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.errors import VerifierError
from jedi_ladder.ladder.policy import assess
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.load import BUNDLED, load_verifier

TASK = Task.of("Which metal is liquid at room temperature?\nA. Iron\nB. Mercury\nC. Tin\nD. Zinc")
PLAIN = Answer("Mercury melts at -39 C, so it is liquid at room temperature. The answer is (B).")
LOST = Answer("I am not sure. Maybe it is tin, or perhaps none of the options is right. " * 12)


@pytest.mark.parametrize("name", ["evidence", "lm", "full"])
def test_each_bundled_verifier_prefers_a_plain_answer_to_a_lost_one(name):
    verifier = load_verifier(name)
    cut = Answer(PLAIN.text, finish="length")
    plain, lost, cut = (asyncio.run(assess(verifier, TASK, answer)) for answer in (PLAIN, LOST, cut))
    assert 1 > plain.p_correct > lost.p_correct > cut.p_correct == 0
    assert name == "lm" or "it hedges" in lost.reasons


@pytest.fixture(scope="module")
def evidence():
    return load_verifier("evidence")


@given(st.text(), st.text())
def test_any_text_gets_a_probability_and_a_reason(evidence, task, answer):
    score = asyncio.run(evidence.score(Task.of(f"?{task}"), Answer(answer)))
    assert 0 < score.p_correct < 1 and score.reasons


def test_a_bare_number_is_not_accepted_for_being_short(evidence):
    assert asyncio.run(evidence.score(Task.of("What is 37 x 48?"), Answer("1676"))).p_correct < 0.7


def test_changed_weights_are_refused(tmp_path):
    file = shutil.copytree(BUNDLED / "evidence", tmp_path / "mine") / "evidence.json"
    weights = json.loads(file.read_text())
    weights["weight"][0] += 1
    file.write_text(json.dumps(weights))
    with pytest.raises(VerifierError, match="not fitted for this model"):
        load_verifier(str(file.parent))
