"""An answer is the same answer in prose and as JSON. These turn one form into the other."""

import re

from jedi_ladder.grading.statements import answer_field, is_json, unescape

_OPENING = re.compile(r'(?:```\w{0,8}\s{0,8})?\{\s{0,40}"\w{1,40}" ?:\s{0,40}["\[]?')
_NEXT_KEY = re.compile(r'["\]]?,\s{0,40}"\w{1,40}" ?:\s{0,40}["\[]?')
_PUNCTUATION = ' \t\r\n",]}`'


def json_parts(text: str, *, latex: bool) -> tuple[str, str | None] | None:
    """The working and the answer field of a reply that gives both as JSON, whole or broken."""
    opening = _OPENING.search(text)
    field = answer_field(text, latex=latex) if opening else None
    if not opening or not (field or (is_json(text) and "reason" in opening[0])):
        return None
    start, value, end = field or (len(text), None, len(text))
    inside = text[opening.end() : start].rstrip(_PUNCTUATION)
    later = _NEXT_KEY.sub("", text[end:], count=1).strip(_PUNCTUATION)
    parts = (text[: opening.start()].strip(), _NEXT_KEY.sub("\n", inside), later)
    return unescape("\n".join(filter(None, parts)), latex=latex), value.text if value else None
