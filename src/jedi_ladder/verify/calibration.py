"""Platt scaling, and the `calibration.json` that ties it to one model and one view."""

import math
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from jedi_ladder.errors import VerifierError
from jedi_ladder.store.files import read_json
from jedi_ladder.store.schema import Model, validated

CALIBRATION = "calibration.json"
VERDICTS = ("accept", "escalate")


def sigmoid(z: float) -> float:
    return 0.5 * (1 + math.tanh(z / 2))


class Calibration(BaseModel):
    """P = sigmoid(a * z + b). `fitted_for` holds a fingerprint of each thing that decides z."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    a: float
    b: float
    accept_token: str | int = VERDICTS[0]
    escalate_token: str | int = VERDICTS[1]
    int8: bool = False
    """Whether the model was seen to give nearly the same P in 8-bit integers."""
    fitted_for: dict[str, str] = {}
    probes: tuple[float, ...] = ()
    """The model's gaps on a few fixed answers, by which it is known again behind a server."""

    @property
    def verdicts(self) -> tuple[str | int, str | int]:
        return self.accept_token, self.escalate_token

    def logit(self, z: float) -> float:
        return self.a * z + self.b


def read_fitted(model: type[Model], path: Path) -> Model:
    return validated(model, read_json(path), str(path), VerifierError)


def read_calibration(folder: Path) -> Calibration:
    path = folder / CALIBRATION
    if not path.exists():
        raise VerifierError(f"{folder} has no {CALIBRATION}; run `jedi calibrate` on it")
    return read_fitted(Calibration, path)


def check_fit(path: Path, fitted_for: dict[str, str], found: dict[str, str]) -> None:
    for part, fingerprint in found.items():
        if fitted_for.get(part) != fingerprint:
            raise VerifierError(f"{path} was not fitted for this {part}; run `jedi calibrate` on its folder")
