"""Faults that show in code without running it."""

import ast
import builtins
import math
import re
from collections import Counter

from jedi_ladder.grading.code_names import FUNCTIONS
from jedi_ladder.grading.code_prune import is_stub
from jedi_ladder.grading.code_scan import Snippet
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.code.ask import Ask, callee, read_ask, read_program, too_long
from jedi_ladder.verify.finding import Finding

_ALWAYS_BOUND = {*vars(builtins), "__file__", "__class__", "exit", "quit"}
_TODO = re.compile(r"#.{0,20}\b(?:TODO|FIXME|your code (?:goes )?here|implement (?:this|me))\b", re.I)
_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.ExceptHandler, ast.match_case)
_LOOPS = (ast.For, ast.While, ast.comprehension)


def read_code(task: Task, answer: Answer) -> Finding:
    """Runs nothing. Prose, a diff and other languages give no features, unless Python was asked for."""
    finding, ask = Finding(), read_ask(task)
    program = read_program(ask, answer)
    if program is None:
        if ask.python and not (too_long(answer.text) or answer.tool_calls or _is_script(ask, answer)):
            finding.note("code_absent", reason="Python code was asked for, and the answer has none")
    elif isinstance(program.tree, str):
        finding.note("code_unparsed", reason=program.tree)
    else:
        nodes = list(ast.walk(program.tree))
        _measure(finding, ask, nodes)
        if ask.python:  # Otherwise this may be a fragment or an outline, and rightly so.
            _check_names(finding, ask, nodes)
            _check_functions(finding, ask, program.tree)
            if todo := _TODO.search(program.source):
                finding.note("code_stub", reason=f"the code is left unfinished: {todo[0]}")
    return finding


def _is_script(ask: Ask, answer: Answer) -> bool:
    """Whether the answer may be statements alone, which is enough when no function was asked for."""
    return not ask.functions and bool(re.search(r"```|\w\(|\w = ", answer.text))


def _measure(finding: Finding, ask: Ask, nodes: list[ast.AST]) -> None:
    kinds = Counter(map(type, nodes))
    finding.note("code_size", math.log1p(len(nodes)))
    finding.note("code_branches", math.log1p(sum(kinds[kind] for kind in _BRANCHES)))
    finding.note("code_loops", math.log1p(sum(kinds[kind] for kind in _LOOPS)))
    finding.note("code_examples", math.log1p(len(ask.examples)))


def _check_names(finding: Finding, ask: Ask, nodes: list[ast.AST]) -> None:
    """Scopes are pooled, so a name is undefined only if nothing anywhere binds it."""
    bound: set[str] = set()
    read: set[str] = set()
    parameters = []
    for node in nodes:
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.arg):
            parameters.append(node.arg)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif name := getattr(node, "name", None) or getattr(node, "rest", None):
            bound.add(name)
    undefined = read - bound - set(parameters) - _ALWAYS_BOUND
    if undefined and "*" not in bound and (undefined := undefined - set(re.findall(r"\w+", ask.text))):
        finding.note("code_undefined", reason=f"{min(undefined)[:40]} is used but never defined")
    if unused := [name for name in parameters if name not in read and name not in ("self", "cls", "_")]:
        finding.note("code_unused_parameter", reason=f"the parameter {unused[0][:40]} is never used")
    if missing := [name for name in ask.functions if name not in bound]:
        finding.note("code_function_missing", reason=f"the code does not define {missing[0][:40]}")


def _check_functions(finding: Finding, ask: Ask, tree: ast.Module) -> None:
    functions = {node.name: node for node in tree.body if isinstance(node, FUNCTIONS)}
    for name in ask.functions or list(functions)[-1:]:
        if not (function := functions.get(name)):
            continue
        calls, name = [call for call in ask.calls if callee(call) == name], name[:40]
        nodes = list(ast.walk(function))
        if is_stub(Snippet("", ast.Module([function], []), name)):
            finding.note("code_stub", reason=f"{name} has no body")
        elif (
            calls and any(e.test in ("equals", "holds") for e in ask.examples) and not any(map(_gives, nodes))
        ):
            finding.note("code_no_return", reason=f"{name} returns nothing")
        if not function.decorator_list and not all(_fits(call, function.args) for call in calls):
            finding.note("code_arity", reason=f"{name} does not take the arguments that the examples give it")
        if _hard_codes(ask, calls, nodes):
            finding.note("code_hard_coded", reason=f"{name} has an example's own value written into it")


def _gives(node: ast.AST) -> bool:
    return isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and node.value is not None


def _fits(call: ast.Call, parameters: ast.arguments) -> bool:
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return True
    most = len(parameters.posonlyargs) + len(parameters.args)
    enough = len(call.args) + len(call.keywords) >= most - len(parameters.defaults)
    return enough and (len(call.args) <= most or parameters.vararg is not None)


def _hard_codes(ask: Ask, calls: list[ast.Call], nodes: list[ast.AST]) -> bool:
    """Whether it returns an example's result as a literal, and either tests for its input or does no more."""
    returned = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    literals = {_telling(value) for value in returned}
    if not literals & {example.expected for example in ask.examples if example.expected}:
        return False
    inputs = {_telling(argument) for call in calls for argument in call.args} - {""}
    compared = (side for node in nodes if isinstance(node, ast.Compare) for side in node.comparators)
    return len(returned) == 1 or any(_telling(side) in inputs for side in compared)


def _telling(node: ast.expr) -> str:
    """A literal's text, unless it is one that an honest base case might have."""
    try:
        value = ast.literal_eval(node)
        return repr(value) if value and value not in (-1, 1, 2) else ""
    except (ValueError, TypeError, OverflowError, RecursionError):
        return ""
