from functools import partial

import pytest
import torch

from jedi_ladder import Config, Jedi, LadderError, RungConfig
from jedi_ladder.ladder.hardware import pick_device
from jedi_ladder.ladder.task import Task

QUESTION = "What is the capital of France?"


@pytest.fixture(scope="module")
def embedded(small_model):
    with Jedi(Config(rungs=[RungConfig(name="tiny", model=small_model, in_process=True)])) as jedi:
        yield jedi


def test_a_real_model_answers_and_obeys_its_cap_and_stop(embedded):
    whole = embedded.ask(QUESTION, stop=["."], max_tokens=20).answer
    assert ("Paris" in whole.text, "." in whole.text, whole.finish) == (True, False, "stop")
    cut = embedded.ask(QUESTION, max_tokens=2).answer
    assert (cut.finish, cut.usage.output_tokens, cut.usage.estimated) == ("length", 2, False)
    assert whole.text.startswith(cut.text)


def test_a_stream_comes_in_pieces_and_holds_no_stop_string(embedded):
    chunks, task = [], Task.of(QUESTION, params={"stop": ["is P"], "max_tokens": 12})
    trace = embedded._portal.call(partial(embedded._jedi.run, task, show=chunks.extend))
    pieces = [chunk["choices"][0]["delta"]["content"] for chunk in chunks]
    assert len(pieces) > 1
    assert "".join(pieces) == trace.text == embedded.ask(QUESTION, **task.params).text


def test_a_seed_repeats_a_sample(embedded):
    first, again, other = (
        embedded.ask("Hi", temperature=2, seed=seed, max_tokens=4).text for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("question", "params", "cause"),
    [
        (QUESTION, {"tools": [{"type": "function"}]}, "does not support tools"),
        (QUESTION, {"temperature": "hot"}, "temperature"),
        ("word " * 9000, {}, "context length"),
    ],
    ids=["tools", "temperature", "long"],
)
def test_what_it_cannot_do_is_refused(embedded, question, params, cause):
    with pytest.raises(LadderError, match=cause):
        embedded.ask(question, **params)


@pytest.mark.parametrize(
    ("cuda", "mps", "bf16", "device", "dtype"),
    [
        (True, False, True, "cuda", torch.bfloat16),
        (True, False, False, "cuda", torch.float16),
        (False, True, False, "mps", torch.float16),
        (False, False, True, "cpu", torch.bfloat16),
        (False, False, False, "cpu", torch.float32),
    ],
)
def test_precision_follows_the_hardware(monkeypatch, cuda, mps, bf16, device, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: bf16)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": bf16})
    assert pick_device() == (torch.device(device), dtype)
