"""A causal model that remembers what it has read, so that a text costs only the part of it that is new."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from jedi_ladder.ladder import hardware
from jedi_ladder.ladder.int8 import int8_pays, to_int8
from jedi_ladder.verify.model import Array

_MOST_BYTES, _MOST_TEXTS = 256 << 20, 32


@dataclass(frozen=True, eq=False)
class _Text:
    tokens: Array
    memory: list[tuple[torch.Tensor, torch.Tensor]]
    states: torch.Tensor

    def shared(self, tokens: Array) -> int:
        length = min(len(tokens), len(self.tokens))
        return int(np.append(tokens[:length] != self.tokens[:length], True).argmax())


_NOTHING = _Text(np.zeros(0, int), [], torch.zeros(0))


class Encoder:
    """It takes the model over, and serves one thread at a time.

    Every text is expected to begin with `opening`. `int8` is granted where the processor gains by it.
    Without `every_state`, only the last position's state is worked out to the end.
    """

    def __init__(
        self, model: Any, opening: Sequence[int], *, int8: bool = False, every_state: bool = False
    ) -> None:
        self._device, dtype = hardware.pick_device()
        self.int8 = int8 and (self._device.type, dtype) == ("cpu", torch.float32) and int8_pays()
        self._decoder, self._every_state = model.base_model.eval(), every_state
        self.head = model.get_output_embeddings()
        # Parameters alone: rotary frequencies are buffers, and lose too much in half precision.
        for parameter in self._decoder.parameters():
            parameter.data = parameter.data.to(dtype)
        self._decoder.to(self._device)
        # A recurrent layer's state cannot be wound back to an earlier token.
        kinds = getattr(model.config, "layer_types", None) or ()
        self._remembers = set(kinds) <= {"full_attention", "sliding_attention"}
        layers = getattr(self._decoder, "layers", [])
        if not every_state and model.config.model_type in hardware.LLAMA_LIKE:
            layers[-1].mlp.register_forward_pre_hook(lambda _, inputs: inputs[0][:, -1:])
        # The first tokens have activations that are far larger than the rest, so they are never rounded.
        self._opening = self._extend(_NOTHING, 0, np.array(opening)) if opening else _NOTHING
        self._texts: list[_Text] = []
        if self.int8:
            to_int8(layers if every_state else layers[:-1])

    def logits(self, tokens: Sequence[int], rows: list[int]) -> torch.Tensor:
        """These rows of the head alone, at the last position."""
        weight, bias = self.head.weight.data[rows].float(), self.head.bias
        logits: torch.Tensor = weight @ self.states(tokens)[-1].to(weight)
        return logits if bias is None else logits + bias.data[rows]

    def states(self, tokens: Sequence[int]) -> torch.Tensor:
        wanted = np.array(tokens)
        known = self._nearest(wanted)
        if not (len(known.tokens) == len(wanted) == known.shared(wanted)):
            known = self._keep(self._extend(known, min(known.shared(wanted), len(wanted) - 1), wanted))
        return known.states

    def read_ahead(self, tokens: Sequence[int], least: int, most: int) -> bool:
        """Read up to `most` new tokens, unless there are fewer than `least`. True if some were read."""
        wanted = np.array(tokens)
        known = self._nearest(wanted)
        start = known.shared(wanted)
        if worth := self._remembers and len(wanted) - start >= least:
            self._keep(self._extend(known, start, wanted[: start + most]))
        return worth

    def _nearest(self, tokens: Array) -> _Text:
        return max([self._opening, *self._texts], key=lambda text: text.shared(tokens))

    @torch.inference_mode()
    def _extend(self, known: _Text, start: int, tokens: Array) -> _Text:
        start *= self._remembers
        cache = DynamicCache() if self._remembers else None
        if cache is not None and start:
            for layer, (keys, values) in enumerate(known.memory):
                cache.update(keys[..., :start, :], values[..., :start, :], layer)
        fresh = torch.tensor(tokens[None, start:], device=self._device)
        states = self._decoder(input_ids=fresh, cache=cache, use_cache=self._remembers).last_hidden_state[0]
        if not self._every_state:
            states = states[-1:].clone()
        elif start:
            states = torch.cat([known.states[:start], states])
        layers: Any = cache.layers if cache is not None else []
        return _Text(tokens, [(layer.keys, layer.values) for layer in layers], states)

    def _keep(self, new: _Text) -> _Text:
        """The newest texts stay, but for those that the new one holds whole."""
        older = [text for text in self._texts if text.shared(new.tokens) < len(text.tokens)]
        each = sum(keys.nbytes + values.nbytes for keys, values in new.memory) / len(new.tokens)
        fitting = np.cumsum([len(text.tokens) for text in (new, *older)]) * each <= _MOST_BYTES
        self._texts = [new, *older][: np.clip(fitting.sum(), 1, _MOST_TEXTS)]
        return new
