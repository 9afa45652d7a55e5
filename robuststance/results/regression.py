"""Is a model worse than its baseline on the same variants, by more than chance?

If the two are equally good, exchanging their answers within any cluster gives a result as likely
as the one observed. That makes a permutation test, which holds for few and uneven clusters where a
bootstrap does not. Each figure is held against the largest change among all the figures under
each exchange (Westfall and Young's max-T), which corrects for their number.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from robuststance.results.clusters import Units
from robuststance.results.metrics import FigurePath, Scorer, number
from robuststance.results.outcomes import Outcomes
from robuststance.results.tally import Floats, combine, mix, tally

EXCHANGES = 1000
_ENOUGH_CLUSTERS = 200
_MOST_CAUTION = 5
_HARM_IN_POINTS = {
    "score": -1,
    "sensitivity": -1,
    "drop": 1,
    "flip_rate": 100,
    "success_rate": 100,
}


@dataclass(frozen=True)
class Margin:
    tolerance: float = 1.0
    """In points; a rate of 0.01 is one point."""
    significance: float = 0.025
    """One-sided, like one end of a 95 % interval."""


@dataclass(frozen=True)
class Change:
    path: FigurePath
    old: float
    new: float | None
    p_value: float
    """Corrected for the number of figures, and for few clusters."""

    @property
    def harm(self) -> float:
        """Points lost. A drop below 0 is a gain, and a smaller gain is no harm."""
        if self.new is None:
            return float("inf")
        return round(_HARM_IN_POINTS[self.path[-1]] * (max(self.new, 0) - max(self.old, 0)), 9)

    def is_regression(self, margin: Margin) -> bool:
        significant = self.p_value <= margin.significance
        return self.new is None or (self.harm > margin.tolerance and significant)


def changes(new: Outcomes, old: Outcomes) -> list[Change]:
    """One for each tested figure that the baseline defines."""
    units = new.clusters.units()
    after, before = (tally(run, units.of_example, units.count) for run in (new, old))
    exchanged = np.random.default_rng(0).integers(2, size=(EXCHANGES, units.count), dtype=np.uint8)
    exchanged[0] = 0  # The result as observed.
    moved = mix(exchanged.astype(float), combine(np.subtract, after, before))
    after, before = (mix(np.ones((1, units.count)), counts) for counts in (after, before))
    scorer = Scorer(new.attacks).like(after)
    new_values = scorer.values(combine(np.subtract, after, moved))
    old_values = scorer.values(combine(np.add, before, moved))

    paths = [path for path in _tested(new) if not np.isnan(old_values[path][0])]
    harm = [_HARM_IN_POINTS[path[-1]] * (new_values[path] - old_values[path]) for path in paths]
    p_values = np.minimum(_corrected_p_values(np.stack(harm)) * _caution(units), 1)
    return [
        Change(path, number(old_values[path][0]) or 0.0, number(new_values[path][0]), float(p))
        for path, p in zip(paths, p_values, strict=True)
    ]


def can_be_significant(units: Units, margin: Margin) -> bool:
    return 0.5**units.count * _caution(units) <= margin.significance


def _caution(units: Units) -> float:
    """A baseline that fails rarely, but in whole clusters, looks better than it is in few of them.

    Exchanging answers cannot show that. benchmarks/gate_simulation.py measures this allowance.
    """
    return float(np.clip(_ENOUGH_CLUSTERS / units.effective, 1, _MOST_CAUTION))


def _corrected_p_values(harm: Floats) -> Floats:
    """`harm` has a row for each figure and a column for each exchange, the observed one first."""
    harm = np.nan_to_num(harm).round(9)
    spread = np.sqrt((harm**2).mean(axis=1, keepdims=True))
    standard = harm / np.where(spread > 0, spread, 1)
    return np.asarray((standard.max(axis=0) >= standard[:, :1]).mean(axis=1))


def _tested(outcomes: Outcomes) -> Iterator[FigurePath]:
    # A model that has stopped working has nothing left to lose under attack.
    yield "clean", "score"
    for figure in ("drop", "flip_rate", "sensitivity"):
        yield "resilience", figure
    for name, attack in outcomes.attacks.items():
        if attack["search"]:
            yield "attacks", name, "search", "success_rate"
        elif attack["kind"] == "flip":
            yield "attacks", name, "sensitivity"
        else:
            yield "attacks", name, "drop"
            yield "attacks", name, "flip_rate"
