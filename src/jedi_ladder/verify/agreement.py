"""Whether two answers to one task come to the same thing."""

from dataclasses import replace

from jedi_ladder.grading.compare import same_answer
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.reading import Reading

_SHORT = 200


def same_final(one: Reading, other: Reading) -> bool | None:
    if "open" in (one.kind, other.kind) and max(len(one.shown), len(other.shown)) <= _SHORT:
        # Two short replies may state one fact. If they do not, they may still both be fine.
        facts = (Reading(replace(one.task, kind="exact"), reading.answer) for reading in (one, other))
        return same_final(*facts) or None
    if one.final is None or other.final is None:
        return None
    # The comparison is written for a gold answer, so either may have to stand as that.
    pairs = ((one.final, other.final), (other.final, one.final))
    return any(same_answer(a, b, one.kind, one.question) for a, b in pairs)


def agree(task: Task, answer: Answer, other: Answer) -> bool | None:
    """0.5 agrees with 1/2. None means that one of them has no final value to compare, as in chat."""
    return same_final(Reading(task, answer), Reading(task, other))
