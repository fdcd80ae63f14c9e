"""Does the working lead to the option that was chosen, and how does that option stand among the others?"""

import math
import re
from collections import Counter

from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading, numbers_in, words_in

_LETTER = re.compile(r"(?:\(|[Oo]ption |[Cc]hoice )([A-Z])\b")
_CATCH_ALL = re.compile(r"\b(?:all|none|both|neither) of\b|\bcannot be\b|\bnot enough\b", re.I)
_ABSOLUTE = re.compile(r"\b(?:only|always|never|solely|all|no|must)\b", re.I)
_NEGATIVE_STEM = re.compile(r"\b(?:NOT|EXCEPT|LEAST|except|false|incorrect|least likely)\b")
_TAIL_WORDS = 35


def _standing(found: Finding, name: str, scores: dict[str, float], chosen: str) -> float:
    """Note the chosen option's score, its lead over the best of the others, and the share that it beats."""
    others = [score for letter, score in scores.items() if letter != chosen]
    mine = scores[chosen]
    found.note(name, mine)
    found.note(f"{name}_lead", mine - max(others))
    found.note(f"{name}_rank", sum((mine > other) - (mine < other) for other in others) / len(others))
    return mine - max(others)


def check_choice(reading: Reading, found: Finding) -> None:
    options, chosen = reading.options, reading.final
    found.note("options", len(options))
    if not options or chosen is None:
        return
    if chosen not in options:
        found.note("several_options", 1, "it does not choose one option")
        return
    words = {letter: set(words_in(text, digits=True)) for letter, text in options.items()}
    spread = Counter(word for option in words.values() for word in option)
    found.note("option_place", list(options).index(chosen) + 1)
    found.note("option_catch_all", bool(_CATCH_ALL.search(options[chosen])))
    found.note("option_absolute", bool(_ABSOLUTE.search(options[chosen])))
    found.note("negative_stem", bool(_NEGATIVE_STEM.search(reading.stem[-200:])))
    found.note("options_alike", sum(spread.values()) / (len(spread) + 1))
    _standing(found, "option_length", {k: math.log1p(len(text)) for k, text in options.items()}, chosen)
    # Wrong options are often written as variations of the right one.
    shared = {k: sum(spread[word] - 1 for word in w) / (len(w) + 0.5) / len(words) for k, w in words.items()}
    _standing(found, "option_typical", shared, chosen)
    likeness = [
        len(words[chosen] & w) / (len(words[chosen] | w) or 1) for k, w in words.items() if k != chosen
    ]
    found.note("option_nearest", max(likeness))

    # A word that few options have says more about which one is meant.
    weight = {word: (len(word) + 1) ** 0.5 / count for word, count in spread.items()}
    totals = {k: sum(map(weight.__getitem__, w)) or 1 for k, w in words.items()}

    def coverage(text: set[bytes]) -> dict[str, float]:
        return {k: sum(map(weight.__getitem__, w & text)) / totals[k] for k, w in words.items()}

    _standing(found, "option_in_stem", coverage(set(words_in(reading.stem, digits=True))), chosen)
    working = words_in(reading.working, digits=True)
    if len(working) < 5:
        found.note("no_working", 1)
        return
    _standing(found, "option_in_working", coverage(set(working)), chosen)
    at_end = coverage(set(working[-_TAIL_WORDS:]))
    if _standing(found, "option_at_end", at_end, chosen) < -0.5:
        described = max(at_end, key=at_end.__getitem__)
        found.reasons["option_at_end_lead"] = (
            f"its working ends on option {described}, but it chooses {chosen}"
        )
    named = [letter for letter in _LETTER.findall(reading.working) if letter in options]
    found.note("letters_named", len(set(named)))
    found.note("last_letter_differs", bool(named) and named[-1] != chosen)
    _check_values(reading, chosen, found)


def _check_values(reading: Reading, chosen: str, found: Finding) -> None:
    """Where the options are amounts, how near the working came to the chosen one."""
    values = {k: numbers for k, text in reading.options.items() if (numbers := numbers_in(text)[:4])}
    if chosen not in values or len(values) < 0.7 * len(reading.options) or len(values) < 2:
        return
    found.note("options_are_amounts", len(values[chosen]))
    firsts = sorted(numbers[0] for numbers in values.values())
    found.note("amount_place", (firsts.index(values[chosen][0]) + 0.5) / len(firsts))
    found.note("amount_digits", len(f"{values[chosen][0]:.10g}".replace(".", "").strip("0")))
    given = reading.given
    worked = list(dict.fromkeys(number for number in reversed(reading.numbers) if number not in given))[:12]
    if not worked:
        return

    def nearness(targets: list[float], numbers: list[float]) -> float:
        """About the number of leading digits that match, for the worst-matched of the targets."""
        gaps = (min(abs(n - t) / (n + t or 1) for n in numbers) for t in targets if t not in given)
        return -math.log10(max(gaps, default=1) + 1e-5)

    _standing(found, "amount_reached", {k: nearness(v, worked) for k, v in values.items()}, chosen)
    computed = [abs(step.value) for step in reading.steps]
    if computed:
        found.note("amount_computed", nearness(values[chosen], computed) + 1)
    # The working may quote the option after missing it, so what came just before counts on its own.
    if others := [number for number in worked if number not in values[chosen]]:
        found.note("amount_before", nearness(values[chosen][:1], others[:2]) + 1)
    found.note("amount_mentions", reading.numbers.count(values[chosen][0]))
    found.note("amounts_quoted", sum(numbers[0] in worked for numbers in values.values()))
    if found.features.get("amount_reached", 0) < 1:
        found.reasons["amount_reached"] = f"its working never reaches the amount in option {chosen}"
