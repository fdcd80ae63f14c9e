"""The model card of a fine-tuned verifier."""

from pathlib import Path
from typing import Any

import orjson

from jedi_ladder.train.recipe import Recipe
from jedi_ladder.verify.view import JEDI_SYSTEM


def write_card(out: Path, recipe: Recipe, result: dict[str, Any]) -> None:
    method = f"LoRA of rank {recipe.lora_rank}" if recipe.lora_rank else "a full fine-tune"
    method = "fitting a linear head to its frozen states" if recipe.head_only else method
    depth = f", cut to its first {recipe.layers} layers" if recipe.layers else ""
    # The Hub takes only one of its own ids as a base model.
    base = f"base_model: {orjson.dumps(recipe.base).decode()}\n" if result["base_revision"] else ""
    card = f"""\
---
{base}library_name: {"peft" if recipe.adapter_only and recipe.lora_rank else "transformers"}
pipeline_tag: text-generation
tags: [jedi, verifier]
---

# A Jedi verifier

It reads a task and an answer, and says how likely the answer is to be right. It is not a chat model.

It is `{Path(recipe.base).name}`{depth}, trained by {method} on {result["examples"]:,} graded answers and
flawed twins, with the loss on the verdict alone. `verifier.json` holds the recipe and the data's hashes.

## Use

Run `jedi calibrate` on this folder once, then name the folder as `verifier` in `jedi.toml`.

To score without Jedi, take the whole model (`jedi export` writes it). Send
the system prompt `{JEDI_SYSTEM}`
and, as the user's turn, `jedi_ladder.judge_view(task, answer, agent, kind, finish)`. At the first output
position, z is the logit of the first token of `accept` less that of `escalate`. Then P = sigmoid(a z + b),
with a and b from `calibration.json`.

## Limits

Its probabilities hold for tasks and models like those that it was calibrated on. An answer that is written
to fool it may do so.
"""
    (out / "README.md").write_text(card, encoding="utf-8")
