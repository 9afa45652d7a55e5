"""Runs a sequence classifier in batches, by the fastest way that gives its own logits."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial

import torch

from robuststance.classifiers.batching import attention_mask, in_batches, padded
from robuststance.classifiers.deciding import Scores
from robuststance.classifiers.encoding import Encoded, Encoder
from robuststance.classifiers.local import Origin
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.packed import pack
from robuststance.classifiers.weights import Loaded, load_weights, quietly
from robuststance.core import ModelInput

_PROBES = [("Yes", "no"), ("It is not a good idea.", "I agree with that, and so do you.")]
_NO_TOKEN = -1


def load_network(origin: Origin, options: ModelOptions, outputs: int) -> Network:
    with quietly(), torch.inference_mode():
        return Network(load_weights(origin, options, outputs))


class Network:
    """`way` is `packed`, `padded` or `unpadded`: the first that matches single predictions."""

    def __init__(self, loaded: Loaded) -> None:
        self._model, tokenizer, self.device, max_length = loaded
        model = self._model
        config = model.config.get_text_config()
        inner = model.get_base_model() if hasattr(model, "get_base_model") else model
        accepted = inspect.signature(inner.forward).parameters
        self._settings = {"use_cache": False} if "use_cache" in accepted else {}
        # ALBERT's tokenizer leaves out the segments that its model was trained with.
        segment_types = getattr(config, "type_vocab_size", None)
        wanted = "token_type_ids" in tokenizer.model_input_names or config.model_type == "xlnet"
        segments = "token_type_ids" in accepted and (segment_types > 1 if segment_types else wanted)
        self._encoder = Encoder(tokenizer, max_length, segments)
        if getattr(config, "pad_token_id", None) is None:
            # A decoder refuses batches without a pad token, and would skip any real one when it
            # looks for the last token. With this one it reads the last, as for a single input.
            config.pad_token_id = _NO_TOKEN
        self._pad = config.pad_token_id

        probes = self._encoder.encode(_PROBES)
        expected = torch.cat([self._plain([probe], bf16=False) for probe in probes])
        self._forward: Callable[..., torch.Tensor] = self._plain
        packed = pack(model)
        if packed and _agrees(packed, probes, expected):
            self.way, self._forward = "packed", packed
        elif self._pad >= 0 and _agrees(self._plain, probes, expected):
            self.way = "padded"
        else:
            self.way = "unpadded"

    def score(self, inputs: Sequence[ModelInput], bf16: bool, keep_second: bool = False) -> Scores:
        encoded = self._encoder.encode(inputs, keep_second)
        logits = in_batches(
            partial(self._forward, bf16=bf16),
            encoded,
            [len(item.ids) for item in encoded],
            self.device,
            equal_lengths=self.way == "unpadded",
        )
        if logits.shape[1] == 1:  # The softmax of (0, x) is the sigmoid of x.
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        return Scores(logits, [item.read for item in encoded])

    def _plain(self, batch: list[Encoded], bf16: bool) -> torch.Tensor:
        ids = [item.ids for item in batch]
        tensors = {
            "input_ids": padded(ids, self._pad, self.device),
            "attention_mask": attention_mask(ids, self.device),
        }
        if segments := [item.segments for item in batch if item.segments]:
            tensors["token_type_ids"] = padded(segments, 0, self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bf16):
            return self._model(**tensors, **self._settings, return_dict=True).logits


def _agrees(
    forward: Callable[..., torch.Tensor], probes: list[Encoded], expected: torch.Tensor
) -> bool:
    try:
        error = (forward(probes, bf16=False) - expected).abs().max()
    except Exception:  # Whatever stops a faster way, the plain one has just worked.
        return False
    return bool(error <= 1e-4 * expected.abs().max())
