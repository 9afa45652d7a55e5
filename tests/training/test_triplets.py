import math
from collections import Counter
from itertools import product
from random import Random

import pytest
import torch
from pytorch_metric_learning import losses, miners
from pytorch_metric_learning.distances import LpDistance
from pytorch_metric_learning.reducers import MeanReducer

from robuststance.training.triplets import MINERS, distances, mined_loss

EUCLIDEAN = LpDistance(normalize_embeddings=False)
MARGIN = 0.5


def random_batches():
    """Among them: one row, one class, and classes with one member."""
    for seed in range(60):
        rng = Random(seed)
        size, kinds = rng.randint(1, 10), rng.randint(1, 4)
        points = torch.randn(size, 5, generator=torch.Generator().manual_seed(seed))
        yield points, torch.tensor([rng.randrange(kinds) for _ in range(size)])


def listed(indices):
    return sorted(zip(*(part.tolist() for part in indices), strict=True))


def mine(strategy, points, classes):
    return listed(MINERS[strategy](distances(points), classes))


def naive(strategy, points, classes):
    points, classes, found = points.tolist(), classes.tolist(), []
    for anchor, own in enumerate(classes):
        nearest_first = sorted(
            range(len(points)), key=lambda other: math.dist(points[anchor], points[other])
        )
        positives = [row for row in nearest_first if classes[row] == own and row != anchor]
        negatives = [row for row in nearest_first if classes[row] != own]
        if strategy == "random":
            found += product([anchor], positives, negatives)
        elif positives and negatives:
            found.append((anchor, positives[-1], negatives[0]))
            if strategy == "hard-easy":
                found.append((anchor, positives[0], negatives[-1]))
    return sorted(found)


@pytest.mark.parametrize("strategy", ["random", "hard", "hard-easy"])
def test_miners_and_losses_agree_with_a_naive_loop(strategy):
    for points, classes in random_batches():
        triplets = naive(strategy, points, classes)
        assert mine(strategy, points, classes) == triplets
        rows = points.tolist()
        hinges = [
            max(0, math.dist(rows[a], rows[p]) - math.dist(rows[a], rows[n]) + MARGIN)
            for a, p, n in triplets
        ]
        counted = [hinge for hinge in hinges if hinge or strategy != "random"]
        expected = sum(counted) / len(counted) if counted else 0
        loss = mined_loss(points, classes, strategy, MARGIN)
        assert loss.item() == pytest.approx(expected, abs=1e-5)


def test_random2_draws_two_different_valid_triplets_for_each_anchor():
    for points, classes in random_batches():
        valid, drawn = naive("random", points, classes), mine("random2", points, classes)
        assert len(set(drawn)) == len(drawn) and set(drawn) <= set(valid)
        available = Counter(anchor for anchor, _, _ in valid)
        assert Counter(anchor for anchor, _, _ in drawn) == {
            anchor: min(2, count) for anchor, count in available.items()
        }


def test_random2_draws_all_triplets_about_equally_often():
    torch.manual_seed(0)
    points, classes = torch.randn(6, 2), torch.tensor([0, 0, 0, 1, 1, 1])
    counts = Counter(triplet for _ in range(600) for triplet in mine("random2", points, classes))
    assert len(counts) == 36
    assert 150 < min(counts.values()) <= max(counts.values()) < 250


def test_miners_and_losses_agree_with_pytorch_metric_learning():
    easy_miner = miners.BatchEasyHardMiner("easy", "easy", distance=EUCLIDEAN)
    mean_loss = losses.TripletMarginLoss(MARGIN, distance=EUCLIDEAN, reducer=MeanReducer())
    nonzero_loss = losses.TripletMarginLoss(MARGIN, distance=EUCLIDEAN)
    for points, classes in random_batches():
        hard = miners.BatchHardMiner(distance=EUCLIDEAN)(points, classes)
        anchors, positives, _, negatives = easy_miner(points, classes)
        easy = listed((anchors, positives, negatives))
        assert mine("hard", points, classes) == listed(hard)
        assert mine("hard-easy", points, classes) == sorted(listed(hard) + easy)
        theirs = {"hard": mean_loss(points, classes, hard), "random": nonzero_loss(points, classes)}
        for strategy, loss in theirs.items():
            ours = mined_loss(points, classes, strategy, MARGIN)
            assert ours.item() == pytest.approx(loss.item(), abs=1e-4)


@pytest.mark.parametrize("strategy", MINERS)
@pytest.mark.parametrize(("classes", "expected"), [([0, 0, 0, 0], 0), ([0, 0, 1, 1], MARGIN)])
def test_one_class_or_identical_texts_give_a_finite_gradient(strategy, classes, expected):
    points = torch.ones(4, 3, requires_grad=True)
    loss = mined_loss(points, torch.tensor(classes), strategy, MARGIN)
    loss.backward()
    assert loss.item() == expected
    assert points.grad.isfinite().all()
