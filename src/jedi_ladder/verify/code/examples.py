"""Find the examples in a text: asserts, doctests, and the informal ways in which people write them."""

import ast
import builtins
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from jedi_ladder.grading.code_names import IMPORTS, binds, reads
from jedi_ladder.grading.code_scan import parse
from jedi_ladder.grading.literals import NO_LITERAL, read_literal

MOST_EXAMPLES, LONGEST_EXAMPLE = 40, 2000
# Stands for the function where an example gives only its input.
UNNAMED = "_unnamed_"

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_TOKEN = re.compile(rf"{_STRING}|#.*|(?P<open>[(\[{{])|(?P<close>[)\]}}])|(?P<end>[\n`]|\Z)")
_SCALAR = re.compile(rf"(?:b?(?:{_STRING})|-?\d+(?:\.\d+)?(?:e-?\d+)?|[Tt]rue|[Ff]alse|None|null)(?!\w|\.\d)")
# What follows shows that the value is only the start of a formula, a range or a choice.
_GOES_ON = re.compile(r""" *(?:[-+*/%^×] *[\w(]|["']\w|(?:or|if|to)\b)""")
_DOCTEST = re.compile(
    r"""^[ \t]*>>>[ ](?P<source>.*(?:\n[ \t]*\.\.\.[ ].*)*)
    (?P<shown>(?:\n(?![ \t]*(?:>>>|"{3}|'{3}|```|$)).*)*)""",
    re.M | re.X,
)
_STATEMENT = re.compile(r"\bassert[ (]|^[ \t]*+(?:\w+ = |import \w|from [\w.]+ import )", re.M)
_CALL = re.compile(r"(?<![\w.])(?<!def )([A-Za-z_]\w*+)\(")
_GIVES = re.compile(
    r"""[`)]{0,2}\s*+(?:\#[ ]*+)?
    (?P<sign> [-=]{1,2}> | [➞→⇒⟶] | ={1,2} | (?:expected[ ])?(?:output|result):?
      | (?:should|must|will|would)[ ](?:return|be|give|equal|output)
      | returns?:? | gives | yields | equals | is | (?<=\#[ ])
    )[ `]*+
    (?:[(\d.]{1,20}[ ]?[-+*/][-+*/()\d. ]{1,80}=[ ]*+)?  # a sum that is worked out before its result
    """,
    re.I | re.X,
)
_INPUT = re.compile(r"\bInputs?\**:[*`\s]*+|\b(?:For|Given|If|When) `?(?=\w+ ?= ?)", re.I)
_LABEL = re.compile(r"[,`\s]*+(?:and )?`?(?:(?!(?i:output))\w++ ?[=:] *+)?")
_OUTPUT = re.compile(
    r"""[,;.*`\s]*+(?:[-=]>\s*+)?(?:(?:expected[ ])?output\**:
    | (?:then[ ])?(?:the[ ]\w+[ ]|it[ ])?(?:(?:should|must|will)[ ](?:be|return)|returns?|is))[*`\s]*+""",
    re.I | re.X,
)


@dataclass(frozen=True)
class Example:
    """An expression and what it should do. A `setup` is a statement that later examples rely on.

    `expected` is an expression for `equals`, printed text for `shows`, and an exception's name for `raises`.
    """

    test: Literal["equals", "holds", "shows", "raises", "setup"]
    source: str
    expected: str = ""
    informal: bool = False


def find_examples(text: str) -> list[Example]:
    """The examples in the order in which they are written."""
    found: dict[int, Example] = {}
    with suppress(RecursionError):  # Too deep to write out again, so no example that a person gave.
        found.update(_doctests(text))
        text = _DOCTEST.sub(lambda m: " " * len(m[0]) if m.start() in found else m[0], text)
        found.update(_asserts(text))
        stated = {(example.source, example.expected) for example in found.values()}
        informal = (*_informal_calls(text), *_inputs_and_outputs(text))
        found.update((at, e) for at, e in informal if (e.source, e.expected) not in stated)
    return [found[at] for at in sorted(found)][:MOST_EXAMPLES]


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return islice(pattern.finditer(text), 5 * MOST_EXAMPLES)


