"""Extraction alone: no sandbox, and nothing runs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jedi_ladder.grading.code import extract_code
from jedi_ladder.grading.code_tests import runnable_tests

GOOD = "def twice(n):\n    return 2 * n\n"
DRAFT = "def twice(n):\n    return n + 2\n"
TESTS = "assert twice(3) == 6"
STUB = 'def twice(n):\n    """Return n doubled."""\n'
ESCAPED = GOOD.replace("\n", "\\n")
PROSE = ["Here's how (briefly:", "It doesn't need \"much.", "Done", "Output: 6", "**Note**", "1. Double it"]
DEMOS = [
    "print(twice(2))",
    "assert twice(2) == 5",
    "assert twice(\n1,\n) == 2",
    "assert twice(2) == (4",
    "n = int(input())\nprint(twice(n))",
    "result = twice(4)\nshown = result + 1",
    "twice = twice(4)",
    "sum = twice(4)",
    "for k in range(3):\n    print(twice(k))",
    "if __name__ == '__main__':\n    import sys\n    sys.exit(twice(0))",
    "def main():\n    print(twice(int(input())))\n\nmain()",
    ">>> twice(2)\n4",
    "import numpy as np",
    "from solution import nothing",
    "def test_twice():\n    assert twice(",
]


def fenced(code, language="python"):
    return f"```{language}\n{code}```\n"


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        GOOD.replace("\n", "\r\n"),
        fenced(GOOD),
        fenced(GOOD, "text"),
        f"~~~py\n{GOOD}~~~",
        f"Sure:\n```python\n{GOOD}",
        f"{GOOD}```\nThat's all.",
        f"Here: ```python\n{GOOD.rstrip()}``` and no more.",
        f"```python {GOOD}```",
        f"Use this.\n{GOOD}It doubles n.",
        "1. Write it:\n   ```python\n   def twice(n):\n       return 2 * n\n   ```\n2. Call it.",
        f"Final answer: {GOOD}",
        f"It is `{GOOD.rstrip()}`.",
        fenced("pip install doubling\n", "bash") + fenced(GOOD) + fenced("twice(3)\n") + fenced("6\n", ""),
        fenced(DRAFT) + "Wait, that adds. Fixed:\n" + fenced(GOOD),
        fenced("def twice(n):\n    return (2 *\n") + "Sorry:\n" + fenced(GOOD),
        fenced("import numpy\n\ndef twice(n):\n    return numpy.add(n, n)\n") + "Or:\n" + fenced(GOOD),
        fenced(GOOD) + "Its signature is\n" + fenced("def twice(n):\n    ...\n"),
        f"<think>{fenced(DRAFT)}</think>{GOOD}",
        f'{{"reasoning": "Not {DRAFT!r}.", "answer": "{ESCAPED}"}}',
        fenced(f'{{"answer": "```python\\n{ESCAPED}```", "reasoning": "easy"}}\n', "json"),
        f'{{"reasoning": "a "quoted" word", "answer": "{GOOD}"}}',
        f'{{"code": "{ESCAPED}',
        f'Here is the JSON: {{"answer": "{ESCAPED}"}}',
        f'{{"reasoning": "So:\\n{ESCAPED}That is it.", "answer": "see above"}}',
        "    return 2 * n\n",
        "return 2 * n",
        "The body is\n" + fenced("    return 2 * n\n"),
        *(f"{GOOD}\n{demo}\n" for demo in DEMOS),
    ],
)
def test_the_solution_is_found(reply):
    assert extract_code(reply, prompt=STUB, tests=TESTS) == GOOD


@pytest.mark.parametrize("reply", ["", "I can't.", "import os", fenced("print(6)\n"), f"<think>{GOOD}"])
def test_a_reply_with_no_solution_has_no_code(reply):
    assert extract_code(reply, prompt=f"Speed this up:\n{GOOD}", tests=TESTS) is None


@pytest.mark.parametrize(
    "code",
    [
        'def twice(n):\n    """Use:\n```python\ntwice(1)\n```\n    """\n    return 2 * n\n',
        'def twice(n):\n    return {"answer": "```"}\n',
        "def twice(\n    n,\n):\n# a comment at the margin\n    return 2 * \\\nn\n",
        "from functools import cache\n\n@cache\n@cache\ndef twice(n):\n    return 2 * n\n",
        "try:\n    import numpy\nexcept ImportError:\n    numpy = None\n\n" + GOOD,
        "import sys\n\nsys.setrecursionlimit(5000)\n\n" + GOOD,
        "import sys\n\n" + GOOD + "\nsys.exit(0)\n",
        "twice = lambda n: 2 * n\n",
        "def by(k):\n    return lambda n: k * n\n\ntwice = by(2)\n",
        GOOD + "\ndef keep(f):\n    return f\n\ntwice = keep(twice)\n",
        "T = {}\n\ndef fill():\n    T[3] = 6\n\nfill()\n\ndef twice(n):\n    return T[n]\n",
        "def add(a):\n    return a + a\n\nT = []\n\nfor k in range(9):\n    T.append(add(k))\n\n"
        "twice = T.__getitem__\n",
    ],
)
def test_a_whole_solution_is_left_alone(code):
    assert extract_code(fenced(code), tests=TESTS) == code


def test_a_broken_last_revision_is_the_answer():
    broken = "def twice(n):\n    return (2 * n\n"
    assert extract_code(fenced(GOOD) + "Better:\n" + fenced(broken), tests=TESTS) == broken


def test_blocks_add_up_but_sample_output_does_not():
    parts = ["import math\n", "K = 2\n\ndef twice(n):\n    return math.floor(K * n + Z)\n", "Z = 0\n"]
    assert extract_code("Then\n".join(map(fenced, [*parts, "K = 9\n"])), tests=TESTS) == "\n".join(parts)


@pytest.mark.parametrize(
    "head", [STUB, "def twice(n):\n", "def twice(n):\n    pass\n", "def twice(n): ...\n"]
)
@pytest.mark.parametrize(
    "body", ["    m = n\n    return m + n", "m = n\n    return m + n", "m = n\nreturn m + n"]
)
def test_a_body_goes_under_the_prompts_signature(head, body):
    assert extract_code(body, prompt=head) == "def twice(n):\n    m = n\n    return m + n\n"


def test_the_prompt_supplies_what_is_used_and_no_more():
    used = "from math import floor\n\nK = 2\n\ndef scale(n):\n    return floor(K * n)\n"
    prompt = "Given\n" + fenced(used + "import pandas\nopen(K)\n") + "complete\n" + fenced(STUB) + TESTS
    reply = "from __future__ import annotations\ndef twice(n):\n    return scale(n)\n"
    assert extract_code(reply, prompt=prompt, tests=TESTS) == reply.replace("\ndef", f"\n\n{used}\ndef")


def test_a_helper_that_the_tests_call_stays_the_prompts():
    half = "def half(n):\n    return n / 2\n"
    reply = "def half(n):\n    return 1\n" + GOOD
    assert extract_code(reply, prompt=half + STUB, tests="assert half(twice(1)) == 1") == f"{half}\n{GOOD}"


def test_the_prompts_own_function_earns_the_reply_nothing():
    other = "def other():\n    return 0\n"
    assert extract_code(other, prompt=f"Speed this up:\n{GOOD}", tests=TESTS) == other


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    before=st.lists(st.sampled_from([*PROSE, "```", "```python", DRAFT])),
    after=st.lists(st.sampled_from([*PROSE, "```", "```python"])),
    demo=st.sampled_from(DEMOS),
)
def test_prose_and_stray_fences_change_nothing(before, after, demo):
    assert extract_code("\n".join([*before, GOOD, demo, *after]), tests=TESTS) == GOOD


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.sampled_from([GOOD, STUB, *"\n\t (\"'`\\#@:=;\0\r\f\ud800é", '"""', "```", "return 1", "def f("])
    )
)
def test_any_text_is_safe_to_read(pieces):
    text = "".join(pieces)
    code = extract_code(text, prompt=text[::-1] + STUB, tests=text)
    assert code is None or "def " in code


@pytest.mark.parametrize(
    "tests", ["", "assert (", "def check(f):\n    assert f(1)", "def test_it(tmp_path): 1"]
)
def test_tests_that_cannot_check_anything_are_refused(tests):
    assert runnable_tests(tests) is None
