"""How often the baseline gate raises a false alarm, and how small a regression it finds.

    python benchmarks/gate_simulation.py [TRIALS]

Two simulated models answer the same rows and variants, and the gate's own test compares them.
"""

import sys
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from robuststance.results.audit import wilson
from robuststance.results.clusters import Clusters
from robuststance.results.outcomes import ABSENT, EXAMPLE, LINE, Outcomes
from robuststance.results.regression import Margin, changes

ERROR_RATE = 0.2
FLIP_RATE = 0.1
ATTACKS = {
    name: {"kind": "keep", "scores_rejected": False, "in_partial": True, "search": None}
    for name in ("first", "second", "third")
}


@dataclass(frozen=True)
class Design:
    """Cluster k's size goes with k ** -skew. `alike` is the latent correlation in a cluster."""

    rows: int
    clusters: int
    skew: float = 0.0
    alike: float = 0.3
    baseline_alike: float | None = None

    def cluster_of_row(self):
        weights = np.arange(1.0, self.clusters + 1) ** -self.skew
        ends = np.cumsum(1 + (self.rows - self.clusters) * weights / weights.sum())
        return np.searchsorted(ends, np.arange(self.rows) + 0.5)


NULL_DESIGNS = {
    "500 independent rows": Design(500, 500),
    "2,773 rows of 227 targets, uneven": Design(2773, 227, skew=0.5),
    "1,300 rows that repeat 381 texts": Design(1300, 381, skew=0.7, alike=1),
    "1,000 rows of 30 targets, the largest a quarter": Design(1000, 30, skew=1),
    "300 rows of 10 clusters, the largest a third": Design(300, 10, skew=1, alike=0.6),
    "30 targets; the baseline fails in bursts": Design(1000, 30, 0.5, 0, baseline_alike=0.3),
    "227 targets; the baseline fails in bursts": Design(2773, 227, 0.5, 0, baseline_alike=0.3),
    "30 targets; the new model fails in bursts": Design(1000, 30, 0.5, 0.3, baseline_alike=0),
}
POWER_DESIGNS = [
    (Design(200, 200), 0.3),
    (Design(200, 30, skew=0.5), 0.6),
    (Design(1000, 1000), 0.12),
    (Design(1000, 83, skew=0.5), 0.25),
    (Design(5000, 5000), 0.06),
    (Design(5000, 417, skew=0.5), 0.12),
]


def simulate_model(rng, cluster, gold, alike, flip_rates):
    """Each model has weak clusters of its own, where it errs and flips under every attack."""
    weakness = rng.standard_normal(cluster.max() + 1)[cluster]

    def happens(rate, in_cluster):
        latent = alike**0.5 * in_cluster + (1 - alike) ** 0.5 * rng.standard_normal(len(cluster))
        return latent < NormalDist().inv_cdf(rate)

    examples = np.zeros(len(gold), EXAMPLE)
    examples["gold"], examples["repeat"] = gold, ABSENT
    examples["clean"] = gold ^ happens(ERROR_RATE, rng.standard_normal(cluster.max() + 1)[cluster])
    lines = {name: np.zeros(len(gold), LINE) for name in ATTACKS}
    for attack, rate in zip(lines.values(), flip_rates, strict=True):
        attack["example"], attack["expected"] = np.arange(len(gold)), gold
        attack["prediction"] = examples["clean"] ^ happens(rate, weakness)
    clusters = Clusters("target", cluster.astype(np.uint64))
    return Outcomes(["con", "pro"], 2, examples, lines, ATTACKS, clusters, None, {})


def simulate_pair(rng, design, rise=0.0):
    """The new model and its baseline. The new one's first attack flips `rise` more of the rows."""
    cluster, gold = design.cluster_of_row(), rng.integers(2, size=design.rows)
    baseline_alike = design.alike if design.baseline_alike is None else design.baseline_alike
    return (
        simulate_model(rng, cluster, gold, design.alike, [FLIP_RATE + rise, FLIP_RATE, FLIP_RATE]),
        simulate_model(rng, cluster, gold, baseline_alike, [FLIP_RATE] * 3),
    )


def gate_fails(new, old):
    return any(change.is_regression(Margin()) for change in changes(new, old))


def false_alarms(rng, design, trials):
    return sum(gate_fails(*simulate_pair(rng, design)) for _ in range(trials))


def rise_found(rng, design, largest, trials, power=0.8):
    """Tries rises of all sizes, and reads the one found that often off a fitted logistic curve."""
    rises = np.linspace(0, largest, trials)
    found = np.array([gate_fails(*simulate_pair(rng, design, rise)) for rise in rises])
    inputs, fit = np.stack([np.ones(trials), rises], axis=1), np.zeros(2)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-inputs @ fit))
        fit += np.linalg.solve(inputs.T * chance * (1 - chance) @ inputs, (found - chance) @ inputs)
    return (np.log(power / (1 - power)) - fit[0]) / fit[1]


def main(trials):
    rng = np.random.default_rng(1)
    print(f"| Equal models, {trials:,} trials each | False alarms | 95 % interval |\n|---|---|---|")
    worst = 0.0
    for name, design in NULL_DESIGNS.items():
        alarms = false_alarms(rng, design, trials)
        low, high = wilson(alarms, trials)
        worst = max(worst, alarms / trials)
        print(f"| {name} | {alarms / trials:.1%} | {low:.1%} to {high:.1%} |", flush=True)
    print("\n| Rows | Clusters | Rise in one attack's flip rate found 80 % of the time |")
    print("|---|---|---|")
    for design, largest in POWER_DESIGNS:
        rise = rise_found(rng, design, largest, trials // 2)
        print(f"| {design.rows:,} | {design.clusters:,} | {100 * rise:.1f} points |", flush=True)
    return worst <= 0.05


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 400) else 1)
