"""The language-model verifier: the accept/escalate logit gap of one forward pass, calibrated."""

import asyncio
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from jedi_ladder.errors import VerifierError, first_line
from jedi_ladder.ladder.hardware import load_causal_model, load_tokenizer, loading, pick_device
from jedi_ladder.ladder.policy import ALONE, Score, Setting
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.calibration import CALIBRATION, Calibration, check_fit, read_calibration, sigmoid
from jedi_ladder.verify.checkpoint import OWN_PROMPT, Checkpoint, open_checkpoint
from jedi_ladder.verify.prompt import Prompt


class GapReader:
    """Reads z = logit(accept) - logit(escalate) at the first output position. It samples nothing."""

    def __init__(self, checkpoint: Checkpoint, accept: str | int, escalate: str | int) -> None:
        self._device, dtype = pick_device()
        self._checkpoint = checkpoint
        self.prompt = Prompt(load_tokenizer(checkpoint.base), checkpoint.view)
        model = load_causal_model(
            checkpoint.base, torch.float32 if checkpoint.adapter else dtype, checkpoint.layers
        )
        if checkpoint.adapter:
            from peft import PeftModel

            with loading(checkpoint.adapter):
                adapted = PeftModel.from_pretrained(model, str(checkpoint.adapter), torch_device="cpu")
            model = adapted.merge_and_unload()
        head = model.get_output_embeddings()
        yes, no = self.prompt.verdict_token(accept), self.prompt.verdict_token(escalate)
        if yes == no or not (0 <= yes < len(head.weight) and 0 <= no < len(head.weight)):
            raise VerifierError(
                f"{accept!r} and {escalate!r} are not two tokens of this model; fix {CALIBRATION}"
            )
        # The rest of the vocabulary head is never computed.
        self._direction = (head.weight[yes].float() - head.weight[no].float()).detach().to(self._device)
        self._offset = 0.0 if head.bias is None else (head.bias[yes] - head.bias[no]).item()
        self._decoder = model.base_model.eval()
        # Parameters alone: rotary frequencies are buffers, and lose too much in half precision.
        for parameter in self._decoder.parameters():
            parameter.data = parameter.data.to(dtype)
        self._decoder.to(self._device)

    def fingerprints(self) -> dict[str, str]:
        return {"model": self._checkpoint.fingerprint(), "view": self.prompt.fingerprint()}

    @torch.inference_mode()
    def gap(self, task: Task, answer: Answer) -> float:
        tokens = torch.tensor([self.prompt.tokens(task, answer)], device=self._device)
        try:
            state = self._decoder(input_ids=tokens, use_cache=False).last_hidden_state[0, -1]
        except RuntimeError as error:
            raise VerifierError(f"the verifier failed: {first_line(error)}") from error
        gap = float(state.float() @ self._direction) + self._offset
        if not math.isfinite(gap):
            raise VerifierError("the verifier's score is not a number; train it again")
        return gap


class LanguageModelVerifier:
    def __init__(self, name: str, reader: GapReader, calibration: Calibration) -> None:
        self.name, self.calibration, self._reader = name, calibration, reader
        # One pass already uses every core, so checks wait their turn.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="verifier")

    @classmethod
    def load(cls, name: str, folder: Path, trust_code: bool = False) -> "LanguageModelVerifier":
        checkpoint = open_checkpoint(folder, trust_code)
        calibration = read_calibration(folder)
        reader = GapReader(checkpoint, calibration.accept_token, calibration.escalate_token)
        # The published layout records no fingerprints. Its model, view and calibration are trusted as one.
        if calibration.fitted_for or not (folder / OWN_PROMPT).exists():
            check_fit(folder / CALIBRATION, calibration.fitted_for, reader.fingerprints())
        return cls(name, reader, calibration)

    async def logit(self, task: Task, answer: Answer) -> float:
        return self.calibration.logit(
            await asyncio.wrap_future(self._worker.submit(self._reader.gap, task, answer))
        )

    def anticipate(self, task: Task, written: str = "") -> None:
        pass

    async def score(self, task: Task, answer: Answer, setting: Setting = ALONE) -> Score:
        p_correct = sigmoid(await self.logit(task, answer))
        return Score(p_correct, (f"the language model gives {p_correct:.2f}",))
