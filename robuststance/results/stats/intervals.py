"""95 % intervals from a paired cluster bootstrap, widened for the rows that a sample has not met.

A resample holds only what the rows hold, so where no row broke the bootstrap sees no doubt at all.
Wilson's interval for a share does: each end is the share at which the observed one would just be
surprising. `score_interval` carries that over to any bounded figure.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple, cast

import numpy as np

from robuststance.results.schema import Interval, Intervals
from robuststance.results.stats.metrics import (
    COUNTS,
    SIGNED,
    Scorer,
    Values,
    is_share,
    number,
    rates_of,
    ratio,
)
from robuststance.results.stats.outcomes import LEVEL, Ints, Outcomes, Z
from robuststance.results.stats.tally import (
    CLEAN,
    RATES,
    FigurePath,
    Floats,
    Tally,
    mix,
    tally,
    total,
)

RESAMPLES = 1000
_SERIES_FROM = 10
"""From these degrees of freedom on, a series gives Student's t to within 0.3 %."""


class Support(NamedTuple):
    """The values that a figure can take, and the independent rows that it rests on."""

    low: float
    high: float
    rows: float


class Bootstrap:
    """Runs on the same data draw the same resamples, so their differences are paired as well."""

    def __init__(self, outcomes: Outcomes, scorer: Scorer) -> None:
        self.outcomes, self.units = outcomes, outcomes.clusters.units()
        self.whole = total(outcomes)
        self.scorer = scorer.like(self.whole[CLEAN])
        self.values = self.scorer.values(self.whole.items())
        self._t = float(_student(self.units.effective, outcomes.z))
        self._distinct = outcomes.clusters.weights.mean()

    def resamples(self) -> Tally:
        draws = _draws(self.units.count)
        for part, counts in tally(self.outcomes, self.units.of_example, self.units.count):
            yield part, mix(draws, counts)

    def resampled(self) -> Values:
        return self.scorer.values(self.resamples())

    def interval(self, value: float, resampled: Floats, support: Support) -> Interval:
        defined = np.sort(resampled[~np.isnan(resampled)])
        if self.units.count < 2 or not len(defined) or np.isnan(value):
            return None
        outside = int(NormalDist().cdf(-self._t) * len(defined))
        low, high = score_interval(value, self._t * defined.std(), *support, self.outcomes.z)
        return _stored(min(low, defined[outside]), max(high, defined[-1 - outside]))

    def intervals(self, values: Values, resampled: Values) -> dict[FigurePath, Interval]:
        found = {
            path: self.interval(values[path][0], resampled[path], self.support(path))
            for path in values
            if path[-1] not in COUNTS
        }
        for figure, signed in SIGNED.items():
            found["resilience", figure] = _resilience_interval(found["resilience", signed])
        return found

    def summary(self) -> Intervals:
        return _laid_out(
            self.intervals(self.values, self.resampled()), self.outcomes, self.units.clusters
        )

    def support(self, path: FigurePath) -> Support:
        figure, part = path[-1], path[: 2 if path[0] == "attacks" else 1]
        low = -100 if figure == "drop" else 0
        high = 1 if is_share(figure) else 100
        if figure.startswith("mean_"):
            high = getattr(self.scorer.attacks[path[1]].search, figure.removeprefix("mean_"))
        return Support(low, high, max(self._rows(part, figure) * self._distinct, 1))

    def _rows(self, part: FigurePath, figure: str) -> float:
        counts, clean = self.whole[part], self.whole[CLEAN]
        behind = {"success_rate": "at_risk", "mean_queries": "tested_rows", "mean_words": "fooled"}
        behind |= {"repeat_flip_rate": "repeated", "truncated_rate": "rows"}
        behind |= {key: rate.rows for key, rate in RATES.items()}
        if figure in behind:
            return float(counts[behind[figure]][0]) if behind[figure] in counts else 0
        if figure == "coverage":
            return float(clean["aimed_rows"][0])
        if figure == "correctness":
            return float(min((counts["valid"] + counts["rejected"])[0], clean["rows"][0]))
        scored = counts if "rows" in counts else clean
        sizes = scored["answers"][0, 0]
        if figure.endswith(("accuracy", "micro_f1")) or not sizes.any():
            return float(scored["rows"][0])
        # Each class weighs the same in macro F1, so one row of a rare class moves it far.
        sizes = sizes[sizes > 1e-9]
        return float(min(len(sizes) ** 2 / (1 / sizes).sum(), scored["rows"][0]))


