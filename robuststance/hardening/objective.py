"""The batches and the loss of hardening."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div, normalize

from robuststance.core import Example
from robuststance.hardening.families import Family, FamilyMaker
from robuststance.hardening.settings import HardenSettings
from robuststance.training.batches import length_batches
from robuststance.training.encoding import Encoded
from robuststance.training.network import Network
from robuststance.training.objectives import mean_pool
from robuststance.training.triplets import Triplets, distances, triplet_loss

log = logging.getLogger("robuststance")

# A template makes a short text half as long again, so a batch runs in parts of like length.
_PARTS = 3


class Places(NamedTuple):
    """Where the members of a family are in a sequence of inputs."""

    anchor: int
    positives: list[int]
    negatives: list[int]

    @property
    def members(self) -> list[int]:
        return [self.anchor, *self.positives, *self.negatives]


class Batch(NamedTuple):
    """`inputs` and `classes` are the whole epoch's."""

    inputs: Encoded
    classes: Tensor
    families: list[Places]


def epoch_batches(
    network: Network,
    maker: FamilyMaker,
    anchors: Sequence[Example],
    settings: HardenSettings,
    rng: Random,
) -> list[Batch]:
    """Newly drawn variants, with each family whole in one batch."""
    drawn = rng.sample(anchors, min(settings.epoch_rows or len(anchors), len(anchors)))
    families = [maker.family(example, rng) for example in drawn]
    members = [
        m for family in families for m in (family.anchor, *family.positives, *family.negatives)
    ]
    inputs = Encoded(network.tokenizer, [member.input for member in members])
    classes = torch.tensor([network.labels.index(member.label) for member in members])
    # Truncation may have cut off the very words that flip the label.
    places = [
        each._replace(
            negatives=[n for n in each.negatives if inputs.lengths[n] < settings.max_length]
        )
        for each in _places(families)
    ]
    log.info(
        "Drew %d rows, %d variants that keep the label and %d that flip it.",
        len(places),
        sum(len(each.positives) for each in places),
        sum(len(each.negatives) for each in places),
    )
    lengths = [inputs.lengths[each.anchor] for each in places]
    return [
        Batch(inputs, classes, [places[index] for index in batch])
        for batch in length_batches(lengths, settings.batch_size, rng)
    ]


def _places(families: Sequence[Family]) -> Iterator[Places]:
    start = 0
    for family in families:
        middle = start + 1 + len(family.positives)
        end = middle + len(family.negatives)
        yield Places(start, list(range(start + 1, middle)), list(range(middle, end)))
        start = end


class Hardening(nn.Module):  # type: ignore[misc]
    """Cross-entropy on every text, plus the weighted consistency and contrastive terms."""

    def __init__(self, network: Network, settings: HardenSettings) -> None:
        super().__init__()
        self.model = network.model
        self._network, self._settings = network, settings

    def forward(self, batch: Batch) -> Tensor:
        members = (place for family in batch.families for place in family.members)
        rows = sorted(members, key=batch.inputs.lengths.__getitem__)
        within = {row: place for place, row in enumerate(rows)}.__getitem__
        families = [
            Places(within(anchor), [*map(within, positives)], [*map(within, negatives)])
            for anchor, positives, negatives in batch.families
        ]
        logits, embeddings = self._run(batch.inputs, rows)
        classes, settings = batch.classes[rows].to(logits.device), self._settings
        loss = cross_entropy(logits, classes)
        if settings.consistency:
            loss = loss + settings.consistency * consistency_loss(logits, classes, families)
        if settings.contrastive:
            contrast = contrastive_loss(embeddings, classes, families, settings.margin)
            loss = loss + settings.contrastive * contrast
        return loss

    def _run(self, inputs: Encoded, rows: list[int]) -> tuple[Tensor, Tensor]:
        logits, embeddings, states = [], [], []

        def record(_module: nn.Module, _inputs: Any, output: Any) -> None:
            states.append(output[0])

        remaining, size = iter(rows), -(-len(rows) // _PARTS)
        with self.model.base_model.register_forward_hook(record):
            while part := list(islice(remaining, size)):
                tensors = inputs.batch(part, self.model.device)
                logits.append(self._network.logits(tensors))
                # Where the last layer has computed the first token alone, this is that token.
                embeddings.append(mean_pool(states.pop(), tensors["attention_mask"]))
        return torch.cat(logits), torch.cat(embeddings)


def consistency_loss(logits: Tensor, classes: Tensor, families: Sequence[Places]) -> Tensor:
    """The mean KL divergence from an anchor's prediction to its variant's.

    For a negative, the anchor's class and the opposite one change places; without that, the term
    would pay a model for ignoring every frame, a rejection too. Only the variant is moved: else the
    anchor would grow as unsure as its worst variant.
    """
    anchors = [family.anchor for family in families for _ in family.members[1:]]
    variants = [place for family in families for place in family.members[1:]]
    logs = logits.log_softmax(1)
    columns = torch.arange(logs.shape[1], device=logs.device)
    own, other = classes[anchors, None], classes[variants, None]
    exchanged = torch.where(columns == own, other, torch.where(columns == other, own, columns))
    wanted = logs[anchors].detach().gather(1, exchanged)
    return kl_div(logs[variants], wanted, reduction="sum", log_target=True) / max(len(variants), 1)


def contrastive_loss(
    embeddings: Tensor, classes: Tensor, families: Sequence[Places], margin: float
) -> Tensor:
    """The triplet loss on unit vectors, over each family's positives and negatives.

    An anchor with no negative of its own takes the batch's nearest text of another class.
    """
    distance = distances(normalize(embeddings.float(), dim=1))
    found = []
    for anchor, positives, negatives in families:
        (others,) = torch.where(classes != classes[anchor])
        if not negatives and len(others):
            negatives = [int(others[distance[anchor, others].argmin()])]
        found += [(anchor, positive, negative) for positive in positives for negative in negatives]
    columns = torch.tensor(found, dtype=torch.long, device=distance.device).reshape(-1, 3).T
    return triplet_loss(distance, Triplets(*columns), margin)
