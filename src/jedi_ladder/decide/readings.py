"""The ways to read one question from one model. Each gives a distribution over the question's options."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, get_args

import numpy as np

from jedi_ladder.decide.questions import Question
from jedi_ladder.verify.letters import MOST_LETTERS, letter_query, pair_query
from jedi_ladder.verify.model import Array
from jedi_ladder.verify.reader import Query

Way = Literal["letters", "reversed", "pairs"]
TWO_ORDERS: list[Way] = ["letters", "reversed"]


def softmax(logits: Array) -> Array:
    raised = np.exp(logits - logits.max())
    chances: Array = raised / raised.sum()
    return chances


def ways_for(question: Question, wanted: Sequence[Way]) -> list[Way]:
    if len(question.labels) > MOST_LETTERS:
        return ["pairs"]
    return [way for way in get_args(Way) if way in wanted]


def passes(question: Question, wanted: Sequence[Way]) -> int:
    return sum(len(question.labels) if way == "pairs" else 1 for way in ways_for(question, wanted))


def queries(way: Way, state: str, question: Question) -> list[Callable[[], Query]]:
    """A query holds the whole state, so it is made only when it is due."""
    text, options = question.text, question.options
    if way == "pairs":
        return [partial(pair_query, state, text, option) for option in options]
    return [partial(letter_query, state, text, options[::-1] if way == "reversed" else options)]


def distribution(way: Way, logits: Array) -> Array:
    """`logits` has a row for each of the way's queries."""
    if way == "pairs":
        return softmax(logits[:, 0] - logits[:, 1])
    return softmax(logits[0, ::-1] if way == "reversed" else logits[0])
