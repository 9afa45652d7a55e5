"""Which rows go into a batch together: those of about one length, so that little is padding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from random import Random

# Rows whose lengths differ by less than this share change places from one epoch to the next.
_JITTER = 0.04


def length_batches(lengths: Sequence[int], size: int, rng: Random) -> list[list[int]]:
    """Every position once, in shuffled batches."""
    return _cut(_by_length(range(len(lengths)), lengths, rng), size, rng)


def mixed_batches(
    lengths: Sequence[int], classes: Sequence[Hashable], size: int, rng: Random
) -> list[list[int]]:
    """As `length_batches`, with each class spread evenly: a triplet needs two classes."""
    members: dict[Hashable, list[int]] = defaultdict(list)
    for row, name in enumerate(classes):
        members[name].append(row)
    quantile: dict[int, float] = {}
    for rows in members.values():
        offset = rng.random()
        for rank, row in enumerate(_by_length(rows, lengths, rng)):
            quantile[row] = (rank + offset) / len(rows)
    return _cut(sorted(quantile, key=quantile.__getitem__), size, rng)


def _by_length(rows: Iterable[int], lengths: Sequence[int], rng: Random) -> list[int]:
    return sorted(rows, key=lambda row: lengths[row] * (1 + _JITTER * rng.random()))


def _cut(order: list[int], size: int, rng: Random) -> list[list[int]]:
    # Equal parts, since a last batch of one row would weigh as much as a full one.
    count = -(-len(order) // size)
    batches = [order[n * len(order) // count : (n + 1) * len(order) // count] for n in range(count)]
    rng.shuffle(batches)
    return batches
