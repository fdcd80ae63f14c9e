"""Are the sums right, and do they use the task's numbers and each other's results?"""

import math
import re
from collections import Counter

from jedi_ladder.verify.arithmetic import Step, plain_sums, value_of
from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import NUMBER, Reading, numbers_in

_ASKED_SUM = re.compile(
    r"(?:(?:what is|what's|how much is|calculate|compute|evaluate):? )?([-+*/^()%√.\d ]{3,200}?)[ =?.]*", re.I
)
_SPOKEN_NUMBERS = {
    b"two": 2, b"twice": 2, b"double": 2, b"half": 2, b"three": 3, b"thrice": 3, b"triple": 3, b"third": 3,
    b"four": 4, b"quarter": 4, b"five": 5, b"six": 6, b"seven": 7, b"eight": 8, b"nine": 9, b"ten": 10,
    b"twelve": 12, b"dozen": 12, b"twenty": 20,
}  # fmt: skip
# Working may bring these in without the task: counts of days, hours and months, and percentages.
_COMMON = {0.0, 0.5, 1.0, 2.0, 7.0, 12.0, 24.0, 30.0, 52.0, 60.0, 100.0, 365.0, 1000.0}


def _asked_sum(reading: Reading) -> Step | None:
    """Where the task is itself a sum, the final answer is one more step to check."""
    asked = len(reading.question) < 120 and _ASKED_SUM.fullmatch(plain_sums(reading.question.strip()))
    value = value_of(asked[1]) if asked else None
    if not asked or value is None or reading.value is None or NUMBER.fullmatch(asked[1]):
        return None
    return Step(asked[1], reading.final or "", value, reading.value)


def check_steps(reading: Reading, found: Finding) -> None:
    if reading.kind == "code":
        return
    asked = _asked_sum(reading)
    steps = [*reading.steps, *filter(None, [asked])]
    wrong = [step for step in steps if not step.holds]
    slips = [step for step in wrong if not step.converts or step is asked]
    found.note("steps", len(steps))
    found.note("conversions", len(wrong) - len(slips))
    if asked and asked.holds:
        found.note("asked_sum_right", 1, f"{asked.left} is indeed {asked.right}")
    if slips:
        found.note("slips", len(slips), str(slips[-1]))
        found.note("last_step_slips", slips[-1] is steps[-1])
        found.note("slip_share", len(slips) / len(steps))
        found.note(
            "slip_size", max(abs(s.value - s.claimed) / (abs(s.value) + abs(s.claimed)) for s in slips)
        )
        # A slip matters when the answer goes on from it, and less when it is only a misprint of the sum.
        found.note("slip_is_final", any(step.claimed == reading.value for step in slips))
        found.note("slip_in_plain_sum", any(NUMBER.fullmatch(step.right) for step in slips))
    elif reading.steps:
        found.reasons["steps"] = (
            f"its {len(steps)} sums are right" if len(steps) > 1 else "its one sum is right"
        )
    spoken = {float(_SPOKEN_NUMBERS[word]) for word in _SPOKEN_NUMBERS.keys() & reading.asked_words}
    spellings = {number: _spellings(number) for number in reading.given | spoken}
    if reading.kind != "open":
        _check_givens(reading, spellings, found)
    if reading.steps:
        _check_flow(reading, spellings, found)


def _spellings(number: float) -> set[float]:
    """A percentage may be worked as a share, or as what it adds or leaves."""
    return {number, number / 100, (100 + number) / 100, (100 - number) / 100, 100 - number}


def _check_givens(reading: Reading, spellings: dict[float, set[float]], found: Finding) -> None:
    given, used = reading.given, set(reading.numbers)
    found.note("givens", len(spellings))
    if not given or not used:
        return
    unused = [number for number in given if used.isdisjoint(spellings[number])]
    said = (
        f"it never uses the task's {min(unused):g}"
        if unused and reading.steps and reading.kind == "num"
        else None
    )
    found.note("unused_givens", len(unused), said)
    found.note("unused_share", len(unused) / len(given))
    found.note("largest_given", math.log1p(max(given)))
    found.note("new_numbers", len(used - given))
    found.note("long_decimals", sum(round(number, 2) != number for number in used - given))
    found.note("largest_number", math.log1p(max(used)))


def _check_flow(reading: Reading, spellings: dict[float, set[float]], found: Finding) -> None:
    steps, given = reading.steps, reading.given
    operands = [numbers_in(step.left) for step in steps]
    worked = {number for numbers in operands for number in numbers}
    results = {abs(step.claimed) for step in steps}
    known = _COMMON.union(results, *spellings.values())
    found.note("ungrounded", len(worked - known))
    found.note("unworked_givens", sum(map(worked.isdisjoint, spellings.values())))
    found.note("dead_results", len(results - worked - {abs(reading.value or 0)}))
    found.note("fractional_results", sum(step.claimed % 1 > 1e-9 for step in steps))
    found.note("rounded_results", sum(abs(step.value - step.claimed) > 1e-9 and step.holds for step in steps))
    found.note("negative_results", sum(step.claimed < 0 for step in steps))
    found.note("zero_results", sum(step.claimed == 0 for step in steps))
    found.note("repeated_results", len(steps) - len(results))
    found.note("longest_sum", max(map(len, operands)))
    uses = Counter(number for numbers in set(map(frozenset, operands)) for number in numbers)
    reused = {number for number, count in uses.items() if count > 1}
    found.note("reused_givens", len(reused & given))
    found.note("reused_results", len(reused & results - given))
    found.note("steps_per_given", len(results) / (1 + len(spellings)))
    for name, sign in (("adds", "+"), ("subtracts", "-"), ("multiplies", "*"), ("divides", "/")):
        found.note(name, sum(sign in step.left for step in steps))
