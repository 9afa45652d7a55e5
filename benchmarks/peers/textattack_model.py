"""The faster of TextAttack's wrappers: it pads to the batch, where TextAttack's own pads to 512."""

from __future__ import annotations

from typing import Any

import nltk
import torch
from textattack.models.wrappers import ModelWrapper
from transformers import AutoModelForSequenceClassification, AutoTokenizer

# NLTK's data is installed beforehand; TextAttack's attempts to fetch it again would be timed.
nltk.download = lambda *args, **kwargs: True


class BatchPadded(ModelWrapper):
    def __init__(self, name: str) -> None:
        self.model = AutoModelForSequenceClassification.from_pretrained(name).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name)

    def __call__(self, inputs: list[Any]) -> torch.Tensor:
        batch = self.tokenizer(inputs, padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            return self.model(**batch).logits
