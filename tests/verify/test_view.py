import pytest
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder import judge_view
from jedi_ladder.ladder.kinds import infer_kind
from jedi_ladder.ladder.task import Task


def test_the_view_goes_task_answer_facts():
    assert judge_view("What is 6 x 7?", "<think>hm</think>42", "small", None, "max_tokens") == (
        "Task:\nWhat is 6 x 7?\n\nAnswer:\n42\n\n"
        "Model: small\nKind: num\nLength: 2 characters\nCut off: yes\nIs the answer correct?"
    )


def test_long_text_keeps_both_ends():
    view = judge_view("1" * 2500 + "#" * 9 + "2" * 1000, "3" * 1500 + "#" * 9 + "4" * 2500)
    assert "#" not in view and "Length: 4009" in view
    assert all(part in view for part in ("1" * 2500, "2" * 1000, "3" * 1500, "4" * 2500))


@given(st.text(), st.text(), st.text())
def test_the_start_of_the_view_depends_on_the_task_alone(task, one, other):
    start = len(f"Task:\n{task.strip()}\n\nAnswer:\n")
    assert judge_view(task, one, "a")[:start] == judge_view(task, other, "b", "code", "length")[:start]


def test_a_conversation_is_shown_with_its_roles():
    parts = [{"type": "text", "text": "And this?"}, {"type": "image_url", "image_url": {"url": "data:"}}]
    task = Task.of([{"role": "system", "content": "Be brief."}, {"role": "user", "content": parts}])
    assert task.text == "system: Be brief.\n\nuser: And this?"


@pytest.mark.parametrize(
    ("task", "kind"),
    [
        ("Which is a fruit?\nA. Oak\nB. Pear", "mc"),
        ("Pick one: (A) red (B) green (C) blue", "mc"),
        ("Write a Python function that reverses a list.", "code"),
        ("What does this print?\n```python\nprint(1)\n```", "exact"),
        (r"Find $x$ if $\frac{x}{2} = 3$.", "math"),
        ("Pens cost $2 and pads $3. How much are 4 of each?", "num"),
        ("What is 2\N{NO-BREAK SPACE}+\N{NO-BREAK SPACE}2?", "num"),
        ("Tell me about otters.", "open"),
    ],
)
def test_kinds(task, kind):
    assert infer_kind(task) == kind
