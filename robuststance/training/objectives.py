"""What the two stages minimise. An objective is a module that turns a batch into a loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from robuststance.training.encoding import Tokenized, sent
from robuststance.training.learner import Learner
from robuststance.training.triplets import mined_loss

MASKED_SHARE = 0.15


class Classification(nn.Module):  # type: ignore[misc]
    """Cross-entropy. A batch is a list of positions in `inputs`."""

    def __init__(self, learner: Learner, inputs: Tokenized, targets: Any) -> None:
        super().__init__()
        self.model = learner.model
        self._learner, self._inputs, self._targets = learner, inputs, torch.as_tensor(targets)

    def forward(self, rows: list[int]) -> Tensor:
        logits = self._learner.logits(self._inputs.batch(rows, self.model.device))
        return label_loss(logits, sent(self._targets[rows], logits.device))


class Contrastive(nn.Module):  # type: ignore[misc]
    """Triplet loss plus masked-language-model loss, from one pass over the masked input."""

    def __init__(
        self,
        learner: Learner,
        inputs: Tokenized,
        classes: Sequence[int],
        *,
        strategy: str,
        margin: float,
    ) -> None:
        super().__init__()
        self.model = learner.masked_language_model()
        self._tokenizer, self._inputs = learner.tokenizer, inputs
        self._classes, self._strategy, self._margin = torch.tensor(classes), strategy, margin

    def forward(self, rows: list[int]) -> Tensor:
        # What decides a tensor's size is drawn on the CPU, so that a GPU is never waited for.
        batch, device = self._inputs.batch(rows, "cpu"), self.model.device
        original = batch["input_ids"]
        batch["input_ids"], chosen = mask_tokens(original, self._tokenizer)
        batch = {name: sent(values, device) for name, values in batch.items()}
        places = sent(chosen.flatten().nonzero()[:, 0], device)
        embeddings = []

        def narrow(_module: nn.Module, _inputs: Any, output: Any) -> None:
            states = output.last_hidden_state
            embeddings.append(mean_pool(states, batch["attention_mask"]))
            # The head costs about as much as the encoder, and only these positions have a loss.
            output["last_hidden_state"] = states.flatten(0, 1).index_select(0, places)[None]

        with self.model.base_model.register_forward_hook(narrow):
            logits = self.model(**batch).logits.squeeze(0)
        language = cross_entropy(logits.float(), sent(original[chosen], device), reduction="sum")
        triplet = mined_loss(embeddings[0], self._classes[rows], self._strategy, self._margin)
        return triplet + language / max(len(logits), 1)


def label_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean cross-entropy of a row, given what `Learner.targets` gives."""
    if targets.ndim == 1:
        return cross_entropy(logits, targets)
    return binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(logits)


def mean_pool(states: Tensor, attention_mask: Tensor) -> Tensor:
    """A text's embedding: the mean of its tokens' states, padding left out."""
    weights = attention_mask[..., None].float()
    return (states * weights).sum(1) / weights.sum(1)


def mask_tokens(ids: Tensor, tokenizer: Any) -> tuple[Tensor, Tensor]:
    """BERT's masking: the changed ids, and the positions to predict.

    Of those, 80 % become the mask token, 10 % a random token, and 10 % stay.
    """
    special = torch.isin(ids, torch.tensor(tokenizer.all_special_ids, device=ids.device))
    chosen = (torch.rand(ids.shape, device=ids.device) < MASKED_SHARE) & ~special
    fate = torch.rand(ids.shape, device=ids.device)
    masked = torch.where(chosen & (fate < 0.9), torch.randint_like(ids, len(tokenizer)), ids)
    return masked.masked_fill(chosen & (fate < 0.8), tokenizer.mask_token_id), chosen
