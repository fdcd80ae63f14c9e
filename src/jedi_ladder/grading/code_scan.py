"""Find the Python statements in a text.

Python's grammar decides what is code, and fences only separate. So it does not matter whether they are
missing, unbalanced, nested in a docstring or wrongly labelled.
"""

import ast
import re
import threading
import warnings
from dataclasses import dataclass
from functools import cached_property

from jedi_ladder.grading import code_names

# Strings and comments come first, so that what is inside them counts for nothing.
_TOKEN = re.compile(
    r"""
      (?P<long>\"\"\"|''')(?:\\.|[^\\])*?(?P=long) | (?P<short>["'])(?:\\.|[^\\\n])*?(?P=short)
    | \#[^\n]* | \\.
    | (?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<fence>```)
    | \n(?P<indent>[ \t]*)(?=[^\s\#])
    """,
    re.VERBOSE | re.DOTALL,
)
_START = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(?P<indent>[ \t]*)")
_NOT_CODE = re.compile(r".*?(?:`{3,}(?:[\w+-]*[ \t]*$|py(?:thon3?)? +| *)|$)", re.MULTILINE)
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_DEFINITION = re.compile(
    r"(?:@.*\n\s*){0,9}(?:(?:async +)?def +(?=\w+ *\()|class +(?=\w+ *[(:]))(?P<name>\w+)"
)

_FILENAME = "<model code>"
warnings.filterwarnings("ignore", module=_FILENAME)  # Its invalid escapes are not the user's to fix.
# Before 3.11.8 and 3.12.2, two threads that parse at once can raise SystemError.
_PARSING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Snippet:
    """One top-level statement, dedented. Of a definition that does not parse, the tree is empty."""

    text: str
    tree: ast.Module
    defines: str | None

    @property
    def broken(self) -> bool:
        return not self.tree.body

    @cached_property
    def reads(self) -> set[str]:
        return code_names.reads(self.tree)

    @cached_property
    def attributes(self) -> set[str]:
        return {node.attr for node in ast.walk(self.tree) if isinstance(node, ast.Attribute)}


Block = list[Snippet]


def parse(source: str) -> ast.Module | None:
    tree = tree_or_fault(source)
    return None if isinstance(tree, str) else tree


def tree_or_fault(source: str) -> ast.Module | str:
    """The source's tree, or a sentence on why it has none."""
    try:
        with _PARSING:
            return ast.parse(source, _FILENAME)
    except SyntaxError as error:
        return f"`{(error.text or '').strip()[:60]}` does not parse: {error.msg[:100]}"
    except (ValueError, RecursionError, MemoryError):
        return "the code does not parse: it nests too deeply, or is not text"


def scan(text: str) -> list[Block]:
    """Return the runs of statements that no prose, fence or change of indent interrupts."""
    text = text.replace("\r\n", "\n")
    blocks: list[Block] = []
    position, block_indent = 0, None
    # Bounds the work on a reply that repeats a line like `(` up to its token cap.
    rereading = 8 * len(text) + 100_000
    while (start := _START.match(text, position)) and start.end() < len(text):
        indent = start["indent"]
        end = _end_of_statement(text, start.end(), len(indent))
        source = text[start.end() : end].replace(f"\n{indent}", "\n").rstrip()
        tree, definition = parse(source), _DEFINITION.match(source)
        if (tree and tree.body) or definition:
            if indent != block_indent:
                blocks.append([])
            name = definition["name"] if definition else None
            blocks[-1].append(Snippet(source, tree or ast.Module([], []), name))
            position, block_indent = end, indent
        else:
            skipped = _NOT_CODE.match(text, start.end())
            assert skipped
            rereading -= end - start.end()
            position, block_indent = max(skipped.end(), end if rereading < 0 else 0), None
    return blocks


def _end_of_statement(text: str, start: int, indent: int) -> int:
    depth, decorating = 0, text.startswith("@", start)
    for token in _TOKEN.finditer(text, start):
        if token["fence"]:
            return token.start()
        depth += bool(token["open"]) - bool(token["close"])
        if token["indent"] is None or len(token["indent"]) > indent:
            continue
        if depth > 0:
            # A bracket left open must not swallow the definitions after it.
            if _DEFINITION.match(text, token.end()):
                return token.start()
        elif decorating:
            decorating = text.startswith("@", token.end())
        elif len(token["indent"]) < indent or not _CLAUSE.match(text, token.end()):
            return token.start()
    return len(text)
