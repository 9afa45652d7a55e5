import math
from dataclasses import replace
from random import Random

import pytest
import torch
from torch.nn.functional import cross_entropy

from robuststance.data import read_dataset
from robuststance.data.labels import match_labels
from robuststance.plan.options import AttackOptions
from robuststance.plan.planning import specify
from robuststance.plan.request import Request
from robuststance.plan.test_set import TestSet as Rows
from robuststance.training.hardening.augmenting import Augmenter
from robuststance.training.hardening.objective import (
    Hardening,
    Places,
    consistency_loss,
    contrastive_loss,
    epoch_batches,
)
from robuststance.training.hardening.settings import HardenSettings
from robuststance.training.learner import Learner


def test_consistency_is_the_divergence_and_moves_only_the_positive():
    logits = torch.tensor([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]]).log().requires_grad_()
    loss = consistency_loss(logits, torch.tensor([0, 0, 1]), [Places(0, [1], [])])
    assert loss.item() == pytest.approx(0.9 * math.log(1.8) + 0.1 * math.log(0.2), abs=1e-6)
    loss.backward()
    assert logits.grad.any(1).tolist() == [False, True, False]


def test_a_negative_is_held_to_its_anchor_with_the_opposite_classes_exchanged():
    classes, group = torch.tensor([0, 2]), [Places(0, [], [1])]
    mirrored = torch.tensor([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]).log()
    unmoved = torch.tensor([[0.7, 0.2, 0.1], [0.7, 0.2, 0.1]]).log()
    assert consistency_loss(mirrored, classes, group).item() == pytest.approx(0, abs=1e-6)
    assert consistency_loss(unmoved, classes, group).item() == pytest.approx(0.6 * math.log(7))


def test_multi_label_consistency_is_the_sum_over_labels():
    logits = torch.tensor([[0.9, 0.3], [0.5, 0.3]]).logit()
    loss = consistency_loss(logits, torch.tensor([[1.0, 0], [1, 0]]), [Places(0, [1], [])])
    assert loss.item() == pytest.approx(0.9 * math.log(1.8) + 0.1 * math.log(0.2), abs=1e-6)


def test_the_flipped_variant_is_the_negative_or_else_the_nearest_other_class():
    points = torch.tensor([[1.0, 0], [0, 3], [0, -2], [5, 0]])
    classes = torch.tensor([0, 0, 1, 1])
    own = contrastive_loss(points, classes, [Places(0, [1], [2])], 0.5)
    mined = contrastive_loss(points, classes, [Places(0, [1], [])], 0.5)
    assert (own.item(), mined.item()) == pytest.approx((0.5, 2**0.5 + 0.5))


def test_rows_without_variants_add_nothing():
    points, alone = torch.eye(2), [Places(0, [], []), Places(1, [], [])]
    assert consistency_loss(points, torch.tensor([0, 1]), alone) == 0
    assert contrastive_loss(points, torch.tensor([0, 1]), alone, 0.5) == 0


@pytest.fixture
def epoch(classifier, claims):
    def draw(**given):
        settings = HardenSettings(base=classifier("favor", "against"), noisy=0, **given)
        learner, data = Learner(settings, ["favor", "against"]), read_dataset(claims)
        options = AttackOptions(attacks=["spelling", "citation", "citation-negation"])
        request = Request(attack=options, training=True)
        plan = specify(Rows.whole(data, request), request)
        augmenter = Augmenter(plan, "text", match_labels(data, learner.labels), settings)
        return learner, settings, epoch_batches(learner, augmenter, data.examples, Random(0))

    return draw


def test_with_both_terms_off_the_loss_is_plain_cross_entropy(epoch):
    learner, settings, (batch,) = epoch(max_length=96, epoch_rows=8)
    learner.model.eval()
    rows = [place for group in batch.groups for place in group.members]
    plain = cross_entropy(learner.logits(batch.inputs.batch(rows, "cpu")), batch.targets[rows])

    def loss(**weights):
        return Hardening(learner, replace(settings, **weights))(batch).item()

    assert len(rows) > 3 * 8
    assert loss(consistency=0, contrastive=0) == pytest.approx(plain.item(), abs=1e-5)
    assert min(loss(consistency=0), loss(contrastive=0)) > plain.item() + 1e-4


def test_a_truncated_variant_is_never_given_the_flipped_label(epoch):
    _, _, batches = epoch(max_length=18)
    negatives = [n for batch in batches for group in batch.groups for n in group.negatives]
    assert 0 < len(negatives) < 32
    assert max(batches[0].inputs.lengths[n] for n in negatives) < 18
