"""Compare two extracted answers without any heavy import. Formulas that need algebra are left undecided."""

import re
from fractions import Fraction

from jedi_ladder.grading.literals import NO_LITERAL, read_literal
from jedi_ladder.grading.numbers import CLOCK, Number, read_number
from jedi_ladder.grading.phrases import asserts, same_phrase
from jedi_ladder.grading.statements import Statement
from jedi_ladder.grading.values import read_value
from jedi_ladder.ladder.task import Kind

_FLOAT_NOISE = Fraction(1, 10**12)
_ENOUGH_DIGITS = 4
_VARIABLE = re.compile(r"^[A-Za-z] ?=")
_LEFT_SIDE = re.compile(r"^[^=<>]*(?<!!)=")
_IN_BASE = re.compile(r"([0-9A-F]+)_\{?(\d+)\}?")
_WORDS = re.compile(r"\(?(?:[^\W\d_]{4}|[A-Z][a-z]{2}|(?i:yes|no|odd)\b)[^\d\\^_+*/=]*|\([A-Z]\)")


def _rounds_to(exact: Fraction, decimal: Fraction, digits: str) -> bool:
    """Whether `decimal` is a fair rounding of a fraction that no decimal can write exactly."""
    endless = pow(10, exact.denominator.bit_length(), exact.denominator) != 0
    if not endless or "." not in digits or len(digits.replace(".", "").lstrip("-0")) < _ENOUGH_DIGITS:
        return False
    last_place = Fraction(1, 10 ** len(digits.partition(".")[2])) * decimal / Fraction(digits)
    return abs(exact - decimal) <= last_place / 2


def same_number(first: Number, second: Number) -> bool:
    """Equal values. Tolerance is relative, so tiny values differ, and 25% is both 25 and 0.25."""
    pairs = [(first.value, second.value)]
    if first.percent != second.percent:
        pairs.append((first.value / 100**first.percent, second.value / 100**second.percent))
    return any(
        a == b
        or (a.denominator * b.denominator > 1 and abs(a - b) <= min(abs(a), Fraction(1000)) * _FLOAT_NOISE)
        or _rounds_to(a, b, second.digits)
        or _rounds_to(b, a, first.digits)
        for a, b in pairs
    )


def _same_time(first: str, second: str) -> bool:
    """A time equals only a time, except that "2:00 pm" also answers "at what hour"."""
    one, other = CLOCK.fullmatch(first), CLOCK.fullmatch(second)
    if one and other:
        halves = {time["half"].lower() for time in (one, other) if time["half"]}
        return int(one["hour"]) == int(other["hour"]) and one["rest"] == other["rest"] and len(halves) < 2
    time, hour = (one, second) if one else (other, first)
    return bool(time and time["half"] and time["rest"] == "00" and time["hour"].lstrip("0") == hour)


def _same_value(gold: str, answer: str) -> bool | None:
    if gold.replace(" ", "") == answer.replace(" ", "") and "," not in gold:
        return True
    # "x = 3" answers 3, and 3 answers "x = 3", but "x = 3" does not answer "y = 3".
    bare = [
        read_number(gold if "=" in answer else _VARIABLE.sub("", gold)),
        read_number(_LEFT_SIDE.sub("", answer)),
    ]
    if bare[0] and bare[1]:
        return same_number(bare[0], bare[1])
    if CLOCK.fullmatch(gold) or CLOCK.fullmatch(answer):
        return _same_time(gold, answer)
    if (one := _IN_BASE.fullmatch(gold)) and (other := _IN_BASE.fullmatch(answer)):
        return one.groups() == other.groups()
    if _WORDS.fullmatch(gold) or _WORDS.fullmatch(answer):
        # Math-Verify reads a word as a product of its letters, so anagrams would be equal.
        return same_phrase(gold, answer) or asserts(answer, gold)
    if bare[0] and (r"\pm" in answer or re.fullmatch(r"[-\d./ ]+(?:, ?[-\d./ ]+)+", answer)):
        return False
    return gold == answer or None


def _typed(value: object) -> object:
    """A form in which 1, 1.0 and True differ at every depth, and a dict's or set's order does not count."""
    if isinstance(value, dict):
        return dict, frozenset(map(_typed, value.items()))
    if isinstance(value, set):
        return set, frozenset(map(_typed, value))
    return type(value), tuple(map(_typed, value)) if isinstance(value, list | tuple) else value


def _same_exact(gold: str, answer: str, prompt: str) -> bool:
    expected, given = read_literal(gold), read_literal(answer)
    if expected is not NO_LITERAL and given is not NO_LITERAL:
        return _typed(expected) == _typed(given)
    if isinstance(expected, str):
        return answer in (expected, gold[1:-1], f"'{expected}'", f'"{expected}"')
    if not isinstance(expected, bool | None) and expected is not NO_LITERAL and not read_number(gold):
        return False
    if number := read_number(gold):
        value = read_number(read_value(Statement(answer, "declared"), symbolic=False, prompt=prompt) or "")
        return value is not None and same_number(number, value)
    if re.fullmatch(r"\([A-Z]\)", gold):
        return bool(re.fullmatch(rf"(?:option )?\(?{gold[1]}(?:[.)](?!.*\([A-Z]\)).*)?", answer, re.I))
    return same_phrase(gold, answer) or asserts(answer, gold, prompt)


def same_answer(gold: str, answer: str, kind: Kind, prompt: str = "") -> bool | None:
    """Whether two extracted answers agree, or None if only algebra can tell."""
    if kind == "exact":
        return _same_exact(gold, answer, prompt)
    return _same_value(gold, answer) if kind in ("num", "math") else gold == answer
