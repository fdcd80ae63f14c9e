"""Make a task's tests into a script that can reach its end only by checking something."""

import ast
import re

from jedi_ladder.grading.code_names import FUNCTIONS, own_nodes, reads
from jedi_ladder.grading.code_scan import parse

_UNITTEST_MAIN = re.compile(r"^([ \t]*)unittest\.main\(.*\)", re.MULTILINE)
_RUN_CASES = "__import__('unittest').defaultTestLoader.loadTestsFromTestCase({}).debug()"


def runnable_tests(tests: str) -> str | None:
    """Add the calls that pytest or unittest would make. None if the tests do not parse or check nothing."""
    # It would exit whatever the result, and an exit is never a pass.
    tests = _UNITTEST_MAIN.sub(r"\1pass", tests)
    tree = parse(tests)
    if tree is None:
        return None
    called, added = reads(tree), []
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and any("TestCase" in ast.unparse(base) for base in node.bases):
            added.append(_RUN_CASES.format(node.name))
        elif isinstance(node, ast.ClassDef) and node.name.startswith("Test") and node.name not in called:
            added += [f"{node.name}().{method.name}()" for method in _test_functions(node.body)]
    uncalled = [function for function in _test_functions(tree.body) if function.name not in called]
    if any(function.args.args or isinstance(function, ast.AsyncFunctionDef) for function in uncalled):
        return None  # These need pytest's fixtures or plugins.
    added += [f"{function.name}()" for function in uncalled]
    if not added and not any(isinstance(node, ast.Assert | ast.Call | ast.Raise) for node in own_nodes(tree)):
        return None
    return "\n".join([tests, *added])


def _test_functions(body: list[ast.stmt]) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    return [node for node in body if isinstance(node, FUNCTIONS) and node.name.startswith("test")]
