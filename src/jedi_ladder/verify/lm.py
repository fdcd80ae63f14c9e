"""The language-model verifier: the accept/escalate logit gap of one forward pass, calibrated."""

from functools import partial

from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.calibration import Calibration, sigmoid
from jedi_ladder.verify.reader import Reader
from jedi_ladder.verify.view import View


class LanguageModelVerifier:
    def __init__(self, name: str, reader: Reader, calibration: Calibration, view: View) -> None:
        self.name, self.reader, self.calibration, self._view = name, reader, calibration, view

    async def weigh(self, task: Task, answer: Answer) -> tuple[float, Score]:
        """The calibrated logit, and the score that it makes."""
        read = await self.reader.read(self._view.query(task, answer, self.calibration.verdicts))
        accept, escalate = read.values
        p_correct = sigmoid(logit := self.calibration.logit(accept - escalate))
        reasons = (f"the language model gives {p_correct:.2f}",)
        return logit, Score(p_correct, reasons, usage=read.usage if read.remote else None, cost=read.cost)

    def anticipate(self, task: Task, written: str = "") -> None:
        self.reader.anticipate(id(task), partial(self._view.opening, task, written))

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        return (await self.weigh(task, answer))[1]