def score_interval(
    value: Any, reach: Any, low: float, high: float, rows: Any, z: float = Z
) -> tuple[Any, Any]:
    """`reach` is the half-width that the rows at hand suggest. For a share this is Wilson's.

    Each end mixes in unseen rows that lie at the figure's bound, as many as could have been missed.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        as_spread = z**2 * (value - low) * (high - value) / np.square(reach)
        unseen = z**2 / np.maximum(np.fmin(rows, as_spread), 1)

    def step(bound: float) -> Any:
        room, shrink = np.abs(bound - value), 1 + unseen
        lean = unseen * room**2 - np.square(reach)
        mixed = lean + np.sqrt(lean**2 + 4 * shrink * np.square(reach * room))
        mixed = mixed / (2 * shrink * np.maximum(room, 1e-12))
        # A difference nears 0 as the rows that differ become fewer, which adds no spread.
        shrinks = (low < 0) & (value * bound < 0)
        return np.where(shrinks, np.maximum(reach, room * unseen / shrink), mixed)

    return np.maximum(value - step(low), low), np.minimum(value + step(high), high)


def wilson(successes: int, trials: int) -> tuple[float, float]:
    share = successes / trials
    low, high = score_interval(share, Z * (share * (1 - share) / trials) ** 0.5, 0, 1, trials)
    return float(low), float(high)


def rate_intervals(outcomes: Outcomes, group: Ints, groups: int) -> list[Intervals]:
    """Of the rates of many groups at once: their spread between clusters needs no resamples."""
    units, z = outcomes.clusters.units(), outcomes.z
    cells, cell_of_row = np.unique(group * units.count + units.of_example, return_inverse=True)

    def by_group(of_cells: Any) -> Floats:
        return np.bincount(cells // units.count, of_cells, groups).astype(float)

    distinct = ratio(
        np.bincount(group, outcomes.clusters.weights, groups).astype(float),
        np.bincount(group, minlength=groups).astype(float),
    )
    found: list[dict[FigurePath, Interval]] = [{} for _ in range(groups)]
    for part, counts in tally(outcomes, cell_of_row, len(cells), by_class=False):
        for figure, rate in rates_of(part, counts).items():
            top, bottom = counts[rate.top], counts[rate.bottom]
            size, scale = by_group(bottom), 1 if is_share(figure) else 100
            value = ratio(by_group(top), size)
            error = ratio(by_group((top - value[cells // units.count] * bottom) ** 2) ** 0.5, size)
            reach = _student(ratio(size**2, by_group(bottom**2)), z) * error
            low, high = score_interval(
                value, reach, 0, 1, by_group(counts[rate.rows]) * distinct, z
            )
            low = np.maximum(np.minimum(low, value - z * error), 0)
            high = np.minimum(np.maximum(high, value + z * error), 1)
            for intervals, *ends in zip(found, scale * low, scale * high, strict=True):
                intervals[*part, figure] = _stored(*ends)
    clusters = by_group(np.ones(len(cells))).astype(int).tolist()
    return [_laid_out(one, outcomes, n, 0) for one, n in zip(found, clusters, strict=True)]


def flip_rate_interval(outcomes: Outcomes) -> Interval:
    """Of `resilience.flip_rate`, quickly enough to look again and again as a run goes on."""
    (found,) = rate_intervals(outcomes, np.zeros(len(outcomes.examples), np.intp), 1)
    return found["resilience"]["flip_rate"]


def by_part(found: Mapping[FigurePath, object]) -> dict[str, Any]:
    """Nested as in run.json, but with a search's figures beside its attack's others."""
    parts: dict[str, Any] = {"clean": {}, "attacks": {}, "resilience": {}}
    for path, value in found.items():
        part = parts["attacks"].setdefault(path[1], {}) if path[0] == "attacks" else parts[path[0]]
        part[path[-1]] = value
    return parts


def _laid_out(
    found: Mapping[FigurePath, Interval],
    outcomes: Outcomes,
    clusters: int,
    resamples: int = RESAMPLES,
) -> Intervals:
    method = {"level": LEVEL, "resamples": resamples, "unit": outcomes.clusters.unit}
    return cast(Intervals, {**method, "clusters": clusters, **by_part(found)})


def _stored(low: float, high: float) -> Interval:
    return None if low != low else [number(low) or 0.0, number(high) or 0.0]


def _draws(units: int) -> Floats:
    """How often each resample holds each unit."""
    drawn = np.random.default_rng(0).integers(units, size=(RESAMPLES, units))
    drawn += np.arange(RESAMPLES)[:, None] * units
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _student(clusters: Any, z: float) -> Any:
    """Few clusters show too little spread: this many standard errors make up for it."""
    freedom = np.maximum(clusters - 1, 1)
    return student_quantile(freedom, z) * (1 + 1 / freedom) ** 0.5


def student_quantile(freedom: Any, z: float) -> Any:
    """The value of Student's t that is as rare as `z` is in a normal distribution."""
    series = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    t, few = np.array(series), np.asarray(freedom < _SERIES_FROM)
    t[few] = [_integrated_quantile(float(each), z) for each in np.asarray(freedom)[few]]
    return t


@lru_cache(maxsize=4096)
def _integrated_quantile(freedom: float, z: float) -> float:
    """With t = sqrt(freedom) * tan(angle), the density is cos(angle) ** (freedom - 1)."""
    angles = np.linspace(0, np.pi / 2, 1001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    angle = np.interp(2 * NormalDist().cdf(z) - 1, mass / mass[-1], angles[1:])
    return float(freedom**0.5 * np.tan(angle))


def _resilience_interval(drop: Interval) -> Interval:
    if drop is None:
        return None
    low, high = drop
    return [round(100 - max(-low, high), 10), round(100 - max(low, -high, 0), 10)]
