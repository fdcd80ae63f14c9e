"""Fit a head on the states of a frozen model. It takes one pass an example, and resumes after a kill."""

import base64
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from tqdm import tqdm

from jedi_ladder.errors import InputError
from jedi_ladder.evaluate.metrics import codes
from jedi_ladder.ladder.hardware import LLAMA_LIKE, load_causal_model, load_tokenizer, model_folder
from jedi_ladder.store.files import digest
from jedi_ladder.store.memo import Memo
from jedi_ladder.train.examples import Example
from jedi_ladder.train.logistic import fit_logistic
from jedi_ladder.train.recipe import Recipe
from jedi_ladder.train.run import Run, training_examples
from jedi_ladder.verify.calibration import VERDICTS
from jedi_ladder.verify.checkpoint import Checkpoint
from jedi_ladder.verify.encoder import Encoder
from jedi_ladder.verify.head import HEAD, fold_head, head_inputs
from jedi_ladder.verify.model import Array
from jedi_ladder.verify.prompt import Prompt
from jedi_ladder.verify.view import View

_PENALTIES, _FOLDS = (10.0, 100.0, 300.0, 1000.0, 3000.0), 4
# Rounding to 8 bits disturbs one state far more than the mean of all, so the head leans on the mean.
_LAST_SHARE = 0.25


def frozen_inputs(base: Path, layers: int | None, examples: Sequence[Example], cache: Path) -> Array:
    """What a head reads of each example."""
    model, view, tokenizer = load_causal_model(base, torch.float32, layers), View(), load_tokenizer(base)
    if model.config.model_type not in LLAMA_LIKE:
        raise InputError(f"--head-only needs a base of type {', '.join(LLAMA_LIKE)}; train a LoRA instead")
    model.base_model.norm = torch.nn.Identity()
    prompt, name = Prompt(tokenizer), Checkpoint(base, None, layers, view, tokenizer).fingerprints()["model"]
    encoder = Encoder(model, prompt.frame(view.system)[0], int8=True, every_state=True)
    rows = []
    with closing(Memo(cache)) as memo:
        for example in tqdm(examples, "read", unit=" answers", disable=None):
            tokens = prompt.tokens(view.query(*example.opened()))
            if (known := memo.get(key := digest(name, tokens))) is None:
                inputs = head_inputs(encoder.states(tokens)).cpu().numpy()
                memo.put(key, known := base64.b64encode(inputs.tobytes()).decode())
            rows.append(np.frombuffer(base64.b64decode(known), np.float32).reshape(2, -1))
    return np.array(rows)


def fit_weights(inputs: Array, wanted: Array, tasks: Array) -> tuple[dict[str, Array], dict[str, float]]:
    """The head, and the cross-validated loss of each penalty that was tried."""
    usual = inputs.mean(0)
    along = usual / np.linalg.norm(usual, axis=1, keepdims=True)

    def across(rows: Array) -> Array:
        """A stock model has no bias to take the usual state away, so the head is made blind to it."""
        rest: Array = rows - (rows * along).sum(-1, keepdims=True) * along
        return rest

    scale = np.array([[_LAST_SHARE], [1]]) / np.maximum(across(inputs).std(0), 1e-6)
    columns = np.column_stack([(across(inputs) * scale).reshape(len(inputs), -1), np.full(len(inputs), 30)])
    columns, losses = columns.astype(np.float32), {}
    for penalty in _PENALTIES:
        logits = np.zeros(len(wanted))
        for fold in (tasks % _FOLDS == number for number in range(_FOLDS)):
            logits[fold] = columns[fold] @ fit_logistic(columns[~fold], wanted[~fold], penalty)
        losses[penalty] = float(np.mean(np.logaddexp(0, logits) - wanted * logits))
    best = fit_logistic(columns, wanted, min(losses, key=losses.__getitem__))
    last, mean = across(best[:-1].reshape(2, -1) * scale)
    return {"last": last, "mean": mean, "usual": usual[0]}, {f"{key:g}": loss for key, loss in losses.items()}


def fit_head(data: Path, out: Path, recipe: Recipe) -> bool:
    run, base = Run(data, out, recipe), model_folder(recipe.base)
    if run.finished():
        return True
    examples = training_examples(data, recipe)
    run.begin()
    inputs = frozen_inputs(base, recipe.layers, examples, data / "states.sqlite")
    wanted, tasks = np.array([x.wanted for x in examples]), codes([x.task_key for x in examples])
    weights, losses = fit_weights(inputs, wanted, tasks)
    head = {name: torch.tensor(array, dtype=torch.float32) for name, array in weights.items()}
    if recipe.adapter_only:
        save_file(head, out / HEAD)
    else:
        model, tokenizer = load_causal_model(base, torch.float32, recipe.layers), load_tokenizer(base)
        fold_head(model, head, *map(Prompt(tokenizer).first_token, VERDICTS))
        model.save_pretrained(out)
        tokenizer.save_pretrained(out)
    run.finish(base, examples, {"loss_by_penalty": losses})
    return True
