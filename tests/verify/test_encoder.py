import asyncio
import random

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from jedi_ladder.ladder import hardware
from jedi_ladder.ladder.int8 import int8_pays
from jedi_ladder.ladder.task import Answer, Task
from jedi_ladder.verify.encoder import Encoder
from jedi_ladder.verify.local_reader import LocalReader
from jedi_ladder.verify.view import View

OPENING, ROWS = [1, 2, 3], list(range(20))


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(hardware, "pick_device", lambda: (torch.device("cpu"), torch.float32))


def new_model():
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 3, "num_attention_heads": 2}
    return LlamaForCausalLM(LlamaConfig(vocab_size=50, initializer_range=0.1, **sizes))


def plain_logits(model, tokens):
    return model(torch.tensor([tokens])).logits[0, -1, ROWS].detach()


def count_tokens_read(model):
    counts = []
    model.model.embed_tokens.register_forward_hook(lambda _, inputs, output: counts.append(output.shape[1]))
    return counts


@pytest.mark.parametrize("every_state", [False, True])
def test_what_was_read_before_never_changes_the_logits(every_state):
    encoder, plain, chance = (
        Encoder(new_model(), OPENING, every_state=every_state),
        new_model(),
        random.Random(0),
    )
    texts = [OPENING]
    for _ in range(60):
        earlier = chance.choice(texts)
        tokens = earlier[: chance.randint(1, len(earlier))] + chance.choices(
            range(50), k=chance.randint(0, 9)
        )
        texts.append(tokens)
        encoder.read_ahead(tokens[: chance.randint(0, len(tokens))], 1, 4)
        torch.testing.assert_close(
            encoder.logits(tokens, ROWS), plain_logits(plain, tokens), atol=1e-4, rtol=0
        )


@pytest.mark.skipif(not int8_pays(), reason="this processor has no quick integer kernels")
def test_integers_give_nearly_the_same_logits():
    tokens = [*OPENING, *range(4, 40)]
    rounded, exact = (
        Encoder(new_model(), OPENING, int8=True).logits(tokens, ROWS),
        plain_logits(new_model(), tokens),
    )
    assert 0 < (rounded - exact).abs().mean() < 0.1 * exact.std()


def test_an_answer_that_was_streamed_leaves_little_to_read(toy_model):
    model, view = hardware.load_causal_model(toy_model, torch.float32), View()
    counts = count_tokens_read(model)
    reader = LocalReader(model, hardware.load_tokenizer(toy_model), view.system)
    task, text = Task.of("Count to two hundred. " * 20), " ".join(map(str, range(200)))
    reader.anticipate("key", lambda: view.opening(task, text))
    reader._worker.submit(counts.clear).result()
    logits = asyncio.run(reader.read(view.query(task, Answer(text))))
    assert sum(counts) < 70 and logits.usage.input_tokens > 700
