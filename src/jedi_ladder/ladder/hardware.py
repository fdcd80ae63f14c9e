"""Where in-process models run, and where their files come from. This module needs torch."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from safetensors import SafetensorError

from jedi_ladder.errors import ConfigError, first_line

LLAMA_LIKE = ("llama", "mistral", "qwen2", "qwen3")
"""Models whose layers are attention and then a feed-forward block, each behind a plain RMS norm."""
# Never `.bin`: those are pickles.
_MODEL_FILES = ["*.json", "*.safetensors", "*.jinja", "merges.txt", "*.model", "common.py"]
_OTHER_FORMS = ["onnx/*", "original/*", "checkpoint*/*"]
# A load changes torch's process-wide default precision while it runs.
_LOADING = threading.Lock()


def pick_device() -> tuple[torch.device, torch.dtype]:
    """The best device here, and a precision that it computes natively. Emulated bf16 is slower than fp32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float16
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float16
    features = torch.cpu.get_capabilities()
    native = features.get("amx_bf16") or features.get("avx512_bf16")
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32


def model_folder(name: str, revision: str | None = None) -> Path:
    """A folder as it is, or a Hub model from the cache, downloaded with a progress bar if it is not there."""
    if Path(name).is_dir():
        return Path(name)
    wanted: dict[str, Any] = {
        "revision": revision,
        "allow_patterns": _MODEL_FILES,
        "ignore_patterns": _OTHER_FORMS,
    }
    try:
        try:
            return Path(snapshot_download(name, local_files_only=True, **wanted))
        except LocalEntryNotFoundError:
            return Path(snapshot_download(name, **wanted))
    except (HfHubHTTPError, HFValidationError, OSError) as error:
        raise ConfigError(
            f"{name} is not a folder and cannot be downloaded from Hugging Face ({first_line(error)}); "
            "check the name and the network, or give a folder"
        ) from error


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Load in silence: standard error carries the verdicts, and a load would list every layer left out."""
    with _LOADING:
        level = transformers.logging.get_verbosity()
        hook = transformers.logging.set_tqdm_hook(
            lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True})
        )
        transformers.logging.set_verbosity_error()
        try:
            yield
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise ConfigError(f"cannot load {folder} ({first_line(error)}); get a whole copy") from error
        finally:
            transformers.logging.set_verbosity(level)
            transformers.logging.set_tqdm_hook(hook)


def load_causal_model(folder: Path, dtype: torch.dtype, layers: int | None = None) -> Any:
    """Load a stock causal model on the CPU, with only its first `layers` layers if that is given."""
    with loading(folder):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if layers is not None:
            if layers > config.num_hidden_layers:
                raise ConfigError(f"the model has {config.num_hidden_layers} layers; ask for no more")
            config.num_hidden_layers = layers
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:layers]
        loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            config=config,
            dtype=dtype,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        model, report = loaded
        if report["missing_keys"]:
            raise ValueError(f"it lacks weights such as {min(report['missing_keys'])}")
    return model


def load_tokenizer(folder: Path) -> Any:
    with loading(folder):
        return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
