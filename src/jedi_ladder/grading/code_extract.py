"""Turn a reply into the program that it offers."""

import ast
import re
import textwrap
from collections.abc import Iterator

from jedi_ladder.grading.code_names import binds, changes, own_nodes, reads
from jedi_ladder.grading.code_prune import holds_definition, is_stub, prune
from jedi_ladder.grading.code_scan import Block, Snippet, parse, scan
from jedi_ladder.grading.statements import is_json, unescape
from jedi_ladder.ladder.thinking import split_thinking

_CALLED = re.compile(r"\b(\w+)\(")
# The string ends at a quote that the object's end or next key follows, since quotes in it may be unescaped.
_FIELD = re.compile(
    r""""(?:(?:final_)?answer|code|solution)"\s*:\s*"((?:\\.|[^\\])*?)
        (?: "\s*(?:,?\s*\}[ `]*(?:\n|\Z) | ,\s*"\w+"\s*: | \Z) | \Z)""",
    re.VERBOSE | re.DOTALL,
)
# Code that starts in mid-line: in single backticks, or after a label such as "Final answer:".
_INLINE = re.compile(r"(?<!`)`([^`]+)`(?!`)|:[ *]*(def \w+\(.*)", re.DOTALL)


def extract_code(reply: str, *, prompt: str = "", tests: str = "") -> str | None:
    """Return the reply's final solution with what it uses from the prompt, or None if it has no code.

    Nothing is run. The prompt and tests say which names matter; the tests are not included.
    """
    given = scan(prompt)
    unfinished = [s for block in given for s in block if s.broken or is_stub(s)]
    helpers = [[s for s in block if s not in unfinished] for block in given]
    tested = reads(tree) - binds(tree) if (tree := parse(tests)) else set()
    wanted = tested or set(_CALLED.findall(prompt))

    for text in _places(split_thinking(reply)[1]):
        solution = prune(_complete(text, unfinished[-1]) if unfinished else scan(text), wanted)
        if _solves(solution, wanted):
            break
    else:
        return None

    if unfinished:
        # The task is the unfinished function. A helper that the tests call is not the reply's to rewrite.
        fixed = tested & {s.defines for block in helpers for s in block} - {s.defines for s in unfinished}
        solution = [s for s in solution if s.defines not in fixed]
    bound = {name for s in solution for name in binds(s.tree)}
    # Otherwise a prompt that holds a working function would pass the tests for a reply that ignores it.
    if not tested or bound & tested.union(*(s.reads for block in helpers for s in block)):
        used = tested.union(*(s.reads for s in solution)) - bound
        solution = _needed_from(helpers, used) + solution
    solution.sort(key=lambda snippet: not snippet.text.startswith("from __future__"))
    return "\n\n".join(snippet.text for snippet in solution) + "\n"


def _places(reply: str) -> Iterator[str]:
    """The texts that may hold the solution, likeliest first."""
    if not is_json(reply):
        yield reply
    for field in reversed(_FIELD.findall(reply)):
        yield unescape(field, latex=False)
    if is_json(reply):
        reply = unescape(reply, latex=False)
        yield reply
    yield "\n```\n".join(quoted or labelled for quoted, labelled in _INLINE.findall(reply))


def _solves(snippets: list[Snippet], wanted: set[str]) -> bool:
    return any(holds_definition(s) or ("=" in s.text and binds(s.tree) & wanted) for s in snippets)


def _needed_from(blocks: list[Block], used: set[str]) -> list[Snippet]:
    """The prompt's snippets that `used` leads to. The rest are examples, which may not even run."""
    snippets = prune(blocks, used)
    kept: set[Snippet] = set()
    while added := {s for s in snippets if s not in kept and changes(s.tree) & (used | {"*"})}:
        kept |= added
        used = used.union(*(s.reads for s in added))
    return [s for s in snippets if s in kept]


def _complete(text: str, head: Snippet) -> list[Block]:
    """Scan a reply. If it is only the body of the prompt's function `head`, put it under that signature."""
    blocks = scan(text)
    if any(s.defines == head.defines and not is_stub(s) for block in blocks for s in block):
        return blocks
    # A server that strips its reply takes the indent from the first line alone.
    if (padded := scan("    " + text)) and _is_body(padded[0]) and text.startswith(padded[0][0].text[:4]):
        blocks = padded
    body = next(filter(_is_body, reversed(blocks)), None)
    if body is None:
        return blocks
    source = _signature(head) + "\n" + textwrap.indent("\n".join(s.text for s in body), "    ")
    return [block for other in blocks for block in (scan(source) if other is body else [other])]


def _signature(head: Snippet) -> str:
    match head.tree.body:
        case [ast.FunctionDef(body=[first, *_]) | ast.AsyncFunctionDef(body=[first, *_])]:
            *lines, last = head.text.encode().splitlines()[: first.lineno]  # Columns count bytes.
            return b"\n".join([*lines, last[: first.col_offset]]).decode().rstrip()
    return head.text


def _is_body(block: Block) -> bool:
    return any(
        isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) for s in block for n in own_nodes(s.tree)
    )
