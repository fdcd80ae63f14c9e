"""A task and an answer, taken apart once for all the checks."""

import re
from functools import cached_property

from jedi_ladder.grading.extract import extract_answer
from jedi_ladder.grading.statements import last_marker
from jedi_ladder.ladder.kinds import infer_kind
from jedi_ladder.ladder.task import Answer, Kind, Task, content_text
from jedi_ladder.verify.forms import json_parts
from jedi_ladder.verify.view import clip

_LAST_SENTENCE = re.compile(r"(?s).*(?:[.!?]\s|\n)")
_MARKER_REACH = 300


class Reading:
    """Checks see a window of each text, which keeps their cost flat however long the texts are."""

    def __init__(self, task: Task, answer: Answer) -> None:
        self.task, self.answer = task, answer
        asked = next((m for m in reversed(task.messages) if m["role"] == "user"), task.messages[-1])
        self.question = clip(content_text(asked.get("content")), 1500, 2500)
        self.context = clip(task.text, 2000, 4000)
        self.kind: Kind = task.kind or infer_kind(self.question)
        self.shown = clip(answer.shown, 2500, 3500)

    @cached_property
    def final(self) -> str | None:
        """The final value or option, by the extractor that grading uses."""
        return None if self.answer.tool_calls else extract_answer(self.shown, self.kind, self.question)

    @cached_property
    def parts(self) -> tuple[str, str]:
        """The working, and the words that give the final answer after it. Prose and JSON come out alike."""
        text = self.shown
        if self.kind in ("code", "open"):
            return text, ""
        if found := json_parts(text, latex=self.kind != "exact"):
            return found[0], found[1] or ""
        reach = max(0, len(text) - _MARKER_REACH)
        marker = last_marker(text[reach:])
        if marker is None:
            before = _LAST_SENTENCE.match(text, reach)
            # A last sentence that holds a sum is working too.
            cut = before.end() if before and "=" not in text[before.end() :] else len(text)
        else:
            cut = reach + marker
        return text[:cut].rstrip(), text[cut:]

    @property
    def working(self) -> str:
        return self.parts[0]
