"""Pick the number or formula out of a sentence.

A sentence is cut at its words, which leaves runs of mathematics. A run is taken whole, so the 5 in
"5x + 1", "±5", "5:30" or "5 or 6" is never mistaken for the answer.
"""

import re
from dataclasses import dataclass, replace

from jedi_ladder.grading.markup import plain_math
from jedi_ladder.grading.numbers import SCALES, read_number, words_to_digits
from jedi_ladder.grading.statements import LONGEST, Statement, sentences

# Letters that belong to the mathematics: commands, scales, a spoken sign, am and pm, exponents, "3 x 4".
_KEPT = rf"""\\(?:begin|end|operatorname|mathbb)\{{\w+\}}(?:\{{\w+\}})? | \\\\ | \\[A-Za-z]+
    | (?<=\d)[ ]?(?:{"|".join(SCALES)}|per[ ]?cent)\b | \b(?:minus|negative)(?=[ ]\d)
    | (?<=:\d\d)[ ]?(?i:[ap]\.?m\b) | (?<=\d)[eE](?=[-+]?\d) | (?<=\d)[ ]?x(?=[ ]?\d)"""
_UNIT_TAIL = r"(?:'[a-z]+|/[a-z]+|\^\{?-?\d\}?)*"
_UNITS = (
    r"(?<=[\d} ])(?:[cmk]m|[km]g|ft|m[lL]|lbs?|mph|st|nd|rd|th)\b|(?<=[\d}][ ])[mgsL](?=/[a-z]|(?:\^\d)?\W*$)"
)
# In `math` a few letters beside an operator are variables. In `num` nearly every letter is prose or a unit.
_VARIABLES = r"""(?![aAI][ ][a-z]{2})[A-Za-z](?![A-Za-z']) | (?<=[\d^_{}+*/-])[A-Za-z]{2,4}\b
    | (?:abc?|ac|bc|xyz?|xz|yz)\b
    | (?<=[-+=][ ])[A-Za-z]{2,3}\b(?![ ]\w) | [A-Za-z]{2,3}(?=[ ]?[+^_}]|[ ]-[ ])"""
_WORD = rf"[^\W\d_]+{_UNIT_TAIL}"
_HYPHEN = r"(?:-(?=[a-z]{4}))"
# Keyed by `symbolic`. Only a token that matches a named group is a word.
_TOKENS = {
    True: re.compile(
        rf"{_KEPT} | (?P<unit>(?:{_UNITS}){_UNIT_TAIL}) | {_VARIABLES} | (?P<word>{_HYPHEN}?{_WORD})",
        re.X,
    ),
    False: re.compile(rf"{_KEPT} | (?<=\d)[xyn]\b | (?P<word>-?{_WORD})", re.X),
}
# Remarks that would run into the value: calculator notes, "5 8-point stars", brackets of words or working.
_ASIDE = re.compile(
    r"""<<[^<>]*>> | (?<=\d)[ ]\d+-[a-z]{2,}
    | (?<=[\w%}])[ ]\((?=[^()]*(?:(?<![\\a-z])(?:[a-z]{3}|or\b)|=|\\approx))[^()]*\)(?![-+*/^(])
    | (?:(?<=[\d%])|(?<=[a-z]{3}s))[ ]\((?:[-+*/x\d.% ]|\\times)+\)(?=\W*$|[ ][a-z])""",
    re.X,
)
_DAY_OF_A_YEAR = re.compile(r"(?<=[a-z] )\d\d?(?:st|nd|rd|th)?, (?=\d{4}\b)")
_ASKS_YEAR = re.compile(r"\b(?:what|which) year\b", re.I)
_REASON = re.compile(r"\b(?:because|since|which|as|when|where|if|after|from)\b|; [a-z]{2}| - [a-z]{2}|—")
_PREMISE = re.compile(r"^(?:Since|Because|If|After|Given)\b.*?[a-z], (?=[a-z]{2})")
_EDGES = re.compile(r"^(?:[\s,;:!?\"'#=*/]|\. )+|(?<![\s,;:.?\"'*/。])[\s,;:.?\"'*/。]+$")
# Words between two values that make them a list: anywhere, and after a value that opens a statement.
_JOINED = re.compile(r"(?:^|.*\s)or(?: (?:maybe|possibly|perhaps))?|and|to")
_LISTED = re.compile(r"(?:\w+ ?){1,3}(?:,|,? and)|years?|hours?|minutes?|feet|foot|dollars?")
_DENIED = re.compile(r"(?:\bnot|n't|\bthan|\binstead of)(?: be| equal)?$")
_CONDITION = re.compile(r"\b(?:when|where|if|at|for)$")
_RESULT = re.compile(r"(?:\b(?:is|are|be|was|were|equals|total of)|:)(?: about| approximately| exactly)?$")
_COMMA = re.compile(r",(?!\d{3}\b|\d\d,\d)|;")


@dataclass(frozen=True)
class _Run:
    before: str
    text: str


