"""A task and an answer, taken apart once for all the checks."""

import re
from functools import cached_property

from jedi_ladder.grading.extract import extract_answer
from jedi_ladder.grading.options import Options, read_options
from jedi_ladder.grading.statements import last_marker, statements
from jedi_ladder.ladder.kinds import infer_kind
from jedi_ladder.ladder.task import Answer, Kind, Task, content_text
from jedi_ladder.verify.arithmetic import Step, plain_sums, steps, value_of
from jedi_ladder.verify.forms import json_parts
from jedi_ladder.verify.view import clip

_LAST_SENTENCE = re.compile(r"(?s).*(?:[.!?]\s|\n)")
_BEFORE_OPTIONS = re.compile(r"(?s).*(?=\n[ *-]{0,8}[(\[]?[Aa][.):\]]\s)|.*(?=\s\(?A[.)] )")
_OPENS_WITH_NUMBER = re.compile(r"[*$ -]*\d")
_PLAIN = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_EQUATION = re.compile(r"=|≈|approx|equals|is \$?\d|gives")
_MARKER_REACH = 300
FUNCTION_WORDS = frozenset(
    b"the a an of to in on at by for with from and or but if as is are was were be been it its this "
    b"that these those i you he she we they my your his her our their me us them do does did have has "
    b"had will would can could should not no so what which who how when where why there here than then "
    b"about into also just s t m ll re ve d please some any more most all one like get user assistant "
    b"system 0".split()
)
NUMBER = re.compile(
    r"[\d.](?:(?<=\.)\d{1,30}|(?<=\d)(?:\d{0,2}(?:,\d{3}(?!\d)){1,9}|\d{0,29})(?:\.\d{1,30})?)"
)
_LIST_NUMBER = re.compile(r"\n[ *#]{0,8}(?:Step )?\d\d?[.):](?!\d)")
_WORD = re.compile(rb"[a-z\x80-\xff]+|[0-9]+")
_WIDE_PUNCTUATION = re.compile("[¡¿«»،؟।\u2000-\u206f\u3000-\u303f\uff01-\uff20]")
_LETTERS_AND_ZERO = bytes(48 if 48 <= c <= 57 else c if 97 <= c <= 122 or c > 127 else 32 for c in range(256))
_ZEROS = re.compile(rb"00*")


def numbers_in(text: str) -> list[float]:
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


def words_in(text: str, *, digits: bool = False) -> list[bytes]:
    """Words in lower case, as bytes, which are quick to hash. Without `digits`, every number reads 0."""
    text = text.lower() if text.isascii() else _WIDE_PUNCTUATION.sub(" ", text.lower())
    data = text.encode(errors="replace")
    if digits:
        return _WORD.findall(data)
    return _ZEROS.sub(b" 0 ", data.translate(_LETTERS_AND_ZERO)).split()


class Reading:
    """Checks see a window of each text, which keeps their cost flat however long the texts are."""

    def __init__(self, task: Task, answer: Answer) -> None:
        self.task, self.answer = task, answer
        asked = next((m for m in reversed(task.messages) if m["role"] == "user"), task.messages[-1])
        self.question = clip(content_text(asked.get("content")), 1500, 2500)
        self.context = clip(task.text, 2000, 4000)
        self.shown = clip(answer.shown, 2500, 3500)
        self.kind: Kind = task.kind or self._inferred_kind()

    def _inferred_kind(self) -> Kind:
        """A task that looks open is not, if its answer declares a final value."""
        kind = infer_kind(self.question)
        stated = statements(self.shown[-_MARKER_REACH:], latex=False) if kind == "open" else []
        if not stated or len(stated[0].text) > (200 if stated[0].binding else 30):
            return kind
        return "num" if _OPENS_WITH_NUMBER.match(stated[0].text) else "exact"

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

    @cached_property
    def prose(self) -> str:
        """The working, or the whole answer where that is all there is."""
        return self.working if len(self.working) > 40 else self.shown

    @cached_property
    def value(self) -> float | None:
        """The final answer as a number, if it is one."""
        if not self.final or self.kind == "mc":
            return None
        return (
            float(self.final)
            if _PLAIN.fullmatch(self.final)
            else value_of(plain_sums(self.final).rstrip("%"))
        )

    @cached_property
    def options(self) -> Options:
        return read_options(self.question) if self.kind == "mc" else {}

    @cached_property
    def stem(self) -> str:
        """The question without its options."""
        before = _BEFORE_OPTIONS.match(self.question) if self.options else None
        return before[0] if before else self.question

    @cached_property
    def steps(self) -> list[Step]:
        return list(steps(self.sums)) if self.kind != "code" and _EQUATION.search(self.prose) else []

    @cached_property
    def sums(self) -> str:
        return plain_sums(self.prose)

    @cached_property
    def numbers(self) -> list[float]:
        """The numbers of the working in order, but for those that number its steps."""
        return numbers_in(_LIST_NUMBER.sub("", self.working))

    @cached_property
    def given(self) -> set[float]:
        """The numbers that the task gives."""
        return set(numbers_in(self.stem))

    @cached_property
    def words(self) -> list[bytes]:
        return words_in(self.prose)

    @cached_property
    def asked_words(self) -> list[bytes]:
        return words_in(self.stem)
