"""Variations of training examples: other forms of the same answer, and flawed twins of right ones."""

import json
import math
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from jedi_ladder.train.examples import Example, sample
from jedi_ladder.verify.forms import json_parts
from jedi_ladder.verify.reading import Reading
from jedi_ladder.verify.swaps import NUMERAL, nearby_number, swap_final

# Flawed twins for each right answer, and for each right answer in free text.
TWINS, FREE_TEXT_TWINS = 0.3, 1.5
_STUCK = 0.02
_HIDE_MODEL, _HIDE_KIND, _TO_PROSE, _TO_JSON, _UNMARK = 0.4, 0.7, 0.6, 0.15, 0.6
_MARKER = re.compile(r"Final answer: ?")
_CLOSINGS = ("\nFinal answer: {}", "\n\nThe answer is {}.", "\n\n**Answer:** {}", " So the answer is {}.")
_RESULT = re.compile(rf"[\d)] ?= ?\$?({NUMERAL.pattern})(?! ?[-+*/x×])")


def varied(example: Example) -> Example:
    """As an unknown pool might send it: in the other form, or without its model's name or its kind."""
    chance = example.chance("varied")
    reading = Reading(*example.opened())
    changes: dict[str, str | None] = {}
    if reading.final and len(reading.answer.shown) == len(reading.shown):
        parts = json_parts(reading.shown, latex=reading.kind != "exact")
        if parts and parts[1] and chance.random() < _TO_PROSE:
            changes["answer"] = parts[0] + chance.choice(_CLOSINGS).format(parts[1])
        elif not parts and chance.random() < _TO_JSON:
            fields = {"reasoning": reading.working, "answer": reading.final}
            changes["answer"] = json.dumps(fields, indent=4, ensure_ascii=False)
    if chance.random() < _HIDE_MODEL:
        changes["model"] = None
    if chance.random() < _HIDE_KIND:
        changes["kind"] = None
    # Only `jedi generate` asks for this marker, so a live answer must be read without it.
    if "answer" not in changes and _MARKER.search(example.answer or "") and chance.random() < _UNMARK:
        changes["answer"] = _MARKER.sub("", example.answer or "").strip() or example.answer
    return example.model_copy(update=changes)


def _slipped(text: str, chance: random.Random) -> str | None:
    """One sum goes wrong, and the rest of the answer carries its result on."""
    results = list(_RESULT.finditer(text))
    if not results:
        return None
    result = chance.choice([*results, results[-1]])
    wrong = nearby_number(result[1], chance)
    rest = NUMERAL.sub(
        lambda numeral: wrong if numeral[0] == result[1] else numeral[0], text[result.start(1) :]
    )
    return text[: result.start(1)] + rest


def _flawed(example: Example, others: Sequence[Example], chance: random.Random) -> str | None:
    task, answer = example.opened()
    flaw = chance.choices(["swap", "slip", "cut", "other task"], [10, 6, 1.5, 2.5])[0]
    if flaw == "swap":
        swapped = swap_final(task, answer, chance, mentions=chance.choice([1, 1, 2]))
        return swapped.text if swapped else None
    if flaw == "slip":
        return _slipped(answer.text, chance) if example.kind != "code" else None
    if flaw == "cut":
        # No finish reason gives this one away: a dropped connection or a stray stop word leaves none.
        long = len(answer.text) > 200
        return answer.text[: int(len(answer.text) * chance.uniform(0.2, 0.7))] if long else None
    other = chance.choice(others)
    # A bare value or letter could answer any task.
    return other.answer if other.task != example.task and len(other.answer or "") > 100 else None


def _looped(words: list[str], chance: random.Random) -> str:
    end = chance.randint(4, min(len(words), 40))
    return " ".join(words[:end] + words[max(0, end - chance.randint(1, 12)) : end] * chance.randint(3, 9))


def _stuck(text: str, chance: random.Random) -> str:
    """The answer is reached, and its ending is then said again and again."""
    ending = chance.choice(
        [text.rpartition("\n")[2][-120:], " ".join(text.split()[-chance.randint(1, 12) :])]
    )
    return chance.choice(" \n").join(
        [text if chance.random() < 0.6 else ending, *[ending] * chance.randint(3, 9)]
    )


def _garbled(example: Example, others: Sequence[Example], chance: random.Random) -> str | None:
    """Free text has no value to swap. It goes wrong by straying, looping, echoing or losing its order."""
    words, other = (example.answer or "").split(" "), chance.choice(others)
    flaw = chance.choices(["other task", "salad", "loop", "echo"], [10, 7, 2, 1])[0]
    if flaw == "other task":
        return other.answer if other.task != example.task and len(other.answer or "") > 30 else None
    if flaw == "echo":
        return example.task if isinstance(example.task, str) and example.task.endswith("?") else None
    if len(words) < 7:
        return None
    if flaw == "loop":
        return _looped(words, chance)
    strays = " ".join(chance.choice(others).answer or "" for _ in range(chance.choice([0, 1, 4]))).split()
    salad = chance.sample(words + strays, min(len(words), chance.randint(8, 60)))
    # Stray capitals and full stops would give it away more easily than its order does.
    return " ".join(word.strip(".:!?*#") for word in salad).capitalize() + "."


def augmented(
    pool: Sequence[Example], limit: int | None = None, *, hide_names: bool = True
) -> Iterator[Example]:
    """Each example, varied, and after a right one its flawed twins. `limit` draws that many real answers."""
    by_source = defaultdict(list)
    for example in pool:
        if example.correct:
            by_source[example.source].append(example)
    for original in sample(pool, limit) if limit else pool:
        example = varied(original)
        yield (example := example if hide_names else example.model_copy(update={"model": original.model}))
        chance, others = original.chance("twin"), by_source[example.source]
        flawed, tries = (_garbled, FREE_TEXT_TWINS) if original.kind == "open" else (_flawed, TWINS)
        attempts = range(math.ceil(tries) * example.correct)
        texts = [flawed(example, others, chance) for attempt in attempts if chance.random() < tries - attempt]
        if example.correct and original.kind != "open" and chance.random() < _STUCK:
            texts.append(_stuck(example.answer or "", chance))
        for text in texts:
            if text and text.strip():
                yield example.model_copy(
                    update={"answer": text, "correct": False, "target": 0.0, "pull": 0.0}
                )
