"""How a language-model verifier is fine-tuned. The defaults are the published recipe."""

from dataclasses import dataclass
from pathlib import Path

from jedi_ladder.errors import InputError

WRONG_SHARE = 0.4
"""Wrong answers are oversampled up to this share of train."""


@dataclass(frozen=True)
class Recipe:
    base: str = "Qwen/Qwen2.5-0.5B-Instruct"
    epochs: float = 2.0
    learning_rate: float | None = None
    warmup_steps: int = 30
    batch_size: int = 32
    lora_rank: int | None = None
    lora_layers: int | None = None
    layers: int | None = None
    head_only: bool = False
    soft_targets: Path | None = None
    soft_weight: float = 0.3
    soft_where_right: bool = False
    max_examples: int | None = None
    max_validation: int | None = 2000
    checkpoints: int = 8
    adapter_only: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.head_only and self.lora_rank:
            raise InputError(
                "--head-only leaves the model frozen, and --lora-rank does not; give one of them"
            )
        if (self.lora_layers or (self.adapter_only and not self.head_only)) and not self.lora_rank:
            raise InputError("--adapter-only and --lora-layers describe a LoRA; give --lora-rank too")

    @property
    def base_name(self) -> str:
        """A name that finds the base from any working folder."""
        return str(Path(self.base).resolve()) if Path(self.base).is_dir() else self.base

    @property
    def peak_rate(self) -> float:
        """LoRA starts from zero and needs larger steps than a full fine-tune."""
        return self.learning_rate or (2e-4 if self.lora_rank else 2e-5)
