import json
import math
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from fakes import unlistened_socket
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from jedi_ladder.errors import InputError
from jedi_ladder.train import augment
from jedi_ladder.train import finetune as module
from jedi_ladder.train.calibrate import calibrate
from jedi_ladder.train.examples import read_examples
from jedi_ladder.train.finetune import finetune
from jedi_ladder.train.recipe import Recipe
from jedi_ladder.train.soup import make_soup
from jedi_ladder.verify.checkpoint import open_checkpoint
from jedi_ladder.verify.prompt import Prompt

OUT = Path("verifier")


@pytest.fixture
def recipe(toy_model, monkeypatch):
    """Four steps, which flawed twins would add to."""
    monkeypatch.setattr(augment, "TWINS", 0)
    monkeypatch.setattr(augment, "_STUCK", 0)
    return Recipe(
        str(toy_model),
        1,
        0.01,
        warmup_steps=0,
        batch_size=4,
        max_examples=16,
        max_validation=4,
        checkpoints=4,
    )


def result(folder=OUT):
    return json.loads((folder / "verifier.json").read_text())["result"]


def assert_same_weights(one, other):
    torch.testing.assert_close(*(load_file(folder / "model.safetensors") for folder in (one, other)))


def test_the_loss_is_that_of_the_verdict_token_alone(toy_model, toy_data):
    prompt = Prompt(AutoTokenizer.from_pretrained(toy_model))
    rows = module._dataset(read_examples(toy_data / "train.jsonl")[::31], prompt)
    pad = {"input_ids": 0, "labels": -100}
    batch = {k: torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows[k])), True, pad[k]) for k in pad}
    soft = {name: torch.tensor(list(rows[name])) for name in ("verdicts", "shares")}
    batch["attention_mask"] = batch["input_ids"] != 0
    verdicts = [prompt.first_token(word) for word in ("accept", "escalate", "accept")]
    assert batch["labels"][batch["labels"] != -100].tolist() == verdicts
    model = AutoModelForCausalLM.from_pretrained(toy_model)
    torch.testing.assert_close(
        module._VerdictTrainer.compute_loss(None, model, batch | soft), model(**batch).loss
    )


def test_a_full_fine_tune_learns_and_is_an_ordinary_folder(jedi, toy_model, toy_data):
    options = [
        "--epochs",
        3,
        "--learning-rate",
        0.01,
        "--warmup-steps",
        2,
        "--batch-size",
        4,
        "--checkpoints",
        2,
    ]
    assert (
        jedi(
            "train", "--data", toy_data, "--out", OUT, "--base", toy_model, "--verifier", "full", *options
        ).status
        == 0
    )
    assert jedi("calibrate", OUT, "--data", toy_data).status == 0
    figures = json.loads((OUT / "figures.json").read_text())["figures"]
    assert all(figures[name]["test"]["auroc"] > 0.9 for name in ("evidence", "lm", "full"))
    assert AutoModelForCausalLM.from_pretrained(OUT / "lm").config.architectures == ["LlamaForCausalLM"]
    assert AutoTokenizer.from_pretrained(OUT / "lm").chat_template
    assert "graded answers" in (OUT / "lm" / "README.md").read_text()
    right, wrong = jedi("verify", toy_data / "test.jsonl", "--verifier", OUT).rows[:2]
    assert right["p_correct"] > 0.7 > wrong["p_correct"]


def test_an_adapter_scores_as_its_merged_model_does(recipe, toy_data):
    lora = replace(recipe, lora_rank=4, lora_layers=1, layers=1, checkpoints=1)
    fits = []
    for out in (Path("merged"), Path("adapter")):
        finetune(toy_data, out, replace(lora, adapter_only=out.name == "adapter"))
        fits.append(calibrate(out, toy_data, 8)["lm"]["test"]["ece"])
    assert fits[0] == pytest.approx(fits[1], abs=0.01)
    assert json.loads(Path("merged/config.json").read_text())["num_hidden_layers"] == 1
    assert not Path("adapter/model.safetensors").exists()


def test_a_soup_is_the_mean_of_the_merged_models(recipe, toy_data):
    lora, seeds = replace(recipe, lora_rank=2, adapter_only=True, checkpoints=1), [Path("0"), Path("1")]
    for seed, out in enumerate(seeds):
        finetune(toy_data, out, replace(lora, seed=seed))
    make_soup(seeds, OUT)
    one, other, soup = (open_checkpoint(folder).model().state_dict() for folder in (*seeds, OUT))
    assert not all(one[name].equal(other[name]) for name in one)
    torch.testing.assert_close(soup, {name: (one[name] + other[name]) / 2 for name in one})
    with pytest.raises(InputError, match="two or more adapters"):
        make_soup(seeds[:1], Path("thin"))


def test_a_stopped_run_resumes_to_the_same_weights(recipe, toy_data, monkeypatch):
    finetune(toy_data, Path("unbroken"), recipe)
    step, seen = module._VerdictTrainer.training_step, []

    def stopping(trainer, *arguments):
        seen.append(trainer.state.global_step)
        if len(seen) == 10:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    monkeypatch.setattr(module._VerdictTrainer, "training_step", stopping)
    with pytest.raises(KeyboardInterrupt):
        finetune(toy_data, OUT, recipe)
    (OUT / "checkpoints" / "checkpoint-3").mkdir()
    (OUT / "checkpoints" / "checkpoint-3" / "trainer_state.json").write_text('{"cut": ')
    for _ in range(2):
        finetune(toy_data, OUT, recipe)
    assert seen[10:] == [2] * 4 + [3] * 4
    assert_same_weights(OUT, Path("unbroken"))
    with pytest.raises(InputError, match="other data or settings"):
        finetune(toy_data, OUT, replace(recipe, seed=1))


def test_the_best_checkpoint_is_kept_and_not_the_last(recipe, toy_data, monkeypatch):
    evaluate, weights = module._VerdictTrainer.evaluation_loop, {}

    def best_at_step_two(trainer, *arguments, **options):
        output, step = evaluate(trainer, *arguments, **options), trainer.state.global_step
        weights[step] = trainer.model.model.norm.weight.detach().clone().cpu()
        output.metrics["eval_loss"] = 1 + abs(step - 2)
        return output

    monkeypatch.setattr(module._VerdictTrainer, "evaluation_loop", best_at_step_two)
    finetune(toy_data, OUT, recipe)
    kept = load_file(OUT / "model.safetensors")["model.norm.weight"]
    assert (result()["best_step"], result()["steps"]) == (2, 4)
    assert kept.equal(weights[2]) and not kept.equal(weights[4])


def test_two_processes_share_the_batch_under_accelerate(toy_model, toy_data):
    with unlistened_socket() as held:
        port = held.getsockname()[1]
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}"
    train = "-m jedi_ladder train --out verifier --epochs 1 --batch-size 8 --max-examples 32 --checkpoints 2"
    run = subprocess.run(
        [sys.executable, *launch.split(), *train.split(), "--data", toy_data, "--base", toy_model],
        env=os.environ
        | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    steps = math.ceil(result()["examples"] / 8)
    assert (result()["processes"], result()["steps"], run.stderr.count("Trained verifier")) == (2, steps, 1)
    assert AutoModelForCausalLM.from_pretrained(OUT).config.num_hidden_layers == 2
