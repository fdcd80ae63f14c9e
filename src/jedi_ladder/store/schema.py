"""Check outside data against a pydantic model, and say in one line what is wrong with it."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from jedi_ladder.errors import InputError, JediError

Model = TypeVar("Model", bound=BaseModel)

_PLAIN_WORDS = {"missing": "is missing; add it", "extra_forbidden": "is not a known key; fix or remove it"}


class Section(BaseModel):
    """A table of a configuration file, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def validated(
    model: type[Model], data: object, place: str = "", fault: type[JediError] = InputError
) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:3]:
            key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
            message = _PLAIN_WORDS.get(problem["type"], problem["msg"])
            if problem["type"] == "model_type":
                message = "should be an object of named fields"
            problems.append(
                f"{key[1:]} {message.removeprefix('Value error, ').removeprefix('Input ')}".strip()
            )
        raise fault(f"{place}: " * bool(place) + "; ".join(problems)) from None
