"""How often the interval at which `--within` stops holds the true flip rate.

    python benchmarks/stopping_coverage.py [TRIALS]

Each trial draws a new file, and looks at it in random order as often as a run does. The truth is
the flip rate on 400,000 rows, so it is that of such files in general and not of the one drawn.
"""

import sys
from dataclasses import replace

import numpy as np
from simulated import Design, broken_further, simulate_model

from robuststance.core import Example
from robuststance.engine.job import make_shards
from robuststance.engine.stopping import LOOK_GROWTH, StoppingRule
from robuststance.plan.plan import REPEATED_LOOKS_Z
from robuststance.results.stats.intervals import flip_rate_interval

ROWS = 6000
POINTS = 2
RARE = 2
MODELS = {
    "Flips 20 %": Design(ROWS, flip_rate=0.2, error_rate=0.1),
    "Flips 5 %": Design(ROWS, flip_rate=0.05, error_rate=0.1),
    "Flips 1 %": Design(ROWS, flip_rate=0.01, error_rate=0.1),
    "Flips 10 %, clusters of 10 rows": Design(ROWS, clusters=ROWS // 10),
    "Flips 10 %, clusters of 100 rows": Design(ROWS, clusters=ROWS // 100),
    "Flips 2 %, and all of a class of 2 %": Design(ROWS, shares=(0.8, 0.18, 0.02), flip_rate=0.02),
}


def simulate(rng, model, rows):
    design = replace(model, rows=rows, clusters=model.clusters and model.clusters * rows // ROWS)
    gold = rng.choice(len(model.shares), rows, p=model.shares)
    outcomes = simulate_model(rng, design, gold, [model.flip_rate])
    return replace(broken_further(outcomes, gold == RARE), z=REPEATED_LOOKS_Z)


def stopped(rng, outcomes, looks):
    rule, place = StoppingRule(POINTS), rng.permutation(ROWS)
    for rows in looks:
        if rule.is_met(seen := outcomes.subset(place < rows)):
            break
    return rule.rows, *flip_rate_interval(seen)


def main(trials=1000):
    shards = make_shards([Example(n, "", "") for n in range(ROWS)], {}, growth=LOOK_GROWTH)
    looks = np.cumsum([len(shard.examples) for shard in shards])
    print(f"| Model, {trials:,} trials each | Rows used, median | Covered |\n|---|---|---|")
    rng, holds = np.random.default_rng(0), True
    for name, model in MODELS.items():
        large = simulate(rng, model, 400_000)
        truth = (large.lines["attack0"]["prediction"] != large.examples["gold"])[large.right].mean()
        runs = [stopped(rng, simulate(rng, model, ROWS), looks) for _ in range(trials)]
        rows, low, high = np.transpose(runs)
        covered = np.mean((low <= truth) & (truth <= high))
        print(f"| {name} | {np.median(rows):,.0f} | {100 * covered:.1f} % |", flush=True)
        holds &= covered >= 0.95
    return holds


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
