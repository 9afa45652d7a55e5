"""Which rows go together when a test set is resampled: those of one text, target or debate."""

from __future__ import annotations

import hashlib
from array import array
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robuststance.core import Row

Hashes = NDArray[np.uint64]

MIN_TOPICS = 30
MIN_SHARED_SIDES = 20
MAX_UNITS = 2000


@dataclass(frozen=True)
class Clusters:
    """Each example's cluster, as a hash of its content, so that the rows' order does not matter."""

    unit: str
    keys: Hashes
    inputs: Hashes
    """Equal for examples that give the model the same input."""

    def subset(self, chosen: NDArray[np.bool_]) -> Clusters:
        return replace(self, keys=self.keys[chosen], inputs=self.inputs[chosen])

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """The copies of one input weigh 1 together."""
        _, index, copies = np.unique(self.inputs, return_inverse=True, return_counts=True)
        return 1 / copies[index]

    def units(self) -> Units:
        distinct, rank = np.unique(self.keys, return_inverse=True)
        # Random bundles of independent clusters are independent too, and bound the work.
        return Units(rank % MAX_UNITS, min(len(distinct), MAX_UNITS), len(distinct))


@dataclass(frozen=True)
class Units:
    """What is drawn in a resample: a cluster, or a bundle of them where there are very many."""

    of_example: NDArray[np.integer]
    count: int
    clusters: int

    @property
    def effective(self) -> float:
        """Kish's count: as many equal units would say as much as these uneven ones."""
        sizes = np.bincount(self.of_example).astype(float)
        return float(sizes.sum() ** 2 / (sizes**2).sum())


class ClusterRecorder:
    def __init__(self) -> None:
        self._hashes = {name: array("Q") for name in ("text", "second", "target", "debate")}

    def add(self, row: Row) -> None:
        values = row["text"], row["second"], row["target"], row["meta"].get("debate")
        for hashes, value in zip(self._hashes.values(), values, strict=True):
            hashes.append(_hash(value) if value else 0)

    def clusters(self) -> Clusters:
        found = {name: np.array(hashes, np.uint64) for name, hashes in self._hashes.items()}
        texts = _texts(found["text"], found["second"])
        inputs = (
            found["text"] ^ (found["second"] >> np.uint64(1)) ^ (found["target"] >> np.uint64(2))
        )
        for unit in ("debate", "target"):
            if _distinct(found[unit]) >= MIN_TOPICS:
                keys = _one_topic_for_each_text(texts, found[unit])
                if _distinct(keys) >= MIN_TOPICS:
                    return Clusters(unit, keys, inputs)
        return Clusters("text", texts, inputs)


def _hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest)


def _distinct(hashes: Hashes) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)))) + 1


def _texts(first: Hashes, second: Hashes) -> Hashes:
    """Pairs go by the side that repeats more, unless it is one of a few stock sentences."""
    if not second.any():
        return first
    sides = [side for side in (first, second) if _distinct(side) >= MIN_SHARED_SIDES]
    return min(sides, key=_distinct) if sides else first ^ (second >> np.uint64(1))


def _one_topic_for_each_text(texts: Hashes, topics: Hashes) -> Hashes:
    """A text used under several topics stays in one piece. A row with no topic goes by its text."""
    distinct, text_of_row = np.unique(texts, return_inverse=True)
    chosen = np.zeros(len(distinct), np.uint64)
    np.maximum.at(chosen, text_of_row, topics)
    return np.where(chosen == 0, distinct, chosen)[text_of_row]
