"""How `full` adds up its two verifiers, as `full.json` holds it."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from jedi_ladder.store.files import digest
from jedi_ladder.verify.calibration import read_calibration

BLEND = "full.json"


class Mix(BaseModel):
    """What the language model adds to the evidence's logit.

    It is held between `low` and `high`, so a ladder knows beforehand whether it could change the decision.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    evidence: float
    lm: float
    bias: float
    low: float
    high: float

    def shift(self, evidence: float, lm: float) -> float:
        """From the two calibrated logits of the answer's text."""
        return min(max(self.evidence * evidence + self.lm * lm + self.bias, self.low), self.high)


class Blend(BaseModel):
    model_config = ConfigDict(frozen=True)

    checkable: Mix
    free_text: Mix
    fitted_for: dict[str, str]


def part_fingerprints(folder: Path) -> dict[str, str]:
    return {
        f"{part} verifier": digest(read_calibration(folder / part).model_dump())
        for part in ("evidence", "lm")
    }
