"""The sizes and layout of the task and the answer."""

import math
import re

from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading

_ENDS = tuple(".!?。！？।؟)]}`*\"'”$|")
_DIGITS = b"0123456789"
_SENTENCE_END = re.compile(r"[.?!]\s")


def check_shape(reading: Reading, found: Finding) -> None:
    text, question = reading.working, reading.stem
    found.note(f"kind_{reading.kind}", 1)
    length = len(text) + len(reading.answer.shown) - len(reading.shown)
    found.note("length", math.log1p(length))
    # Shorter working tends to be right, but a bare answer shows none, and earns nothing more.
    found.note("long", max(0, length / 200 - 1) * (reading.kind != "open"))
    found.note("task_length", math.log1p(len(question)))
    found.note("length_over_task", math.log((len(text) + 20) / (len(question) + 20)))
    found.note("turns_before", len(reading.task.messages) > 1)
    found.note("calls_tools", bool(reading.answer.tool_calls) or "Tool calls: [" in text)
    for name, part in (("answer", text), ("task", question)):
        data = part.encode(errors="replace")
        found.note(f"{name}_digits", 1 - (len(data.translate(None, _DIGITS)) + 1) / (len(data) + 1))
        found.note(f"{name}_sentences", len(_SENTENCE_END.findall(part)))
        found.note(f"{name}_lines", part.count("\n"))
        found.note(f"{name}_equals", part.count("="))
        found.note(f"{name}_commas", part.count(",") / (len(part) + 20))
        found.note(f"{name}_formulas", part.count("\\") + part.count("^"))
        found.note(f"{name}_questions", part.count("?"))
    found.note("equals_per_length", text.count("=") / (len(text) + 50))
    found.note("word_length", sum(map(len, reading.words)) / (len(reading.words) + 1))
    found.note("opens_in_lower_case", text[:1].islower())
    found.note("open_fence", text.count("```") % 2)
    if reading.kind != "code" and not reading.parts[1] and not text.endswith(_ENDS):
        found.note("open_ending", len(text.rpartition("\n")[2].split()))
