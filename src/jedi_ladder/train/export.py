"""Write a language-model verifier whole, as any runtime or model server loads it."""

import shutil
from pathlib import Path

from jedi_ladder.errors import InputError
from jedi_ladder.store.files import refuse_filled, write_json
from jedi_ladder.verify.blend import BLEND
from jedi_ladder.verify.calibration import CALIBRATION, check_fit, read_calibration
from jedi_ladder.verify.checkpoint import open_checkpoint
from jedi_ladder.verify.load import BUNDLED


def export_verifier(name: str, out: Path) -> None:
    folder = BUNDLED if name in ("lm", "full") else Path(name)
    folder = folder / "lm" if (folder / BLEND).exists() else folder
    if not folder.is_dir():
        raise InputError(
            f"{name} is no language-model verifier; give lm, or a folder that `jedi train` wrote"
        )
    refuse_filled(out)
    checkpoint, calibration = open_checkpoint(folder), read_calibration(folder)
    check_fit(folder / CALIBRATION, calibration.fitted_for, checkpoint.fingerprints())
    checkpoint.model().save_pretrained(out)
    # Weights are written for their owner alone, and a server often runs as another user.
    for file in out.glob("*.safetensors"):
        shutil.copymode(out / "config.json", file)
    checkpoint.tokenizer.save_pretrained(out)
    # The model is the same in other files, so its calibration holds.
    write_json(
        out / CALIBRATION, calibration.model_dump() | {"fitted_for": open_checkpoint(out).fingerprints()}
    )
