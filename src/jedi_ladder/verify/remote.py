"""The verifier's language model behind a server. Its calibration stays here, and torch is not needed."""

from pathlib import Path

from jedi_ladder.errors import ConfigError, RungError, VerifierError
from jedi_ladder.ladder.config import RungConfig
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.calibration import CALIBRATION, read_calibration
from jedi_ladder.verify.http_reader import HttpReader
from jedi_ladder.verify.reader import Logits, Query
from jedi_ladder.verify.view import View

PROBES = [
    (Task.of("What is 12 times 12?"), Answer("12 times 12 is 144.")),
    (Task.of("Name the longest river in Africa."), Answer("Sorry, I cannot help with with with that.")),
    (Task.of("A pen costs $3. What do 7 cost?"), Answer("Maybe 3 + 7 = 11, but I am not sure.")),
]
"""A calibration keeps its model's gaps on these, so that the model is known again behind a server."""
# In calibrated logits. It moves P by 0.06 at most.
_TOLERANCE = 0.25


class ServedModel(HttpReader):
    """`folder` holds the calibration of the model that the server is meant to have."""

    def __init__(self, server: RungConfig, folder: Path) -> None:
        super().__init__(server)
        if (folder / "common.py").exists():
            raise ConfigError(f"{folder} has a prompt of its own; drop verifier_server, to run it in process")
        self.calibration = read_calibration(folder)

    async def read(self, query: Query) -> Logits:
        try:
            return await super().read(query)
        except (RungError, VerifierError) as error:
            raise VerifierError(f"the verifier's server: {error}") from error

    async def probe(self) -> None:
        if len(self.calibration.probes) != len(PROBES):
            raise VerifierError(
                f"the verifier's {CALIBRATION} has no probes to know its model by; run `jedi calibrate` on it"
            )
        for pair, expected in zip(PROBES, self.calibration.probes, strict=True):
            accept, escalate = (await self.read(View().query(*pair, self.calibration.verdicts))).values
            if abs(self.calibration.a * (accept - escalate - expected)) > _TOLERANCE:
                raise VerifierError(
                    f"{self.config.base_url} does not serve the model that the verifier was calibrated for "
                    f"(a probe's gap is {accept - escalate:.2f}, not {expected:.2f}); "
                    "serve what `jedi export` writes for it, in 16 bits or more"
                )
