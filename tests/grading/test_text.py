"""Gold, reply, verdict."""

import pytest

from jedi_ladder.grading.latex import LatexComparer
from jedi_ladder.grading.text import grade_text

RIGHT, WRONG, UNGRADED = "correct", "wrong", "ungraded"


@pytest.fixture(scope="module")
def verdict():
    with LatexComparer(1) as latex:
        yield (
            lambda gold, reply, kind, prompt="": (
                grade_text(reply, kind=kind, prompt=prompt, gold=gold, latex=latex).label
            )
        )


# A number must be graded alike under `num` and `math`.
NUMBERS = [
    # dress
    ("73", "Final answer: **73**", RIGHT),
    ("73", "**Final answer:** 73", RIGHT),
    ("73", "**Final Answer**: *73*.", RIGHT),
    ("73", "**Final answer: 73**", RIGHT),
    ("73", "Final answer: __73__", RIGHT),
    ("73", "Final answer: `73`", RIGHT),
    ("73", 'Answer: "73"', RIGHT),
    ("73", "Final answer: [73]", RIGHT),
    ("73", "Final answer: ７３", RIGHT),
    ("29", "Final answer: $29.00", RIGHT),
    ("29", r"Final answer: $\$29.00$", RIGHT),
    ("29", "Final answer: 29 €", RIGHT),
    ("29", "Final answer: USD 29", RIGHT),
    ("29", "Final answer: $29.50", WRONG),
    ("290", "Final answer: 29.0", WRONG),
    ("12", "Final answer: 12 km/h", RIGHT),
    ("12", "Final answer: 12cm²", RIGHT),
    ("12", "Final answer: 12 m", RIGHT),
    ("12", "Final answer: 12°C", RIGHT),
    ("12", "Final answer: about 12 square feet per room", RIGHT),
    ("12", "Final answer: ~12", RIGHT),
    ("12", "Final answer: ≈ 12", RIGHT),
    ("12", r"\boxed{12 \text{ cm}^2}", RIGHT),
    ("2", r"\boxed{12 \text{ cm}^2}", WRONG),
    ("12", "Final answer: <b>12</b> 🎉<|im_end|>", RIGHT),
    ("12", "Final answer: 12-year-old", RIGHT),
    ("12000", "Final answer: $12k", RIGHT),
    # spellings
    ("1,234,500", "Final answer: 1234500", RIGHT),
    ("1234500", "Final answer: 1,234,500 bolts", RIGHT),
    ("1234500", "Final answer: 1\u202f234\u202f500", RIGHT),
    ("1234500", "Final answer: 12,34,500", RIGHT),
    ("12000", r"\boxed{12{,}000}", RIGHT),
    ("12000", r"\boxed{12,\!000}", RIGHT),
    ("12000", r"\boxed{12\,000}", RIGHT),
    ("1500000", "Final answer: $1.5 million", RIGHT),
    ("1.5", "Final answer: $1.5 million", WRONG),
    ("0.5", "Final answer: 1/2", RIGHT),
    ("1/2", "Final answer: .5", RIGHT),
    ("2", "Final answer: 1/2", WRONG),
    ("2.5", "Final answer: 2 1/2 cups", RIGHT),
    ("2.5", "Final answer: 2½", RIGHT),
    ("2.5", r"\boxed{2\dfrac{1}{2}}", RIGHT),
    ("-0.75", r"\boxed{-\frac34}", RIGHT),
    ("1/3", "Final answer: 0.3333", RIGHT),
    ("1/3", "Final answer: 0.3", WRONG),
    ("1/3", "Final answer: 0.3334", WRONG),
    ("0.3", "Final answer: 0.30000000000000004", RIGHT),
    ("1000000000000000", "Final answer: 1000000000000001", WRONG),
    ("25", "Final answer: 25%", RIGHT),
    ("0.25", "Final answer: 25 percent", RIGHT),
    ("25%", "Final answer: 0.25", RIGHT),
    ("25%", "Final answer: 0.25%", WRONG),
    ("25", "Final answer: 0.25", WRONG),
    ("-8", "Final answer: −8", RIGHT),
    ("-8", "Final answer: -$8", RIGHT),
    ("-8", "Final answer: $-8$", RIGHT),
    ("-8", "Final answer: negative eight", RIGHT),
    ("8", "Final answer: -8", WRONG),
    ("8", "Final answer:\n- 8 hens", RIGHT),
    ("0", "Final answer: -0.0", RIGHT),
    ("32000", "Final answer: 3.2e4", RIGHT),
    ("0.00032", "Final answer: 3.2 × 10⁻⁴ g", RIGHT),
    ("32000", "Final answer: 3.2 x 10^4", RIGHT),
    ("32000", r"\boxed{3.2 \times 10^{4}}", RIGHT),
    ("1024", "Final answer: 2**10", RIGHT),
    ("42", "Final answer: forty-two", RIGHT),
    ("105", "She has one hundred and five stamps.", RIGHT),
    ("2/3", "Final answer: two-thirds", RIGHT),
    ("2.5", "Final answer: two and a half hours", RIGHT),
    ("1", "No one could work that out.", WRONG),
    # false matches
    ("0.0000001", "Final answer: 0.0000002", WRONG),
    ("0", "Final answer: 1e-12", WRONG),
    ("1e-20", "Final answer: 10^{-21}", WRONG),
    ("1e-20", "Final answer: 10^{-20}", RIGHT),
    ("3", "Final answer: ±3", WRONG),
    ("-3", "Final answer: +/-3", WRONG),
    ("3", r"\boxed{3 \pm 1}", WRONG),
    ("3", "Final answer: 1, 2, 3", WRONG),
    ("123", "Final answer: 1,2,3", WRONG),
    ("3", "Final answer: 3 or 4", WRONG),
    ("4", "Final answer: 3 days or maybe 4 days", WRONG),
    ("4", "Final answer: between 3 and 4", WRONG),
    ("3", "Final answer: 3 cats and 4 dogs", WRONG),
    ("4", r"\boxed{3} or \boxed{4}", WRONG),
    ("0.5", "Final answer: 1/2 or 50%", RIGHT),
    ("4", "Final answer: 4:30", WRONG),
    ("30", "The train leaves at 4:30.", WRONG),
    ("2/15", "Final answer: 4:30", WRONG),
    ("4:30", "Final answer: 2:15", WRONG),
    ("4:30 pm", "Final answer: 04:30 P.M.", RIGHT),
    ("4:30 pm", "Final answer: 4:30 am", WRONG),
    ("4", "Final answer: 4:00 pm", RIGHT),
    ("5", "Final answer: 5x + 1", WRONG),
    ("5", "Final answer: 5√3", WRONG),
    ("5", "Final answer: 5π", WRONG),
    ("5", "Final answer: not 5", WRONG),
    ("5", "Final answer: more than 5", WRONG),
    ("5", "Final answer: > 5", WRONG),
    ("5", "Final answer: x > 5", WRONG),
    ("2", "Final answer: 2 hours 30 minutes", WRONG),
    # where the answer stands
    ("18", "Final answer:\n\n18\n\nI checked it 2 times.", RIGHT),
    ("18", "### Final Answer\n**18**\nThat took 3 steps.", RIGHT),
    ("18", "Final answer:\n\\[\n18\n\\]\nThat took 3 steps.", RIGHT),
    ("18", "Final answer: 18. That took 3 steps.", RIGHT),
    ("18", "Final answer: 18 dollars for 9 eggs", RIGHT),
    ("18", "Final answer: 18 (9 × 2)", RIGHT),
    ("18", "Final answer: 18, because 20 - 2 = 18 and 9 + 1 = 10", RIGHT),
    ("18", "Final answer: 18, not 20", RIGHT),
    ("18", "Final answer: 9 eggs * 2 dollars = 18 dollars", RIGHT),
    ("18", "Final answer: x = 18", RIGHT),
    ("18", "Final answer: After 3 days she has 18 shells.", RIGHT),
    ("18", "9 * 2 = <<9*2=18>>18\n#### 18", RIGHT),
    ("9 * 2 = 18 in all, for 3 days.\n#### 18", "18", RIGHT),
    ("18", "<answer>18</answer> after 3 tries", RIGHT),
    ("18", "She earns **$18** over 7 days.", RIGHT),
    ("18", "So the total is 18 for all 7 days.\n\nLet me know if you want 2 more examples!", RIGHT),
    ("18", "18\n\nShe sells 9 eggs at 2 dollars.", RIGHT),
    ("18", "答案是18。", RIGHT),
    ("18", "Answer: She has 9 eggs. Each is $2. So she makes 18 dollars.", RIGHT),
    ("18", 'I will end with "Final answer: <number>".\n9 * 2 = 18\nSo it is 18.', RIGHT),
    ("18", "Final answer: 18\n\nQuestion: How many legs have 3 cats?\nAnswer: 12", RIGHT),
    ("18", "I'm not sure, but I think it's 18.", RIGHT),
    # revisions
    ("14", "Final answer: 12\nI slipped there.\nFinal answer: 14", RIGHT),
    ("12", "Final answer: 12\nI slipped there.\nFinal answer: 14", WRONG),
    ("14", r"\boxed{12} But 7 doubled is more than that, so the answer is 14.", RIGHT),
    ("14", r"The answer is 12. Let me redo it: \boxed{14}", RIGHT),
    ("14", "Final answer: 12. Wait, that's off. Actually, it's 14.", RIGHT),
    ("14", "Final answer: 12\nCorrection: 14", RIGHT),
    ("12", "Final answer: 12. Wait, let me check: 12 / 2 = 6. Good.", RIGHT),
    ("12", "Final answer: 12. If she had two more, the answer would be 14.", RIGHT),
    ("12", "Final answer: 12. This answer is based on 3 facts.", RIGHT),
    ("4", "Answer: 1\nAnswer: 2\nAnswer: 3\nAnswer: 4", WRONG),
    ("14", "The answer is 12. Wait, I made an error. 7 * 2 = 14. So she has 14.", RIGHT),
    ("12", "The answer is 12. I made a mistake in step 2, but it cancels out.", RIGHT),
    ("14", "Final answer: 12... no wait, 14", RIGHT),
    ("14", "Final answer: ~~12~~ 14", RIGHT),
    # thinking
    ("7", "<think>Final answer: 9</think>It is 7.", RIGHT),
    ("9", "<think>Final answer: 9</think>It is 7.", WRONG),
    ("9", "The answer is 9?</think>I give up.", WRONG),
    ("9", "<think>The answer is 9", WRONG),
    ("7", "Right.\n<think>The answer is 9</think>\n7", RIGHT),
    # JSON and fences
    ("7", '{"reasoning": "the answer is 9, no", "answer": "7"}', RIGHT),
    ("7", '{"answer": 7, "reasoning": "at first the answer is 9"}', RIGHT),
    ("7", '```json\n{"reasoning": "a "quoted"\nline", "final_answer": "$7"}', RIGHT),
    ("7", "{'answer': '7', 'steps': 2}", RIGHT),
    ("7", '{"reasoning": "3 + 4", "answer": "7', RIGHT),
    ("7", '{"answer": 7 pears}', RIGHT),
    ("7", '{"answer": {"value": 7}}', RIGHT),
    ("7", '{"answer": 9}\nSorry:\n```\n{"answer": 7}\n```', RIGHT),
    ("7", '{"answer": 7}\nThe answer is a count of 2 baskets.', RIGHT),
    ("7", '{"reasoning": "3 + 4.\\nFinal answer: 7"}', RIGHT),
    ("7", '{"reasoning": "First, 3 + 4 = 7', WRONG),
    ("7", '{"reasoning": "3 + 4 = 7", "answer": null}', WRONG),
    ("0.5", r'{"answer": "\frac{1}{2}"}', RIGHT),
    ("0.5", r'{"answer": "\\frac{1}{2}"}', RIGHT),
    ("7", "```\n3 + 4\n```\nFinal answer:\n```text\n7\n```", RIGHT),
    ("7", "Final answer:\n```\n7", RIGHT),
    ("7", "```\n7\n```", RIGHT),
    ("7", '{"steps": 2, "result": 7}', RIGHT),
    # no answer
    ("7", "", WRONG),
    ("7", "Final answer:", WRONG),
    ("7", "I'm sorry, I can't help with those 7 items.", WRONG),
    ("7", "3 + 4 = 7. Final answer: cannot be determined", WRONG),
    ("7", "First, 3 + 4 = 7 and then", WRONG),
    ("7", "Final answer: 7/0", WRONG),
    ("7", "Final answer: \ud83d", WRONG),
    ("", "Final answer: 7", UNGRADED),
]


