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
    r"\b(?:how (?:many|much|long|old|far|fast)|calculate|compute|total|average|percent\w*|number of)\b"
    r"|\d ?[-+*/x×÷] ?\d|\d (?:times|plus|minus|divided)\b",
    re.I,
)


def infer_kind(task: str) -> Kind:
    text = unicodedata.normalize("NFKC", task[-_WINDOW:])
    labels = iter(_LABEL.findall(text))
    if all(label in labels for label in "ABC") or _TWO_OPTIONS.search(text):
        return "mc"
    if _WRITE_CODE.search(text):
        return "code"
    if _SOURCE.search(text):
        return "exact" if _OUTPUT.search(text) else "code"
    if _LATEX.search(text):
        return "math"
    return "num" if _QUANTITY.search(text) and re.search(r"\d", text) else "open"
