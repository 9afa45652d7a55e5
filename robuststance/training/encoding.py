"""Texts as tensors: tokenized once, padded a batch at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from robuststance.classifiers.huggingface.encoding import Encoder
from robuststance.core import ModelInput


class Tokenized:
    """All texts or all pairs, tokenized as for a prediction, with a `Learner`'s tokenizer."""

    def __init__(self, tokenizer: Any, inputs: Sequence[ModelInput]) -> None:
        segments = "token_type_ids" in tokenizer.model_input_names
        encoded = Encoder(tokenizer, tokenizer.model_max_length, segments).encode(inputs)
        self.ids = [item.ids for item in encoded]
        self.lengths = list(map(len, self.ids))
        self._segments = [item.segments or [] for item in encoded] if segments else None
        self._tokenizer = tokenizer

    def split_tokens(self, row: int, pieces: Sequence[Sequence[int]]) -> None:
        """Puts its pieces in the place of each token of a row, unless the row would not fit."""
        ids = [piece for token in pieces for piece in token]
        if len(ids) <= self._tokenizer.model_max_length:
            self.ids[row], self.lengths[row] = ids, len(ids)
            if self._segments:
                paired = zip(self._segments[row], pieces, strict=True)
                self._segments[row] = [segment for segment, token in paired for _ in token]

    def batch(self, rows: Sequence[int], device: torch.device | str) -> dict[str, Tensor]:
        """The model's keyword arguments for the inputs at these positions."""
        fields = {"input_ids": [self.ids[row] for row in rows]}
        if self._segments:
            fields["token_type_ids"] = [self._segments[row] for row in rows]
        padded = self._tokenizer.pad(fields, return_attention_mask=True, return_tensors="pt")
        return {name: sent(values, device) for name, values in padded.items()}


def sent(tensor: Tensor, device: torch.device | str) -> Tensor:
    """A plain copy to a GPU would first wait for all the work that is queued there."""
    return tensor.to(device, non_blocking=torch.device(device).type == "cuda")
