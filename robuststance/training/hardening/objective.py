"""The batches and the loss of hardening."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, logsigmoid, normalize

from robuststance.core import Example
from robuststance.training.batches import length_batches
from robuststance.training.encoding import Tokenized
from robuststance.training.hardening.augmenting import Augmenter, LabelledInput
from robuststance.training.hardening.noise import SubwordDropout
from robuststance.training.hardening.settings import HardenSettings
from robuststance.training.job import TrainingJob
from robuststance.training.learner import Learner
from robuststance.training.objectives import label_loss, mean_pool
from robuststance.training.triplets import Triplets, distances, triplet_loss

log = logging.getLogger("robuststance")

# A template makes a short text half as long again, so a CPU runs a batch in parts of like length.
_CPU_PARTS = 3


class Places(NamedTuple):
    """Where the members of a group are in a sequence of inputs."""

    anchor: int
    positives: list[int]
    negatives: list[int]

    @property
    def members(self) -> list[int]:
        return [self.anchor, *self.positives, *self.negatives]


class AugmentedBatch(NamedTuple):
    """`inputs` and `targets` are the whole epoch's."""

    inputs: Tokenized
    targets: Tensor
    groups: list[Places]


class KeptScores(NamedTuple):
    """What a multi-label model gave, before training, for the labels that the data lacks."""

    columns: list[int]
    by_id: Mapping[int, Tensor]


def kept_scores(job: TrainingJob) -> KeptScores | None:
    """They become targets. Zeros would teach the model never to give those labels."""
    train = job.splits.sets["train"]
    columns = [n for n, label in enumerate(job.learner.labels) if label not in train.labels]
    if not columns:
        return None
    scores = job.logits("train")[:, columns].sigmoid()
    return KeptScores(columns, {row.id: scores[n] for n, row in enumerate(train.examples)})


def epoch_batches(
    learner: Learner,
    augmenter: Augmenter,
    anchors: Sequence[Example],
    rng: Random,
    kept: KeptScores | None = None,
) -> list[AugmentedBatch]:
    """Newly drawn variants, each in the batch of its row."""
    settings = augmenter.settings
    drawn = rng.sample(anchors, min(settings.epoch_rows or len(anchors), len(anchors)))
    members: list[LabelledInput] = []

    def placed(more: Sequence[LabelledInput]) -> list[int]:
        members.extend(more)
        return list(range(len(members) - len(more), len(members)))

    rows = [
        [placed(part) for part in ([anchor], *variants)]
        for anchor, *variants in (augmenter.augment(example, rng) for example in drawn)
    ]
    inputs = Tokenized(learner.tokenizer, [member.input for member in members])
    targets = learner.targets([member.label for member in members])
    dropout = SubwordDropout(learner.tokenizer, settings.subword_dropout)
    places = []
    for example, ((anchor,), positives, noisy, negatives) in zip(drawn, rows, strict=True):
        if kept:
            end = anchor + 1 + len(positives + noisy + negatives)
            targets[anchor:end, kept.columns] = kept.by_id[example.id]
        if settings.subword_dropout:
            for place in noisy:
                inputs.split_tokens(place, dropout(inputs.ids[place], rng))
        # Truncation may have cut off the very words that flip the label.
        whole = [place for place in negatives if inputs.lengths[place] < settings.max_length]
        places.append(Places(anchor, positives + noisy, whole))
    log.info(
        "Drew %d rows, %d variants that keep the label and %d that flip it.",
        len(places),
        sum(len(each.positives) for each in places),
        sum(len(each.negatives) for each in places),
    )
    lengths = [inputs.lengths[each.anchor] for each in places]
    return [
        AugmentedBatch(inputs, targets, [places[index] for index in batch])
        for batch in length_batches(lengths, settings.batch_size, rng)
    ]


