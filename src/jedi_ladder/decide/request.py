"""A request for decisions, and its limits."""

from typing import Any, Self

import orjson
from pydantic import Field, model_validator

from jedi_ladder.decide.questions import Content, Question
from jedi_ladder.decide.readings import TWO_ORDERS, Way, passes
from jedi_ladder.ladder.config import LADDER_MODEL, Threshold
from jedi_ladder.store.schema import Section

MOST_QUESTIONS, MOST_PASSES, MOST_BYTES = 64, 512, 1_000_000


class DecisionOptions(Section):
    """Jedi's own settings for one request."""

    threshold: Threshold | None = None
    readings: list[Way] = Field(default=TWO_ORDERS, min_length=1, max_length=3)
    fuse: bool = Field(default=False, description="Average over every rung that read the question")
    abstain: bool = Field(default=False, description="Give no answer in place of a split one")


class DecisionRequest(Section):
    model: str = Field(default=LADDER_MODEL, examples=[LADDER_MODEL], description="A ladder, rung or alias")
    state: Content
    questions: dict[str, Question] = Field(min_length=1, max_length=MOST_QUESTIONS)
    jedi: DecisionOptions = DecisionOptions()

    @model_validator(mode="before")
    @classmethod
    def _small_enough(cls, fields: Any) -> Any:
        """First, so that a huge request is not checked item by item."""
        try:
            # As deep as a reply may hold a part of it.
            size = len(orjson.dumps([[fields]], default=dict))
        except orjson.JSONEncodeError as error:
            raise ValueError(f"it cannot be written as JSON ({error}); use UTF-8 and less nesting") from None
        if size > MOST_BYTES:
            raise ValueError(f"it holds {size:,} bytes of JSON; send {MOST_BYTES:,} at most")
        return fields

    @model_validator(mode="after")
    def _few_enough_passes(self) -> Self:
        count = sum(passes(question, self.jedi.readings) for question in self.questions.values())
        if count > MOST_PASSES:
            raise ValueError(f"the questions take {count} passes a rung; ask {MOST_PASSES} at most at a time")
        return self
