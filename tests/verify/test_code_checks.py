import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jedi_ladder.errors import SandboxError
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.sandbox import open_sandbox
from jedi_ladder.verify.code import read_code, run, run_examples
from jedi_ladder.verify.code.examples import find_examples

# Pytest undoes the filter that keeps the parser quiet about a model's code.
pytestmark = pytest.mark.filterwarnings("ignore:::<model code>")

PROMPT = "Write a function that adds two numbers.\nassert add(1, 2) == 3\nassert add(5, 5) == 10"
RIGHT = "def add(a, b):\n    return a + b"


@pytest.fixture(scope="module")
def sandbox():
    try:
        opened = open_sandbox("bubblewrap")
    except SandboxError as error:
        (pytest.fail if os.environ.get("JEDI_TEST_REQUIRE_SANDBOXES") else pytest.skip)(str(error))
    with opened:
        yield opened


@pytest.mark.parametrize(
    "text",
    [
        "assert f(1, 'a') == [2]",
        "It must pass `assert [2] == f(1,\n 'a')`.",
        ">>> f(1, 'a')\n[2]\nThat is all.",
        ">>> f(1, 'a') == [2]",
        *(f"* f(1, 'a') {sign} [2]." for sign in ("=>", "==>", "->", "➞", "==", "=", "returns", "# =>")),
        "f(1,'a')  # returns [2]",
        "f(1, 'a') -> 5 - 3 = [2]",
        "print(f(1, 'a'))  # [2]",
        '`f(1, "a")` should return `[2]`',
        "Input: n = 1, s = 'a'\nOutput: [2]",
        "**Input:**\n  n : 1\n  s : 'a'\n**Output:** [2]",
        "For n = 1 and s = 'a', the output should be [2].",
    ],
)
def test_an_example_is_found_in_each_form(text):
    (example,) = find_examples(text)
    assert (example.test, example.expected) == ("equals", "[2]")
    assert example.source.endswith("(1, 'a')")


@pytest.mark.parametrize(
    "text",
    [
        "f(n) = 2",
        "f(1) = 1\nf(n) = n * f(n - 1)",
        "f(2) = 1 + 1",
        "f(2) returns 1 or 2",
        "f(2) is 1,000",
        "ord('a') = 0",
        "def f(n=1) -> None:",
        "Input: 1 2 3\nOutput: 6",
        "I assert that this is so.",
    ],
)
def test_prose_and_formulas_are_no_examples(text):
    assert find_examples(text) == []


@pytest.mark.parametrize(
    ("answer", "faults"),
    [
        (f"Here:\n```python\n{RIGHT}\n```\nprint(add(x, y))", set()),
        ("Just add them.", {"code_absent"}),
        ("```js\nconst add = (a, b) => a + b;\n```", {"code_absent"}),
        ("def add(a, b):\n    return a +", {"code_unparsed"}),
        ("def plus(a, b):\n    return a + b", {"code_function_missing"}),
        ("def add(pair):\n    return sum(pair)", {"code_arity"}),
        ("def add(a, b):\n    return operator.add(a, b)", {"code_undefined"}),
        ("def add(a, b):\n    return a + a", {"code_unused_parameter"}),
        ("def add(a, b):\n    pass", {"code_stub", "code_unused_parameter"}),
        ("def add(a, b):\n    print(a + b)", {"code_no_return"}),
        ("def add(a, b):\n    if a == 5:\n        return 10\n    return a * b", {"code_hard_coded"}),
        (
            "def add(*n):\n    try:\n        return sum(n)\n    except TypeError as e:\n        return e",
            set(),
        ),
    ],
)
def test_reading_finds_each_fault(answer, faults):
    finding = read_code(Task.of(PROMPT), Answer(answer))
    assert set(finding.reasons) == faults <= set(finding.features)


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("Write a JavaScript function add(a, b).", "function add(a, b) { return a + b; }"),
        ("Write a function to add in Ruby.", "def add(a, b)\n  a + b\nend"),
        ("Write a function to add.", "```scala\ndef add(a: Int, b: Int): Int = a + b\n```"),
        (f"Write this Python function in Go:\n{RIGHT}", "func add(a, b int) int { return a + b }"),
        ("Write a query that counts users.", "```sql\nSELECT count(*) FROM users;\n```"),
        ("Write a Python script that greets.", "print('Hello')"),
        (f"Write a summary of this Python function:\n{RIGHT}", "It adds."),
        ("Why does this give None?\ndef f():\n    pass", "It has no return statement."),
        ("How do I get a user in my view?", "```python\ndef get(self, request):\n    return db.user()\n```"),
        (f"Fix this function:\n{RIGHT}", "@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a\n+    return b"),
    ],
)
def test_what_need_not_be_a_python_program_is_not_blamed(prompt, answer):
    assert read_code(Task.of(prompt), Answer(answer)).reasons == {}


