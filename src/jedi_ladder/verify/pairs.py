"""A task and an answer as they stand in a file or a request: what `jedi verify` and `/v1/verify` take."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, FiniteFloat

from jedi_ladder.ladder.task import Answer, Kind, Task, standard_finish
from jedi_ladder.ladder.thinking import split_thinking

AnyCaseKind = Annotated[Kind | None, BeforeValidator(lambda kind: str(kind or "").strip().lower() or None)]


class Pair(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    task: Any
    answer: str | None
    model: str | None = None
    kind: AnyCaseKind = None
    finish_reason: str | None = None
    logprobs: list[FiniteFloat] | None = None

    def opened(self) -> tuple[Task, Answer]:
        finish = standard_finish(self.finish_reason or "stop")
        tokens = [{"logprob": logprob} for logprob in self.logprobs or ()]
        completion = {"choices": [{"logprobs": {"content": tokens}}]} if tokens else {}
        text = split_thinking(self.answer or "")[1]
        return Task.of(self.task, self.kind), Answer(text, self.model, finish, completion=completion)
