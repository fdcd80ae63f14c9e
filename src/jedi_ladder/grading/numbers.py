"""Read one written number exactly, in any of its usual spellings."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from text_to_num import alpha2digit

SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
CLOCK = re.compile(
    r"(?P<hour>[01]?\d|2[0-4]):(?P<rest>[0-5]\d(?::[0-5]\d)?) ?(?:(?P<half>[ap])\.?m\.?)?", re.I
)

_NUMBER = re.compile(
    rf"""(?P<sign>[-+]|minus[ ]|negative[ ])?[ ]?
    (?: (?:(?P<whole>\d+)[ ])? (?P<top>\d+)[ ]?/[ ]?(?P<bottom>0*+\d+)
      | (?P<digits>(?:[1-9]\d{{0,2}}(?:(?:,\d\d)*,\d{{3}}|[ ]\d{{3}})+|\d+)(?:\.\d*)?|\.\d+)
        (?:(?:e|[ ]?(?:[x*]|\\times|\\cdot)[ ]?10\^)[{{(]?(?P<power>[-+]?\d{{1,3}})[}})]?)?)
    (?:[ ]?(?P<scale>{"|".join(SCALES)}))? (?P<percent>[ ]?(?:%|per[ ]?cent))?""",
    re.I | re.X,
)
_LATEX_FRACTION = re.compile(r" ?\\frac ?(?:\{(-?\d+)\}|(\d)) ?(?:\{(\d+)\}|(\d))")
_NOT_A_COUNT = re.compile(
    r"\b(?:no|this|that|the|each|which|any) one\b|\bone (?:of|another|can|must)\b", re.I
)
_SPOKEN_FRACTIONS = [
    (re.compile(r"(\d) and (?:a|1) half\b"), r"\1 1/2"),
    (re.compile(r"^(?:(?:a|1) )?half\W*$|\b1 half\b", re.I), "1/2"),
    (re.compile(r"\b([13]) quarters?(?=\W*$| of\b)"), r"\1/4"),
    (re.compile(r"\b(\d+) (\d+)(?:rd|th)s?\b"), r"\1/\2"),
]


@dataclass(frozen=True)
class Number:
    """`digits` is a decimal or a fraction in its shortest form."""

    digits: str
    percent: bool = False

    @property
    def value(self) -> Fraction:
        return Fraction(self.digits)

    def __str__(self) -> str:
        return self.digits + "%" * self.percent


def read_number(text: str) -> Number | None:
    """The number that the whole of `text` spells, if it does."""
    text = _LATEX_FRACTION.sub(lambda m: f" {m[1] or m[2]}/{m[3] or m[4]}", text).strip()
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    sign = "" if match["sign"] in (None, "+") else "-"
    power = int(match["power"] or 0) + SCALES.get((match["scale"] or "").casefold(), 0)
    if match["top"]:
        if not int(match["bottom"]):
            return None
        size = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
        digits = str(size * 10**power)
    else:
        digits = f"{Decimal(re.sub('[, ]', '', match['digits']) + f'e{power}'):f}"
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return Number(digits if digits == "0" else sign + digits, bool(match["percent"]))


def words_to_digits(text: str) -> str:
    """Write English number words as digits. Text that has digits is left alone: its words are prose."""
    if any(unicodedata.digit(char, None) is not None for char in text):
        return text
    text = text.encode(errors="replace").decode()  # the library refuses half a surrogate pair
    text = alpha2digit(re.sub(r"(?<=[a-z])-(?=[a-z])", " ", _NOT_A_COUNT.sub("it", text)), "en", 0)
    for pattern, replacement in _SPOKEN_FRACTIONS:
        text = pattern.sub(replacement, text)
    return text