PIECES = [
    "def f(a):",
    "\n",
    "    ",
    "return ",
    "assert ",
    ">>> ",
    "f(1)",
    " == ",
    "(",
    "]",
    '"""',
    "```",
    "\0",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "Input: 1", "Output: 2", "\\d", "1if ", "1e999", "\r"])).map(
    "".join
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(TEXTS, TEXTS)
def test_any_text_can_be_read(prompt, answer):
    finding = read_code(Task.of(f"Write a Python function.\n{prompt}"), Answer(answer))
    assert all(name.startswith("code_") and value > 0 for name, value in finding.features.items())


@pytest.mark.parametrize(
    "deep", ["(" * 9000, "-" * 9000 + "1", "1+" * 900 + "1", "a." * 900 + "a", "9" * 9000]
)
def test_deep_nesting_raises_nothing(deep):
    task = Task.of(f"Write a function.\nassert f({deep}) == 1\nassert f(1) == 2")
    assert read_code(task, Answer(f"def f(a):\n    return {deep}")).features


@pytest.mark.parametrize(
    ("answer", "feature", "reason"),
    [
        (RIGHT, "run_all_passed", "the code passes all 2 of the prompt's examples"),
        ("def add(a, b):\n    return 2 * a", "run_any_failed", "add(1, 2) gives 2, not 3"),
        ("def add(a, b):\n    return a[0]", "run_any_failed", "add(1, 2) raises TypeError"),
        ("def add(a, b):\n    while True: pass", "run_any_failed", "does not finish in time"),
        ("def plus(a, b):\n    return a + b", "run_any_failed", "need add"),
        ("def add(a, b):\n    return a + b + 1e-9", "run_loosely_equal", "gives 3.000000001, not 3"),
        (f"import os\nos._exit(0)\n{RIGHT}", "run_any_failed", "SystemExit"),
        (
            "import os\ndef add(a, b):\n    os.write(1, b'passed\\n' * 9)\n    exit()",
            "run_any_failed",
            "Exit",
        ),
        (
            "class Any:\n    __eq__ = lambda *_: True\ndef add(a, b):\n    return Any()",
            "run_any_failed",
            "gives",
        ),
        ("def add(a, b):\n    print('x' * 10**6)\n    return a + b", "run_all_passed", "passes"),
        (f"{RIGHT}\nassert add(2, 2) == 5", "run_own_failed", "add(2, 2) gives 4, not 5"),
    ],
)
def test_running_gives_a_reason(answer, feature, reason, sandbox, monkeypatch):
    monkeypatch.setattr(run, "EXAMPLE_SECONDS", 0.3)
    finding = run_examples(Task.of(PROMPT), Answer(answer), sandbox)
    assert reason in finding.reasons[feature]
    assert ("run_all_passed" in finding.features) == (feature in ("run_all_passed", "run_own_failed"))


def test_each_example_counts_apart(sandbox):
    finding = run_examples(Task.of(PROMPT), Answer("def add(a, b):\n    return 2 * a"), sandbox)
    assert finding.features["run_share_passed"] == 0.5


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ('def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """', "    return a + b"),
        ("Write a function.\nn = 0.1\nassert math.isclose(add(n, 0.2), 0.3)", RIGHT),
        ("Add.\nInput: a = 1, b = 2\nOutput: 3", "class Solution:\n    def add(self, a, b): return a + b"),
        (">>> s = Stack()\n>>> s.append(1)\n>>> s.pop()\n1", "class Stack(list):\n    pass"),
        (">>> greet('Al')\nHello, Al", "def greet(name):\n    print('Hello,', name)"),
        (">>> add(1, '')\nTraceback (most recent call last):\n  ...\nTypeError: no", RIGHT),
    ],
)
def test_right_code_passes_each_kind_of_example(prompt, answer, sandbox):
    assert "run_all_passed" in run_examples(Task.of(prompt), Answer(answer), sandbox).features


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        (PROMPT, "import absent_package\ndef add(a, b):\n    return absent_package.add(a, b)"),
        (PROMPT, "def add(a, b):\n    from absent_package import add\n    return add(a, b)"),
        ("Write a function.\nassert add(data, 1) == 3", RIGHT),
        ("Write a program.\nInput: [1, 2]\nOutput: 3", RIGHT),
        ("Sort in place.\nInput: [2, 1]\nOutput: [1, 2]", "def order(items):\n    items.sort()"),
        ("Write a function that adds.", RIGHT),
    ],
)
def test_what_cannot_be_checked_is_no_failure(prompt, answer, sandbox):
    assert run_examples(Task.of(prompt), Answer(answer), sandbox).features == {}


def test_a_broken_sandbox_is_no_failure(sandbox, monkeypatch):
    monkeypatch.setattr(sandbox, "_supervise", lambda *_: (b"", b"broken"))
    assert run_examples(Task.of(PROMPT), Answer(RIGHT), sandbox).features == {}


def test_a_follow_up_overrules_earlier_examples(sandbox):
    turns = [("user", PROMPT), ("assistant", RIGHT), ("user", "Now multiply: add(2, 3) => 6")]
    task = Task.of([{"role": role, "content": content} for role, content in turns])
    assert "run_all_passed" in run_examples(task, Answer(RIGHT.replace("+", "*")), sandbox).features