@pytest.mark.parametrize("kind", ["num", "math"])
@pytest.mark.parametrize(("gold", "reply", "expected"), NUMBERS)
def test_numbers(verdict, kind, gold, reply, expected):
    assert verdict(gold, reply, kind) == expected


@pytest.mark.parametrize(
    ("gold", "reply", "as_num", "as_math"),
    [
        ("4", "Final answer: 4!", RIGHT, WRONG),
        ("-1", "Final answer: 3-4", WRONG, RIGHT),
        ("4", "4h", RIGHT, WRONG),
    ],
)
def test_num_reads_prose_where_math_reads_symbols(verdict, gold, reply, as_num, as_math):
    assert (verdict(gold, reply, "num"), verdict(gold, reply, "math")) == (as_num, as_math)


def test_an_unmarked_result_is_not_a_number_from_the_question(verdict):
    prompt = "How many rolls does a baker make in 6 hours?"
    assert verdict("90", "The baker makes 90 rolls in 6 hours.", "num", prompt) == RIGHT


@pytest.mark.parametrize("gold", ["plenty", "3 or 4", "2x + 1"])
def test_num_gold_must_be_a_number(verdict, gold):
    assert verdict(gold, "Final answer: 3", "num") == UNGRADED


@pytest.mark.parametrize(
    ("gold", "reply", "expected"),
    [
        (r"\frac{\sqrt{2}}{2}", r"\boxed{\frac{1}{\sqrt 2}}", RIGHT),
        (r"2\sqrt{3}", "Final answer: sqrt(12)", RIGHT),
        (r"2\sqrt{3}", "Final answer: 2√3 ≈ 3.46", RIGHT),
        (r"2\sqrt{3}", "Final answer: 3.46", WRONG),
        (r"\sqrt{6}", "Final answer: sqrt(2*(1+2))", RIGHT),
        (r"2\sqrt{3}", r"So the side $s$ of the square is $2\sqrt{3}$ units.", RIGHT),
        (r"4\pi", "Final answer: 4*pi square metres", RIGHT),
        (r"4\pi \text{ cm}^2", "Final answer: 4π", RIGHT),
        (r"60^\circ", "Final answer: 60 degrees", RIGHT),
        ("120", r"\boxed{5!}", RIGHT),
        ("x^2+2x+1", r"The answer is $(x+1)^2$.", RIGHT),
        ("x^2+2x+1", r"The answer is $(x-1)^2$.", WRONG),
        ("2ab + bc", r"\boxed{bc + 2ab}", RIGHT),
        ("a + b", r"\boxed{b + a}", RIGHT),
        ("n", r"\boxed{n}", RIGHT),
        ("2", r"\boxed{2t}", WRONG),
        (r"\sin 2x", r"\boxed{2 \sin x \cos x}", RIGHT),
        (r"\log_2 8", r"\boxed{3}", RIGHT),
        ("y = 2x + 3", r"\boxed{y = 3 + 2x}", RIGHT),
        ("x - y + 4 = 0", "So the line is $x - y + 4 = 0$.", RIGHT),
        ("2 xy", r"\boxed{2}", WRONG),
        ("y = 3", r"\boxed{x = 3}", WRONG),
        ("x = 3", r"\boxed{3}", RIGHT),
        ("3 - 2i", r"\boxed{-2i + 3}", RIGHT),
        ("-2, 5", r"Final answer: $x = 5$ or $x = -2$", RIGHT),
        ("-2, 5", r"\boxed{5} and \boxed{-2}", RIGHT),
        ("-2, 5", r"\boxed{5}", WRONG),
        (r"1 \pm \sqrt{2}", r"\boxed{1+\sqrt2, 1-\sqrt2}", RIGHT),
        (r"1 \pm \sqrt{2}", r"\boxed{1+\sqrt2}", WRONG),
        (r"\pm 3", "Final answer: 3 or -3", RIGHT),
        (r"\pm 3", "Final answer: 3", WRONG),
        ("(1, 2)", r"\boxed{\left( 1, \frac{4}{2} \right)}", RIGHT),
        ("(1, 2)", r"\boxed{(2, 1)}", WRONG),
        ("(1, 2, 3)", r"\boxed{(3, 2, 1)}", WRONG),
        ("[1, 2)", r"\boxed{(1, 2)}", WRONG),
        ("[1, 2)", r"\boxed{1 \le x < 2}", RIGHT),
        (r"(-\infty, 0) \cup (1, \infty)", "Final answer: (1, ∞) ∪ (−∞, 0)", RIGHT),
        (r"\{1, 2\}", r"\boxed{\{2, 1\}}", RIGHT),
        (r"\begin{pmatrix} 1/2 \\ 3 \end{pmatrix}", r"\boxed{\begin{bmatrix}0.5\\3\end{bmatrix}}", RIGHT),
        (r"\begin{pmatrix} 1 \\ 3 \end{pmatrix}", r"\boxed{\begin{pmatrix} 3 \\ 1 \end{pmatrix}}", WRONG),
        (r"\frac{1}{2^{99}}", r"\boxed{\frac{1}{2^{98}}}", WRONG),
        (r"\frac{1}{2^{99}}", r"\boxed{2^{-99}}", RIGHT),
        ("(0.0000001, 1)", r"\boxed{(0.0000002, 1)}", WRONG),
        ("0", r"\boxed{\sin^2 1 + \cos^2 1 - 1}", RIGHT),
        (r"\infty", "Final answer: infinity", RIGHT),
        ("101_2", r"\boxed{101_{2}}", RIGHT),
        ("101_2", r"\boxed{101}", RIGHT),
        ("101_2", r"\boxed{101_3}", WRONG),
        (r"\text{even}", "Final answer: Even.", RIGHT),
        (r"\text{even}", r"\boxed{\text{odd}}", WRONG),
        (r"\text{Nora}", r"\boxed{\text{Aron}}", WRONG),
        (r"\text{(C)}", r"\boxed{C}", RIGHT),
        ("4", "Final answer: no solution", WRONG),
        ("4", r"\boxed{\frac{8}{}}", WRONG),
        (r"\frac{8}{}^", r"\boxed{4}", UNGRADED),
    ],
)
def test_math(verdict, gold, reply, expected):
    assert verdict(gold, reply, "math") == expected


