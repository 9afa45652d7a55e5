"""95 % intervals from a paired cluster bootstrap: every figure sees the same resamples."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from robuststance.results.clusters import Units
from robuststance.results.metrics import COUNTS, SIGNED, FigurePath, Scorer, Values, number
from robuststance.results.outcomes import Outcomes
from robuststance.results.schema import Interval, Intervals
from robuststance.results.tally import Floats, Tally, mix, tally, total

LEVEL = 0.95
RESAMPLES = 1000


class Bootstrap:
    """Runs on the same data draw the same resamples, so their differences are paired as well."""

    def __init__(self, outcomes: Outcomes, scorer: Scorer) -> None:
        self.unit = outcomes.clusters.unit
        self.units = outcomes.clusters.units()
        self.whole = total(outcomes)
        self.scorer = scorer.like(self.whole)
        counts = tally(outcomes, self.units.of_example, self.units.count)
        self.resampled: Tally = mix(_draws(self.units.count), counts)
        self._tail = _tail(self.units)

    def values(self) -> Values:
        return self.scorer.values(self.resampled)

    def interval(self, resampled: Floats) -> Interval:
        defined = np.sort(resampled[~np.isnan(resampled)])
        if self.units.count < 2 or not len(defined):
            return None
        outside = int(self._tail * len(defined))
        return [number(defined[index]) or 0.0 for index in (outside, -1 - outside)]

    def intervals(self, values: Values) -> dict[FigurePath, Interval]:
        found = {path: self.interval(values[path]) for path in values if path[-1] not in COUNTS}
        for figure, signed in SIGNED.items():
            found["resilience", figure] = _resilience_interval(found["resilience", signed])
        return found

    def summary(self) -> Intervals:
        parts = by_part(self.intervals(self.values()))
        return {
            "level": LEVEL,
            "resamples": RESAMPLES,
            "unit": self.unit,
            "clusters": self.units.clusters,
            "clean": parts["clean"],
            "attacks": parts["attacks"],
            "resilience": parts["resilience"],
        }


def by_part(found: Mapping[FigurePath, object]) -> dict[str, Any]:
    """Nested as in run.json, but with a search's figures beside its attack's others."""
    parts: dict[str, Any] = {"clean": {}, "attacks": {}, "resilience": {}}
    for path, value in found.items():
        part = parts["attacks"].setdefault(path[1], {}) if path[0] == "attacks" else parts[path[0]]
        part[path[-1]] = value
    return parts


def _draws(units: int) -> Floats:
    """How often each resample holds each unit."""
    drawn = np.random.default_rng(0).integers(units, size=(RESAMPLES, units))
    drawn += np.arange(RESAMPLES)[:, None] * units
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _tail(units: Units) -> float:
    """Plain percentiles are too narrow for few clusters: move them out as Student's t would."""
    z = NormalDist().inv_cdf((1 + LEVEL) / 2)
    freedom = max(units.effective - 1, 1)
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return NormalDist().cdf(-t * (1 + 1 / freedom) ** 0.5)


def _resilience_interval(drop: Interval) -> Interval:
    if drop is None:
        return None
    low, high = drop
    return [round(100 - max(-low, high), 10), round(100 - max(low, -high, 0), 10)]
