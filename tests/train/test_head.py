from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from fakes import write_rows
from transformers import AutoModelForCausalLM

from jedi_ladder.errors import InputError
from jedi_ladder.train.augment import augmented
from jedi_ladder.train.examples import Example
from jedi_ladder.train.recipe import Recipe
from jedi_ladder.train.run import training_examples
from jedi_ladder.verify.head import fold_head, head_inputs


def test_a_folded_head_gives_what_the_head_gives(toy_model):
    torch.manual_seed(0)
    frozen, folded = (AutoModelForCausalLM.from_pretrained(toy_model) for _ in range(2))
    frozen.model.norm = torch.nn.Identity()
    tokens = torch.randint(1000, (1, 40))
    last, mean = head_inputs(frozen.model(tokens).last_hidden_state[0]).detach()
    head = {"last": torch.randn(32), "mean": torch.randn(32), "usual": last}
    fold_head(folded, head, 7, 9)
    logits = folded(tokens).logits[0, -1].detach()
    assert float(logits[7] - logits[9]) == pytest.approx(
        float(head["last"] @ last + head["mean"] @ mean), rel=0.05
    )
    assert set(logits.topk(2).indices.tolist()) == {7, 9}


def test_a_head_learns_and_exports_as_a_stock_model(jedi, toy_model, toy_data):
    options = "--base", toy_model, "--head-only", "--adapter-only", "--layers", 1
    assert jedi("train", "--data", toy_data, "--out", "head", *options).status == 0
    assert jedi("calibrate", "head", "--data", toy_data).status == 0
    assert jedi("export", "head", "--out", "whole").status == 0
    assert AutoModelForCausalLM.from_pretrained("whole").config.num_hidden_layers == 2
    head, whole = (
        [row["p_correct"] for row in jedi("verify", toy_data / "test.jsonl", "--verifier", folder).rows]
        for folder in ("head", "whole")
    )
    assert min(head[::2]) > max(head[1::2]) and whole == pytest.approx(head, abs=1e-3)
    assert "holds other files" in jedi("export", "head", "--out", "whole").err


def test_twins_are_flawed_copies_of_right_answers_only():
    text = "There are {0} + 2 = {1} jars.\nFinal answer: {1}"
    pool = [
        Example(
            task=f"How many are {n} and 2 jars?", answer=text.format(n, n + 2), correct=n < 110, kind="num"
        )
        for n in range(10, 210)
    ]
    examples, right = list(augmented(pool)), {x.task: x.answer for x in pool if x.correct}
    twins = [example for example in examples if not example.real]
    assert len(examples) - len(twins) == 200 and 10 < len(twins) < 50
    assert all(not twin.correct and twin.answer != right[twin.task] for twin in twins)
    assert examples == list(augmented(pool))


def test_soft_targets_move_toward_the_stored_scores(toy_data):
    scores = Path("scores.jsonl")
    write_rows(scores, [{"p_correct": 0.8}] * 64)
    recipe = Recipe(soft_targets=scores, soft_weight=0.5)

    def wanted(recipe):
        return np.unique([x.wanted for x in training_examples(toy_data, recipe) if x.real]).tolist()

    assert wanted(recipe) == pytest.approx([0.4, 0.9])
    assert wanted(replace(recipe, soft_where_right=True)) == pytest.approx([0, 0.9])
    write_rows(scores, [{"p_correct": 0.8}])
    with pytest.raises(InputError, match="1 scores for 64 examples"):
        wanted(recipe)
