"""Small independent checks of an answer. Each gives features for the fitted model, and reasons for people."""

from jedi_ladder.verify.checks.choice import check_choice
from jedi_ladder.verify.checks.conclusion import check_conclusion
from jedi_ladder.verify.checks.evasion import check_evasion
from jedi_ladder.verify.checks.exact import check_exact
from jedi_ladder.verify.checks.fluency import check_fluency
from jedi_ladder.verify.checks.relevance import check_relevance
from jedi_ladder.verify.checks.repetition import check_repetition
from jedi_ladder.verify.checks.shape import check_shape
from jedi_ladder.verify.checks.steps import check_steps
from jedi_ladder.verify.checks.wording import check_wording
from jedi_ladder.verify.code import read_code
from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading

VERSION = "checks-1"
"""Stored with fitted weights. It must change whenever a feature's definition does."""

_CHECKS = (
    check_steps,
    check_conclusion,
    check_choice,
    check_exact,
    check_evasion,
    check_repetition,
    check_wording,
    check_relevance,
    check_fluency,
    check_shape,
)


def examine(reading: Reading) -> Finding:
    found = read_code(reading.task, reading.answer) if reading.kind == "code" else Finding()
    for check in _CHECKS:
        check(reading, found)
    return found
