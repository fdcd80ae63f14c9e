"""Faults that send an answer up the ladder whatever a verifier would say of it."""

from jedi_ladder.ladder.task import Answer, Task


def hard_failures(task: Task, answer: Answer) -> tuple[str, ...]:
    faults = {
        "the answer is empty": not answer.shown,
        "the answer was cut off": answer.cut_off,
        "the model refused": answer.refused,
    }
    return tuple(reason for reason, found in faults.items() if found)
