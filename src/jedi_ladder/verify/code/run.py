"""Run the prompt's examples on an answer's code, in one sandbox run."""

import ast
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.resources import files

from jedi_ladder.errors import SandboxError
from jedi_ladder.grading.code_names import binds
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.sandbox import Limits, Sandbox
from jedi_ladder.verify.code.ask import Ask, entry_point, read_ask, read_program
from jedi_ladder.verify.code.examples import UNNAMED, Example, find_examples
from jedi_ladder.verify.finding import Finding

EXAMPLE_SECONDS, TOTAL_SECONDS = 1.0, 3.0

_HARNESS = files(__package__).joinpath("harness.py").read_text(encoding="utf-8")
# The function takes other arguments, or nodes where the example shows a list, or it works in place.
_WRONG_CALL = re.compile(r"TypeError: \S+ (?:takes|missing|got) .*argument|AttributeError: 'list'|None$")
_FAULTS = ("failed", "raised", "timed out")
# Examples use these without importing them.
_MODULES = re.compile(r"\b(c?math|collections|datetime|decimal|fractions|itertools|json|operator|re|sys)\.")


@dataclass(frozen=True)
class Result:
    example: Example
    verdict: str
    detail: str

    def __str__(self) -> str:
        source, expected, got = map(_brief, (self.example.source, self.example.expected, self.detail))
        if self.verdict == "raised":
            return f"{source} raises {got}"
        if self.verdict == "timed out":
            return f"{source} does not finish in time"
        return f"{source} gives {got}, not {expected}" if expected else f"{source} does not hold"


def run_examples(task: Task, answer: Answer, sandbox: Sandbox) -> Finding:
    """Blocks. What the sandbox cannot run is not checked: it gives no features, and is never a failure."""
    finding, ask = Finding(), read_ask(task)
    program = read_program(ask, answer)
    if program is None or isinstance(program.tree, str):
        return finding
    given = list(_aimed(ask, ask.examples, program.tree))
    stated = {example.source for example in given if example.test != "setup"}
    claimed = _aimed(ask, find_examples(answer.text), program.tree)
    own = [example for example in claimed if example.source not in stated]
    if not given and not own:
        return finding
    if ask.python and stated and (missing := set(ask.functions) - binds(program.tree)):
        finding.note(
            "run_any_failed", reason=f"the examples need {_brief(min(missing))}, which is not defined"
        )
        return finding
    try:
        results = _run(program.source, given + own, sandbox)
    except SandboxError:
        return finding
    if not ask.functions:
        results = list(map(_excused, results))
    _note_given(finding, results[: len(given)])
    _note_own(finding, results[len(given) :])
    return finding


def _aimed(ask: Ask, examples: Iterable[Example], tree: ast.Module) -> Iterator[Example]:
    """The examples that are about this program, each with the name of its function."""
    defined = binds(tree)
    for example in examples:
        if example.source.startswith(UNNAMED):
            example = replace(example, source=example.source.replace(UNNAMED, entry_point(ask, tree), 1))
        if not example.informal or example.source.partition("(")[0] in defined:
            yield example


def _run(program: str, examples: list[Example], sandbox: Sandbox) -> list[Result]:
    """A result for each example that was reached."""
    rows = [(example.test, example.source, example.expected) for example in examples]
    modules = sorted(set(_MODULES.findall(str(rows))))
    run = sandbox.run(
        _HARNESS,
        f"main(*{(program, modules, rows, EXAMPLE_SECONDS)!a})",
        limits=Limits(seconds=TOTAL_SECONDS),
    )
    reports = [line.partition("\t")[::2] for line in run.output.splitlines()]
    # The example that was under way ended the process. A kill may be the host's doing.
    if run.outcome == "timed out":
        reports.append(("timed out", ""))
    elif run.outcome in ("exited", "out of memory"):
        reports.append(("raised", "SystemExit" if run.outcome == "exited" else "MemoryError"))
    reports = reports[1:] if reports and reports[0][0] == "done" else reports[:1] * len(examples)
    return [Result(example, *report) for example, report in zip(examples, reports, strict=False)]


def _excused(result: Result) -> Result:
    """Where the prompt fixes no signature, an informal example may not be meant as a literal call."""
    misread = result.example.informal and _WRONG_CALL.match(result.detail)
    return replace(result, verdict="not checked") if misread else result


def _checked(results: list[Result]) -> list[Result]:
    """After a setup that could not run, the examples say nothing of the program."""
    checked = []
    for result in results:
        if result.example.test == "setup" and result.verdict == "not checked":
            break
        if result.verdict not in ("done", "not checked"):
            checked.append(result)
    return checked


def _note_given(finding: Finding, results: list[Result]) -> None:
    if not (results := _checked(results)):
        return
    count, passed = len(results), sum(result.verdict == "passed" for result in results)
    finding.note("run_examples", math.log1p(count))
    finding.note("run_share_passed", passed / count)
    if passed == count:
        which = f"all {count} of the prompt's examples" if count > 1 else "the prompt's example"
        finding.note("run_all_passed", reason=f"the code passes {which}")
    for result in results:
        if result.verdict in _FAULTS:
            finding.note("run_any_failed", reason=str(result))
        finding.note("run_raised", result.verdict == "raised")
        finding.note("run_timed_out", result.verdict == "timed out")
        finding.note("run_loosely_equal", result.verdict == "loose", str(result))


def _note_own(finding: Finding, results: list[Result]) -> None:
    results = _checked(results)
    if faults := [result for result in results if result.verdict in _FAULTS]:
        finding.note("run_own_failed", reason=f"in the answer's own example, {faults[0]}")
    else:
        finding.note("run_own_passed", math.log1p(len(results)))


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 80 else f"{text[:77]}..."
