"""The forward pass of BERT and its kin, with less work for the same logits.

The texts of a batch lie end to end, so nothing is padded. The head reads the first token alone,
so the last layer computes no other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import torch
from torch.nn import functional

from robuststance.classifiers.huggingface.encoding import TokenIds
from robuststance.classifiers.huggingface.runtime.batching import padded
from robuststance.classifiers.huggingface.runtime.layouts import EncoderLayout, Layer, layout_of
from robuststance.classifiers.huggingface.runtime.onednn import FUSED_ACTIVATIONS, FrozenLinear

Runs = list[tuple[int, int]]
"""How many texts of which length follow each other."""


def pack(model: Any) -> PackedEncoder | None:
    """None for an architecture that is not known. The caller checks the result."""
    layout = layout_of(model)
    return PackedEncoder(layout) if layout and layout.activation in FUSED_ACTIVATIONS else None


class _Block:
    """A whole layer, for every token."""

    def __init__(self, layer: Layer, layout: EncoderLayout, dtype: torch.dtype) -> None:
        self._heads = layout.heads
        self._project = _linear([layer.query, layer.key, layer.value], dtype)
        self._mix = _linear([layer.mix], dtype)
        self._widen = _linear([layer.widen], dtype, layout.activation)
        self._narrow = _linear([layer.narrow], dtype)
        self._first_norm = _norm(layer.first_norm, dtype)
        self._second_norm = _norm(layer.second_norm, dtype)

    def __call__(self, states: torch.Tensor, runs: Runs) -> torch.Tensor:
        context = torch.empty_like(states)
        for texts, out in zip(
            _split(self._project(states), runs), _split(context, runs), strict=True
        ):
            query, key, value = texts.unflatten(2, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value)
            out.unflatten(2, (self._heads, -1)).copy_(attended.transpose(1, 2))
        states = self._first_norm(self._mix(context).add_(states))
        return self._second_norm(self._narrow(self._widen(states)).add_(states))


class PackedEncoder:
    def __init__(self, layout: EncoderLayout) -> None:
        self._layout = layout
        self._blocks: dict[tuple[Layer, torch.dtype], _Block] = {}

    def __call__(self, batch: list[TokenIds], bf16: bool) -> torch.Tensor:
        layout = self._layout
        dtype = torch.bfloat16 if bf16 else torch.float32
        groups = [list(group) for _, group in groupby(batch, key=lambda item: len(item.ids))]
        runs = [(len(group), len(group[0].ids)) for group in groups]
        states = torch.cat([self._embed(group).flatten(0, 1) for group in groups]).to(dtype)
        for layer in layout.layers[:-1]:
            # Made when first needed; ALBERT's layers are all one, and so share a block.
            if (layer, dtype) not in self._blocks:
                self._blocks[layer, dtype] = _Block(layer, layout, dtype)
            states = self._blocks[layer, dtype](states, runs)
        return layout.head(self._first_tokens(states.float(), runs)[:, None])

    def _embed(self, group: list[TokenIds]) -> torch.Tensor:
        device = self._layout.layers[0].query.weight.device
        tensors = {"input_ids": padded([item.ids for item in group], 0, device)}
        if segments := [item.segments for item in group if item.segments]:
            tensors["token_type_ids"] = padded(segments, 0, device)
        return self._layout.embed(**tensors)

    def _first_tokens(self, states: torch.Tensor, runs: Runs) -> torch.Tensor:
        """The last layer, for the first token of each text.

        No keys or values are computed. With one query q, q·(Kx) is (Kᵀq)·x and the mean of Vx is V
        times the mean of x. The key's bias adds the same to every score, which softmax ignores.
        """
        layer, heads = self._layout.layers[-1], self._layout.heads
        groups = list(_split(states, runs))
        first = torch.cat([texts[:, 0] for texts in groups])
        query = layer.query(first).unflatten(1, (heads, -1))
        key_weight = layer.key.weight.unflatten(0, (heads, -1))
        value_weight = layer.value.weight.unflatten(0, (heads, -1))
        sought = torch.einsum("bhd,hdw->bhw", query * query.shape[2] ** -0.5, key_weight)
        means = [
            (own @ texts.transpose(1, 2)).softmax(dim=2) @ texts
            for own, texts in zip(sought.split([n for n, _ in runs]), groups, strict=True)
        ]
        context = torch.einsum("bhw,hdw->bhd", torch.cat(means), value_weight).flatten(1)
        first = layer.first_norm(layer.mix(context + layer.value.bias) + first)
        return layer.second_norm(layer.narrow(layer.activate(layer.widen(first))) + first)


def _linear(modules: list[Any], dtype: torch.dtype, activation: str = "") -> FrozenLinear:
    """One or more linear layers side by side."""
    weights = [module.weight for module in modules]
    weight = torch.cat(weights) if len(weights) > 1 else weights[0]
    return FrozenLinear(weight, torch.cat([module.bias for module in modules]), dtype, activation)


def _split(states: torch.Tensor, runs: Runs) -> Iterator[torch.Tensor]:
    """A view of each run, as texts × tokens × width."""
    parts = states.split([count * length for count, length in runs])
    return (part.unflatten(0, run) for part, run in zip(parts, runs, strict=True))


def _norm(module: Any, dtype: torch.dtype) -> Callable[[torch.Tensor], torch.Tensor]:
    weight, bias = module.weight.to(dtype), module.bias.to(dtype)
    return lambda states: functional.layer_norm(states, weight.shape, weight, bias, module.eps)
