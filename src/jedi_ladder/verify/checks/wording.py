"""What the answer's own words give away: doubt, second thoughts, skipped work."""

from itertools import chain, pairwise

from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading

# Each is a set of words and of pairs of words, and the reason to give for it.
_SIGNS = {
    "hedges": (
        "perhaps, maybe, probably, likely, possibly, unsure, unclear, seems, appears, guess, not sure, i "
        "think, might be, could be, presumably",
        "it hedges",
    ),
    "mismatches": (
        "closest, nearest option, none of, not among, not listed, not match, t match, no option, not an, "
        "discrepancy, typo, not one, given options, provided options, answer choices, options provided",
        "it finds no option or value that fits",
    ),
    "second_thoughts": (
        "wait, mistake, reconsider, recheck, recalculate, re evaluate, re examine, try again, "
        "misinterpreted, oops, an error, was incorrect, is incorrect, different approach, another approach, "
        "start over, rethink",
        "it has second thoughts",
    ),
    "impasses": (
        "impossible, contradiction, contradicts, not possible, make sense, be negative, a fraction, not "
        "valid, not enough, insufficient, be determined, cannot determine, not provided, not given, not "
        "specified, not specify, t specify, t have, more information, not know, t know",
        "its working runs into an impasse",
    ),
    "assumptions": ("assume, assuming, assumed, assumption, suppose, typically, usually, estimate", None),
    "approximations": ("approximately, approx, roughly, round, rounded, rounding, around", None),
    "skipped_work": (
        "after simplifying, after solving, after some, after calculating, after checking, after performing, "
        "we find, can find, by inspection, trial and, numerical, numerically, calculator, it turns, be "
        "shown, known result, complex, complicated, pattern, similarly, continuing, symmetry, solving "
        "these, solving this",
        None,
    ),
    "turns": ("however, but, although, instead, actually, yet", None),
    "conclusions": ("therefore, thus, hence, so", None),
    "own_checks": ("verify, check, confirms, matches, indeed, consistent, satisfies", None),
}  # fmt: skip
_SIGN_OF = {
    tuple(phrase.encode().split()): name
    for name, (listed, _) in _SIGNS.items()
    for phrase in listed.split(",")
}
_DOUBTS = frozenset({"hedges", "mismatches", "second_thoughts", "impasses", "turns"})


def _signs_in(words: list[bytes]) -> list[str]:
    return [*filter(None, map(_SIGN_OF.get, chain(zip(words), pairwise(words))))]


def check_wording(reading: Reading, found: Finding) -> None:
    words = reading.words
    signs = _signs_in(words)
    for name in sorted(set(signs)):
        found.note(name, signs.count(name), _SIGNS[name][1] if reading.kind not in ("open", "code") else None)
    if doubts := _DOUBTS.intersection(signs):
        found.note("late_doubt", len(doubts.intersection(_signs_in(words[-40:]))))
