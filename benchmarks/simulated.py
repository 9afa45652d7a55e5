"""Simulated models' answers, in the form that the figures, the intervals and the gate take."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from robuststance.results.stats.clusters import Clusters
from robuststance.results.stats.outcomes import ABSENT, EXAMPLE, LINE, Outcomes
from robuststance.spec import AttackSpec


@dataclass(frozen=True)
class Design:
    """Cluster k's size goes with k ** -skew, unless `largest` gives the first few sizes."""

    rows: int
    clusters: int | None = None
    skew: float = 0.0
    alike: float = 0.3
    """The latent correlation in a cluster; at 1 its rows repeat one text."""
    baseline_alike: float | None = None
    largest: tuple[int, ...] = ()
    shares: tuple[float, ...] = (0.5, 0.5)
    error_rate: float = 0.2
    flip_rate: float = 0.1

    def cluster_of_row(self):
        rows, clusters = self.rows - sum(self.largest), self.clusters or self.rows
        weights = np.arange(1.0, clusters - len(self.largest) + 1) ** -self.skew
        sizes = [*self.largest, *(1 + (rows - len(weights)) * weights / weights.sum())]
        return np.searchsorted(np.cumsum(sizes), np.arange(self.rows) + 0.5)


def simulate_model(rng, design, gold, flip_rates, alike=None):
    """Each model has weak clusters of its own, where it errs and flips under every attack."""
    cluster, classes = design.cluster_of_row(), len(design.shares)
    alike = design.alike if alike is None else alike
    weakness, difficulty = rng.standard_normal((2, cluster.max() + 1))[:, cluster]

    def changed(answers, rate, in_cluster):
        latent = alike**0.5 * in_cluster + (1 - alike) ** 0.5 * rng.standard_normal(len(cluster))
        happens = latent < (NormalDist().inv_cdf(rate) if rate else -np.inf)
        return (answers + happens * rng.integers(1, classes, len(cluster))) % classes

    examples = np.zeros(len(gold), EXAMPLE)
    examples["id"], examples["gold"], examples["repeat"] = np.arange(len(gold)), gold, ABSENT
    examples["clean"] = changed(gold, design.error_rate, difficulty)
    lines = {f"attack{index}": np.zeros(len(gold), LINE) for index in range(len(flip_rates))}
    for attack, rate in zip(lines.values(), flip_rates, strict=True):
        attack["example"], attack["expected"] = np.arange(len(gold)), gold
        attack["prediction"] = changed(examples["clean"], rate, weakness)
    inputs = cluster if design.alike == 1 else np.arange(len(gold))
    clusters = Clusters("target", cluster.astype(np.uint64), inputs.astype(np.uint64))
    names = [f"class{index:03}" for index in range(classes)]
    return Outcomes(names, names, examples, lines, dict.fromkeys(lines, AttackSpec()), clusters)


def broken_further(outcomes, rows):
    """The same model, but that the first attack also breaks these rows."""
    lines = outcomes.lines["attack0"].copy()
    lines["prediction"][rows] = (lines["expected"][rows] + 1) % len(outcomes.classes)
    return replace(outcomes, lines={**outcomes.lines, "attack0": lines})
