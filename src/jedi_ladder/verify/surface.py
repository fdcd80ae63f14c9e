"""Surface features: what an answer looks like. None of them checks whether it is true."""

import math
import re
from typing import get_args

from jedi_ladder.grading.extract import extract_answer
from jedi_ladder.ladder.kinds import infer_kind
from jedi_ladder.ladder.task import Answer, Kind, Task
from jedi_ladder.verify.view import clip

VERSION = "surface-2"
"""Stored with fitted weights. It must change whenever a feature's definition does."""

# Shorter working tends to be right, but a bare answer shows no working at all, and earns nothing more.
_SHORTEST = 200

_HEDGE = re.compile(
    r"\b(?:not sure|unsure|unclear|perhaps|maybe|probably|might be|i think|i guess|it seems|closest|"
    r"none of the|not (?:among|listed|an option)|does(?: not|n't) match|mistake|typo)\b"
)
_REFUSAL = re.compile(
    r"\b(?:i(?: am|'m) (?:sorry|unable|not able)|i (?:cannot|can't|don't know|do not know)|as an ai|"
    r"(?:not enough|insufficient) information|(?:cannot|can't) (?:be )?determine)"
)

REASONS = {
    "hedges": "it hedges",
    "refuses": "it declines to answer",
    "repeats": "it repeats itself",
    "no_final_answer": "it gives no final answer",
    "open_ending": "it stops in mid-sentence",
    "open_fence": "a code fence is left open",
    "long_task": "the task is long",
    "long": "it is long",
}
"""What to say when a feature counts against an answer."""


def surface_features(task: Task, answer: Answer) -> dict[str, float]:
    kind = task.kind or infer_kind(task.text)
    # A bounded window keeps the cost flat however long the answer is.
    shown = clip(answer.shown, 3000, 3000)
    text = shown.lower()
    words = text.split()
    phrases = list(zip(words, words[1:], words[2:], words[3:], strict=False))
    # Live traffic is not told to mark its final answer, so any answer that can be read counts.
    no_answer = kind in ("num", "math", "mc") and not extract_answer(shown, kind, task.text[-4000:])
    length = math.log(max(len(answer.shown), _SHORTEST))
    features = {
        "long": length,
        "long_task": math.log(max(len(task.text), _SHORTEST)),
        "lines": math.log1p(text.count("\n")),
        "digits": sum(map(text.count, "0123456789")) / max(len(text), _SHORTEST),
        "equations": math.log1p(text.count("=")),
        "hedges": math.log1p(len(_HEDGE.findall(text))),
        "refuses": float(bool(_REFUSAL.search(text))),
        "repeats": 1 - len(set(phrases)) / len(phrases) if phrases else 0.0,
        "no_final_answer": float(no_answer),
        "open_ending": float(kind != "code" and text.endswith((",", ":", "=", "(", " the", " and", " is"))),
        "open_fence": float(text.count("```") % 2),
    }
    for each in get_args(Kind):
        features[each] = float(kind == each)
        features[f"{each}_length"] = length * (kind == each)
    return features
