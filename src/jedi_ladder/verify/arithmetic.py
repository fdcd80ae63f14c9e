"""Find the sums in a text and work them out again. A small parser does this, never `eval`."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

_LONGEST_SIDE, _MOST_STEPS = 200, 40

_BRACED = r"\{([^{}]{1,80})\}"
_LATEX = [
    (re.compile(r"\\(?:text|mathrm|textbf|mathbf) ?" + _BRACED), r" \1"),
    (re.compile(r"\\(?:left|right|[,;!])|\\(?=[%$])|(?<=\d)\{(?=,\})|(?<=\{,)\}|&(?= ?=)"), ""),
    (re.compile(r"\\(?:times|cdot)\b"), "*"),
    (re.compile(r"\\div\b"), "/"),
    (re.compile(r"\\approx\b"), "≈"),
    (re.compile(r"\\[][()]"), ";"),
]
_NESTING_LATEX = [
    (re.compile(r"\^" + _BRACED), r"^(\1)"),
    (re.compile(r"\\sqrt" + _BRACED), r"√(\1)"),
    (re.compile(r"\\boxed" + _BRACED), r"\1"),
    (re.compile(r"(?<![\w^.])(\d{1,6}) ?\\[dt]?frac\{(\d{1,6})\}\{(\d{1,6})\}"), r"\1 \2/\3"),
    (re.compile(r"\\[dt]?frac" + _BRACED + _BRACED), r"((\1)/(\2))"),
    (re.compile(r"\\d?binom" + _BRACED + _BRACED), r"((\1)!/((\2)!*((\1)-(\2))!))"),
]
_SIGNS = {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "$": "", "€": "", "£": "", "²": "^2", "³": "^3"}
_SIGNS |= {"sqrt(": "√(", "<<": ";", ">>": ";", " equals ": " = "}
_SPOKEN = {"x": "*", "times": "*", "multiplied by": "*", "plus": "+", "minus": "-", "divided by": "/"}
_SPOKEN_SIGN = re.compile(rf"([\d)%](?: [a-z]{{2,20}})?? ?)({'|'.join(_SPOKEN)})(?<![\d)]x(?= )) ?(?=[\d(])")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_SPOKEN_RESULT = re.compile(r"([\d)]),? (?:which )?(?:is|gives)(?: us)? (?=\d)")
_PERCENT_OF = re.compile(r"(%|\d/\d{1,2}\)?) of (?=[\d(])")
# Words between a number and the next sign name its unit, unless they change its value or begin a new clause.
_UNIT = re.compile(
    r"""([\d)%]) (?:[ /](?!(?:and|or|so|i[sf]|then|th[ae][tn]|gives?|mod\w*|times|less|more|of\ the|dozens?
        |\w+illions?|thousand|hundred|percent|squared?|cubed?|choose|pi|sin|cos|tan|log|ln|half|halves)\b)
        [A-Za-z]{2,20}+){1,4}+ (?:\ \([A-Za-z'\ ]{4,40}\))? (?=\ ?[*/+=)]|\ -\ )""",
    re.X,
)
_RUN = re.compile(r"[-+*/^(√=≈\d.](?<!\.(?!\d))(?:[-+*/^()!%√=≈ \d]++|\.(?=\d))++")
_TOKEN = re.compile(r"(\d+) (\d+)/(\d+)(?![\d.])|(\d*\.?\d+)|(\*\*|\S)")
_WRITTEN = re.compile(r"-?(\d*\.?\d+) ?(?:%|\* ?10\^\(?-?\d+\)?)?")
_SHARE = re.compile(r"\(*\d+\)?/\(?\d+\)*")
_SIGNED = re.compile(r"[\d)%] ?[-+*/^]|[!√]")
_ALGEBRA_BEFORE = re.compile(
    r"(?:[\w}\]|'^\\]|\d[:,]|(?:\b(?:[b-zA-HJ-Z]|of|mod|log|sin|cos|tan|ln|pi)|[}|π]|\\[a-z]+) )\Z"
)
_ALGEBRA_AFTER = re.compile(
    r"[^\s.,;:?\"'*`]|[:,]\d|\.\.| (?:[b-z]\b|[\\π{|\[]"
    r"|\(?(?:mod|rem|with|r\d|times|pi|sq|\w+illion|thousand|dozen|percent|and \d))",
    re.I,
)
# A result in another unit is no slip: 2 * 30 minutes = 1 hour, 0.2 * 100 = 20%, 4 * 25 cents = $1.
_CONVERSIONS = (100, 0.01, 60, 1 / 60, 1000, 0.001)


def plain_sums(text: str) -> str:
    """The text with its sums in plain signs and digits, without their units."""
    if "\\" in text:
        for pattern, replacement in (*_LATEX, *_NESTING_LATEX, *_NESTING_LATEX):
            text = pattern.sub(replacement, text)
    for sign, plain in _SIGNS.items():
        text = text.replace(sign, plain)
    text = _THOUSANDS.sub("", text)
    text = _SPOKEN_SIGN.sub(lambda m: f"{m[1].rstrip()} {_SPOKEN[m[2]]} ", text)
    return _UNIT.sub(r"\1", _PERCENT_OF.sub(r"\1 * ", text))


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens: list[float | str] = [
            sign or (float(number) if number else int(whole) + int(top) / int(bottom))
            for whole, top, bottom, number, sign in reversed(_TOKEN.findall(text))
        ]

    def _take(self, *signs: str) -> str | None:
        return str(self._tokens.pop()) if self._tokens and self._tokens[-1] in signs else None

    def whole(self) -> float:
        value = self._sum()
        if self._tokens or not math.isfinite(value):
            raise ValueError
        return value

    def _sum(self) -> float:
        value = self._product()
        while sign := self._take("+", "-"):
            value += self._product() * (1 if sign == "+" else -1)
        return value

    def _product(self) -> float:
        value = self._power()
        while (sign := self._take("*", "/")) or self._tokens[-1:] in (["("], ["√"]):
            value = value / self._power() if sign == "/" else value * self._power()
        return value

    def _power(self) -> float:
        if self._take("-"):
            return -self._power()
        value = self._atom()
        while sign := self._take("%", "!"):
            value = value / 100 if sign == "%" else math.gamma(value + 1)
        return math.pow(value, self._power()) if self._take("^", "**") else value

    def _atom(self) -> float:
        token = self._tokens.pop()
        if isinstance(token, float):
            return token
        if token == "√":
            return math.sqrt(self._atom())
        value = self._sum() if token == "(" else None
        if value is None or not self._take(")"):
            raise ValueError
        return value


def value_of(expression: str) -> float | None:
    """What a sum in plain signs comes to, or None if it is not one."""
    if expression.isdecimal() and len(expression) < 30:
        return float(expression)
    try:
        return _Parser(expression).whole() if len(expression) <= _LONGEST_SIDE else None
    except (ArithmeticError, ValueError, IndexError, RecursionError):
        return None


@dataclass(frozen=True)
class Step:
    """`left` comes to `value`, and the text says that it is `right`, which is `claimed`."""

    left: str
    right: str
    value: float
    claimed: float
    end: int = 0
    approximate: bool = False

    @property
    def holds(self) -> bool:
        """True for any fair rounding, and for division that drops its remainder."""
        if math.isclose(self.value, self.claimed, rel_tol=0.02 if self.approximate else 1e-9):
            return True
        slack = 0.0
        if written := _WRITTEN.fullmatch(self.right):
            scale = abs(self.claimed / float(written[1])) if float(written[1]) else 1
            places = len(written[1].partition(".")[2])
            slack = 0.999 * scale * 10**-places if places or scale != 1 or self.value % 1 > 1e-9 else 0
        # Decimals in the sum may themselves be rounded, which carries into its result.
        carried = 2e-3 if re.search(r"\.\d\d[1-9]|\.(?:33|67)|\.\d.*\^|\^.*\.\d", self.left) else 1e-9
        return abs(self.value - self.claimed) <= slack + carried * abs(self.value)

    @property
    def converts(self) -> bool:
        """Whether the result is right in another unit, or a share stands for an amount: "1/3 = 2000"."""
        if _SHARE.fullmatch(self.left) and self.value < 1 < self.claimed:
            return True
        return any(math.isclose(self.value * factor, self.claimed, rel_tol=3e-3) for factor in _CONVERSIONS)

    def __str__(self) -> str:
        return f"{self.left.replace(' * ', ' x ')} is {self.value:.10g}, not {self.right}"


def _sides(plain: str, run: re.Match[str]) -> list[str]:
    """The run's parts between its equals signs. One that algebra runs into is emptied."""
    sides = [side.strip() for side in re.split("[=≈]", run[0])]
    before = plain[max(0, run.start() - 12) : run.end() - len(run[0].lstrip())]
    if not before.strip(" ").rpartition("\n")[2]:
        sides[0] = sides[0].lstrip("*").removeprefix("- ").lstrip()  # a bullet
    elif sides[0].startswith(("-", "**")) and not before.endswith((": ", ";")):
        sides[0] = ""
    if _ALGEBRA_BEFORE.search(before):
        sides[0] = ""
    if sides[0].count("(") > sides[0].count(")"):
        sides[0] = sides[0].removeprefix("(")
    if sides[-1].endswith(" ("):
        sides[-1] = sides[-1][:-2]
    elif _ALGEBRA_AFTER.match(plain, run.start() + len(run[0].rstrip())):
        sides[-1] = ""
    if sides[-1].count(")") > sides[-1].count("("):
        sides[-1] = sides[-1].removesuffix(")")
    sides[-1] = sides[-1].removesuffix("!").strip("*") if sides[-1].endswith(("**", "!")) else sides[-1]
    return sides


def last_sum(plain: str) -> float | None:
    """What the text's last sum comes to, whether or not the text works it out."""
    sides = (side for run in _RUN.findall(plain[-250:]) for side in re.split("[=≈]", run))
    values = [value_of(side) for side in sides if _SIGNED.search(side)]
    return values[-1] if values else None


def steps(plain: str) -> Iterator[Step]:
    """Each claim in the text that one sum of numbers equals another."""
    plain = _SPOKEN_RESULT.sub(r"\1 = ", plain)
    runs = [run for run in _RUN.finditer(plain) if "=" in run[0] or "≈" in run[0]]
    for run in runs[-_MOST_STEPS:]:
        sides = _sides(plain, run)[-_MOST_STEPS:]
        if not any(map(_SIGNED.search, sides[:-1])):
            continue
        values = [value_of(side) for side in sides]
        for left, right, value, claimed in zip(sides, sides[1:], values, values[1:], strict=False):
            if value is None or claimed is None or not _SIGNED.search(left):
                continue
            # "2 + 3 = 5 * 4 = 20" carries a result on, and does not claim that 5 is 20.
            if (first := _TOKEN.match(right)) and first[0] != right and value_of(first[0]) == value:
                continue
            yield Step(left, right, value, claimed, run.end(), "≈" in run[0])