def _doctests(text: str) -> Iterator[tuple[int, Example]]:
    for match in _matches(_DOCTEST, text):
        source = re.sub(r"\n[ \t]*\.\.\. ", "\n", match["source"]).strip()
        lines = [line.strip() for line in match["shown"].strip().splitlines()]
        shown = "\n".join(lines)
        match (tree := parse(source)) and tree.body:
            case [ast.Assert(test=claim) | ast.Expr(value=ast.Compare() as claim)] if not lines:
                yield match.start(), _claim(claim)
            case [ast.Expr()] if shown.startswith("Traceback"):
                yield match.start(), Example("raises", source, lines[-1].partition(":")[0])
            case [ast.Expr(value=value)] if lines:
                # Prose may follow a value with no blank line between.
                values = (v for v in map(read_literal, (shown, lines[0])) if v is not NO_LITERAL)
                expected = NO_LITERAL if source.startswith("print(") else next(values, NO_LITERAL)
                if expected is NO_LITERAL:
                    yield match.start(), Example("shows", source, shown)
                else:
                    yield match.start(), Example("equals", ast.unparse(value), repr(expected))
            case [_, *_] if "#" not in source:
                yield match.start(), Example("setup", source)


def _asserts(text: str) -> Iterator[tuple[int, Example]]:
    """Each assert, and the earlier assignments and imports that it needs."""
    needed: set[str] = set()
    for match in reversed(list(_matches(_STATEMENT, text))):
        source = text[match.start() : _end(text, match.start(), group=False)].strip()
        tree = parse(source) or parse(source.rstrip(".,"))
        if not tree or not tree.body:
            continue
        statement = tree.body[0]
        if isinstance(statement, ast.Assert):
            yield match.start(), _claim(statement.test)
            needed |= reads(tree)
        elif isinstance(statement, (ast.Assign, *IMPORTS)) and binds(tree) & needed:
            yield match.start(), Example("setup", source)
            needed |= reads(tree)


def _claim(test: ast.expr) -> Example:
    match test:
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            if isinstance(right, ast.Call) and not isinstance(left, ast.Call):
                left, right = right, left
            return Example("equals", ast.unparse(left), ast.unparse(right))
    return Example("holds", ast.unparse(test))


def _informal_calls(text: str) -> Iterator[tuple[int, Example]]:
    for match in _matches(_CALL, text):
        name, end = match[1], _end(text, match.end() - 1, group=True)
        gives = _GIVES.match(text, end)
        if not gives or hasattr(builtins, name) or not (expected := _value(text, gives.end())):
            continue
        # Beside `f(n) = ...`, `f(1) = 3` defines a sequence, which need not be what the function returns.
        if gives["sign"] == "=" and re.search(rf"\b{name}\([a-z]\) *= ", text):
            continue
        arguments, stop = _arguments(text, match.end())
        if text[stop:end].strip() == ")":
            yield match.start(), Example("equals", f"{name}({arguments})", expected[0], informal=True)


def _inputs_and_outputs(text: str) -> Iterator[tuple[int, Example]]:
    for match in _matches(_INPUT, text):
        arguments, end = _arguments(text, match.end())
        if arguments and (output := _OUTPUT.match(text, end)) and (expected := _value(text, output.end())):
            yield match.start(), Example("equals", f"{UNNAMED}({arguments})", expected[0], informal=True)


def _arguments(text: str, start: int) -> tuple[str, int]:
    """A run of literals, each perhaps labelled, as the arguments of a call, and where the run ends."""
    arguments: list[str] = []
    in_call = text[start - 1] == "("
    while len(arguments) < 12 and (label := _LABEL.match(text, start)):
        # Values with only spaces between them are a program's standard input.
        if (arguments and not label[0].strip()) or not (value := _value(text, label.end(), listed=True)):
            break
        # Only in a call is a label sure to be the parameter's name.
        arguments.append((label[0].strip(", \n") if in_call and "=" in label[0] else "") + value[0])
        start = value[1]
    return ", ".join(arguments), start


def _value(text: str, start: int, *, listed: bool = False) -> tuple[str, int] | None:
    """The literal at `start` as Python source, and its end."""
    if text.startswith(("(", "[", "{"), start):
        end = _end(text, start, group=True)
    elif scalar := _SCALAR.match(text, start):
        end = scalar.end()
    else:
        return None
    if not listed and (_GOES_ON.match(text, end) or re.match(r", ?[-\d'\"]", text[end : end + 3])):
        return None
    value = read_literal(text[start:end][:LONGEST_EXAMPLE])
    return None if value is NO_LITERAL else (repr(value), end)


def _end(text: str, start: int, *, group: bool) -> int:
    """Where the bracket at `start` closes, or else the statement there ends. `start` if it is too long."""
    depth = 0
    for token in _TOKEN.finditer(text, start, start + LONGEST_EXAMPLE):
        depth += bool(token["open"]) - bool(token["close"])
        if depth <= 0 and group:
            return token.end()
        if depth <= 0 and token["end"] is not None and token.start() < start + LONGEST_EXAMPLE:
            return token.start()
    return start
