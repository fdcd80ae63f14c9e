"""Read an exact answer: a Python literal or a short phrase. Nothing is ever evaluated."""

import ast
import re
from contextlib import suppress

from jedi_ladder.grading.markup import unstyled
from jedi_ladder.grading.statements import Statement, group_end, sentences

NO_LITERAL = object()

_JSON_NAMES = {"true": "True", "false": "False", "null": "None"}
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_QUOTED_OR_NAME = re.compile(rf"{_QUOTED}|\b(?:true|false|null)\b", re.S)
_ESCAPE = re.compile(r"\\([\\'\"abfnrtvxuUN0-3\n])?")
# Python reads these as tuples, comments or worse, and warns about a digit that runs into a keyword.
_PROSE = re.compile(r"^\d{1,3}(?:,\d{3})+$|#|\d\.?(?:[ai]|el|fo|no|or)|\.\.\.")
_HANDOVER = re.compile(
    r"""(?:=|:|\b(?:is|be|returns?|outputs?|prints?|gives):?)[ ]++(?![a-z])
    | \b(?:string|literal|tuple|value|just)[ ](?=[`'"(]) | (?<=[a-z][ ])(?=`?[\[{])""",
    re.X,
)
_DOUBT = re.compile(r"(?:\b(?:not|or|than|input)|n't)\b[\w ]{0,20}$")
_COMMENT = re.compile(r"[`*$]*(?:\.?\s*$|\. |,? +(?:because|since|as|which|when|for|[(#—-]))")


def read_literal(text: str) -> object:
    """The value of a Python or JSON literal, or NO_LITERAL."""
    source = _QUOTED_OR_NAME.sub(lambda match: _JSON_NAMES.get(match[0], match[0]), text.strip())
    # Python keeps the backslash of an unknown escape, but warns of it on standard error.
    source = _ESCAPE.sub(lambda match: match[0] if match[1] else r"\\", source)
    if not _PROSE.search(re.sub(_QUOTED, "''", source)):
        with suppress(ValueError, SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
            return ast.literal_eval(source)
    return NO_LITERAL


def _leading_literal(text: str) -> str | None:
    """The literal that `text` begins with, if nothing but a comment on it follows."""
    text = text.lstrip("`*$ ")
    if text.startswith(("[", "(", "{")):
        ends = [len(text.rstrip("`*$. \n")), (group_end(text, 1) or 0) + 1]
    else:
        ends = [match.end() for match in [re.match(rf"b?{_QUOTED}|-?\w+(?:\.\d+)?", text)] if match]
    fitting = (text[:end] for end in ends if _COMMENT.match(text, end))
    return next((source for source in fitting if read_literal(source) is not NO_LITERAL), None)


def read_exact(statement: Statement) -> str | None:
    """A statement's literal as it is written, or else its first sentence."""
    text = statement.text
    if statement.form == "string" and not text.startswith("assert "):
        return text
    if code := re.fullmatch(r"\**`([^`]+)`\**\.?", text):
        text = code[1]
    if read_literal(text) is not NO_LITERAL and not text.endswith("."):
        return text
    handovers = [match.end() for match in _HANDOVER.finditer(text)][:-4:-1]
    if re.match(r"\W*(?:Yes|No)\b", text):
        handovers = []  # the rest of the sentence only explains it
    starts = [0, *(start for start in handovers if not _DOUBT.search(text[:start][-30:]))]
    if literal := next(filter(None, (_leading_literal(text[start:]) for start in starts)), None):
        return literal
    if code:
        return text
    sentence = next(iter(sentences(text.replace("\n", " "))), "")
    return re.sub(r"(?<=\w)\.$", "", unstyled(sentence)) or sentence or None
