"""Is there a final value, does it follow from the working, and does it look like an answer to this task?"""

import math
import re
from itertools import permutations

from jedi_ladder.verify.arithmetic import last_sum
from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading, numbers_in

_COUNTING = re.compile(r"\bhow many\b|\bnumber of\b|\binteger\b", re.I)
_ROUNDING = re.compile(r"\b(?:round|nearest|approximate|decimal)", re.I)
_DRESSING = re.compile(r"[\s{}()\\$]|left|right|[dt]?frac|/|\*|cdot")


def _near(value: float, numbers: list[float]) -> bool:
    """Whether one of the numbers is the value, or rounds to it, perhaps as a percentage."""
    slack = 1 if value % 1 == 0 else 0.006
    return any(
        number == value or (number % 1 and abs(number - value) < slack) or math.isclose(number * 100, value)
        for number in numbers
    )


def _one_step_from(value: float, numbers: list[float]) -> bool:
    latest = list(dict.fromkeys(reversed(numbers)))[:4]
    pairs = list(permutations(latest, 2))
    sums = [n for a, b in pairs for n in (a + b, a - b, a * b, b and a / b)]
    return any(math.isclose(value, n) for n in (*sums, sum(latest[:3]), sum(latest)))


def check_conclusion(reading: Reading, found: Finding) -> None:
    final = reading.final
    if reading.kind in ("code", "open") or reading.answer.tool_calls:
        return
    if final is None:
        found.note("no_final", 1, "it gives no final answer")
        return
    found.note("final_length", len(final))
    found.note("unmarked_final", not reading.parts[1])
    if reading.kind not in ("num", "math"):
        return
    found.note("final_is_list", "," in final)
    found.note("final_is_fraction", "/" in final or "frac" in final)
    found.note("final_has_root", "sqrt" in final)
    found.note("final_has_letters", bool(re.search(r"(?<![\\a-z])[a-z]", final)))
    parts = numbers_in(final)
    worked = reading.numbers
    if reading.value is not None:
        _check_value(reading, reading.value, found)
    if not worked:
        found.note("no_working", 1)
        return
    size = abs(reading.value) if reading.value is not None else None
    results = [abs(step.claimed) for step in reading.steps]

    def among(numbers: list[float]) -> bool:
        whole = size is not None and _near(size, numbers)
        return whole or (len(parts) != 1 and all(part in numbers for part in parts)) or parts[0] in numbers

    # Working may stop at a sum, and leave its result to the final answer.
    if not among(worked[-1:]) and (pending := last_sum(reading.sums)) is not None and among([abs(pending)]):
        worked, results = [*worked, abs(pending)], [*results, abs(pending)]
    if not among(worked + results):
        found.note("final_one_step_away", size is not None and _one_step_from(size, worked))
        found.note("final_unsupported", 1, f"its working never reaches {final[:40]}")
    # What the task gave may be repeated in the closing sentence, and is not a result.
    new = [number for number in worked if number not in reading.given or number == size]
    if new and not among(new[-max(1, len(parts)) :]) and not among(results[-1:]):
        found.note("final_not_last", 1, f"its working ends at {new[-1]:g}, but it answers {final[:40]}")
    found.note("final_not_last_result", bool(results) and not among(results[-1:]))
    found.note("final_not_a_result", bool(results) and not among(results))
    found.note("final_not_in_tail", not among(worked[-3 - len(parts) :]))
    found.note("final_mentions", worked.count(size) if size is not None else 0)
    found.note("final_verbatim", _DRESSING.sub("", final) in _DRESSING.sub("", reading.working[-300:]))
    if size in worked:
        found.note("final_first_seen", 1 - worked.index(size) / len(worked))
    if size is not None and not any(number == size for number in worked):
        found.note("final_rounded", _near(size, worked))


def _check_value(reading: Reading, value: float, found: Finding) -> None:
    given = reading.given
    digits = re.sub(r"\D", "", reading.final or "")
    ask = reading.stem[-200:]
    found.note("final_is_number", 1)
    found.note("final_size", math.log1p(abs(value)))
    found.note("final_negative", value < 0)
    found.note("final_zero", value == 0)
    found.note("final_digits", len(digits.strip("0")))
    found.note("final_decimals", len((reading.final or "").partition(".")[2]))
    found.note("final_is_given", abs(value) in given)
    found.note("asks_rounding", bool(_ROUNDING.search(ask)))
    if value % 1:
        found.note("final_not_whole", 1)
        if _COUNTING.search(ask):
            found.note("count_not_whole", 1, f"the task asks for a count, and {value:g} is not whole")
    if given:
        found.note("final_over_givens", math.log((abs(value) + 1) / (max(given) + 1)))
        found.note("final_finer_than_givens", value % 1 > 0 and not any(number % 1 for number in given))
