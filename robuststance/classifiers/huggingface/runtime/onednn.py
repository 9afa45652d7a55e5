"""Products with weights that never change, through oneDNN where that is faster."""

from __future__ import annotations

import torch
from torch.nn import functional

# Activations that oneDNN applies while it writes a product, by transformers' names for them.
FUSED_ACTIVATIONS = {
    "gelu": ("gelu", "none"),
    "gelu_new": ("gelu", "tanh"),
    "gelu_pytorch_tanh": ("gelu", "tanh"),
    "relu": ("relu", ""),
}


class FrozenLinear:
    """A linear layer in `dtype`, with its weight laid out once. It passes no gradient."""

    def __init__(
        self,
        weight: torch.Tensor,
        bias: torch.Tensor | None,
        dtype: torch.dtype,
        activation: str = "",
        usual_rows: int = 1024,
    ) -> None:
        self._weight = weight.to(dtype)
        self._bias = None if bias is None else bias.to(dtype)
        self._activation, self._variety = FUSED_ACTIVATIONS.get(activation, ("none", ""))
        self._prepacked = weight.is_cpu and prefers_onednn(dtype)
        if self._prepacked:
            reorder = torch.ops.mkldnn._reorder_linear_weight
            self._weight = reorder(self._weight.contiguous(), usual_rows)

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        if self._prepacked:
            return torch.ops.mkldnn._linear_pointwise(
                states.contiguous(), self._weight, self._bias, self._activation, [], self._variety
            )
        states = functional.linear(states, self._weight, self._bias)
        if self._activation == "gelu":
            return torch.ops.aten.gelu_(states, approximate=self._variety)
        return states.relu_() if self._activation == "relu" else states


def prefers_onednn(dtype: torch.dtype) -> bool:
    if not (torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled):
        return False
    if dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    # MKL leaves AVX-512 unused on AMD processors. With AVX2 alone it is the faster of the two.
    return bool(torch.backends.cpu.get_cpu_capability() == "AVX512")
