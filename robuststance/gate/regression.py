"""Is a model worse than its baseline on the same variants?

If the two are equally good, exchanging their answers within any cluster gives a result as likely
as the one observed. That makes a permutation test, which holds for few and uneven clusters where a
bootstrap does not. Each figure is held against the largest change among all the figures under
each exchange (Westfall and Young's max-T), which corrects for their number.

No such test can be sure of a loss that lies in two clusters or four rows, however large it is. So
a large loss fails without it. benchmarks/gate_simulation.py measures what that costs.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, log2, sqrt
from typing import Literal

import numpy as np

from robuststance.results.stats.clusters import MIN_TOPICS, Units
from robuststance.results.stats.metrics import Scorer, Values, is_share, number
from robuststance.results.stats.outcomes import Outcomes
from robuststance.results.stats.tally import (
    CLEAN,
    RATES,
    Counts,
    FigurePath,
    Floats,
    Tally,
    mix,
    tally,
)

EXCHANGES = 1000
LARGE_LOSS, ONE_SIDED_LOSS = 14.0, 9.0
"""Points beyond the tolerance."""
_LARGE_ROWS = 70
_ONE_SIDED_WEIGHT = 200
"""Points times answers lost. Chance alone loses many points on few rows."""
_LOST_FOR_EACH_GAINED = 5
_RARE = 0.1
_ENOUGH_CLUSTERS = 200
_MOST_CAUTION = 5
_HIGHER_IS_BETTER = {"score", "sensitivity"}

Ground = Literal["undefined", "significant", "large", "one-sided", "rare class"]


@dataclass(frozen=True)
class Margin:
    tolerance: float = 1.0
    """In points; a rate of 0.01 is one point."""
    significance: float = 0.025
    """One-sided, like one end of a 95 % interval."""


@dataclass(frozen=True)
class FigureChange:
    path: FigurePath
    old: float
    new: float | None
    p_value: float
    """Corrected for the number of figures, and for few clusters."""
    lost: float
    gained: float
    """Answers that only the baseline has right, and that only the new model has."""
    rows: float
    """Those that the figure is over, right or wrong."""
    detectable: float
    """The loss in points, spread over the rows, that would have been significant."""

    @property
    def harm(self) -> float:
        """Points lost. A drop below 0 is a gain, and a smaller gain is no harm."""
        if self.new is None:
            return float("inf")
        return round(_points(self.path) * (max(self.new, 0) - max(self.old, 0)), 9)

    def ground(self, margin: Margin) -> Ground | None:
        """Why this is a regression, if it is one."""
        if self.new is None:
            return "undefined"
        if self.harm <= margin.tolerance:
            return None
        if self.p_value <= margin.significance:
            return "significant"
        if self.harm >= self._large(margin):
            return "large"
        if not self.lost or self.lost < _LOST_FOR_EACH_GAINED * self.gained:
            return None
        weight = self.harm * min(self.lost, self.harm / 100 * self.rows)
        if self.harm >= margin.tolerance + ONE_SIDED_LOSS and weight >= _ONE_SIDED_WEIGHT:
            return "one-sided"
        is_rare = self.path[-1] in ("score", "drop") and self.lost <= _RARE * self.rows
        return "rare class" if is_rare and self.harm >= margin.tolerance + LARGE_LOSS else None

    def smallest_found(self, margin: Margin) -> float:
        """About the smallest loss, in points, that would have failed."""
        return max(margin.tolerance, min(self.detectable, self._large(margin)))

    def _large(self, margin: Margin) -> float:
        return max(margin.tolerance + LARGE_LOSS, 100 * _LARGE_ROWS / self.rows)


def changes(new: Outcomes, old: Outcomes, margin: Margin) -> list[FigureChange]:
    """One for each tested figure that the baseline defines. The two runs share their ids."""
    units = new.clusters.units()
    old = replace(old, attacks={name: old.attacks[name] for name in new.attacks})  # In one order.
    new_values, old_values = _exchanged(new, old, units)
    paths = [
        path
        for path in _tested(new)
        if path in new_values and path in old_values and not np.isnan(old_values[path][0])
    ]
    if not paths:
        return []
    harm = np.stack([_points(path) * (new_values[path] - old_values[path]) for path in paths])
    harm = np.nan_to_num(harm).round(9)
    spread = np.sqrt((harm**2).mean(axis=1))
    standard = harm / np.where(spread > 0, spread, 1)[:, None]
    p_values = (standard.max(axis=0) >= standard[:, :1]).mean(axis=1) * _caution(units)
    level = margin.significance / _caution(units)
    # However alike the models are, k rows all fall one way once in 2 ** k, at z = sqrt(k).
    z = max(float(np.quantile(standard.max(axis=0), 1 - level)), sqrt(ceil(-log2(level))))
    after, before = _by_row(new), _by_row(old)

    def change(index: int, path: FigurePath) -> FigureChange:
        part = path[: 2 if path[0] == "attacks" else 1]
        worse = _errors(after[part], path) - _errors(before[part], path)
        reached, tested = _rows(before[part], before[CLEAN], path)
        if units.count < MIN_TOPICS and reached * LARGE_LOSS < 100 * _LARGE_ROWS:
            reached = min(reached, units.count)  # The rows repeat a few texts.
        return FigureChange(
            path,
            number(old_values[path][0]) or 0.0,
            number(new_values[path][0]),
            min(float(p_values[index]), 1),
            lost=float(worse[worse > 0].sum()),
            gained=float(-worse[worse < 0].sum()),
            rows=reached,
            detectable=_detectable(z, spread[index], tested, units.effective),
        )

    return [change(index, path) for index, path in enumerate(paths)]


def can_be_significant(units: Units, margin: Margin) -> bool:
    return 0.5**units.count * _caution(units) <= margin.significance


def _exchanged(new: Outcomes, old: Outcomes, units: Units) -> tuple[Values, Values]:
    """Each run's figures under each exchange, the result as observed first."""
    exchanged = np.random.default_rng(0).integers(2, size=(EXCHANGES, units.count), dtype=np.uint8)
    exchanged[0] = 0
    weights = exchanged.astype(float)
    tallies = [tally(run, run.clusters.units().of_example, units.count) for run in (new, old)]

    def both() -> Tally:
        for (part, after), (_, before) in zip(*tallies, strict=True):
            moved = mix(weights, {key: before[key] - after[key] for key in after})
            yield (
                part,
                {
                    key: np.concatenate([after[key].sum(0) + change, before[key].sum(0) - change])
                    for key, change in moved.items()
                },
            )

    values = replace(Scorer.of(new), one_class=len(new.counts) < 2).values(both())
    return (
        {path: found[:EXCHANGES] for path, found in values.items()},
        {path: found[EXCHANGES:] for path, found in values.items()},
    )


