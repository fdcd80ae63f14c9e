"""The `full` verifier: the evidence and the language model, blended into one calibrated probability."""

from dataclasses import replace
from pathlib import Path

from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.blend import BLEND, Blend, part_fingerprints
from jedi_ladder.verify.calibration import check_fit, read_fitted, sigmoid
from jedi_ladder.verify.evidence import EvidenceVerifier
from jedi_ladder.verify.lm import LanguageModelVerifier

# With this many checks under way, a ladder goes by the evidence alone, which is calibrated too.
_BUSY = 8


class FullVerifier:
    def __init__(
        self, name: str, folder: Path, evidence: EvidenceVerifier, lm: LanguageModelVerifier
    ) -> None:
        self.name, self._evidence, self._lm = name, evidence, lm
        self._reading = 0
        self._blend = read_fitted(Blend, folder / BLEND)
        check_fit(folder / BLEND, self._blend.fitted_for, part_fingerprints(folder))

    def anticipate(self, task: Task, written: str = "") -> None:
        """Most answers never reach the language model, so reading them early would mostly be waste."""

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        weighed = await self._evidence.weigh(task, answer, setting.earlier)
        mix = self._blend.free_text if weighed.free_text else self._blend.checkable
        alone = sigmoid(weighed.whole)
        if decide := setting.decision:
            settled = all(
                decide(sigmoid(weighed.whole + end)) == decide(alone) for end in (mix.low, mix.high)
            )
            if settled or self._reading >= _BUSY:
                return Score(alone, weighed.reasons)
        self._reading += 1
        try:
            logit, its_score = await self._lm.weigh(task, answer)
        finally:
            self._reading -= 1
        p_correct = sigmoid(weighed.whole + mix.shift(weighed.text, logit))
        moved = f"the language model moves P from {alone:.2f} to {p_correct:.2f}"
        return replace(its_score, p_correct=p_correct, reasons=(*weighed.reasons, moved))
