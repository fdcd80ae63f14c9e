"""The `full` verifier: the evidence and the language model, blended into one calibrated probability."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest
from jedi_ladder.verify.calibration import check_fit, read_calibration, read_fitted, sigmoid
from jedi_ladder.verify.evidence import EvidenceVerifier
from jedi_ladder.verify.lm import LanguageModelVerifier

BLEND = "full.json"


class Blend(BaseModel):
    """P = sigmoid(evidence * its logit + lm * its logit + bias)."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    evidence: float
    lm: float
    bias: float
    fitted_for: dict[str, str]


def part_fingerprints(folder: Path) -> dict[str, str]:
    return {
        f"{part} verifier": digest(read_calibration(folder / part).model_dump())
        for part in ("evidence", "lm")
    }


class FullVerifier:
    def __init__(self, name: str, folder: Path, trust_code: bool = False) -> None:
        self.name = name
        self._blend = read_fitted(Blend, folder / BLEND)
        check_fit(folder / BLEND, self._blend.fitted_for, part_fingerprints(folder))
        self._evidence = EvidenceVerifier.load(name, folder / "evidence")
        self._lm = LanguageModelVerifier.load(name, folder / "lm", trust_code)

    def anticipate(self, task: Task, written: str = "") -> None:
        pass

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        evidence, reasons = self._evidence.weigh(task, answer)
        lm = await self._lm.logit(task, answer)
        return Score(
            sigmoid(self._blend.evidence * evidence + self._blend.lm * lm + self._blend.bias),
            (
                *reasons,
                f"the evidence gives {sigmoid(evidence):.2f}, and the language model {sigmoid(lm):.2f}",
            ),
        )
