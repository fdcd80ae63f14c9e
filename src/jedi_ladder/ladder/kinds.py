"""Guess a task's kind from its text, for requests that do not say."""

import re
import unicodedata

from jedi_ladder.ladder.task import Kind

# A conversation's present question is at its end, and a bounded window keeps the guess quick.
_WINDOW = 4000

_LABEL = re.compile(r"(?:^|\s)\(?([ABC])[.):](?= )")
_TWO_OPTIONS = re.compile(r"^\(?A[.)] .*\n\(?B[.)] ", re.M)
_OUTPUT = re.compile(
    r"\b(?:what|predict|complete|give|determine)\b[^.?\n]{0,120}\b(?:output|print|assertion)", re.I
)
_SOURCE = re.compile(r"^[ \t]*(?:def \w+\(|class \w+[:(]|function \w+\(|#include\b|>>> )|```\w", re.M)
_WRITE_CODE = re.compile(
    r"\b(?:write|implement|create|fix|debug|refactor)\b[^.?\n]{0,60}\b(?:function|script|program|code|regex|query)\b",
    re.I,
)
_LATEX = re.compile(r"\\[a-zA-Z]{2,}|\$[a-zA-Z(][^$\n]{0,80}\$|[a-z)]\^[\d{(]")
_QUANTITY = re.compile(
    r"\b(?:how (?:many|much|long|old|far|fast|tall)|calculate|compute|total|average|percent\w*|number of)\b"
    r"|\b(?:what|find)\b[^.?]{0,60}\b(?:sum|difference|product|value|area|length|cost|price|profit|age|speed)\b"
    r"|\d ?[-+*/x×÷] ?\d|\d (?:times|plus|minus|divided)\b",
    re.I,
)
_AMOUNT = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|half)\b", re.I)
# A text to work on may hold sums, lists and formulas that are not the task.
_WRITING = re.compile(
    r"\W*(?:(?:please|can you|could you) )*(?:summari[sz]e|rewrite|rephrase|translate|proofread|draft"
    r"|describe|write (?:me )?an? (?:\w+ )?(?:poem|story|email|essay|letter|post|summary))\b",
    re.I,
)


def infer_kind(task: str) -> Kind:
    text = unicodedata.normalize("NFKC", task[-_WINDOW:])
    if _WRITING.match(task, 0, 200) and not _SOURCE.search(text):
        return "open"
    labels = iter(_LABEL.findall(text))
    if all(label in labels for label in "ABC") or _TWO_OPTIONS.search(text):
        return "mc"
    if _WRITE_CODE.search(text):
        return "code"
    if _SOURCE.search(text):
        return "exact" if _OUTPUT.search(text) else "code"
    if _LATEX.search(text):
        return "math"
    return "num" if _QUANTITY.search(text) and _AMOUNT.search(text) else "open"
