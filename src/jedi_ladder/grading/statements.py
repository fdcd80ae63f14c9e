"""Find the places where a reply states its answer. What the answer means is left to the readers."""

import json
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

# Readers see only this much of a statement, and only the latest few, which bounds their work on any reply.
LONGEST = 2000
_LATEST = 12

Form = Literal["string", "declared", "mentioned", "supposed", "closing"]


@dataclass(frozen=True)
class Statement:
    """Text that may hold the answer.

    `string` (a JSON string) and `declared` ("Final answer:", a box) bind the reply even if they hold no
    value. `mentioned` ("the answer is") and `supposed` ("the answer would be") count only if they hold one.
    `closing` is a sentence with no marker at all.
    """

    text: str
    form: Form

    @property
    def binding(self) -> bool:
        return self.form in ("string", "declared")


_FIELD = re.compile(r"""["'](?:final[_ ]?)?answer\\?["']\s*+:\s*+""", re.I)
_OTHER_FIELD = re.compile(r'"(?:result|output|choice)"\s*+:\s*+', re.I)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(?=\s*+(?:[}`]|,\s*+(?:["}]|$)|$))', re.S | re.M)
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]|\\\'')
# Models often leave LaTeX unescaped in JSON, where \frac would begin with a form feed and \times with a tab.
_ESCAPE_IN_LATEX = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["/]|\\\\(?![\s\d-])|\\[nt](?![a-z])')
_OBJECT = re.compile(r'\s*+(?:```\w*+\s*+)?\{\s*+"\w++"\s*+:')

_MARKER = re.compile(
    r"""(?=[abcfmosw<\\#\[])(?:
      (?P<box>\\(?:boxed|fbox)\s?\{)
    | (?P<declared>
        \bfinal[ ](?:answer|result|choice)\b[*_ ]{0,4}(?:is\b|[:：=–—]|-[ ]|(?=[\n}]))
      | \banswer[*_"]{0,3}[ ]?[:：] | (?<=[#*][ *])answer\**+(?=\n) | <answer> | \[answer\]
      | ^\#{4}(?=[ ]?[-$]?\d[^\s]*+[ ]*+$))
    | (?P<supposed>\banswer[ ](?:would|could|might)[ ]be\b)
    | (?P<mentioned>
        (?<!this[ ])(?<!that[ ])(?<!your[ ])(?<!previous[ ])
        \b(?:answers?|(?:correct|best|closest)[ ](?:option|choice))
        (?:[ ](?:to|that|for)[ ][\w ]{1,40}?)?[*_]{0,2}[ ](?:is|are|(?:should|must|will)[ ]be)\b
        (?![ ](?:not|n't|(?:in)?correct|right|wrong|based|consistent|reasonable|indeed[ ]correct)\b)
      | \b(?:wait|actually|oops|sorry|mistake)\b[^\n?]{0,80}?\b(?:it's|it[ ]is|should[ ]be|I[ ]meant?)
        (?=[ ](?:actually[ ])?[^\s]{1,30}(?:[ ]\w+)?(?:,[ ]not[ ][^\n]{1,30})?[.!]?\s*+\Z)
        (?![ ](?:not|fine|(?:in)?correct|right|wrong)\b)
      | \b(?:option|choice)(?=[ ]\(?[a-z]\)?[ ]is[ ](?:the[ ])?(?:correct|right|best)\b)
      | \bcorrection\**+:))""",
    re.I | re.M | re.X,
)
_CONDITION = re.compile(r"\b(?:if|unless|had)\b[^.\n]*$", re.I)
_REVISION = re.compile(
    r"\b(?:wait|actually|oops|sorry|hmm|mistake|error|however|instead|no,|correct|revis|re-?c[ahio])", re.I
)
_BARE = re.compile(r" ([^\s.]++)\.?\s++(?:the )?", re.I)
_PROSE = re.compile(r"[\s*]*+(?:(?:[A-Za-z']++,? ){2}[a-z\d]|<\w+>)")
_LEAD_IN = re.compile(r"(?:[*_]{1,3}(?=[\s:])|[:：}](?=\s|\*\*)|(?<=is):|\s)*+(?:(?<=\n)[-*>] )?")
_BLOCK = re.compile(
    r"`{3,}(?:[\w+-]*+ *\n)?(.*?)(?:```|\Z)|\\\[(.*?)\\\]|\$\$(.*?)\$\$|((?:[^\n]*: *\n\s*+)?[^\n]*)", re.S
)
_END_TAG = re.compile(r"</answer>|\[/answer\]", re.I)
_BETWEEN_BOXES = re.compile(r"(?:[ $,]|\\[(),; ]|\\q?quad|(?:\\text\{ ?)?(?:and|or)\b ?\}?|\w ?=)*+")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|Rs|vs)\.)(?<!\bMrs\.)(?<=[.!?])[*_]{0,2} +(?=[*_(]{0,2}[A-Z])"
    r"|(?<=[。！？])|\n"
)


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def group_end(text: str, start: int) -> int | None:
    """Where the bracket that was opened just before `start` closes, if it does so soon."""
    depth = 1
    opening = text[start - 1]
    closing = {"{": "}", "[": "]", "(": ")"}[opening]
    for index, char in enumerate(text[start : start + LONGEST], start):
        depth += (char == opening) - (char == closing)
        if not depth:
            return index
    return None


