"""Fine-tune a verifier with TRL. The loss falls on the verdict token alone."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from peft import LoraConfig
from transformers import TrainerState
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from jedi_ladder.ladder.hardware import load_causal_model, load_tokenizer, model_folder, pick_device
from jedi_ladder.train.examples import Example, part_path, read_examples, require_both_labels, sample
from jedi_ladder.train.recipe import Recipe
from jedi_ladder.train.run import Run, training_examples
from jedi_ladder.verify.calibration import VERDICTS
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
        logprobs = logits[rows, rows].float().log_softmax(-1).gather(1, inputs["verdicts"])
        return -(logprobs * inputs["shares"]).sum(1).mean()


def finetune(data: Path, out: Path, recipe: Recipe) -> bool:
    """Train into `out`, or go on from its last checkpoint. True in the one process that holds the result."""
    train = training_examples(data, recipe)
    validation = sample(
        [x for x in read_examples(part_path(data, "validation")) if x.real], recipe.max_validation
    )
    require_both_labels(validation, "validation")
    device, dtype = pick_device()
    processes = PartialState(cpu=device.type == "cpu")
    run, checkpoints = Run(data, out, recipe), out / "checkpoints"
    with processes.local_main_process_first():
        base = model_folder(recipe.base)
        if run.finished():
            return bool(processes.is_main_process)
        if processes.is_local_main_process:
            run.begin()

    # The master weights stay in fp32: steps of 2e-5 would vanish in bf16's rounding.
    model, tokenizer = load_causal_model(base, torch.float32, recipe.layers), load_tokenizer(base)
    prompt = Prompt(tokenizer)
    share = max(1, recipe.batch_size // processes.num_processes)
    # Padding wastes a CPU's time, while a GPU wants several examples at once.
    at_once = max(n for n in range(1, 5) if share % n == 0) if device.type == "cuda" else 1
    torch.manual_seed(recipe.seed)
    trainer = _VerdictTrainer(
        model=model,
        processing_class=tokenizer,
        train_dataset=_dataset(train, prompt),
        eval_dataset=_dataset(validation, prompt),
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
            remove_unused_columns=False,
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
    trainer.data_collator = partial(_collate, trainer.data_collator)
    trainer.train(resume_from_checkpoint=_last_checkpoint(checkpoints))
    processes.wait_for_everyone()
    if not processes.is_main_process:
        return False
    _export(trainer.model, tokenizer, out, recipe)
    result = {
        "processes": processes.num_processes,
        "steps": trainer.state.global_step,
        "best_step": trainer.state.best_global_step,
        "validation_loss": {
            str(x["step"]): x["eval_loss"] for x in trainer.state.log_history if "eval_loss" in x
        },
    }
    run.finish(base, train, result)
    shutil.rmtree(checkpoints)
    return True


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


def _dataset(examples: Sequence[Example], prompt: Prompt) -> Dataset:
    """`shares` is how the loss is divided between the two verdicts, which a soft target makes uneven."""
    verdicts, rows = [prompt.first_token(word) for word in VERDICTS], []
    for example in examples:
        tokens, verdict = prompt.tokens(View().query(*example.opened())), verdicts[not example.correct]
        labelled = {"input_ids": [*tokens, verdict], "labels": [_UNSCORED] * len(tokens) + [verdict]}
        rows.append(labelled | {"verdicts": verdicts, "shares": [example.wanted, 1 - example.wanted]})
    return Dataset.from_list(rows)


def _collate(pad: Any, rows: list[dict[str, Any]]) -> Any:
    return pad(rows) | {name: torch.tensor([row[name] for row in rows]) for name in ("verdicts", "shares")}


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
        model.peft_config["default"].base_model_name_or_path = recipe.base_name
        model.save_pretrained(out)
        return
    (model.merge_and_unload() if recipe.lora_rank else model).save_pretrained(out)
    tokenizer.save_pretrained(out)
