"""Change an answer's final value and nothing else. Training and diagnosis both use these."""

import random
import re
from dataclasses import replace
from decimal import Decimal

from jedi_ladder.grading.options import read_options
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.agreement import same_final
from jedi_ladder.verify.reading import Reading

NUMERAL = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d{1,15})?(?!\d)")


def nearby_number(numeral: str, chance: random.Random) -> str:
    """Another number that a slip might give."""
    value = Decimal(numeral.replace(",", ""))
    step = chance.choice([1, 1, 2, 3, 5, 7, 10, int(value * chance.randint(5, 50) / 100)])
    others = [value + step, value + step, value - step, value * 2, value * 10]
    return f"{chance.choice([other for other in others if other > 0 and other != value] or [value + 1]):f}"


def _other_value(reading: Reading, final: str, chance: random.Random) -> str | None:
    if reading.kind == "mc":
        others = [letter for letter in read_options(reading.question) if letter != final]
        return chance.choice(others) if others else None
    if numerals := list(NUMERAL.finditer(final)):
        numeral = chance.choice(numerals)
        return final[: numeral.start()] + nearby_number(numeral[0], chance) + final[numeral.end() :]
    if final in ("True", "False"):
        return str(final == "False")
    if letters := [place for place, char in enumerate(final) if char.isalpha()]:
        place = chance.choice(letters)
        return final[:place] + final[place] * chance.choice([0, 2]) + final[place + 1 :]
    return None


def _places(text: str, final: str) -> list[re.Match[str]]:
    if NUMERAL.fullmatch(final):
        return [m for m in NUMERAL.finditer(text) if Decimal(m[0].replace(",", "")) == Decimal(final)]
    return list(re.finditer(rf"(?<!\w){re.escape(final)}(?!\w)", text))


def swap_final(
    task: Task, answer: Answer, chance: random.Random, to: str | None = None, mentions: int = 1
) -> Answer | None:
    """The answer with `to`, or a plausible other value, in the last `mentions` places of its final value."""
    reading = Reading(task, answer)
    if not reading.final or not (new := to or _other_value(reading, reading.final, chance)):
        return None
    text = answer.text
    for place in _places(text, reading.final)[: -mentions - 1 : -1]:
        text = text[: place.start()] + new + text[place.end() :]
    swapped = replace(answer, text=text)
    return swapped if same_final(reading, Reading(task, swapped)) is False else None
