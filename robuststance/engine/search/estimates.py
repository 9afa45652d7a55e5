"""How much harm a search expects of each move, given the model's answers so far.

The harm of a set of moves is taken to be the sum of their terms, and the terms to be jointly
normal. So this is Bayesian linear regression, and a query of four moves teaches about all four.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from random import Random
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from robuststance.engine.search.moves import Move, Moves
from robuststance.engine.search.prior import Term

_NOISE = 0.08
# With labels alone, it is not even known how near the unchanged text is to the other label.
_HEAD_START = Term("head start", 1, 0, 0.5)
_NORMAL = NormalDist()


class HarmEstimates:
    def __init__(self, terms: Callable[[Move], list[Term]]) -> None:
        self._terms = cache(terms)
        self._places: dict[Hashable, int] = {}
        self._means = np.zeros(0)
        self._covariance = np.zeros((0, 0))

    def harm(self, moves: Iterable[Move]) -> float:
        return sum(
            weight * (self._means[self._places[key]] if key in self._places else mean)
            for key, weight, mean, _ in self._sum_of(moves)
        )

    def draw(
        self, moves: Iterable[Move], rng: Random, optimism: float, chance: float
    ) -> dict[Move, float]:
        """A harm that each move might have. Both numbers are in standard deviations."""
        means = self._means.tolist()
        spreads = np.sqrt(self._covariance.diagonal().clip(0)).tolist()
        luck: dict[Hashable, float] = {}
        harms = dict.fromkeys(moves, 0.0)
        for move in harms:
            for key, weight, mean, spread in self._terms(move):
                if (place := self._places.get(key)) is not None:
                    mean, spread = means[place], spreads[place]
                if key not in luck:
                    luck[key] = rng.gauss(0, chance)
                harms[move] += (
                    weight * (mean + spread * luck[key]) + optimism * abs(weight) * spread
                )
        return harms

    def observe(self, moves: Moves, harm: float) -> None:
        weights = self._weights(self._sum_of(moves))
        shared = self._covariance @ weights
        variance = weights @ shared + _NOISE**2
        self._means += shared * (harm - weights @ self._means) / variance
        self._covariance -= np.outer(shared, shared / variance)

    def observe_label(self, moves: Moves, fooled: bool) -> None:
        """All that a label tells: whether the harm was above 1 or below."""
        weights = self._weights([*self._sum_of(moves), _HEAD_START])
        shared = self._covariance @ weights
        spread = math.sqrt(weights @ shared + 4 * _NOISE**2)
        sign = 1 if fooled else -1
        # These are the moments of a normal distribution that is cut off on one side.
        lead = max(float(sign * (weights @ self._means - 1) / spread), -5.0)
        shift = _NORMAL.pdf(lead) / _NORMAL.cdf(lead)
        self._means += shared * sign * shift / spread
        self._covariance -= np.outer(shared, shared * shift * (shift + lead) / spread**2)

    def harm_needed(self) -> float:
        """1, less the head start that labels have shown."""
        place = self._places.get(_HEAD_START.key)
        return 1 if place is None else 1 - float(self._means[place])

    def _sum_of(self, moves: Iterable[Move]) -> list[Term]:
        return [term for move in moves for term in self._terms(move)]

    def _weights(self, terms: list[Term]) -> NDArray[np.float64]:
        """The terms as a row of the regression. An unknown gets its place when it is first met."""
        if new := {term.key: term for term in terms if term.key not in self._places}:
            known = len(self._places)
            self._places.update((key, place) for place, key in enumerate(new, known))
            self._means = np.append(self._means, [term.mean for term in new.values()])
            covariance = np.diag([0] * known + [term.spread**2 for term in new.values()])
            covariance[:known, :known] = self._covariance
            self._covariance = covariance
        weights = np.zeros(len(self._places))
        for term in terms:
            weights[self._places[term.key]] += term.weight
        return weights
