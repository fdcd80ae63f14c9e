"""The result of grading one answer."""

from dataclasses import dataclass
from typing import Literal

Label = Literal["correct", "wrong", "ungraded"]


@dataclass(frozen=True)
class Grade:
    """`ungraded` means missing gold or a fault of the grader or sandbox, and never becomes a label."""

    label: Label
    extracted: str | None
    reason: str
