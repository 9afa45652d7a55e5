"""Triplet miners, which return indices, and the loss over what they return."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from robuststance.training.encoding import sent


class Triplets(NamedTuple):
    """Three index vectors of one length."""

    anchors: Tensor
    positives: Tensor
    negatives: Tensor


Miner = Callable[[Tensor, Tensor], Triplets]
"""Takes the distance matrix and the classes. Leaves out anchors with no positive or no negative."""


def distances(embeddings: Tensor) -> Tensor:
    """Euclidean. The faster matrix-product form loses the small distances to rounding."""
    points = embeddings.float()
    return torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")


def all_triplets(distance: Tensor, classes: Tensor) -> Triplets:
    anchors, positive, negative = _candidates(classes)
    rows, positives, negatives = torch.where(positive[:, :, None] & negative[:, None, :])
    return Triplets(anchors[rows], positives, negatives)


def two_random(distance: Tensor, classes: Tensor) -> Triplets:
    """Two different triplets for each anchor, or the only one that it has."""
    anchors, positive, negative = _candidates(classes)
    valid = (positive[:, :, None] & negative[:, None, :]).flatten(1)
    draws = torch.rand(valid.shape, device=valid.device).masked_fill(~valid, -1)
    best = draws.topk(min(2, draws.shape[1]))
    rows, columns = torch.where(best.values >= 0)
    chosen = best.indices[rows, columns]
    return Triplets(anchors[rows], chosen // len(classes), chosen % len(classes))


def hardest(distance: Tensor, classes: Tensor) -> Triplets:
    """The farthest positive and the nearest negative."""
    anchors, positive, negative = (sent(part, distance.device) for part in _candidates(classes))
    from_anchor = distance[anchors]
    return Triplets(
        anchors,
        from_anchor.masked_fill(~positive, -torch.inf).argmax(1),
        from_anchor.masked_fill(~negative, torch.inf).argmin(1),
    )


def hardest_and_easiest(distance: Tensor, classes: Tensor) -> Triplets:
    """Also the nearest positive with the farthest negative."""
    both = zip(hardest(distance, classes), hardest(-distance, classes), strict=True)
    return Triplets(*(torch.cat(pair) for pair in both))


MINERS: dict[str, Miner] = {
    "random": all_triplets,
    "random2": two_random,
    "hard": hardest,
    "hard-easy": hardest_and_easiest,
}


def triplet_loss(
    distance: Tensor, triplets: Triplets, margin: float, *, nonzero_only: bool = False
) -> Tensor:
    """The mean hinge, over all triplets or over those that violate the margin; 0 with none."""
    anchors, positives, negatives = (sent(part, distance.device) for part in triplets)
    losses = (distance[anchors, positives] - distance[anchors, negatives] + margin).relu()
    counted = losses > 0 if nonzero_only else torch.ones_like(losses)
    return losses.sum() / counted.sum().clamp(min=1)


def mined_loss(embeddings: Tensor, classes: Tensor, strategy: str, margin: float) -> Tensor:
    distance = distances(embeddings)
    triplets = MINERS[strategy](distance.detach(), classes)
    # Most of all the triplets are soon satisfied, and would drown the rest in a plain mean.
    return triplet_loss(distance, triplets, margin, nonzero_only=strategy == "random")


def _candidates(classes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The usable anchors, and for each a mask of its positives and one of its negatives."""
    negative = classes[:, None] != classes[None, :]
    positive = (~negative).fill_diagonal_(False)
    (anchors,) = torch.where(positive.any(1) & negative.any(1))
    return anchors, positive[anchors], negative[anchors]