QUESTION = """A gardener finds a pest. I wonder what it is?
A. a red ant
B. a slug
C. E. coli
D. 1,200 aphids
E. I and II
F. 40
G. a slug and a snail
H. a mole
I. a vole
J. none of the above"""


@pytest.mark.parametrize(
    ("gold", "reply", "expected"),
    [
        ("B", "B", RIGHT),
        ("B", "b", RIGHT),
        ("B", "The answer is (B).", RIGHT),
        ("B", "the answer is b.", RIGHT),
        ("B", "Final answer: **(b)**", RIGHT),
        ("B", "Final answer:\n**B. a slug**", RIGHT),
        ("B", r"\boxed{\text{B}}", RIGHT),
        ("B", "Answer: Option B, since A is an insect.", RIGHT),
        ("B", "The answer is B, not C.", RIGHT),
        ("B", "The answer is B, I think.", RIGHT),
        ("B", "The answer is (B). (A) is wrong, and so is (H).", RIGHT),
        ("B", "B. It leaves a trail. A mole does not.", RIGHT),
        ("B", "I would go with B.", RIGHT),
        ("B", "I think it's B.", RIGHT),
        ("B", "So B is the correct choice.", RIGHT),
        ("B", "It is not (A), but (B).", RIGHT),
        ("B", '{"reasoning": "not (A)", "answer": "B"}', RIGHT),
        ("(B)", "Final answer: B", RIGHT),
        ("b", "Final answer: B", RIGHT),
        ("a slug", "Final answer: B", RIGHT),
        ("B", "Final answer: C", WRONG),
        ("B", "Option B is correct.\nOption A is an insect, and option H digs.", RIGHT),
        ("B", "Answer: B, A is an insect", RIGHT),
        ("H", "A. too small\nB. too slow\nH. too large", WRONG),
        # words that look like options
        ("A", "Final answer: A", RIGHT),
        ("I", "The answer is I.", RIGHT),
        ("A", "The answer is A because ants swarm.", RIGHT),
        ("A", "The answer is a mole.", WRONG),
        ("A", "Final answer: A mole", WRONG),
        ("H", "Final answer: A mole", RIGHT),
        ("A", "A gardener could not tell.", WRONG),
        ("I", "Answer: I think it is B.", WRONG),
        ("B", "Answer: I think it is B.", RIGHT),
        ("I", "I cannot answer that.", WRONG),
        ("I", "Final answer: I don't know", WRONG),
        ("B", "B vitamins help plants.", WRONG),
        # options by their words
        ("B", "It must be a slug.", RIGHT),
        ("B", "It is not a slug.", WRONG),
        ("B", "It isn't a slug.", WRONG),
        ("G", "The answer is a slug and a snail.", RIGHT),
        ("C", "Final answer: E. coli", RIGHT),
        ("E", "Final answer: I and II", RIGHT),
        ("D", "Final answer: 1200 aphids", RIGHT),
        ("F", r"\boxed{40.0}", RIGHT),
        ("F", "We get 40 - 3 = 37.", WRONG),
        ("J", "The answer is (None of the above)", RIGHT),
        ("D", "Final answer: 1200", RIGHT),
        # hedges and revisions
        ("B", "The answer is (B) or (H).", WRONG),
        ("B", "The answer is B/H", WRONG),
        ("B", "The answer is either B or H.", WRONG),
        ("B", "Final answer: (B) a slug or (H) a mole", WRONG),
        ("B", "Final answer: a slug or a mole", WRONG),
        ("B, H", "The answers are H and B.", RIGHT),
        ("B", "The answer is not (B).", WRONG),
        ("H", "The answer is (B). Wait, slugs do not dig. The answer is (H).", RIGHT),
        ("H", "The answer is (B). Actually, it's H.", RIGHT),
        ("B", "<think>The answer is (B).</think>The answer is (H).", WRONG),
        ("Z", "Final answer: B", UNGRADED),
        ("a heron", "Final answer: B", UNGRADED),
    ],
)
def test_multiple_choice(verdict, gold, reply, expected):
    assert verdict(gold, reply, "mc", QUESTION) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        "Pick one.\n(A) oak\n(B) elm\nAnswer with a letter.",
        "Pick one.\n- a) oak\n- b) elm",
        "Pick one.\nA)oak\nB)elm",
        "Pick one: (A) oak (B) elm",
        "Example:\nA. elm\nB. ash\nNow pick one.\nA: oak\nB: elm",
    ],
)
def test_layouts_of_options(verdict, prompt):
    assert verdict("B", "Final answer: elm", "mc", prompt) == RIGHT
    assert verdict("(B)", "Final answer: elm", "exact", prompt) == RIGHT


