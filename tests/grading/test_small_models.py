"""Ways in which small models word a short answer."""

import pytest

from jedi_ladder.grading.latex import LatexComparer
from jedi_ladder.grading.text import grade_text


@pytest.mark.parametrize(
    ("kind", "prompt", "gold", "reply", "label"),
    [
        ("exact", "Where is Kyoto?", "Japan", "Kyoto is in Japan. Final answer:", "correct"),
        ("exact", "Where is Kyoto?", "Japan", "Kyoto is in Japan.\n\n**Final answer:**", "correct"),
        ("exact", "Where is Kyoto?", "Japan", "Kyoto is in China. Final answer:)", "wrong"),
        ("num", "How many legs has an ant?", "6", "An ant has 6 legs. Final answer.", "correct"),
        ("num", "How many legs has an ant?", "6", "6 is the final answer.", "correct"),
        ("exact", "What is cider made from?", "apple", "Cider is made from apples.", "correct"),
        ("exact", "Give the singular of apples.", "apple", "Final answer: apples", "wrong"),
        ("exact", "Give the plural of apple.", "apples", "Final answer: apple", "wrong"),
        ("exact", "What makes bile?", "liver", "The liver, a large organ, makes bile.", "correct"),
        ("exact", "Name the fruit.", "pear", "Final answer: a pear, a plum, a fig", "wrong"),
        ("exact", "Name the fruit.", "pear", "Final answer: pear, a plum or a fig", "wrong"),
        ("num", "In what year did it open?", "1937", "Final answer: It opened on May 27, 1937.", "correct"),
        ("num", "In what year did it open?", "1937", "Final answer: 1936, 1937", "wrong"),
    ],
)
def test_short_answers(kind, prompt, gold, reply, label):
    with LatexComparer(1) as latex:
        assert grade_text(reply, kind=kind, prompt=prompt, gold=gold, latex=latex).label == label
