"""Whether a contrastive model differs from the baseline, from what their cells hold."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, variance

import numpy as np
from scipy.special import stdtr, stdtrit

from robuststance.core import InputError
from robuststance.results.run import Run
from robuststance.results.stats.intervals import Bootstrap
from robuststance.results.stats.metrics import number

from .cells import Cell

ALPHA, POWER = 0.05, 0.8
FIGURES = {
    "macro_f1": ("clean", "macro_f1"),
    "majority": ("clean", "majority_macro_f1"),
    "resilience": ("resilience", "relative"),
    "partial": ("resilience", "partial"),
    "drop": ("resilience", "drop"),
    "partial_drop": ("resilience", "partial_drop"),
    "flip_rate": ("resilience", "flip_rate"),
}
TESTED = ("macro_f1", "drop", "partial_drop")
"""The signed drops, since resilience counts a gain as damage."""


def evidence(runs: Sequence[Run]) -> Cell:
    """Each seed's figures, and their mean on each resample of the test set."""
    summary = runs[0].summary()
    bootstraps = [Bootstrap(run.outcomes, run.scorer) for run in runs]
    whole = [each.values for each in bootstraps]
    values = [each.resampled() for each in bootstraps]
    means = {key: np.mean([each[FIGURES[key]] for each in values], axis=0) for key in TESTED}
    # The resamples' class counts show whether two machines drew the same ones.
    drawn = next(iter(bootstraps[0].resamples()))[1]["answers"][:, 0].tolist()
    test = [summary["fingerprints"]["data"], summary["fingerprints"]["variants"], drawn]
    return {
        "rows": summary["data"]["rows"],
        "clusters": bootstraps[0].units.clusters,
        "test": hashlib.sha256(json.dumps(test, sort_keys=True).encode()).hexdigest(),
        "seeds": [{key: number(each[path][0]) for key, path in FIGURES.items()} for each in whole],
        "resampled": {key: [number(x) for x in found.round(3)] for key, found in means.items()},
    }


def by_seed(cell: Cell, figure: str) -> list[float]:
    return [seed[figure] for seed in cell["seeds"] if seed[figure] is not None]


@dataclass(frozen=True)
class Difference:
    """Of two means, with its standard error and Welch's degrees of freedom."""

    value: float
    error: float
    freedom: float

    @classmethod
    def of(
        cls, first: Sequence[float], second: Sequence[float], test: tuple[float, int] = (0, 1)
    ) -> Difference:
        """`test` is the variance that the test set adds, and its degrees of freedom."""
        parts = [(variance(x) / len(x), len(x) - 1) for x in (first, second) if len(x) > 1]
        parts.append(test)
        total = sum(part for part, _ in parts)
        freedom = total**2 / sum(part**2 / count for part, count in parts) if total else 1
        return cls(mean(first) - mean(second), total**0.5, freedom)

    @property
    def p(self) -> float:
        """Two-sided. Where nothing varies there is no evidence, rather than certainty."""
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error)) if self.error else 1

    def margin(self, alpha: float = ALPHA) -> float:
        return float(stdtrit(self.freedom, 1 - alpha / 2) * self.error)

    def smallest_shown(self, tests: int) -> float:
        """The true difference that would be found with probability POWER, among so many tests."""
        return self.margin(ALPHA / tests) + float(stdtrit(self.freedom, POWER)) * self.error


def against_baseline(cells: Mapping[str, Cell]) -> dict[tuple[str, str], Difference]:
    """By model and figure, for the cells of one test set."""
    found: dict[tuple[str, str], Difference] = {}
    if (baseline := cells.get("baseline")) is None:
        return found
    for model, cell in cells.items():
        if cell["test"] != baseline["test"]:
            raise InputError(
                f"The cells of {model} and baseline have other rows, variants or resamples, and "
                "cannot be paired. Remove the older, and run it again."
            )
        if cell is baseline:
            continue
        for figure in TESTED:
            ours, theirs = (np.array(c["resampled"][figure], float) for c in (cell, baseline))
            test = float(np.nanvar(ours - theirs, ddof=1)), cell["clusters"] - 1
            seeds = by_seed(cell, figure), by_seed(baseline, figure)
            found[model, figure] = Difference.of(*seeds, test)
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, highest = list(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        corrected[index] = highest = min(1, max(highest, (len(p_values) - rank) * p_values[index]))
    return corrected
