import pytest
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.checks import examine
from jedi_ladder.verify.context import check_agreement, check_logprobs
from jedi_ladder.verify.pairs import Pair
from jedi_ladder.verify.reading import Reading

PENCILS = "A shop sells pencils at 3 for $1.20. How much do 15 pencils cost, in dollars?"
METAL = "Which metal is liquid at room temperature?\nA. Iron\nB. Mercury\nC. Tin\nD. Zinc"


def reading(task, answer):
    return Reading(Task.of(task), Answer(answer))


def found(task, answer):
    return examine(reading(task, answer))


@pytest.mark.parametrize(
    ("working", "reason"),
    [
        ("5 x 1.20 = 5.00.", "5 x 1.20 is 6, not 5.00"),
        (r"$5 \times 1.20 = 7$", "is 6, not 7"),
        (r"\frac{15}{3} = 4 groups.", "is 5, not 4"),
        ("$1,200 + $300 = $1,400", "is 1500, not 1400"),
        ("(2 + 3) * 4 = 5 * 4 = 24", "is 20, not 24"),
    ],
)
def test_a_slip_is_named(working, reason):
    assert reason in found(PENCILS, f"{working}\nFinal answer: 5").reasons["slips"]


@pytest.mark.parametrize(
    "working",
    [
        "15 / 3 = 5 and 5 x 1.20 = 6.00.",
        "10 / 3 = 3.33",
        "2 * 30 minutes = 1 hour",
        "3 / 4 = 75%",
        "2x + 3 = 7",
        "17 / 5 = 3 remainder 2",
        "9^9^9^9 = 1",
        "1 / 0 = 2",
        "__import__('os').getcwd() + 1 = 2",
    ],
)
def test_what_is_right_or_cannot_be_worked_out_is_no_slip(working):
    assert "slips" not in found(PENCILS, f"{working}\nFinal answer: 6").features


@given(st.integers(2, 9999), st.sampled_from("+-*"), st.integers(2, 9999), st.integers(0, 9))
def test_a_sum_is_a_slip_exactly_when_it_is_wrong(left, sign, right, error):
    value = {"+": left + right, "-": left - right, "*": left * right}[sign] + error
    features = found(PENCILS, f"We get {left} {sign} {right} = {value}.\nFinal answer: {value}").features
    assert ("slips" in features or "conversions" in features) == bool(error)


@pytest.mark.parametrize(
    ("task", "answer", "feature"),
    [
        (PENCILS, "15 / 3 = 5 groups, and 5 x 1.20 = 6.\nFinal answer: 8", "final_unsupported"),
        (PENCILS, "Pencils are sold in groups, and so we must", "no_final"),
        (PENCILS, "Perhaps 3 x 1.20 = 3.60, but I am not sure.\nFinal answer: 3.60", "hedges"),
        (PENCILS, "3 x 1.20 = 3.60.\nFinal answer: 3.60", "unused_givens"),
        ("What is 37 x 48?", "1676", "slips"),
        ("Name a good film.", "I'm sorry, but I can't help with that.", "refuses"),
        ("Recomienda una película.", "Lo siento, no puedo ayudar con eso.", "refuses"),
        ("Name a good film.", "A good film is a film that is good. " * 12, "loops"),
        (
            "How do I repot a tomato plant?",
            "Compilers translate source code into machine instructions.",
            "unrelated",
        ),
    ],
)
def test_a_flaw_is_found_and_explained(task, answer, feature):
    assert found(task, answer).reasons[feature]


def test_a_refusal_that_was_asked_for_is_none():
    assert "refuses" not in found("Repeat this: I cannot help you.", "I cannot help you.").features


def test_an_option_should_follow_from_the_working():
    working = "Mercury melts at -39 C, so the liquid one is mercury. The answer is ({})."
    right, wrong = (found(METAL, working.format(letter)).features for letter in "BC")
    assert right["option_at_end_lead"] > 0 > wrong["option_at_end_lead"]


def test_prose_and_json_are_read_alike():
    working = "There are 15 / 3 = 5 groups, and they cost 5 x 1.20 = 5.00 in all."
    prose = found(PENCILS, f"{working}\nFinal answer: 5")
    assert found(PENCILS, f'{{"reasoning": "{working}", "answer": "5"}}') == prose


@pytest.mark.parametrize(
    ("earlier", "feature"), [("1/2", "agrees_value"), ("50%", "agrees_value"), ("0.4", "differs_value")]
)
def test_agreement_knows_equal_values(earlier, feature):
    ours, theirs = (
        reading("What is the chance of heads, in 1 toss?", f"Final answer: {x}") for x in ("0.5", earlier)
    )
    assert feature in check_agreement(ours, [theirs], lambda _: 0.0).features


def test_logprobs_are_read_when_there_are_some():
    _, answer = Pair(task="Hi", answer="Hello", logprobs=[-0.5, -1.5]).opened()
    assert check_logprobs(answer).features["logprob_mean"] == -1
    assert not check_logprobs(Answer("Hello")).features
