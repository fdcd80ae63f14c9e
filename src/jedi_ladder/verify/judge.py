"""A frozen judge: a model that was never trained to verify is asked whether the answer is right."""

import asyncio
import math
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from jedi_ladder.errors import RungError, VerifierError
from jedi_ladder.ladder.config import JudgeConfig
from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task, Usage, estimate_tokens
from jedi_ladder.store.files import digest
from jedi_ladder.verify.calibration import check_fit, read_fitted, sigmoid
from jedi_ladder.verify.evidence import EvidenceVerifier
from jedi_ladder.verify.http_reader import HttpReader
from jedi_ladder.verify.letters import letter_query, quoted
from jedi_ladder.verify.model_reader import open_reader
from jedi_ladder.verify.reader import Logits, Query, spent
from jedi_ladder.verify.view import clip

JUDGE = "judge.json"
_QUESTION = "Is this a correct and complete answer to the task?"
_PROBE = Task.of("What is 2 + 2?"), Answer("4")
_SUREST = 1e-6


def _state(task: Task, answer: Answer) -> dict[str, str]:
    """It leaves out who answered, since a judge may favour its own name."""
    return {"task": clip(task.text.strip(), 2500, 1000), "answer": clip(answer.shown, 1500, 2500)}


def _queries(task: Task, answer: Answer) -> list[Query]:
    state = "\n\n".join(f"{name.title()}:\n{quoted(text)}" for name, text in _state(task, answer).items())
    return [letter_query(state, _QUESTION, order) for order in (("Yes", "No"), ("No", "Yes"))]


def prompt_fingerprint() -> str:
    return digest(_queries(Task.of("task " * 900), Answer("answer " * 900)))


class Judge:
    def __init__(self, config: JudgeConfig) -> None:
        self.config, self._reader = config, open_reader(config)

    def fingerprints(self) -> dict[str, str]:
        return {"judge": digest(self.config.model_id, self.config.systemone), "prompt": prompt_fingerprint()}

    async def read(self, task: Task, answer: Answer) -> Logits:
        """Its one value is the judge's own log odds that the answer is right."""
        try:
            if self.config.systemone:
                return await self._ask_service(_state(task, answer))
            both = await asyncio.gather(*map(self._reader.read, _queries(task, answer)))
        except (RungError, VerifierError) as error:
            raise VerifierError(f"the judge {self.config.name!r}: {error}") from error
        # A lean to one position adds the same to both gaps, and so drops out.
        first, second = (reading.values[0] - reading.values[1] for reading in both)
        return Logits([(first - second) / 2], *spent(both))

    async def _ask_service(self, state: dict[str, str]) -> Logits:
        assert isinstance(self._reader, HttpReader)
        questions = {"right": {"type": "noul", "instructions": _QUESTION}}
        body = {"model": self.config.model_id, "state": state, "questions": questions}
        match reply := await self._reader.upstream.post("/systemone", body):
            case {"answers": {"right": {"noul": int(p) | float(p)}}} if 0 <= p <= 1:
                p = min(max(p, _SUREST), 1 - _SUREST)
            case _:
                raise RungError("it gave no noul answer; check that base_url serves /systemone")
        match reply:
            case {"usage": {"input_tokens": int(read), "output_tokens": int(wrote)}} if min(read, wrote) >= 0:
                usage = Usage(read, wrote)
            case _:
                usage = Usage(estimate_tokens("".join(state.values())), 1, estimated=True)
        prices = self.config.prices
        return Logits([math.log(p / (1 - p))], usage, prices.of(usage) if prices else None)

    async def probe(self) -> None:
        await self.read(*_PROBE)

    async def aclose(self) -> None:
        await self._reader.aclose()


class RawJudge:
    """The judge's own probability, which only a profile turns into P(correct)."""

    def __init__(self, name: str, judge: Judge) -> None:
        self.name, self._judge = name, judge

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        said = await self._judge.read(task, answer)
        p = sigmoid(said.values[0])
        return Score(p, (f"the judge gives {p:.2f}, uncalibrated",), usage=said.usage, cost=said.cost)

    def anticipate(self, task: Task, written: str = "") -> None:
        """A judge reads whole answers."""


class JudgeFit(BaseModel):
    """The logit is judge * the judge's log odds + evidence * the logit of the evidence's text + bias.

    It names its judge and holds no address, so a folder from elsewhere cannot redirect a key or a prompt.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    name: str
    judge: float
    evidence: float
    bias: float
    fitted_for: dict[str, str]


def read_judge_fit(folder: Path) -> JudgeFit:
    return read_fitted(JudgeFit, folder / JUDGE)


class CalibratedJudge(RawJudge):
    """The judge beside the evidence. `found` has a fingerprint of each thing that the fit must match."""

    def __init__(
        self, name: str, judge: Judge, evidence: EvidenceVerifier, folder: Path, found: dict[str, str]
    ) -> None:
        super().__init__(name, judge)
        self._evidence, self._fit = evidence, read_judge_fit(folder)
        check_fit(folder / JUDGE, self._fit.fitted_for, found)

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        weighed = await self._evidence.weigh(task, answer, setting.earlier)
        said, fit = await self._judge.read(task, answer), self._fit
        # Agreement and code that was run were not in the fit, and keep their own weight.
        beyond = weighed.whole - weighed.text
        logit = fit.judge * said.values[0] + fit.evidence * weighed.text + fit.bias + beyond
        reasons = (f"the judge gives {sigmoid(said.values[0]):.2f} before calibration", *weighed.reasons)
        return Score(sigmoid(logit), reasons, usage=said.usage, cost=said.cost)
