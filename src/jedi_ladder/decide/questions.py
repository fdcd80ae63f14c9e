"""The three types of question: how each shows its options, and how a distribution answers it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import orjson
from pydantic import AfterValidator, Discriminator, Field, Tag, WithJsonSchema, model_validator

from jedi_ladder.store.schema import Section

MOST_OPTIONS = 255


def _checked(content: object) -> object:
    if not isinstance(content, str | dict | list):
        raise ValueError("should be a string, an object or an array")
    return content


Content = Annotated[
    Any,
    AfterValidator(_checked),
    WithJsonSchema({"anyOf": [{"type": kind} for kind in ("string", "object", "array")]}),
]


def as_text(content: object) -> str:
    return content if isinstance(content, str) else orjson.dumps(content).decode()


def _described(name: str, description: object) -> str:
    return f"{name}: {as_text(description)}" if description else name


class _Question(Section):
    instructions: Content | None = None

    @property
    def text(self) -> str:
        return as_text(self.instructions or "Which answer fits best?")


class Outcomes(Section):
    true: Content | None = None
    false: Content | None = None


class Noul(_Question):
    type: Literal["noul"]
    criteria: Outcomes | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.instructions and self.options == ["Yes", "No"]:
            raise ValueError("needs instructions or criteria")
        return self

    @property
    def labels(self) -> Sequence[object]:
        return True, False

    @property
    def options(self) -> list[str]:
        outcomes = self.criteria or Outcomes()
        return [_described("Yes", outcomes.true), _described("No", outcomes.false)]

    def answer(self, chances: Sequence[float]) -> dict[str, Any]:
        return {"type": "noul", "noul": chances[0]}


class Choice(_Question):
    type: Literal["choice"]
    criteria: dict[str, Content | None] = Field(min_length=1, max_length=MOST_OPTIONS)

    @property
    def labels(self) -> Sequence[object]:
        return list(self.criteria)

    @property
    def options(self) -> list[str]:
        return [_described(*option) for option in self.criteria.items()]

    def answer(self, chances: Sequence[float]) -> dict[str, Any]:
        count = len(chances)
        return {
            "type": "choice",
            "choice": self.labels[int(np.argmax(chances))],
            "probabilities": dict(zip(self.criteria, chances, strict=True)),
            "confidence": max(0.0, (count * max(chances) - 1) / (count - 1)) if count > 1 else 1.0,
        }


class Rating(_Question):
    type: Literal["score"]
    criteria: list[Content] = Field(min_length=2, max_length=10)

    @property
    def labels(self) -> Sequence[object]:
        return range(len(self.criteria))

    @property
    def options(self) -> list[str]:
        return list(map(as_text, self.criteria))

    def answer(self, chances: Sequence[float]) -> dict[str, Any]:
        levels, keys = np.arange(len(chances)), list(map(str, self.labels))
        spread = np.abs(levels - np.argmax(chances)) @ chances
        return {
            "type": "score",
            "score": float(levels @ chances),
            "legend": dict(zip(keys, self.criteria, strict=True)),
            "probabilities": dict(zip(keys, chances, strict=True)),
            "confidence": max(0.0, float(1 - spread / np.abs(levels - levels.mean()).mean())),
        }


def _type(question: Any) -> str:
    return str(question.get("type") if isinstance(question, dict) else getattr(question, "type", None))


Question = Annotated[
    Annotated[Noul, Tag("noul")] | Annotated[Choice, Tag("choice")] | Annotated[Rating, Tag("score")],
    Discriminator(
        _type,
        custom_error_type="question_type",
        custom_error_message="should be an object whose type is noul, choice or score",
    ),
]
