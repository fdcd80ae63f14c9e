"""What a language-model verifier's folder holds: whole weights or an adapter, and perhaps its own prompt."""

import importlib.util
from dataclasses import dataclass
from pathlib import Path

from jedi_ladder.errors import VerifierError
from jedi_ladder.ladder.hardware import model_folder
from jedi_ladder.store.files import digest, file_hash, read_json
from jedi_ladder.verify.view import View

RECORD = "verifier.json"
OWN_PROMPT = "common.py"
_ADAPTER = "adapter_config.json"


@dataclass(frozen=True)
class Checkpoint:
    base: Path
    adapter: Path | None
    layers: int | None
    view: View

    def fingerprint(self) -> str:
        folders = [self.base, self.adapter] if self.adapter else [self.base]
        weights = [file_hash(file) for folder in folders for file in sorted(folder.glob("*.safetensors"))]
        # Read as JSON, so that a checkout's line endings do not count.
        settings = [read_json(self.base / "config.json"), self.adapter and read_json(self.adapter / _ADAPTER)]
        return digest(weights, settings, self.layers)


def open_checkpoint(folder: Path, trust_code: bool) -> Checkpoint:
    view = _own_view(folder / OWN_PROMPT, trust_code) if (folder / OWN_PROMPT).exists() else View()
    if not any(folder.glob("*.safetensors")):
        raise VerifierError(f"{folder} holds no safetensors weights; give a folder that `jedi train` wrote")
    if not (folder / _ADAPTER).exists():
        return Checkpoint(folder, None, None, view)
    adapter = read_json(folder / _ADAPTER)
    record = read_json(folder / RECORD) if (folder / RECORD).exists() else {}
    base = model_folder(adapter["base_model_name_or_path"], record.get("result", {}).get("base_revision"))
    return Checkpoint(base, folder, record.get("recipe", {}).get("layers"), view)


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
