"""A decoder's matrix products in 8-bit integers, through the oneDNN library that comes with torch."""

import platform
from typing import Any

import torch

_BLOCK = 64
# Without VNNI, pairs of products are added in 16 bits. With all eight bits, they would often saturate.
_LEVELS, _ZERO = 88, 89


def int8_pays() -> bool:
    """oneDNN's integer kernels are quick on x86 from AVX2 on."""
    return platform.machine().lower() in ("x86_64", "amd64") and bool(
        torch.cpu.get_capabilities().get("avx2")
    )


class _Inputs:
    """Rounds the input of a product. Neighbouring products share one input, so the last is remembered.

    A few channels are hundreds of times larger than the rest, and would take all the range. A Hadamard
    rotation spreads each over its block. The weights get the same rotation, so the product is unchanged.
    """

    def __init__(self) -> None:
        rotation = torch.ones(1, 1)
        while len(rotation) < _BLOCK:
            rotation = torch.kron(rotation, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
        self._rotation = rotation / _BLOCK**0.5
        self._last: tuple[torch.Tensor, torch.Tensor, torch.Tensor] | None = None

    def scaled(self, rows: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The rotated rows, each scaled to span `levels` either side of zero, and their scales."""
        turned = (rows.reshape(-1, _BLOCK) @ self._rotation).view(-1, rows.shape[-1])
        scales = turned.abs().amax(1, keepdim=True).clamp_min_(1e-12) / levels
        return turned.div_(scales), scales

    def rounded(self, values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if not self._last or self._last[0] is not values:
            scaled, scales = self.scaled(values, _LEVELS)
            self._last = values, scaled.add_(_ZERO + 0.5).to(torch.uint8), scales
        return self._last[1:]


class _Linear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear, inputs: _Inputs) -> None:
        super().__init__()
        weight, scales = inputs.scaled(linear.weight.detach().float(), 127)
        self._inputs, self._bias, self._scales = inputs, linear.bias, scales.flatten()
        self._weight = torch.ops.onednn.qlinear_prepack(weight.round_().to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        rounded, scales = self._inputs.rounded(values)
        weight = self._weight, self._scales, self._zeros
        product: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        product = product.mul_(scales).view(*values.shape[:-1], -1)
        return product if self._bias is None else product.add_(self._bias)


def to_int8(decoder: Any) -> None:
    """Replace the linear layers of an fp32 decoder on the CPU. It can then serve one thread at a time."""
    inputs = _Inputs()
    for parent in list(decoder.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear and child.in_features % _BLOCK == 0:
                setattr(parent, name, _Linear(child, inputs))
