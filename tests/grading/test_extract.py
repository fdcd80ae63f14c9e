import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jedi_ladder.grading.compare import same_answer
from jedi_ladder.grading.extract import extract_answer

KINDS = ["num", "math", "mc", "exact"]
PROMPT = "Which?\nA. oak\nB. elm"
quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.mark.parametrize(
    ("kind", "reply", "expected"),
    [
        ("num", "Final answer: **$1,200.50** a year", "1200.5"),
        ("num", "Final answer: 6/8", "3/4"),
        ("num", "Final answer: 12 percent", "12%"),
        ("num", "Final answer: 3 or 4", "3, 4"),
        ("math", r"So $x = \boxed{\dfrac{\pi}{2}}$.", r"\frac{\pi}{2}"),
        ("mc", "It has to be elm.", "B"),
        ("mc", "Final answer: (b) or (a)", "A, B"),
        ("exact", "Final answer: `('a', 1)`", "('a', 1)"),
        ("exact", "Final answer: **Lima**.", "Lima"),
        ("num", "I would rather not say.", None),
        ("code", "Final answer: 3", None),
        ("open", "Final answer: 3", None),
    ],
)
def test_standard_forms(kind, reply, expected):
    assert extract_answer(reply, kind, PROMPT) == expected


def test_extracting_and_comparing_import_nothing_heavy():
    code = "import sys, jedi_ladder.grading.extract, jedi_ladder.grading.compare; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sympy", "math_verify", "torch"} & set(modules.split())


@pytest.mark.parametrize(
    "piece", ["9", "[", "-", "\\boxed{", '"answer": [', "answer is ", " ", "*", "\\", "1,"]
)
def test_a_long_degenerate_reply_does_not_hide_the_answer_after_it(piece):
    reply = "Final answer: " + piece * 20_000
    for kind, answer in zip(KINDS, ["7", "7", "B", "elm"], strict=True):
        assert extract_answer(reply, kind, PROMPT) != answer
        assert extract_answer(f'{reply}\n{{"answer": "{answer}"}}', kind, PROMPT) == answer


FRAGMENTS = [
    "Final answer:",
    "answer is ",
    "\\boxed{",
    '"answer": ',
    "\\frac",
    "\\ud83d",
    "one",
    " or ",
    "e9",
    "²",
]


@pytest.mark.filterwarnings("error")
@quick
@given(
    st.lists(st.sampled_from([*FRAGMENTS, *"{}[]()'\"\\`*$%.,:=/^- \n0179Abx٣\0"]), max_size=14).map("".join)
)
def test_any_answer_can_be_written_out_and_agrees_with_itself(reply):
    for kind in KINDS:
        if (answer := extract_answer(reply, kind, PROMPT)) is not None:
            assert answer.encode().decode() == answer
            assert same_answer(answer, answer, kind)


@quick
@given(
    st.integers(-(10**15), 10**15),
    st.sampled_from(
        ["{}", "{:,}", "**{:,}.00**", "${:,} a day", "\\boxed{{{}}}", "\n\n`{}`\nThat took 3 steps."]
    ),
    st.sampled_from(["num", "math"]),
)
def test_an_integer_survives_its_dress(number, dress, kind):
    assert extract_answer(f"First 2 + 2 = 4. Final answer: {dress.format(number)}", kind) == str(number)


LITERALS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab '\"\\\n*`.:#é", max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.integers(), inner, max_size=2)
    ),
    max_leaves=5,
)


@quick
@given(LITERALS, LITERALS)
def test_a_literal_matches_itself_alone_in_prose_and_in_json(value, other):
    for reply in (f"Final answer: {value!r}", json.dumps({"answer": repr(value)})):
        answer = extract_answer(reply, "exact")
        assert answer == repr(value)
        assert same_answer(repr(other), answer, "exact") == (repr(other) == repr(value))
