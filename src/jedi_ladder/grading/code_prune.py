"""Tell a solution from the demonstrations, drafts and sample output around it."""

import ast
import builtins
import re
import sys

from jedi_ladder.grading.code_names import FUNCTIONS, IMPORTS, binds, calls, changes, own_nodes, reads
from jedi_ladder.grading.code_scan import Block, Snippet

_MAIN_GUARD = re.compile(r"if\b.*\b__name__\b")
_TALKS = {"print", "pprint", "input", "stdin", "argv", "parse_args", "unittest", "doctest", "pytest"}


def holds_definition(snippet: Snippet) -> bool:
    """Whether this defines a function or class, even under `if` or `try` or as a named lambda."""
    return snippet.broken or any(
        isinstance(node, (*FUNCTIONS, ast.ClassDef))
        or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda))
        for node in own_nodes(snippet.tree)
    )


def is_stub(snippet: Snippet) -> bool:
    """Whether this is a function with no more than a docstring, `pass`, `...` or NotImplementedError."""
    match snippet.tree.body:
        case [ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body)]:
            return all(_is_inert(node) or _is_unwritten(node) for node in body)
    return False


def prune(blocks: list[Block], wanted: set[str]) -> list[Snippet]:
    """Keep the definitions that stand at the end and what sets them up. `wanted` is what callers use."""
    snippets = _latest([s for block in blocks for s in block if not _is_prose(s)])
    program = {s for block in blocks if any(map(holds_definition, block)) for s in block}
    kept = _kept_outright(snippets, program, wanted)
    provides = _provisions(snippets, program)
    needed, added = set(wanted), kept
    while True:
        needed.update(*(s.reads for s in added))
        added = {s for s in snippets if s not in kept and provides[s] & needed}
        if not added:
            return [s for s in snippets if s in kept]
        kept |= added


def _kept_outright(snippets: list[Snippet], program: set[Snippet], wanted: set[str]) -> set[Snippet]:
    """Everything but what looks like a demonstration, so that an exit or endless loop still counts."""
    results = {s.defines for s in snippets if s.defines}
    asked = bool(results & wanted)
    kept = set()
    for snippet in snippets:
        if snippet.defines:
            keep = not (asked and (snippet.broken or _is_demo(snippet)))
        elif modules := _imports(snippet):
            # An unused import of a package that the sandbox lacks would cost the answer its grade.
            keep = modules <= sys.stdlib_module_names or "*" in binds(snippet.tree)
        elif _is_demo(snippet) or results & snippet.reads:
            keep = False
            results |= binds(snippet.tree)
        else:
            keep = snippet in program
        if keep:
            kept.add(snippet)
    return kept


def _provisions(snippets: list[Snippet], program: set[Snippet]) -> dict[Snippet, set[str]]:
    """For each snippet, the names for whose sake it must stay, if anything reads them."""
    quiet = [s for s in snippets if s.defines or not _is_demo(s)]
    settled = {name for s in quiet if s in program or _imports(s) for name in binds(s.tree)}
    variables = {name for s in quiet if not s.defines and not _imports(s) for name in binds(s.tree)}
    # Calling a function that uses a module-level variable may be what fills it.
    fills = {s.defines: s.reads & variables for s in quiet if s.defines and not _is_demo(s)}

    def provision(snippet: Snippet) -> set[str]:
        if snippet.defines or _imports(snippet):
            return {snippet.defines} if snippet.defines else binds(snippet.tree)
        # `total = total(xs)` and `sum = f(xs)` hold a demonstration's result, and would break the tests.
        names = changes(snippet.tree) - (calls(snippet.tree) & fills.keys()) - vars(builtins).keys()
        if _is_demo(snippet) or snippet not in program:
            return names - settled  # Sample output, such as `limit = 3`, never overrides the program.
        if isinstance(snippet.tree.body[0], ast.Assign):
            return names
        return names.union(*(fills.get(name, ()) for name in calls(snippet.tree)))

    return {snippet: provision(snippet) for snippet in snippets}


def _latest(snippets: list[Snippet]) -> list[Snippet]:
    """Drop each definition that a later one revises, and each stub that only quotes a signature."""
    written = {s.defines for s in snippets if not is_stub(s)}
    standing: dict[str, Snippet] = {}
    in_use, dropped = set(), set()
    for snippet in snippets:
        if not _is_demo(snippet) and not any(isinstance(node, FUNCTIONS) for node in snippet.tree.body):
            # Called, subclassed or aliased before its revision came.
            in_use |= {standing[name] for name in snippet.reads & standing.keys()}
        if snippet.defines in written and is_stub(snippet):
            dropped.add(snippet)
        elif snippet.defines:
            draft = standing.get(snippet.defines)
            # A decorator may have registered it, as `singledispatch` does.
            if draft and (draft.broken or not (draft in in_use or draft.text.startswith("@"))):
                dropped.add(draft)
            standing[snippet.defines] = snippet
    return [s for s in snippets if s not in dropped]


def _imports(snippet: Snippet) -> set[str]:
    """The top-level packages that an import names, and nothing for any other statement."""
    body = snippet.tree.body
    if not all(isinstance(node, IMPORTS) for node in body):
        return set()
    paths = [node.module or "" for node in body if isinstance(node, ast.ImportFrom)]
    paths += [alias.name for node in body if isinstance(node, ast.Import) for alias in node.names]
    return {path.partition(".")[0] for path in paths}


def _is_demo(snippet: Snippet) -> bool:
    mentioned = snippet.reads | snippet.attributes
    asserts = any(isinstance(node, ast.Assert) for node in own_nodes(snippet.tree))
    return asserts or bool(mentioned & _TALKS or _MAIN_GUARD.match(snippet.text))


def _is_prose(snippet: Snippet) -> bool:
    return not snippet.broken and all(map(_is_inert, snippet.tree.body))


def _is_inert(node: ast.stmt) -> bool:
    """A docstring, or prose that happens to parse: `Done`, `Output: 5`, `f(2) == 4`."""
    match node:
        case ast.Expr(value=value):
            return not isinstance(value, ast.Call | ast.Yield | ast.YieldFrom | ast.Await)
        case ast.AnnAssign(value=None) | ast.Pass():
            return True
    return False


def _is_unwritten(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and "NotImplementedError" in reads(node)
