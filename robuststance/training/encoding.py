"""Texts as tensors: tokenized once, padded a batch at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from robuststance.core import ModelInput


class Encoded:
    """Tokenized inputs, all texts or all pairs, cut to the tokenizer's `model_max_length`."""

    def __init__(self, tokenizer: Any, inputs: Sequence[ModelInput]) -> None:
        self._fields = dict(
            tokenizer(
                list(inputs),
                truncation="longest_first",
                return_attention_mask=True,
                split_special_tokens=True,
            )
        )
        self._side = tokenizer.padding_side
        self._padding = {
            "input_ids": tokenizer.pad_token_id,
            "token_type_ids": tokenizer.pad_token_type_id,
        }
        self.lengths = [len(ids) for ids in self._fields["input_ids"]]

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
