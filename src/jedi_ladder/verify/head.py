"""A linear head over a frozen model's states, and how it is folded into a stock causal model.

The head reads the last position's state and the mean state. A stock model has no mean, so one more
layer is added whose attention is uniform: it writes the mean's term where the two verdict rows read it.
"""

import copy
from collections.abc import Mapping
from typing import Any

import torch

HEAD = "head.safetensors"
# Lifts both verdicts over the other words, whose logits are 0, so that a server lists them first.
_LIFT = 20.0


def head_inputs(states: torch.Tensor) -> torch.Tensor:
    """The two rows that a head reads, from the states before the model's last norm."""
    states = states.float()
    sizes = states.square().mean(1, keepdim=True).sqrt()
    normed = states / sizes
    return torch.stack([normed[-1], normed.mean(0) / sizes[-1]])


@torch.no_grad()
def fold_head(model: Any, head: Mapping[str, torch.Tensor], accept: int, escalate: int) -> None:
    """`head` holds the weights of the `last` and `mean` rows, and the `usual` last row."""
    config, decoder, last = model.config, model.base_model, head["last"]
    layer = copy.deepcopy(decoder.layers[-1])
    for parameter in layer.parameters():
        parameter.zero_()
    layer.input_layernorm.weight.fill_(1)
    attention, size = layer.self_attn, head["mean"].norm()
    attention.config, attention.layer_idx = config, len(decoder.layers)
    attention.v_proj.weight[0] = head["mean"] / size
    attention.o_proj.weight[:, 0] = last * size / last.square().sum()
    decoder.layers.append(layer)
    decoder.norm.weight.fill_(1)
    config.num_hidden_layers += 1
    if getattr(config, "layer_types", None):
        config.layer_types = [*config.layer_types, "full_attention"]

    rows, lift = torch.zeros(model.lm_head.weight.shape), _LIFT * head["usual"] / head["usual"].square().sum()
    rows[accept], rows[escalate] = lift + last / 2, lift - last / 2
    model.lm_head.weight = torch.nn.Parameter(rows)
    config.tie_word_embeddings = False
