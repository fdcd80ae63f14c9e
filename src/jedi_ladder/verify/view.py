"""What the language-model verifier reads. Training and serving both build it here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from jedi_ladder.ladder.kinds import infer_kind
from jedi_ladder.ladder.task import Answer, Kind, Task, standard_finish
from jedi_ladder.ladder.thinking import split_thinking
from jedi_ladder.verify.calibration import VERDICTS
from jedi_ladder.verify.reader import Query

MAX_TOKENS = 2048
JEDI_SYSTEM = "Judge the answer. Reply accept if it is correct, or escalate if not."


def clip(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n[...]\n{text[-tail:]}"


def judge_view(
    task: str, answer: str, agent: str | None = None, kind: Kind | None = None, finish: str = "stop"
) -> str:
    """The task comes first and the facts last, so that the task's encoding does not depend on the answer."""
    visible = split_thinking(answer)[1].strip()
    return (
        f"Task:\n{clip(task.strip(), 2500, 1000)}\n\n"
        f"Answer:\n{clip(visible, 1500, 2500)}\n\n"
        f"Model: {(agent or 'unknown')[:80]}\n"
        f"Kind: {kind or infer_kind(task)}\n"
        f"Length: {len(visible)} characters\n"
        f"Cut off: {'yes' if standard_finish(finish) == 'length' else 'no'}\n"
        "Is the answer correct?"
    )


@dataclass(frozen=True)
class View:
    """A system prompt and a `judge_view`: ours, or those that came with a checkpoint."""

    system: str = JEDI_SYSTEM
    render: Callable[..., str] = judge_view

    def of(self, task: Task, answer: Answer) -> str:
        kind = task.kind or infer_kind(task.text)
        return self.render(task.text, answer.shown, answer.model or "unknown", kind, answer.finish)

    def query(self, task: Task, answer: Answer, verdicts: Sequence[str | int] = VERDICTS) -> Query:
        return Query(self.system, self.of(task, answer), [[word] for word in verdicts], MAX_TOKENS)

    def opening(self, task: Task, written: str) -> Query:
        """As much of the query as the rest of the answer leaves unchanged."""
        views = [self.of(task, Answer(written + more)) for more in ("a", "bb")]
        return Query(self.system, commonprefix(views), most_tokens=MAX_TOKENS)  # noqa: RUF071
