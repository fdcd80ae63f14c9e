"""Fine-tune a verifier with TRL. The loss falls on the verdict token alone."""

import random
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from peft import LoraConfig
from transformers import TrainerState
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from jedi_ladder.errors import InputError
from jedi_ladder.ladder.hardware import load_causal_model, load_tokenizer, model_folder, pick_device
from jedi_ladder.store.files import file_hash, read_json, write_json
from jedi_ladder.train.card import write_card
from jedi_ladder.train.examples import Example, part_path, read_examples, require_both_labels
from jedi_ladder.train.recipe import Recipe
from jedi_ladder.verify.checkpoint import RECORD
from jedi_ladder.verify.prompt import Prompt
from jedi_ladder.verify.view import View

_UNSCORED = -100


class _VerdictTrainer(SFTTrainer):
    """Projects only the verdict's position onto the vocabulary. On a CPU, TRL projects every position."""

    loss_is_scaled_for_ga: Any = False

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        rows, places = (inputs["labels"] != _UNSCORED).nonzero(as_tuple=True)
        logits = model(
            input_ids=inputs["input_ids"],
            attention_mask=inputs["attention_mask"],
            logits_to_keep=places - 1,
            use_cache=False,
        ).logits
        return torch.nn.functional.cross_entropy(logits[rows, rows].float(), inputs["labels"][rows, places])


def finetune(data: Path, out: Path, recipe: Recipe) -> bool:
    """Train into `out`, or go on from its last checkpoint. True in the one process that holds the result."""
    train = read_examples(part_path(data, "train"), recipe.max_examples)
    validation = read_examples(part_path(data, "validation"), recipe.max_validation)
    require_both_labels(train, "train")
    require_both_labels(validation, "validation")
    device, dtype = pick_device()
    processes = PartialState(cpu=device.type == "cpu")
    made_from = {
        "recipe": asdict(recipe),
        "data": {part: file_hash(part_path(data, part)) for part in ("train", "validation")},
    }
    checkpoints = out / "checkpoints"
    with processes.local_main_process_first():
        base = model_folder(recipe.base)
        if _finished(out, made_from):
            return bool(processes.is_main_process)
        if processes.is_local_main_process:
            write_json(out / RECORD, made_from)

    # The master weights stay in fp32: steps of 2e-5 would vanish in bf16's rounding.
    model, tokenizer = load_causal_model(base, torch.float32, recipe.layers), load_tokenizer(base)
    prompt = Prompt(tokenizer, View())
    share = max(1, recipe.batch_size // processes.num_processes)
    # Padding wastes a CPU's time, while a GPU wants several examples at once.
    at_once = max(n for n in range(1, 5) if share % n == 0) if device.type == "cuda" else 1
    torch.manual_seed(recipe.seed)
    trainer = _VerdictTrainer(
        model=model,
        processing_class=tokenizer,
        train_dataset=_dataset(train, prompt, recipe.hide_model),
        eval_dataset=_dataset(validation, prompt, recipe.hide_model),
        peft_config=_lora(recipe, model.config.num_hidden_layers),
        args=SFTConfig(
            output_dir=str(checkpoints),
            num_train_epochs=recipe.epochs,
            learning_rate=recipe.peak_rate,
            lr_scheduler_type="cosine",
            warmup_steps=recipe.warmup_steps,
            per_device_train_batch_size=at_once,
            per_device_eval_batch_size=at_once,
            gradient_accumulation_steps=share // at_once,
            bf16=dtype == torch.bfloat16,
            fp16=dtype == torch.float16 and device.type == "cuda",
            use_cpu=device.type == "cpu",
            activation_checkpointing=device.type == "cuda",
            ddp_find_unused_parameters=False,
            max_length=None,
            pad_to_multiple_of=None,
            dataset_kwargs={"skip_prepare_dataset": True},
            eval_strategy="steps",
            eval_steps=_interval(recipe),
            save_steps=_interval(recipe),
            save_total_limit=2,
            load_best_model_at_end=True,
            metric_for_best_model="loss",
            logging_steps=10,
            disable_tqdm=False,
            report_to="none",
            seed=recipe.seed,
        ),
    )
    trainer.train(resume_from_checkpoint=_last_checkpoint(checkpoints))
    processes.wait_for_everyone()
    if not processes.is_main_process:
        return False
    _export(trainer.model, tokenizer, out, recipe)
    result = {
        "base_revision": None if Path(recipe.base).is_dir() else base.name,
        "examples": len(train),
        "processes": processes.num_processes,
        "steps": trainer.state.global_step,
        "best_step": trainer.state.best_global_step,
        "validation_loss": {
            str(x["step"]): x["eval_loss"] for x in trainer.state.log_history if "eval_loss" in x
        },
    }
    write_card(out, recipe, result)
    write_json(out / RECORD, made_from | {"result": result})
    shutil.rmtree(checkpoints)
    return True


def _finished(out: Path, made_from: dict[str, Any]) -> bool:
    """Refuse a folder that holds anything but this very run."""
    if not out.exists() or not any(out.iterdir()):
        return False
    record = read_json(out / RECORD) if (out / RECORD).exists() else {}
    if any(record.get(key) != value for key, value in made_from.items()):
        raise InputError(f"{out} holds other files, or a run with other data or settings; give a new --out")
    return "result" in record


def _interval(recipe: Recipe) -> float:
    """Under 1, the trainer reads an interval as a share of the run."""
    return min(1 / recipe.checkpoints, 1 - 1e-9)


def _last_checkpoint(folder: Path) -> str | None:
    """The trainer writes its state last, so a checkpoint without a whole one was cut short by a kill."""
    steps = {}
    for checkpoint in folder.glob("checkpoint-*"):
        with suppress(OSError, ValueError):
            steps[TrainerState.load_from_json(str(checkpoint / "trainer_state.json")).global_step] = str(
                checkpoint
            )
    return steps[max(steps)] if steps else None


def _dataset(examples: Sequence[Example], prompt: Prompt, hide_model: float) -> Dataset:
    chance = random.Random(0)
    verdicts = {True: prompt.verdict_token("accept"), False: prompt.verdict_token("escalate")}
    columns: dict[str, list[Any]] = {"input_ids": [], "labels": []}
    for example in examples:
        task, answer = example.opened()
        tokens = prompt.tokens(task, replace(answer, model=None) if chance.random() < hide_model else answer)
        columns["input_ids"].append([*tokens, verdicts[example.correct]])
        columns["labels"].append([_UNSCORED] * len(tokens) + [verdicts[example.correct]])
    return Dataset.from_dict(columns)


def _lora(recipe: Recipe, depth: int) -> LoraConfig | None:
    if not recipe.lora_rank:
        return None
    # No gradient is needed below the lowest adapted layer, which is most of a step's cost.
    frozen = "|".join(map(str, range(depth - (recipe.lora_layers or depth))))
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=recipe.lora_rank,
        lora_alpha=2 * recipe.lora_rank,
        target_modules="all-linear",
        exclude_modules=rf".*\.({frozen})\..*" if frozen else None,
    )


def _export(model: Any, tokenizer: Any, out: Path, recipe: Recipe) -> None:
    if recipe.adapter_only:
        base = Path(recipe.base)
        model.peft_config["default"].base_model_name_or_path = (
            str(base.resolve()) if base.is_dir() else recipe.base
        )
        model.save_pretrained(out)
        return
    (model.merge_and_unload() if recipe.lora_rank else model).save_pretrained(out)
    tokenizer.save_pretrained(out)
