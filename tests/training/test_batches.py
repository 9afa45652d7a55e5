from random import Random

import pytest

from robuststance.training.batches import length_batches, mixed_batches


def sample(count, minority=0.5):
    rng = Random(count)
    lengths = [int(rng.lognormvariate(3.2, 0.4)) for _ in range(count)]
    return lengths, [row < minority * count for row in range(count)]


@pytest.mark.parametrize("count", [1, 7, 8, 9, 203])
def test_every_row_comes_once_in_batches_of_about_one_size(count):
    lengths, classes = sample(count)
    plain = length_batches(lengths, 8, Random(0))
    for batches in plain, mixed_batches(lengths, classes, 8, Random(0)):
        assert sorted(row for batch in batches for row in batch) == list(range(count))
        sizes = [len(batch) for batch in batches]
        assert max(sizes) <= 8 and max(sizes) - min(sizes) <= 1


def test_little_is_padding_and_epochs_differ():
    lengths, classes = sample(4000)
    for make in (
        lambda rng: length_batches(lengths, 16, rng),
        lambda rng: mixed_batches(lengths, classes, 16, rng),
    ):
        first, second = make(Random(0)), make(Random(1))
        widths = [max(lengths[row] for row in batch) for batch in first]
        assert 16 * sum(widths) < 1.04 * sum(lengths)
        assert widths != sorted(widths)
        assert len(set(map(frozenset, first)) & set(map(frozenset, second))) < 10


def test_a_small_class_reaches_every_batch_that_it_can():
    lengths, classes = sample(800, minority=1 / 8)
    batches = mixed_batches(lengths, classes, 8, Random(0))
    assert all({classes[row] for row in batch} == {True, False} for batch in batches)
