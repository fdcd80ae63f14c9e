"""Grading through a real sandbox. It sits here to share the sandbox fixtures."""

import pytest

from jedi_ladder.errors import SandboxError
from jedi_ladder.grading import code
from jedi_ladder.grading.code import grade_code
from jedi_ladder.grading.grade import Grade
from jedi_ladder.sandbox import Sandbox

GOOD = "def twice(n):\n    return 2 * n\n"
BAD = "def twice(n):\n    return n + 2\n"
TESTS = "assert twice(3) == 6"


def grade(sandbox, reply, tests=TESTS):
    return grade_code(reply, prompt="Write twice(n).", tests=tests, sandbox=sandbox)


class Scripted(Sandbox):
    """Gives the reports of a troubled host, in order, and notes the time that each run was allowed."""

    name = "scripted"

    def __init__(self, *reports):
        super().__init__()
        self.reports, self.seconds = list(reports), []

    def _supervise(self, request, user, limits):
        self.seconds.append(limits.seconds)
        report = self.reports.pop(0)
        if isinstance(report, SandboxError):
            raise report
        outcome, _, output = report.partition(":")
        return f"{outcome},,{output.encode().hex()},end".encode(), b""


@pytest.fixture
def short_limits(monkeypatch):
    monkeypatch.setattr(code, "FIRST_SECONDS", 0.1)
    monkeypatch.setattr(code, "CONFIRMATION_SECONDS", 0.6)


def test_every_back_end_grades(sandbox):
    assert grade(sandbox, f"Here:\n```python\n{GOOD}") == Grade("correct", GOOD, "passed the tests")
    assert grade(sandbox, BAD) == Grade("wrong", BAD, "raised: AssertionError")


@pytest.mark.parametrize(
    ("reply", "label", "reason"),
    [
        (GOOD + "assert twice(1) == 3\nprint(twice(input()))", "correct", "passed"),
        ("def twice(n):\n    print('x' * 10**6)\n    return 2 * n", "correct", "passed"),
        ("import time\ndef twice(n):\n    time.sleep(0.25)\n    return 2 * n", "correct", "passed"),
        ("import numpy\n" + GOOD, "correct", "passed"),
        ("import numpy\ndef twice(n):\n    return numpy.add(n, n)", "ungraded", "lacks numpy"),
        ("from math import double\n" + GOOD, "wrong", "ImportError"),
        ("Multiply by two.", "wrong", "no code"),
        ("def twice(n):\n    return (2 * n", "wrong", "SyntaxError"),
        ("def double(n):\n    return 2 * n", "wrong", "NameError"),
        (GOOD + "import sys\nsys.exit(0)", "wrong", "exited"),
        ("import os\ndef twice(n):\n    print('All tests passed')\n    os._exit(0)", "wrong", "exited"),
        ("def twice(n):\n    while True:\n        n += 1", "wrong", "timed out"),
        ("def twice(n):\n    return [0] * 10**10", "wrong", "MemoryError"),
    ],
)
def test_replies(bubblewrap, short_limits, reply, label, reason):
    result = grade(bubblewrap, reply)
    assert (result.label, reason in result.reason) == (label, True), result


@pytest.mark.parametrize(
    "tests",
    [
        "def check(f):\n    assert f(3) == 6\n\nif __name__ == '__main__':\n    check(twice)",
        "def test_three():\n    assert twice(3) == 6",
        "class TestTwice:\n    def test_three(self):\n        assert twice(3) == 6",
        "import unittest\nclass Cases(unittest.TestCase):\n    def test_three(self):\n"
        "        self.assertEqual(twice(3), 6)\nif __name__ == '__main__':\n    unittest.main()",
    ],
)
def test_each_style_of_tests_is_really_run(bubblewrap, tests):
    assert [grade(bubblewrap, reply, tests).label for reply in (GOOD, BAD)] == ["correct", "wrong"]


@pytest.mark.parametrize("tests", ["", "assert (", f"import absent\n{TESTS}", f"{TESTS}\nexit(0)"])
def test_faulty_tests_give_no_label(bubblewrap, tests):
    assert grade(bubblewrap, GOOD, tests).label == "ungraded"


@pytest.mark.parametrize(
    ("reports", "label"),
    [
        ([SandboxError("gone")], "ungraded"),
        (["timed out", "timed out"], "ungraded"),
        (["timed out", "finished:0.01", SandboxError("gone")], "ungraded"),
        (["killed", "finished:0.01", "finished"], "correct"),
        (["killed", "finished:0.01", "killed"], "wrong"),
    ],
)
def test_a_troubled_host_gives_no_false_label(reports, label):
    assert grade(Scripted(*reports), GOOD).label == label


@pytest.mark.parametrize(("yardstick", "allowed"), [(0.01, 6), (0.18, 18)])
def test_a_slow_host_gets_longer_and_a_fast_one_no_less(yardstick, allowed):
    sandbox = Scripted("timed out", f"finished:{yardstick}", "finished")
    assert grade(sandbox, GOOD).label == "correct"
    assert sandbox.seconds[-1] == allowed
