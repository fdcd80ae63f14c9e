"""The mean of several LoRA adapters' updates."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson
import torch
from safetensors.torch import load_file, save_file

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.hardware import loading
from jedi_ladder.store.files import file_hash, read_json, refuse_filled, write_json
from jedi_ladder.verify.checkpoint import ADAPTER, RECORD

_WEIGHTS = "adapter_model.safetensors"


def _shape(folder: Path) -> tuple[Any, ...]:
    """What adapters must share for their mean to make sense."""
    if not (folder / ADAPTER).exists():
        raise InputError(f"{folder} holds no adapter; train it with --lora-rank and --adapter-only")
    record = read_json(folder / RECORD)
    recipe = [record["recipe"][key] for key in ("lora_rank", "lora_layers", "layers")]
    return read_json(folder / ADAPTER)["base_model_name_or_path"], record["result"]["base_revision"], *recipe


def make_soup(folders: Sequence[Path], out: Path) -> None:
    """The mean of each B·A is one adapter of their summed rank: the As stacked, and the Bs side by side."""
    if len(folders) < 2 or len(set(map(_shape, folders))) > 1:
        raise InputError("a soup needs two or more adapters with the same base, rank and layers")
    refuse_filled(out)
    adapters = []
    for folder in folders:
        with loading(folder):
            adapters.append(load_file(folder / _WEIGHTS))
    count, soup = len(adapters), {}
    for name in adapters[0]:
        parts = [adapter[name] for adapter in adapters]
        soup[name] = torch.cat(parts) if "lora_A" in name else torch.cat(parts, 1) / count
    record, config = read_json(folders[0] / RECORD), read_json(folders[0] / ADAPTER)
    config |= {"r": config["r"] * count, "lora_alpha": config["lora_alpha"] * count}
    result = {key: record["result"][key] for key in ("base", "base_revision")}
    result["soup_of"] = [file_hash(folder / _WEIGHTS) for folder in folders]
    write_json(out / RECORD, {"recipe": record["recipe"] | {"lora_rank": config["r"]}, "result": result})
    (out / ADAPTER).write_bytes(orjson.dumps(config, option=orjson.OPT_INDENT_2))
    save_file(soup, out / _WEIGHTS)
