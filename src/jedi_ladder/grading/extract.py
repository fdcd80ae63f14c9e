"""Extract a reply's final answer. This never sees gold and imports nothing heavy, so serving shares it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from jedi_ladder.grading.literals import NO_LITERAL, read_exact, read_literal
from jedi_ladder.grading.markup import plain_math
from jedi_ladder.grading.options import read_choice, read_options
from jedi_ladder.grading.statements import LONGEST, Statement, is_json, sentences, statements
from jedi_ladder.grading.values import read_value
from jedi_ladder.ladder.task import Kind
from jedi_ladder.ladder.thinking import split_thinking

_REFUSAL = re.compile(
    r"\b(?:can ?not|can['’]t|unable to|(?:not |im)possible to|won['’]t|not able to) (?:be |\w+ly )?"
    r"(?:answer|select|choose|determin|solv|help|assist|provid|calculat|comput|say|tell)"
    r"|\bI (?:do not|don['’]t) know|\b(?:not enough|insufficient|need more) information"
    r"|\bI['’ a]+m not sure(?!,? but)",
    re.I,
)
_UNFINISHED = re.compile(r"(?:[,=+({^\\:]|\s(?:[-*/×]|the|of|to|and|is|we|so|then|by|that|with))\Z", re.I)
_COURTESY = re.compile(
    r"\W*(?:let me know|I hope|hope (?:this|that)|feel free|would you like|note\b|check|verif"
    r"|(?:sure|certainly|of course|okay|\w+ question)\W*$)|.*✓|```",
    re.I,
)
_RETRACTION = re.compile(
    r"\b(?:(?<!if )(?<!whether )I (?:made an? (?:mistake|error)|was wrong|miscalculated)"
    r"(?: (?:in|on|earlier|when|with)\b[^.\n]{0,200})?"
    r"|no,? wait|(?:wait|actually),? no(?=[.,!:])|scratch that"
    r"|wait,? that(?:'s| is) (?:wrong|incorrect|not right))[\s.,!:]*",
    re.I,
)
_LATER_THINKING = re.compile(r"<think>(?:[^<]|<(?!/?think>))*+</think>")
# Told to end with this marker, a small model often answers first and then writes the marker alone.
_EMPTY_MARKER = re.compile(r"(?:(?<=[.!?] )|^)[*_]{0,3}final answer[*_:.) ]{0,6}\Z", re.I | re.M)
_NEXT_QUESTION = re.compile(r"\n\n(?:Question|Problem|Q): ")
_LABELLED = re.compile(r"\W*[A-Z](?:[.)]|\W*$)")
_BULLET = re.compile(r"(?<=\n) *+(?:[-*]|\d+[.)]) +")
_PREAMBLE = re.compile(r"^\W*(?:let|first|to|we|sure|okay|step|the (?:function|code))\b|:\W*$|^`", re.I)
_OUTCOME = re.compile(r"`|==|\b(?:returns?|output|result)")
_PLAIN_WHOLE = re.compile(r"[1-9][0-9]{0,15}\.?")
_CONCLUSION = re.compile(r"\W*(?:therefore|thus|hence|so|in conclusion)\b", re.I)


def _is_unfinished(text: str) -> bool:
    """Whether the reply stops on a word that needs another, or a long paragraph stops in mid-sentence."""
    paragraph = text.rpartition("\n")[2]
    return bool(_UNFINISHED.search(text[-10:])) or (len(paragraph) > 300 and paragraph[-1].isalpha())


def _unmarked(text: str, kind: Kind) -> Iterator[Statement]:
    """Where to look in a reply that marks no answer: its last sentences, or a first that gives it away."""
    if kind == "exact" and len(text) <= LONGEST and read_literal(text) is not NO_LITERAL:
        yield Statement(text, "closing")
    opening, ending = (
        [s for s in sentences(part) if re.search(r"\w", s) and not _COURTESY.match(s)] or sentences(part)
        for part in (text[:LONGEST], _BULLET.sub("", text[-LONGEST:]))
    )
    if kind == "mc" and len({s.lstrip("(*")[0] for s in ending[-3:] if _LABELLED.match(s)}) > 1:
        # A walk through the options chooses only the one that it calls right.
        ending = [s for s in ending if not _LABELLED.match(s) or re.search(r"\b(?:correct|right|true)", s)]
    if not ending or is_json(text) or _is_unfinished(text):
        return
    concluded = _CONCLUSION.match(ending[-1])
    if _REFUSAL.search(ending[-1]) or (not concluded and _REFUSAL.search(opening[0])):
        return
    if not concluded and len(ending) > 1 and _leads_with_answer(opening[0], ending[-1], kind):
        yield Statement(opening[0], "closing")
    yield from (Statement(sentence, "closing") for sentence in ending[:-4:-1])


def _leads_with_answer(first: str, last: str, kind: Kind) -> bool:
    if kind == "exact":
        # A fact comes first and its background after it. Working ends in a value or a line of its own.
        return not _PREAMBLE.search(first) and len(last.split()) > 3 and not _OUTCOME.search(last)
    if kind == "mc":
        return bool(_LABELLED.match(first)) and not _LABELLED.match(last)
    return bool(re.fullmatch(r"[*$]*-?[\d,./]+%?[*$]*\.?", first)) and first != "1."


def read(statement: Statement, kind: Kind, prompt: str = "") -> str | None:
    """The answer of this kind that one statement holds."""
    if kind in ("num", "math") and _PLAIN_WHOLE.fullmatch(statement.text):
        return statement.text.rstrip(".")  # the commonest case, which needs none of the work below
    if kind == "mc":
        return read_choice(statement, read_options(prompt))
    if kind == "exact":
        return read_exact(statement)
    value = read_value(statement, symbolic=kind == "math", prompt=prompt)
    if value is None and kind == "math" and statement.form != "closing":
        # Some answers in mathematics are words: "even", "no solution", a name.
        words = plain_math(statement.text).rstrip(". ")
        return words if words and (statement.binding or len(words.split()) < 3) else None
    return value


def _search(text: str, kind: Kind, prompt: str) -> Statement | None:
    for statement in statements(text, latex=kind != "exact"):
        # An option or an exact answer may itself be "cannot be determined". A value may not.
        if kind in ("num", "math") and _REFUSAL.search(re.split(r"[\d.]", statement.text[:60])[0]):
            return None
        if (answer := read(statement, kind, prompt)) is not None:
            return replace(statement, text=answer)
        if statement.binding:
            return None
    answers = (read(statement, kind, prompt) for statement in _unmarked(text, kind))
    return next((Statement(answer, "closing") for answer in answers if answer is not None), None)


def find_answer(reply: str, kind: Kind, prompt: str = "") -> Statement | None:
    """The final answer, with the form in which the reply gave it."""
    if kind in ("code", "open"):
        return None
    text = _LATER_THINKING.sub("", split_thinking(reply)[1]).replace("\r\n", "\n").strip()
    text = _EMPTY_MARKER.sub("", text).rstrip()
    # A small model may answer and then make up another question.
    answered, *more = _NEXT_QUESTION.split(text, maxsplit=1)
    if more and statements(answered, latex=True):
        text = answered.rstrip()
    _, *revisions = [text] if is_json(text) else _RETRACTION.split(text)
    return (_search(revisions[-1], kind, prompt) if revisions else None) or _search(text, kind, prompt)


def extract_answer(reply: str, kind: Kind, prompt: str = "") -> str | None:
    """The final answer in a short standard form, or None if there is none, as for `code` and `open`."""
    found = find_answer(reply, kind, prompt)
    return found.text if found else None
