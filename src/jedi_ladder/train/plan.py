"""The calls that `jedi generate` is to make, and what they may cost."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.task import Kind, Task, Usage, estimate_tokens
from jedi_ladder.records.answers import answer_record, answer_rows
from jedi_ladder.records.parts import assign_parts
from jedi_ladder.records.tasks import TaskRecord
from jedi_ladder.store.files import digest
from jedi_ladder.store.rows import Report, good_rows

_FINAL_ANSWER = "Be concise. End with a line that starts with `Final answer:`."
_INSTRUCTIONS: dict[Kind, str] = {
    "code": "Be concise. Give the whole solution in one Python code block.",
    "open": "Be concise.",
}
# A guess at a concise answer, for the estimate alone. The cap reckons with the worst case.
_TYPICAL_OUTPUT_TOKENS = 300
_TEMPLATE_TOKENS = 100


@dataclass(frozen=True)
class Sampling:
    """Without a temperature, a task is sent as live traffic would send it: with no instruction added."""

    temperature: float | None
    max_tokens: int


@dataclass(frozen=True, slots=True)
class Call:
    record: TaskRecord
    rung: RungConfig
    sample: int
    extra: bool
    sampling: Sampling

    @property
    def slot(self) -> tuple[str, str, int, bool]:
        return self.record.id, self.rung.name, self.sample, self.extra

    @property
    def task(self) -> Task:
        """The question, with the instruction added to the user's last turn."""
        if self.sampling.temperature is None:
            return Task(self.record.task.messages, params={"max_tokens": self.sampling.max_tokens})
        instruction = _INSTRUCTIONS.get(self.record.kind, _FINAL_ANSWER)
        *earlier, last = self.record.task.messages
        if last["role"] == "user" and isinstance(last.get("content"), str):
            messages = [*earlier, {**last, "content": f"{last['content']}\n\n{instruction}"}]
        else:
            messages = [*earlier, last, {"role": "user", "content": instruction}]
        return Task(messages, self.record.kind, vars(self.sampling))

    def cost(self, usage: Usage) -> float:
        return self.rung.prices.of(usage) if self.rung.prices else 0.0

    @property
    def likely_cost(self) -> float:
        return self.cost(
            Usage(estimate_tokens(self.task.text), min(_TYPICAL_OUTPUT_TOKENS, self.sampling.max_tokens))
        )

    @property
    def worst_cost(self) -> float:
        """No token of text is shorter than a byte."""
        return self.cost(
            Usage(len(orjson.dumps(self.task.messages)) + _TEMPLATE_TOKENS, self.sampling.max_tokens)
        )


def request_key(record: TaskRecord, rung: RungConfig) -> str:
    """Ties a stored answer to the question and the model that gave it."""
    return digest(record.question, rung.model_id)


def plan_calls(
    tasks: Iterable[TaskRecord], rungs: Sequence[RungConfig], samples: int, extra: bool, sampling: Sampling
) -> list[Call]:
    """Task by task, so that a run that stops early has every model's answer to the tasks that it reached."""
    return [Call(task, rung, n, extra, sampling) for task in tasks for n in range(samples) for rung in rungs]


def disputed_tasks(
    tasks: Mapping[str, TaskRecord], graded: Path, hold_out: Collection[str], report: Report
) -> list[TaskRecord]:
    """The train tasks whose first answers were graded both correct and wrong."""
    labels = defaultdict(set)
    for answer in good_rows(answer_rows(graded), answer_record, report):
        if answer.grade and not answer.extra:
            labels[answer.task_id].add(answer.grade)
    if not labels:
        raise InputError(f"{graded} holds no graded answer; run `jedi grade` first")
    parts = assign_parts(tasks, hold_out)
    return [
        task
        for name, task in tasks.items()
        if parts[name] == "train" and {"correct", "wrong"} <= labels[name]
    ]
