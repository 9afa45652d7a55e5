"""How often the 95 % intervals hold the true figure.

    python benchmarks/interval_coverage.py [TRIALS] [ROWS]...

A simulated model is run on test sets drawn afresh. The truth is its figure on 200,000 rows.
"""

import sys
from dataclasses import replace

import numpy as np
from simulated import Design, simulate_model

from robuststance.results.stats.intervals import Bootstrap, flip_rate_interval
from robuststance.results.stats.metrics import Scorer
from robuststance.results.stats.tally import total

FIGURES = {
    "Flip rate": ("resilience", "flip_rate"),
    "One attack's": ("attacks", "attack0", "flip_rate"),
    "Any flip": ("resilience", "any_flip_rate"),
    "Drop": ("resilience", "drop"),
    "Macro F1": ("clean", "macro_f1"),
    "Accuracy": ("clean", "accuracy"),
}
MODELS = {
    "Flips 1 %, errs 2 %": Design(0, flip_rate=0.01, error_rate=0.02),
    "Flips 5 %, errs 10 %": Design(0, flip_rate=0.05, error_rate=0.1),
    "Flips 25 %, errs 20 %": Design(0, flip_rate=0.25),
    "Classes of 70, 20 and 10 %": Design(0, shares=(0.7, 0.2, 0.1)),
    "Clusters of five rows": Design(0, clusters=5),
}
"""Here `clusters` stands for the rows in each."""
LEAST = 0.93


def simulate(rng, model, rows):
    design = replace(model, rows=rows, clusters=rows // (model.clusters or 1))
    gold = rng.choice(len(model.shares), rows, p=model.shares)
    return simulate_model(rng, design, gold, [model.flip_rate] * 2)


def coverage(rng, model, rows, trials):
    """For each figure, and for a group's flip rate; and the narrowest interval met."""
    large = simulate(rng, model, 200_000)
    values = Scorer.of(large).values(total(large).items())
    truths = [values[path][0] for path in FIGURES.values()]
    covered, narrowest = [], np.inf
    for _ in range(trials):
        outcomes = simulate(rng, model, rows)
        bootstrap = Bootstrap(outcomes, Scorer.of(outcomes))
        resampled = bootstrap.resampled()
        found = [
            bootstrap.interval(bootstrap.values[path][0], resampled[path], bootstrap.support(path))
            for path in FIGURES.values()
        ]
        ends = np.array([each or [np.nan] * 2 for each in (*found, flip_rate_interval(outcomes))])
        wanted = np.array([*truths, truths[0]])
        covered.append((ends[:, 0] <= wanted) & (wanted <= ends[:, 1]))
        narrowest = min(narrowest, np.nanmin(ends[:, 1] - ends[:, 0]))
    return np.mean(covered, axis=0), narrowest


def main(trials=600, *sizes):
    headings = f"Model, {trials:,} trials each", "Rows", *FIGURES, "A group's flip rate"
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    holds = True
    for rows in sizes or (20, 100, 1000):
        rng = np.random.default_rng(rows)
        for name, model in MODELS.items():
            shares, narrowest = coverage(rng, model, rows, trials)
            cells = " | ".join(f"{100 * share:.1f}" for share in shares)
            print(f"| {name} | {rows:,} | {cells} |", flush=True)
            holds &= shares.min() >= LEAST and narrowest > 0
    return holds


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