def _by_row(outcomes: Outcomes) -> dict[FigurePath, Counts]:
    rank = outcomes.examples["id"].argsort().argsort()
    return dict(tally(outcomes, rank, len(rank), by_class=False))


def _errors(counts: Counts, path: FigurePath) -> Floats:
    if path[-1] == "score":
        return counts["rows"] - counts["correct"]
    if path[-1] == "truncated_rate":
        return counts["truncated"]
    if path[-1] == "sensitivity":
        return counts["reversed"] - counts["noticed"]
    return counts[RATES.get(path[-1], RATES["flip_rate"]).top]


def _rows(counts: Counts, clean: Counts, path: FigurePath) -> tuple[float, float]:
    """The rows that a figure is over, and those of them on which something could be lost."""
    rows = float(clean["rows"].sum())
    if path[0] == "clean" or path[-1] == "drop":
        return rows, rows
    tested = max(float(counts[RATES.get(path[-1], RATES["flip_rate"]).rows].sum()), 1)
    return tested * rows / max(float(clean["correct"].sum()), 1), tested


def _detectable(z: float, spread: float, rows: float, clusters: float) -> float:
    """Solves loss = z standard errors, where the rows that are lost add to the spread."""
    left, of_rows = 1 - z**2 * (1 / clusters - min(1 / rows, 1 / clusters)), 100 * z**2 / rows
    if left <= 0:
        return float("inf")
    return float((of_rows + (of_rows**2 + 4 * left * (z * spread) ** 2) ** 0.5) / (2 * left))


def _caution(units: Units) -> float:
    """A baseline that fails rarely, but in whole clusters, looks better than it is in few of them.

    Exchanging answers cannot show that. benchmarks/gate_simulation.py measures this allowance.
    """
    return float(np.clip(_ENOUGH_CLUSTERS / units.effective, 1, _MOST_CAUTION))


def _points(path: FigurePath) -> int:
    """The harm in points of a rise of 1."""
    return -1 if path[-1] in _HIGHER_IS_BETTER else 100 if is_share(path[-1]) else 1


def _tested(outcomes: Outcomes) -> Iterator[FigurePath]:
    # A model that has stopped working has nothing left to lose under attack.
    yield "clean", "score"
    if outcomes.examples["truncated"].any():
        yield "clean", "truncated_rate"
    keeping = "drop", "flip_rate", "evasion_rate", "overblock_rate"
    yield from (("resilience", figure) for figure in (*keeping, "sensitivity"))
    for name, attack in outcomes.attacks.items():
        if attack.search:
            yield "attacks", name, "search", "success_rate"
        elif attack.kind == "flip":
            yield "attacks", name, "sensitivity"
        else:
            yield from (("attacks", name, figure) for figure in keeping)
