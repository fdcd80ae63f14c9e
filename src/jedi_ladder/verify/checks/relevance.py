"""Is this an answer to this task, in words that make sense?"""

import unicodedata
from collections import Counter
from itertools import filterfalse, pairwise

from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.lexicon import vectors_of
from jedi_ladder.verify.reading import FUNCTION_WORDS, Reading, words_in

_STEM_BYTES = 5
# About the likeness that tells nothing, so that a comparison that could not be made reads as that.
_USUAL = 0.3


def _topics(words: list[bytes]) -> set[bytes]:
    """Content words, cut short so that inflections match. A script without spaces gives pairs of signs."""
    content = set(words) - FUNCTION_WORDS
    topics = {word[:_STEM_BYTES].rstrip(b"s") for word in content if len(word) > 2 and word.isascii()}
    for word in map(bytes.decode, filterfalse(bytes.isascii, content)):
        unspaced = word[0] >= "\u2e80"
        topics.update(map(str.encode, map("".join, pairwise(word)) if unspaced else [word[:4]]))
    return topics


def _scripts(text: str) -> list[str]:
    """The scripts of a text's opening, commonest first."""
    if (opening := text[:200]).isascii():
        return ["LATIN"]
    names = (unicodedata.name(char, "?").partition(" ")[0] for char in opening if char.isalpha())
    counts = Counter("CJK" if name.startswith(("HIRA", "KATA")) else name for name in names)
    return [name for name, _ in counts.most_common()] or ["LATIN"]


def check_relevance(reading: Reading, found: Finding) -> None:
    asked, said = _topics(reading.asked_words), _topics(reading.words)
    context = asked if reading.context == reading.stem else _topics(words_in(reading.context))
    found.note("topics_asked", len(asked))
    found.note("topics_said", len(said))
    found.note("topics_shared", len(asked & said))
    found.note("topics_in_context", len(context & said))
    found.note("task_covered", len(asked & said) / (len(asked) + 1))
    found.note("answer_grounded", len(context & said) / (len(said) + 1))
    ending = set(reading.asked_words[-14:]) - FUNCTION_WORDS
    found.note("ask_covered_at_end", len(ending.intersection(reading.words[-30:])) / (len(ending) + 1))
    if len(said) > 5 and len(asked) > 2 and not context & said:
        found.note("unrelated", 1, "it shares no subject word with the task")
    for name, words in (("asked", reading.asked_words), ("said", reading.words)):
        found.note(f"function_words_{name}", sum(map(FUNCTION_WORDS.__contains__, words)) / (len(words) + 1))
    theirs, mine = _scripts(reading.question), _scripts(reading.prose)
    found.note("scripts", len(mine) - 1)
    found.note("other_script", mine[0] not in theirs)
    found.note("task_not_latin", theirs[0] != "LATIN")
    if reading.kind == "open":
        _check_meaning(reading, found)


def _check_meaning(reading: Reading, found: Finding) -> None:
    """With no value to check, what is left is whether the words go with the task's and with each other."""
    texts = {"asked": reading.asked_words, "context": words_in(reading.context), "said": reading.words[:200]}
    content = {name: set(words) - FUNCTION_WORDS for name, words in texts.items()}
    vectors = {name: vectors_of(words) for name, words in content.items()}
    for name in ("asked", "said"):
        found.note(f"known_{name}", (len(vectors[name]) + 0.5) / (len(content[name]) + 0.5))
        found.note(f"unknown_{name}", len(content[name]) - len(vectors[name]))
    said = vectors["said"]
    if len(said) > 1:
        found.note("hangs_together", 1 + ((said @ said.T).sum() - len(said)) / (len(said) * (len(said) - 1)))
    for name in ("asked", "context"):
        if len(said) and len(vectors[name]):
            alike = vectors[name] @ said.T
            one, other = vectors[name].sum(0), said.sum(0)
            found.note(f"near_{name}_compared", 1)
            found.note(f"near_{name}", one @ other / ((one @ one) * (other @ other) + 1e-9) ** 0.5 - _USUAL)
            found.note(f"near_{name}_mean", 5 * alike.mean() - _USUAL)
            found.note(f"near_{name}_best", alike.max(0).mean() - _USUAL)
            found.note(f"near_{name}_covered", alike.max(1).mean() - _USUAL)
    if found.features.get("near_context", 0) < -0.2 and len(said) > 3:
        found.reasons.setdefault("unrelated", "it seems to be about something else")