class Hardening(nn.Module):  # type: ignore[misc]
    """Cross-entropy on every text, plus the weighted consistency and contrastive terms."""

    def __init__(self, learner: Learner, settings: HardenSettings) -> None:
        super().__init__()
        self.model = learner.model
        self._learner, self._settings = learner, settings

    def forward(self, batch: AugmentedBatch) -> Tensor:
        members = (place for group in batch.groups for place in group.members)
        rows = sorted(members, key=batch.inputs.lengths.__getitem__)
        within = {row: place for place, row in enumerate(rows)}.__getitem__
        groups = [
            Places(within(anchor), [*map(within, positives)], [*map(within, negatives)])
            for anchor, positives, negatives in batch.groups
        ]
        logits, embeddings = self._run(batch.inputs, rows)
        # These terms are many small steps, which a CPU takes faster than a GPU.
        logits, targets, settings = logits.cpu(), batch.targets[rows], self._settings
        loss = label_loss(logits, targets)
        if settings.consistency:
            loss = loss + settings.consistency * consistency_loss(logits, targets, groups)
        if settings.contrastive:
            contrast = contrastive_loss(embeddings, targets, groups, settings.margin)
            loss = loss + settings.contrastive * contrast
        return loss

    def _run(self, inputs: Tokenized, rows: list[int]) -> tuple[Tensor, Tensor]:
        logits, embeddings, states = [], [], []

        def record(_module: nn.Module, _inputs: Any, output: Any) -> None:
            states.append(output[0])

        parts = _CPU_PARTS if self.model.device.type == "cpu" else 1
        remaining, size = iter(rows), -(-len(rows) // parts)
        with self.model.base_model.register_forward_hook(record):
            while part := list(islice(remaining, size)):
                tensors = inputs.batch(part, self.model.device)
                logits.append(self._learner.logits(tensors))
                # Where the last layer has computed the first token alone, this is that token.
                embeddings.append(mean_pool(states.pop(), tensors["attention_mask"]))
        return torch.cat(logits), torch.cat(embeddings)


def consistency_loss(logits: Tensor, targets: Tensor, groups: Sequence[Places]) -> Tensor:
    """The mean KL divergence from an anchor's prediction to its variant's.

    For a negative, the anchor's class and the opposite one change places; without that, the term
    would pay a model for ignoring every frame, a rejection too. Only the variant is moved: else the
    anchor would grow as unsure as its worst variant.
    """
    anchors = [group.anchor for group in groups for _ in group.members[1:]]
    variants = [place for group in groups for place in group.members[1:]]
    if targets.ndim > 1:  # Each label is a choice between two classes.
        logs = logsigmoid(torch.stack([logits, -logits], dim=2))
        differs = (targets[anchors] != targets[variants])[..., None]
        wanted = torch.where(differs, logs[anchors].flip(2), logs[anchors]).detach()
    else:
        logs = logits.log_softmax(1)
        columns = torch.arange(logs.shape[1])
        own, other = targets[anchors, None], targets[variants, None]
        exchanged = torch.where(columns == own, other, torch.where(columns == other, own, columns))
        wanted = logs[anchors].detach().gather(1, exchanged)
    return kl_div(logs[variants], wanted, reduction="sum", log_target=True) / max(len(variants), 1)


def contrastive_loss(
    embeddings: Tensor, targets: Tensor, groups: Sequence[Places], margin: float
) -> Tensor:
    """The triplet loss on unit vectors, over each group's positives and negatives.

    An anchor with no negative of its own takes the batch's nearest text of another class.
    """
    distance = distances(normalize(embeddings.float(), dim=1)).cpu()
    found = []
    for anchor, positives, negatives in groups:
        (others,) = torch.where((targets != targets[anchor]).reshape(len(targets), -1).any(1))
        if not negatives and len(others):
            negatives = [int(others[distance[anchor, others].argmin()])]
        found += [(anchor, positive, negative) for positive in positives for negative in negatives]
    columns = torch.tensor(found, dtype=torch.long).reshape(-1, 3).T
    return triplet_loss(distance, Triplets(*columns), margin)
