"""For an exact answer, such as a program's output: how it relates to the working and to the task's data."""

import math
import re
from collections import Counter

from jedi_ladder.grading.literals import NO_LITERAL, read_literal
from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading

_QUOTED = re.compile(r"""'([^'\n]{0,200})'|"([^"\n]{0,200})\"""")
_CALL = re.compile(r"\w\((.{0,400})\)")
_TYPES = (str, bool, int, float, list, tuple, dict)
_LOOP = re.compile(r"\b(?:for|while) ")
_DRESSING = str.maketrans("", "", " '\"`")


def check_exact(reading: Reading, found: Finding) -> None:
    if reading.kind != "exact" or reading.final is None:
        return
    literal = read_literal(reading.final)
    value = reading.final if literal is NO_LITERAL else literal
    text = value if isinstance(value, str) else reading.final
    for each in _TYPES:
        found.note(f"gives_{each.__name__}", type(value) is each)
    found.note("gives_nothing", not value)
    found.note("gives_error", "Error" in text)
    found.note("gives_items", len(value) if isinstance(value, str | list | tuple | dict) else 0)
    found.note("gives_spaces", text.count(" ") + 3 * (text != text.strip()) if isinstance(value, str) else 0)
    found.note("gives_symbols", sum(not char.isalnum() for char in text) / (len(text) + 1))

    bare, working = text.translate(_DRESSING), reading.working.translate(_DRESSING)
    if working and bare not in working:
        found.note("final_unsupported", 1, f"its working never reaches {text[:40]}")
    found.note("final_not_in_tail", bare not in working[-len(bare) - 80 :])
    found.note("final_verbatim", text in reading.working)
    found.note("final_mentions", working.count(bare) if len(bare) > 2 else 0)

    question = reading.question
    found.note("task_loops", len(_LOOP.findall(question)))
    found.note("task_indexes", question.count("["))
    found.note("task_calls", question.count("("))
    found.note("task_branches", question.count(" if "))
    found.note("task_sums", sum(map(question.count, (" + ", " - ", " * ", "//", "+=", "-=", " % "))))
    found.note("final_foreign", len(set(text) - set(question)))
    # The data are the arguments of the last call in the task.
    data = "".join(_CALL.findall(question)[-1:])
    strings = [one or other for one, other in _QUOTED.findall(data)]
    found.note("data_length", math.log1p(len(data)))
    found.note("data_strings", len(strings))
    found.note("final_in_data", bare in data.translate(_DRESSING))
    found.note("final_is_data", text in strings or bare == data.translate(_DRESSING))
    found.note("final_over_data", math.log((len(text) + 1) / (len(data) + 1)))
    if strings:
        longest = max(strings, key=len)
        found.note("data_longest", len(longest))
        found.note("data_symbols", sum(not char.isalnum() for char in longest))
        found.note("data_case_changes", len(re.findall(r"[a-z][A-Z]", longest)))
        found.note("data_repeats", len(longest) - len(set(longest)))
        found.note("data_misquoted", longest not in reading.working)
        if isinstance(value, str):
            mine, theirs = Counter(text.lower()), Counter(longest.lower())
            found.note("letters_added", (mine - theirs).total())
            found.note("letters_dropped", (theirs - mine).total())
    quoted = {one or other for one, other in _QUOTED.findall(reading.working)}
    found.note("new_strings", sum(string not in question for string in quoted))
