"""How sure it is that a share of answers lies above a limit, or above another share.

Related rows fail together, so they count as fewer. benchmarks/gate_simulation.py measures the
false alarms and the power that this gives.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import log, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from robuststance.results.stats.clusters import Clusters
from robuststance.results.stats.outcomes import Flags, Ints
from robuststance.results.stats.tally import Floats

SURE = 0.02
"""A p-value of this or less, once it allows for the other figures that could have given it."""
_FEWEST_ROWS = 30
"""However related they are, so many distinct texts count in full."""


class Trials(NamedTuple):
    """The answers that were put to a test: each one's example and group, and whether it failed."""

    example: Ints
    group: Ints
    failed: Flags

    @classmethod
    def joined(cls, parts: Iterable[Trials]) -> Trials:
        empty = np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool)
        return cls._make(map(np.concatenate, zip(empty, *parts, strict=True)))

    def ungrouped(self) -> Trials:
        return self._replace(group=np.zeros_like(self.example))


class Share(NamedTuple):
    failed: float
    tested: float
    texts: float
    """The distinct ones behind the trials."""
    products: tuple[float, float, float]
    """Summed over the clusters: failed², failed · tested, and tested²."""

    @property
    def rate(self) -> float:
        return round(self.failed / self.tested, 10)

    def rows(self, rate: float) -> float:
        """As many independent rows would say as much about whether `rate` is the true one."""
        alone = self.failed * (1 - rate) ** 2 + (self.tested - self.failed) * rate**2
        together = self.products[0] - 2 * rate * self.products[1] + rate**2 * self.products[2]
        return max(self.tested * alone / max(together, alone, 1e-12), min(self.texts, _FEWEST_ROWS))

    def p_above(self, limit: float) -> float:
        """How often a model that is just at `limit` would fail this much or more."""
        if limit <= 0:
            return float(self.failed == 0)
        rows = self.rows(limit)
        seen = self.rate - 0.5 / rows
        return _tail(rows * _surprise(seen, limit)) if seen > limit else 1

    def p_above_share(self, other: Share) -> float:
        """How often two equal models would differ this much or more."""
        common = (self.failed + other.failed) / (self.tested + other.tested)
        ours, theirs = self.rows(common), other.rows(common)
        # Half an answer on each side makes up for counts being whole numbers.
        high, low = self.rate - 0.5 / ours, other.rate + 0.5 / theirs
        if high <= low:
            return 1
        both = (high * ours + low * theirs) / (ours + theirs)
        return _tail(ours * _surprise(high, both) + theirs * _surprise(low, both))


def shares(trials: Trials, clusters: Clusters, weights: Floats | None = None) -> dict[int, Share]:
    """For each group that has trials. `weights` has one for each trial."""
    units = clusters.units()
    cells, cell = np.unique(
        trials.group.astype(np.int64) * units.count + units.of_example[trials.example],
        return_inverse=True,
    )
    weights = np.ones(len(cell)) if weights is None else weights
    failed, tested = np.bincount(cell, weights * trials.failed), np.bincount(cell, weights)
    of_a_text = clusters.weights[trials.example] / np.bincount(trials.example)[trials.example]
    parts = failed, tested, np.bincount(cell, of_a_text), failed**2, failed * tested, tested**2
    sums = zip(*(np.bincount(cells // units.count, part).tolist() for part in parts), strict=True)
    return {code: Share._make([*row[:3], row[3:]]) for code, row in enumerate(sums) if row[1]}


def _surprise(seen: float, expected: float) -> float:
    """The Kullback-Leibler divergence of one share from another."""
    sides = (seen, expected), (1 - seen, 1 - expected)
    return sum(share * log(share / usual) for share, usual in sides if share > 0)


def _tail(surprise: float) -> float:
    """By the likelihood ratio, which stays close to the binomial's own tail for rare events."""
    return NormalDist().cdf(-sqrt(2 * max(surprise, 0)))