def unescape(text: str, *, latex: bool) -> str:
    """Decode the escapes of a JSON string, and keep those that JSON does not have."""
    escapes = _ESCAPE_IN_LATEX if latex else _ESCAPE
    decoded = escapes.sub(lambda match: "'" if match[0] == "\\'" else json.loads(f'"{match[0]}"'), text)
    return decoded.encode(errors="replace").decode()  # half a surrogate pair could not be written out


def is_json(text: str) -> bool:
    """Whether the reply begins as a JSON object, however it ends."""
    return bool(_OBJECT.match(text))


def _field_value(text: str, *, latex: bool) -> tuple[Statement, int]:
    """The JSON value at the start of `text`, and its end. What surrounds it need not be valid."""
    if string := _STRING.match(text):
        return Statement(unescape(string[1], latex=latex), "string"), string.end()
    if not text.startswith('"'):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(text)
            if re.match(r"\s*(?:[}`]|,\s|,\"|$)", text[end:]):
                return Statement(text[:end] if isinstance(value, float) else repr(value), "declared"), end
    line = text.partition("\n")[0]
    if quoted := re.match(r'\\?"(.*?)(?:\\?"[^"]*)?$', line):
        return Statement(unescape(quoted[1], latex=latex), "string"), len(line)
    surplus = line.count("}") > line.count("{")
    return Statement((line.rpartition("}")[0] if surplus else line).rstrip(", "), "declared"), len(line)


def _boxes(text: str, markers: list[re.Match[str]]) -> str:
    """The last box's content, with that of any boxes listed beside it."""
    contents: list[str] = []
    following = None
    for marker in reversed(markers):
        end = group_end(text, marker.end()) if marker["box"] else None
        if end is None or (following and not _BETWEEN_BOXES.fullmatch(text, end + 1, following)):
            break
        contents.insert(0, text[marker.end() : end].strip())
        following = marker.start()
    return ", ".join(dict.fromkeys(contents))


def _after(text: str, start: int) -> str:
    """What follows a marker: the rest of its line, or else the next line, formula or fenced block."""
    rest = _END_TAG.split(text[start : start + LONGEST])[0]
    block = _BLOCK.match(_LEAD_IN.sub("", rest, count=1))
    return block[block.lastindex or 0].strip() if block else ""


def _opens_working(text: str, marker: re.Match[str]) -> bool:
    """Whether "Answer:" only heads several sentences of working, or is quoted from the instructions."""
    before = text[max(0, marker.start() - 4) : marker.start()]
    rest = text[marker.end() : marker.end() + LONGEST]
    if marker[0].lower().startswith("final") and not before.endswith(("the ", '"')):
        return False
    return bool(_PROSE.match(rest)) and len(sentences(rest)) > 2


def _marked(text: str, *, settled: bool = False) -> list[Statement]:
    """`settled` means that an answer has been declared already, so a passing remark cannot replace it."""
    markers = list(deque(_MARKER.finditer(text), _LATEST))
    found = []
    since = 0
    for count, marker in enumerate(markers, 1):
        content = _boxes(text, markers[:count]) if marker["box"] else _after(text, marker.end())
        if not content or (marker["declared"] and _opens_working(text, marker)):
            continue
        form: Form = "mentioned"
        if marker["box"] or marker["declared"]:
            form, settled, since = "declared", True, marker.end()
        elif marker["supposed"] or _CONDITION.search(text[max(0, marker.start() - 120) : marker.start()]):
            form = "supposed"
        elif settled and len(content.split()) > 3 and not _REVISION.search(text, since, marker.end()):
            continue
        found.append(Statement(content, form))
    between = [_BARE.fullmatch(text, one.end(), other.start()) for one, other in pairwise(markers)]
    offered = [bare[1] for bare in between if bare]
    if found and 2 < len(offered) == len(between) and offered[0] != found[-1].text.rstrip("."):
        # A run of bare answers that does not end where it began is a list of guesses, not a revision.
        return [Statement(", ".join([*offered, found[-1].text]), "declared")]
    return sorted(found, key=lambda statement: statement.form != "supposed")[::-1]


def answer_field(text: str, *, latex: bool) -> tuple[int, Statement, int] | None:
    """The answer field of a reply in JSON, whole or broken: where it starts, its value and where it ends."""
    fields = deque(_FIELD.finditer(text), 1) or deque(_OTHER_FIELD.finditer(text if is_json(text) else ""), 1)
    for field in fields:
        value, length = _field_value(text[field.end() : field.end() + LONGEST], latex=latex)
        return field.start(), value, field.end() + length
    return None


def last_marker(text: str) -> int | None:
    """Where the reply last says something like "the answer is"."""
    return next((marker.start() for marker in deque(_MARKER.finditer(text), 1)), None)


def statements(text: str, *, latex: bool) -> list[Statement]:
    """The reply's statements of its answer, in the order to try them: a later one revises an earlier one."""
    if field := answer_field(text, latex=latex):
        _, value, end = field
        rest = text[end:].lstrip()
        # The object's other fields are working, wherever they stand. Only what follows it can revise it.
        return [*(_marked(rest, settled=True) if rest.startswith("}") else []), value]
    if is_json(text):
        text = unescape(re.sub(r'"\s*+\}?\s*+(?:```\s*+)?\Z', "", text), latex=latex)
    return _marked(text)
