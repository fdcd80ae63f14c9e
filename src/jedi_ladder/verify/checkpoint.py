"""What a language-model verifier's folder holds: whole weights, an adapter or a head. This needs torch."""

import importlib.util
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from jedi_ladder.errors import VerifierError
from jedi_ladder.ladder.hardware import load_causal_model, load_tokenizer, loading, model_folder
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.store.files import digest, file_hash, read_json
from jedi_ladder.verify.calibration import CALIBRATION, VERDICTS, Calibration, check_fit, read_calibration
from jedi_ladder.verify.head import HEAD, fold_head
from jedi_ladder.verify.lm import LanguageModelVerifier
from jedi_ladder.verify.local_reader import LocalReader
from jedi_ladder.verify.prompt import Prompt
from jedi_ladder.verify.view import View

RECORD = "verifier.json"
OWN_PROMPT = "common.py"
ADAPTER = "adapter_config.json"


@dataclass(frozen=True)
class Checkpoint:
    """`changes` is the folder of an adapter or a head for the base."""

    base: Path
    changes: Path | None
    layers: int | None
    view: View
    tokenizer: Any

    def model(self) -> Any:
        """A stock causal model, in fp32 on the CPU."""
        model = load_causal_model(self.base, torch.float32, self.layers)
        if not self.changes:
            return model
        with loading(self.changes):
            if (self.changes / HEAD).exists():
                fold_head(
                    model, load_file(self.changes / HEAD), *map(Prompt(self.tokenizer).first_token, VERDICTS)
                )
                return model
            from peft import PeftModel

            return PeftModel.from_pretrained(model, str(self.changes), torch_device="cpu").merge_and_unload()

    def reader(self, calibration: Calibration) -> LocalReader:
        reader = LocalReader(self.model(), self.tokenizer, self.view.system, int8=calibration.int8)
        rows = set(map(reader.prompt.first_token, calibration.verdicts))
        if len(rows) < 2 or min(rows) < 0 or max(rows) >= len(reader.encoder.head.weight):
            raise VerifierError(f"{calibration.verdicts} are not two tokens of this model; fix {CALIBRATION}")
        return reader

    def fingerprints(self) -> dict[str, str]:
        """The view's changes with the system prompt, the chat template and the tokenizer too."""
        folders = [self.base, self.changes] if self.changes else [self.base]
        weights = [file_hash(file) for folder in folders for file in sorted(folder.glob("*.safetensors"))]
        # Read as JSON, so that a checkout's line endings do not count.
        files = [self.base / "config.json", folders[-1] / ADAPTER]
        settings = [read_json(file) for file in files if file.exists()]
        long = " ".join(f"step{number}" for number in range(900))
        queries = [
            self.view.query(Task.of("Name a colour.", "open"), Answer("Blue.")),
            self.view.query(Task.of(long, "num"), Answer(long, "model", "length")),
        ]
        seen = [(query.text, Prompt(self.tokenizer).tokens(query)) for query in queries]
        return {"model": digest(weights, settings, self.layers), "view": digest(seen)}


def open_checkpoint(folder: Path, trust_code: bool = False) -> Checkpoint:
    view = _own_view(folder / OWN_PROMPT, trust_code) if (folder / OWN_PROMPT).exists() else View()
    if not any(folder.glob("*.safetensors")):
        raise VerifierError(f"{folder} holds no safetensors weights; give a folder that `jedi train` wrote")
    if not ((folder / ADAPTER).exists() or (folder / HEAD).exists()):
        return Checkpoint(folder, None, None, view, load_tokenizer(folder))
    record = read_json(folder / RECORD) if (folder / RECORD).exists() else {}
    result = record.get("result", {})
    name = (
        read_json(folder / ADAPTER)["base_model_name_or_path"]
        if (folder / ADAPTER).exists()
        else result.get("base")
    )
    if not name:
        raise VerifierError(f"{folder / RECORD} does not name the head's base model; get a whole copy")
    base = model_folder(name, result.get("base_revision"))
    return Checkpoint(base, folder, record.get("recipe", {}).get("layers"), view, load_tokenizer(base))


def load_language_model(name: str, folder: Path, trust_code: bool = False) -> LanguageModelVerifier:
    checkpoint, calibration = open_checkpoint(folder, trust_code), read_calibration(folder)
    reader = checkpoint.reader(calibration)
    # The published layout records no fingerprints. Its model, view and calibration are trusted as one.
    if calibration.fitted_for or not (folder / OWN_PROMPT).exists():
        check_fit(folder / CALIBRATION, calibration.fitted_for, checkpoint.fingerprints())
    return LanguageModelVerifier(name, reader, calibration, checkpoint.view)


def _own_view(source: Path, trust_code: bool) -> View:
    if not trust_code:
        raise VerifierError(
            f"{source} is code that would run with your rights; read it, and if you trust it, "
            "pass --trust-verifier-code or set trust_verifier_code = true"
        )
    spec = importlib.util.spec_from_file_location("jedi_checkpoint_prompt", source)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        return View(module.JEDI_SYSTEM, module.judge_view)
    except Exception as error:
        raise VerifierError(f"{source} must define JEDI_SYSTEM and judge_view, but gave {error!r}") from error
