"""Runs a sequence classifier in batches, by the fastest way that gives its own logits."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch

from robuststance.classifiers.huggingface.checkpoint import Origin, unwrapped
from robuststance.classifiers.huggingface.encoding import Encoder, TokenIds, takes_segments
from robuststance.classifiers.huggingface.runtime.batching import (
    attention_mask,
    in_batches,
    padded,
    same_logits,
)
from robuststance.classifiers.huggingface.runtime.packed import pack
from robuststance.classifiers.huggingface.runtime.positions import narrow_positions
from robuststance.classifiers.huggingface.runtime.precision import Logits
from robuststance.classifiers.huggingface.runtime.weights import Loaded, load_weights, quietly
from robuststance.classifiers.options import ModelOptions
from robuststance.core import ModelInput

_PROBES = [("Yes", "no"), ("It is not a good idea.", "I agree with that, and so do you.")]
_NO_TOKEN = -1


def load_head_runner(origin: Origin, options: ModelOptions, outputs: int) -> HeadRunner:
    with quietly(), torch.inference_mode():
        return HeadRunner(load_weights(origin, options, outputs), origin.record, options)


class HeadRunner:
    """`way` is `packed`, `padded` or `unpadded`: the first that matches single predictions."""

    def __init__(self, loaded: Loaded, record: Mapping[str, Any], options: ModelOptions) -> None:
        self._model, tokenizer, self.device, max_length = loaded
        model = self._model
        config = model.config.get_text_config()
        inner = unwrapped(model)
        accepted = inspect.signature(inner.forward).parameters
        self._settings = {"use_cache": False} if "use_cache" in accepted else {}
        segments = "token_type_ids" in accepted and takes_segments(tokenizer, vars(config), record)
        self._encoder = Encoder(tokenizer, max_length, segments, options.keep_special_tokens)
        self._batch_size = options.batch_size
        self._symmetric = bool(record.get("symmetric"))
        # BigBird gives up its sparse attention for good at the first short input.
        self._sparse = [
            module
            for module in inner.children()
            if getattr(module, "attention_type", None) == "block_sparse"
        ]
        if getattr(config, "pad_token_id", None) is None:
            # A decoder refuses batches without a pad token, and would skip any real one when it
            # looks for the last token. With this one it reads the last, as for a single input.
            config.pad_token_id = _NO_TOKEN
        self._pad = config.pad_token_id

        probes = self._encoder.encode(_PROBES)
        expected = torch.cat([self._plain([probe], bf16=False) for probe in probes])
        self._forward: Callable[..., torch.Tensor] = self._plain
        narrow_positions(model)
        packed = pack(model)
        if packed and _agrees(packed, probes, expected):
            self.way, self._forward = "packed", packed
        elif self._pad >= 0 and not self._sparse and _agrees(self._plain, probes, expected):
            self.way = "padded"
        else:
            self.way = "unpadded"

    def score(self, inputs: Sequence[ModelInput], bf16: bool, keep_second: bool = False) -> Logits:
        run = partial(self._logits, bf16=bf16)
        return head_logits(self._encoder, run, inputs, self._symmetric, keep_second)

    def _logits(self, encoded: list[TokenIds], bf16: bool) -> torch.Tensor:
        return in_batches(
            partial(self._forward, bf16=bf16),
            encoded,
            [len(item.ids) for item in encoded],
            self.device,
            equal_lengths=self.way == "unpadded",
            most=self._batch_size,
        )

    def _plain(self, batch: list[TokenIds], bf16: bool) -> torch.Tensor:
        ids = [item.ids for item in batch]
        tensors = {
            "input_ids": padded(ids, self._pad, self.device),
            "attention_mask": attention_mask(ids, self.device),
        }
        if segments := [item.segments for item in batch if item.segments]:
            tensors["token_type_ids"] = padded(segments, 0, self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bf16):
            logits = self._model(**tensors, **self._settings, return_dict=True).logits
        for module in self._sparse:
            module.set_attention_type("block_sparse")
        return logits


def head_logits(
    encoder: Encoder,
    run: Callable[[list[TokenIds]], torch.Tensor],
    inputs: Sequence[ModelInput],
    symmetric: bool,
    keep_second: bool = False,
) -> Logits:
    """A symmetric model answers a pair with the mean of its two orders."""
    encoded = encoder.encode(inputs, keep_second)
    logits = run(encoded)
    if symmetric and not isinstance(inputs[0], str):
        logits = (logits + run(encoder.encode([(pair[1], pair[0]) for pair in inputs]))) / 2
    return Logits(logits, [item.read for item in encoded])


def _agrees(
    forward: Callable[..., torch.Tensor], probes: list[TokenIds], expected: torch.Tensor
) -> bool:
    try:
        return same_logits(forward(probes, bf16=False), expected)
    except Exception:  # Whatever stops a faster way, the plain one has just worked.
        return False
