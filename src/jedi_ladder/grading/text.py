"""Grade a `num`, `math`, `mc` or `exact` reply against its gold answer."""

import re
from functools import lru_cache

from jedi_ladder.grading.compare import same_answer
from jedi_ladder.grading.extract import find_answer, read
from jedi_ladder.grading.grade import Grade
from jedi_ladder.grading.latex import LatexComparer
from jedi_ladder.grading.literals import read_literal
from jedi_ladder.grading.numbers import CLOCK, read_number
from jedi_ladder.grading.options import read_options
from jedi_ladder.grading.statements import LONGEST, Statement, statements
from jedi_ladder.ladder.task import Kind


@lru_cache(maxsize=256)
def _read_gold(gold: str, kind: Kind, prompt: str) -> str | None:
    """Gold in the form that extraction gives. It may be a worked solution that marks its answer."""
    if kind == "exact":
        return gold if 0 < len(gold) <= LONGEST else None
    marked = statements(gold, latex=True)
    expected = read(marked[0] if marked else Statement(gold[:LONGEST], "declared"), kind, prompt)
    if kind == "num" and expected and not (read_number(expected) or CLOCK.fullmatch(expected)):
        return None
    return expected


def _is_the_string(gold: str, found: Statement) -> bool:
    """JSON's quotes and escapes may stand for the answer's own: "answer": "12" fits both 12 and '12'."""
    value = read_literal(gold) if found.form == "string" else None
    return isinstance(value, str) and found.text in (value, f"'{value}'")


def grade_text(reply: str, *, kind: Kind, prompt: str, gold: str, latex: LatexComparer) -> Grade:
    """Blocks while Math-Verify works, and is safe to call from many threads."""
    gold = gold.strip()
    if kind == "exact" and re.fullmatch(r"\([A-Z]\)", gold) and gold[1] in read_options(prompt):
        kind = "mc"
    found = find_answer(reply, kind, prompt)
    expected = _read_gold(gold, kind, prompt)
    if expected is None:
        reason = f"the gold answer {gold[:40]!r} cannot be read as `{kind}`; correct it or the task's kind"
        return Grade("ungraded", found.text if found else None, reason)
    if found is None:
        return Grade("wrong", None, "the reply gives no final answer")
    same = (kind == "exact" and _is_the_string(expected, found)) or same_answer(
        expected, found.text, kind, prompt
    )
    if same is None:
        return latex.compare(expected, found.text)
    if same:
        return Grade("correct", found.text, "matches the gold answer")
    return Grade("wrong", found.text, f"the gold answer is {expected[:80]}")
