"""Texts as tensors: tokenized once, padded a batch at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from robuststance.classifiers.encoding import Encoder
from robuststance.core import ModelInput


class Encoded:
    """All texts or all pairs, tokenized as for a prediction, with a `Network`'s tokenizer."""

    def __init__(self, tokenizer: Any, inputs: Sequence[ModelInput]) -> None:
        segments = "token_type_ids" in tokenizer.model_input_names
        encoded = Encoder(tokenizer, tokenizer.model_max_length, segments).encode(inputs)
        self.lengths = [len(item.ids) for item in encoded]
        self._fields: dict[str, list[Any]] = {
            "input_ids": [item.ids for item in encoded],
            "attention_mask": [[1] * length for length in self.lengths],
        }
        if segments:
            self._fields["token_type_ids"] = [item.segments for item in encoded]
        self._side = tokenizer.padding_side
        self._padding = {
            "input_ids": tokenizer.pad_token_id,
            "token_type_ids": tokenizer.pad_token_type_id,
        }

    def batch(self, rows: Sequence[int], device: torch.device) -> dict[str, Tensor]:
        """The model's keyword arguments for the inputs at these positions."""
        return {
            name: pad_sequence(
                [torch.tensor(values[row]) for row in rows],
                batch_first=True,
                padding_value=self._padding.get(name, 0),
                padding_side=self._side,
            ).to(device)
            for name, values in self._fields.items()
        }