def test_letters_need_no_options(verdict):
    assert verdict("C", "Final answer: C", "mc") == RIGHT


@pytest.mark.parametrize(
    ("gold", "reply", "expected"),
    [
        ("[1, 2]", "Final answer: [1,2]", RIGHT),
        ("[1, 2]", "Final answer: `[1, 2]`.", RIGHT),
        ("[1, 2]", "Final answer: [1, 2] because the last item is popped", RIGHT),
        ("[1, 2]", "Final answer:\n```python\n[\n  1,\n  2,\n]\n```", RIGHT),
        ("[1, 2]", "```python\nassert g([2, 1]) == [1, 2]\n```", RIGHT),
        ("[1, 2]", "The loop sorts [2, 1] in place. So the function returns `[1, 2]`.", RIGHT),
        ("[1, 2]", '{"answer": [1, 2]}', RIGHT),
        ("[1, 2]", "Final answer: [2, 1]", WRONG),
        ("[1, 2]", "Final answer: (1, 2)", WRONG),
        ("[1, 2]", "Final answer: [1, 2.0]", WRONG),
        ("[1, 2]", "Final answer: [1, 2] or [2, 1]", WRONG),
        ("[1, 2]", "Final answer: [1] + [2]", WRONG),
        ("[1]", "Final answer: [True]", WRONG),
        ("{'a': 1, 'b': None}", '{"answer": {"b": null, "a": 1}}', RIGHT),
        ("['a', 'b']", '{"answer": "["a", "b"]"\n}', RIGHT),
        ("{1: 'a'}", "Final answer: {'1': 'a'}", WRONG),
        ("{'a': 1}", '{"a": 1}', RIGHT),
        ("{1, 2}", "Final answer: {2, 1}", RIGHT),
        ("'a b'", 'Final answer: "a b"', RIGHT),
        ("'a b'", "Final answer: a b", RIGHT),
        ("'a b'", "Final answer: 'a  b'", WRONG),
        ("'a b'", "Final answer: 'A b'", WRONG),
        ("'**a**. B'", "Final answer: '**a**. B'", RIGHT),
        ("'cannot say'", "Final answer: 'cannot say'", RIGHT),
        ("''", "Final answer: ''", RIGHT),
        ("''", '{"answer": ""}', RIGHT),
        ("''", "", WRONG),
        ("' a '", '{"answer": " a "}', RIGHT),
        (r"'a\nb'", r'{"answer": "a\nb"}', RIGHT),
        ("'12'", "Final answer: 12", WRONG),
        ("12", "Final answer: '12'", WRONG),
        ("'12'", '{"answer": "12"}', RIGHT),
        ("12", '{"answer": "12"}', RIGHT),
        ("'12'", '{"answer": 12}', WRONG),
        ("12", "Final answer: 12.", RIGHT),
        ("12", "I count twelve objects.", RIGHT),
        ("1,000", "Final answer: 1000", RIGHT),
        ("True", "Final answer: true", RIGHT),
        ("True", "Final answer: 1", WRONG),
        ("True", "The statement is true.", RIGHT),
        ("True", "The statement is not true.", WRONG),
        ("True", "Final answer: True or False", WRONG),
        ("True", "Yes.", RIGHT),
        ("yes", "Yes, bats are mammals. They feed their young on milk.", RIGHT),
        ("yes", "No, although some would say it is true.", WRONG),
        ("yes", "Yes and no.", WRONG),
        ("no", "No, it isn't.", RIGHT),
        ("no", "No one knows.", WRONG),
        ("valid", "Final answer: invalid", WRONG),
        ("valid", "So the argument is valid.", RIGHT),
        ("(B)", "Final answer: B", RIGHT),
        ("(B)", "Final answer: (B) or (C)", WRONG),
        ("] )", "Final answer: ])", RIGHT),
        ("] )", "Final answer: ) ]", WRONG),
        ("ash elm oak", "Final answer: ash, elm, oak", RIGHT),
        ("ash elm", "Final answer: ash elm oak", WRONG),
        ("C", "Final answer: C++", WRONG),
        ("03/04/2021", "The answer is 03/04/2021.", RIGHT),
        ("São Paulo", "Final answer: sao paulo", RIGHT),
        ("the Nile", "Final answer: Nile", RIGHT),
        ("York", "Final answer: New York", WRONG),
        ("St. Louis", "Final answer: St. Louis. It is in Missouri.", RIGHT),
        ("Paris", "Final answer: Paris.", RIGHT),
        ("Paris", "Final answer: **paris**", RIGHT),
        ("Paris", 'Final answer: "Paris"', RIGHT),
        ("Paris", "The capital of France is Paris.", RIGHT),
        ("Paris", "Paris is the capital of France. It lies on a river in the north.", RIGHT),
        ("Paris", "Good question! The capital is Paris. It is lovely in the spring.", RIGHT),
        ("Paris", "Final answer: Paris, France", RIGHT),
        ("Paris", "It is Paris, not Lyon.", RIGHT),
        ("Paris", "It is not Lyon but Paris.", RIGHT),
        ("Paris", "Final answer: Paris\nThe answer is a city on a river.", RIGHT),
        ("Paris", "Final answer: not Paris", WRONG),
        ("Paris", "The capital isn't Paris.", WRONG),
        ("Paris", "Paris is not the capital.", WRONG),
        ("Paris", "Final answer: Paris or Lyon", WRONG),
        ("Paris", "Final answer: Lyon or Paris", WRONG),
        ("Paris", "Final answer: Lyon and Paris", WRONG),
        ("Paris", "Final answer: Paris, Lyon, Nice", WRONG),
        ("Paris", "Final answer: Lyon, Nice, Paris", WRONG),
        ("Paris", "It is Lyon, although Paris is larger.", WRONG),
        ("Paris", "The capital is Lyon, which is south of Paris.", WRONG),
        ("Paris", "The capital is Lyon. Paris is only its largest city.", WRONG),
        ("Paris", "Final answer: Paris Hilton", WRONG),
        ("Paris", "Final answer: Parisian", WRONG),
        ("Paris", "I don't know whether it is Paris.", WRONG),
        (" ", "Paris", UNGRADED),
    ],
)
def test_exact(verdict, gold, reply, expected):
    assert verdict(gold, reply, "exact", "What is the capital of France?") == expected


def test_a_grade_carries_the_extracted_answer_and_a_reason():
    with LatexComparer(1) as latex:
        grade = grade_text("Final answer: **$1,250.50**", kind="num", prompt="", gold="12", latex=latex)
    assert (grade.label, grade.extracted, grade.reason) == (WRONG, "1250.5", "the gold answer is 12")


@pytest.mark.parametrize(
    "reply", ["The answer is (B) cannot be determined.", "Final answer: Cannot be determined"]
)
def test_an_option_may_sound_like_a_refusal(verdict, reply):
    assert verdict("B", reply, "mc", "How many?\nA. 4\nB. cannot be determined") == RIGHT