def _trimmed(text: str) -> str:
    text = _EDGES.sub("", text)
    # Brackets are counted together, since an interval may open with one sort and close with another.
    surplus = sum(map(text.count, ")]}")) - sum(map(text.count, "([{"))
    if surplus > 0:
        text = re.sub(rf"(?:[\s.]*[)\]}}]){{1,{surplus}}}$", "", text)
    elif surplus < 0:
        text = re.sub(r"^[(\[{]|[(\[{]$", "", text, count=1)
    return _EDGES.sub("", text)


def _runs(text: str, *, symbolic: bool, stated: bool) -> list[_Run]:
    """The mathematics between the words. Values that are offered side by side make one run, a list."""
    words = [token.span() for token in _TOKENS[symbolic].finditer(text) if token.lastgroup]
    runs: list[_Run] = []
    start = previous = 0
    for end, following in [*words, (len(text), 0)]:
        piece = text[start:end]
        if re.search(r"\d|\\pi|\\infty" + "|[A-Za-z]" * symbolic, piece):
            before = (text[previous:start] + piece[: len(piece) - len(piece.lstrip(",: "))]).strip()
            leading = stated and len(runs) == 1 and not runs[0].before
            if runs and (_JOINED.fullmatch(before) or (leading and _LISTED.fullmatch(before))):
                runs[-1] = replace(runs[-1], text=f"{runs[-1].text}, {_trimmed(piece)}")
            else:
                runs.append(_Run(before, "= " * piece.lstrip().startswith("=") + _trimmed(piece)))
            previous = end
        start = following
    return [run for run in runs if not _DENIED.search(run.before)]


def _likeliest(runs: list[_Run], bold: str, prompt: str) -> _Run:
    """The run that a sentence puts forward as its result. Each preference narrows the choice if it can."""
    given = set(re.findall(r"\d+(?:[./]\d+)?", prompt.replace(",", "")))
    for preferred in (
        lambda run: re.search(r"\d|\\", run.text),
        lambda run: re.search(rf"(?<![\d.]){re.escape(run.text)}(?!\.?\d)", bold),
        lambda run: "=" not in run.text or not _CONDITION.search(run.before),
        lambda run: "=" in run.text or run.text.replace(",", "").rstrip("%") not in given,
        lambda run: "=" in run.text or _RESULT.search(run.before),
    ):
        runs = list(filter(preferred, runs)) or runs
    return runs[-1]


def _simplest(run: str, *, symbolic: bool) -> str:
    """A run without its working: a number in its shortest form, or else a formula."""
    if not symbolic:
        run = re.sub(r"^([\d.]+)-(?=[\d.]+$)", r"\1, ", run.rstrip("!"))  # a range, and an exclamation
    parts = [read_number(part) for part in _COMMA.split(run)]
    if all(parts) and len({part.value / (100 if part.percent else 1) for part in parts if part}) == 1:
        return str(parts[0])
    sides = [side.strip() for side in run.split(r"\approx")]
    run = sides[0] if symbolic and re.search(r"\d|\\", sides[0].rpartition("=")[2]) else sides[-1]
    left, _, right = run.rpartition("=")
    is_equation = re.search(r"[<>!]$|\\[lg]e" + r"|(?<![\\a-z])[a-zA-Z]" * symbolic, left)
    is_working = "=" in left and read_number(right)
    if (is_working or not is_equation) and not _COMMA.search(left):
        run = right.strip()
    return str(read_number(run) or run.removeprefix("= "))


def read_value(statement: Statement, *, symbolic: bool, prompt: str = "") -> str | None:
    """The value in a statement's first sentence. `symbolic` reads letters as variables, not as units."""
    flat = statement.text.replace("\n", " ")
    text = plain_math(next(iter(sentences(flat)), ""))[:LONGEST]
    text = _ASIDE.sub("", words_to_digits(text))
    if _DAY_OF_A_YEAR.search(text) and _ASKS_YEAR.search(prompt):
        text = _DAY_OF_A_YEAR.sub("", text)
    stated = statement.form != "closing"
    runs = _runs(_PREMISE.sub("", text), symbolic=symbolic, stated=stated)
    runs = runs or _runs(text, symbolic=symbolic, stated=stated)
    if stated and runs and not runs[0].before:
        # It opens with a value, which is the answer unless it is the start of a sum.
        runs = _runs(_REASON.split(text)[0], symbolic=symbolic, stated=True) or runs
        equations = [run for run in runs if "=" in run.text and not _CONDITION.search(run.before)]
        runs = equations[-1:] or [run for run in runs[:1] if not run.text.isalpha()] or runs
    elif not runs or (stated and not statement.binding and len(runs[0].before.split()) > 5):
        return None
    if not stated and not any(re.search(r"[\d\\+]", run.text) for run in runs):
        return None  # a variable that prose names is no answer
    bold = plain_math(" ".join(flat.split("**")[1::2]))
    return _simplest(_likeliest(runs, bold, prompt).text, symbolic=symbolic) or None
