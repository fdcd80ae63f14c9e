"""How a language-model verifier is fine-tuned. The defaults are the published recipe."""

from dataclasses import dataclass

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
    hide_model: float = 0.0
    max_examples: int | None = None
    max_validation: int | None = 2000
    checkpoints: int = 8
    adapter_only: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if (self.adapter_only or self.lora_layers) and not self.lora_rank:
            raise InputError("--adapter-only and --lora-layers describe a LoRA; give --lora-rank too")

    @property
    def peak_rate(self) -> float:
        """LoRA starts from zero and needs larger steps than a full fine-tune."""
        return self.learning_rate or (2e-4 if self.lora_rank else 2e-5)
