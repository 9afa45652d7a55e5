"""Ways to do less work in a step, which give the same result up to rounding."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn

from robuststance.classifiers.huggingface.runtime.onednn import FrozenLinear

# Their heads read the first token alone, and their layers have BERT's parts.
_FIRST_TOKEN_MODELS = {"bert", "camembert", "electra", "roberta", "xlm-roberta"}


@contextmanager
def first_token_only(model: Any) -> Iterator[None]:
    """Past the last layer's attention, computes only the token that the classifier reads."""
    if model.config.model_type not in _FIRST_TOKEN_MODELS:
        yield
        return
    after_attention = model.base_model.encoder.layer[-1].attention.output
    with after_attention.register_forward_pre_hook(
        lambda _, states: tuple(state[:, :1] for state in states)
    ):
        yield


@contextmanager
def frozen_linears(model: nn.Module) -> Iterator[None]:
    """Runs frozen linear layers with their weights laid out once.

    Autocast alone would convert each of them to bf16 again at every step.
    No frozen weight may change, and none be thawed, inside the block.
    """
    forwards = dict(_fast_forwards(model))
    for module, forward in forwards.items():
        module.forward = forward
    try:
        yield
    finally:
        for module in forwards:
            del module.forward


def _fast_forwards(module: nn.Module) -> Iterator[tuple[nn.Module, Callable[[Tensor], Tensor]]]:
    if isinstance(module, LoraLinear):
        if _is_plain_lora(module) and _is_frozen_linear(module.base_layer):
            yield module, _lora_forward(module)
    elif _is_frozen_linear(module):
        yield module, partial(_forward, _FrozenWeight(module.weight, module.bias), None)
    else:
        for child in module.children():
            yield from _fast_forwards(child)


def _is_frozen_linear(module: nn.Module) -> bool:
    return type(module) is nn.Linear and not any(
        weight.requires_grad or weight.dtype != torch.float32 for weight in module.parameters()
    )


def _is_plain_lora(layer: LoraLinear) -> bool:
    (name,) = layer.active_adapters
    dropout = getattr(layer.lora_dropout[name], "p", 0)
    return not (dropout or layer.lora_variant or layer.lora_B[name].bias is not None)


def _lora_forward(layer: LoraLinear) -> Callable[[Tensor], Tensor]:
    (name,) = layer.active_adapters
    base, down, up = layer.base_layer, layer.lora_A[name].weight, layer.lora_B[name].weight
    if down.requires_grad:
        return partial(
            _forward, _FrozenWeight(base.weight, base.bias), (down, up, layer.scaling[name])
        )
    return partial(
        _forward, _FrozenWeight(base.weight + layer.get_delta_weight(name), base.bias), None
    )


class _FrozenWeight:
    """A layer and its transpose, each laid out when it is first needed."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._parts = {False: (weight.detach(), bias), True: (weight.detach().t(), None)}
        self._layers: dict[tuple[bool, torch.dtype], FrozenLinear] = {}

    def times(self, rows: Tensor, *, backward: bool) -> Tensor:
        key = backward, rows.dtype
        if key not in self._layers:
            self._layers[key] = FrozenLinear(*self._parts[backward], rows.dtype, usual_rows=256)
        return self._layers[key](rows)


class _FrozenProduct(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: Tensor, frozen: _FrozenWeight) -> Tensor:
        context.frozen = frozen
        return frozen.times(rows, backward=False)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.frozen.times(gradient, backward=True), None


def _forward(
    frozen: _FrozenWeight, lora: tuple[Tensor, Tensor, float] | None, states: Tensor
) -> Tensor:
    rows = states.reshape(-1, states.shape[-1])
    if torch.is_autocast_enabled(rows.device.type):
        rows = rows.to(torch.get_autocast_dtype(rows.device.type))
    result = _FrozenProduct.apply(rows, frozen)
    if lora:
        down, up, scale = lora
        # In place, where PEFT makes three tensors of the output's size.
        result.addmm_(rows @ down.t() * scale, up.t().to(rows.dtype))
    return result.view(*states.shape[:-1], result.shape[-1])
