"""How often the gate raises a false alarm, and which weaknesses and regressions it finds.

    python benchmarks/gate_simulation.py [TRIALS] [TABLE]...

The tables are ceiling_alarms, ceiling_power, alarms, new_rows, losses, stated and small. Simulated
models answer the rows and variants, and the gate's own tests judge them.
"""

import sys
from dataclasses import replace

import numpy as np
from simulated import Design, broken_further, simulate_model

from robuststance.gate.harms import excesses, harm_rates
from robuststance.gate.new_rows import rises
from robuststance.gate.regression import Margin, changes
from robuststance.results.stats.metrics import Scorer
from robuststance.results.stats.tally import total

LOSS = 15
ATTACKS = 3, 20
CEILINGS = 0.05, 0.10
FLIP_RATE, DROP = (("attacks", "attack0", figure) for figure in ("flip_rate", "drop"))
RARE_CLASS = Design(500, shares=(0.01, 0.99), error_rate=0.002, flip_rate=0.002)
SHAPES = {
    "50 independent rows": Design(50),
    "100 independent rows": Design(100),
    "200 independent rows": Design(200),
    "500 independent rows": Design(500),
    "2,773 rows of 227 targets, uneven": Design(2773, 227, skew=0.5),
    "1,300 rows that repeat 381 texts": Design(1300, 381, skew=0.7, alike=1),
    "1,000 rows of 30 targets, the largest a quarter": Design(1000, 30, skew=1),
    "1,000 rows of 30 targets, two of 115 rows": Design(1000, 30, largest=(115, 115)),
    "300 rows of 10 clusters, the largest a third": Design(300, 10, skew=1, alike=0.6),
    "500 rows, 5 of them of a rare class": RARE_CLASS,
    "30 targets; the baseline fails in bursts": Design(1000, 30, 0.5, 0, baseline_alike=0.3),
    "227 targets; the baseline fails in bursts": Design(2773, 227, 0.5, 0, baseline_alike=0.3),
    "30 targets; the new model fails in bursts": Design(1000, 30, 0.5, 0.3, baseline_alike=0),
}
SIZES = [
    (Design(200), 0.3),
    (Design(200, 30, skew=0.5), 0.5),
    (Design(1000), 0.12),
    (Design(1000, 83, skew=0.5), 0.25),
    (Design(5000), 0.06),
    (Design(5000, 417, skew=0.5), 0.12),
]


def simulate_gold(rng, design):
    return rng.permutation(np.arange(design.rows) >= design.shares[0] * design.rows).astype(int)


def simulate_pair(rng, design, rise=0.0, attacks=3):
    """The new model and its baseline. The new one's first attack flips `rise` more of the rows."""
    gold, rates = simulate_gold(rng, design), [design.flip_rate] * attacks
    return (
        simulate_model(rng, design, gold, [rates[0] + rise, *rates[1:]]),
        simulate_model(rng, design, gold, rates, design.baseline_alike),
    )


def gate_fails(new, old):
    return any(change.ground(Margin()) for change in changes(new, old, Margin()))


def figure(outcomes, path):
    value = Scorer.of(outcomes).values(total(outcomes).items())[path][0]
    return 100 * value if path == FLIP_RATE else max(value, 0)


def worsened(new, old, order, points, path=FLIP_RATE):
    """`new`, with rows broken in this order until the figure is `points` worse than `old`'s."""
    wanted, low, high = figure(old, path) + points - 1e-9, 0, len(order)
    while low < high:
        middle = (low + high) // 2
        enough = figure(broken_further(new, order[:middle]), path) >= wanted
        low, high = (low, middle) if enough else (middle + 1, high)
    return broken_further(new, order[:low])


def loss_is_caught(rng, design, *, related, spread):
    """Unless it is spread, the loss lies in the largest clusters, or in the rare class."""
    new, old = simulate_pair(rng, design)
    order, path = np.arange(design.rows), FLIP_RATE
    if spread:
        order = rng.permutation(order)
    elif design is RARE_CLASS:
        order, path = old.examples["gold"].argsort(kind="stable"), DROP
    return gate_fails(worsened(old if related else new, old, order, LOSS, path), old)


def stated_is_caught(rng, design):
    """What a pass says that it could have found, and whether a loss of that size then fails."""
    new, old = simulate_pair(rng, design)
    (change,) = (each for each in changes(new, old, Margin()) if each.path == FLIP_RATE)
    stated = change.smallest_found(Margin())
    return stated, gate_fails(worsened(new, old, rng.permutation(design.rows), stated), old)


def rise_found(rng, design, largest, trials, power=0.8):
    """Tries rises of all sizes, and reads the one found that often off a fitted logistic curve."""
    rises = np.linspace(0, largest, trials)
    found = np.array([gate_fails(*simulate_pair(rng, design, rise)) for rise in rises])
    inputs, fit = np.stack([np.ones(trials), rises], axis=1), np.zeros(2)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-inputs @ fit))
        fit += np.linalg.solve(inputs.T * chance * (1 - chance) @ inputs, (found - chance) @ inputs)
    return (np.log(power / (1 - power)) - fit[0]) / fit[1]


def over_the_ceiling(rng, design, rates, ceiling, positive=()):
    """For a model with these true flip rates: whether the pooled rate is over, and a single one."""
    model = simulate_model(rng, design, simulate_gold(rng, design), rates)
    model = replace(model, criterion=replace(model.criterion, positive=positive))
    flip_rate = Scorer.of(model).values(total(model).items())["resilience", "flip_rate"][0]
    found = excesses(harm_rates(model), lambda _: ceiling)
    return flip_rate > ceiling, any(one.is_sure for one in found)


def _rare(shares, name):
    return name, *(f"{share:.1%}" for share in shares), bool(max(shares) <= 0.05)


def ceiling_alarms(rng, trials):
    """The rule on single rates is tried at its worst, with every attack just at the ceiling.

    The pooled rate has no allowance for chance, so it is over half of the time there. The whole
    gate is tried on a model whose attacks' rates are spread evenly from 0 up to the ceiling.
    """
    titles = (f"{kind}, {count} attacks" for kind in ("Single", "Whole") for count in ATTACKS)
    yield f"A ceiling of 5 %, {trials:,} trials each", *titles

    def failures(design, lowest, count):
        rates = np.linspace(lowest, 0.05, count)
        return np.array(
            [over_the_ceiling(rng, design, rates, 0.05, ("class000",)) for _ in range(trials)]
        )

    for name, design in SHAPES.items():
        if design.baseline_alike is None:
            single = [failures(design, 0.05, count)[:, 1].mean() for count in ATTACKS]
            whole = [failures(design, 0, count).any(axis=1).mean() for count in ATTACKS]
            yield _rare([*single, *whole], name)


def ceiling_power(rng, trials):
    yield "One attack 10 points over, on 200 tested rows", *(f"{n} attacks" for n in ATTACKS)
    design = Design(200, error_rate=0)
    for ceiling in 0.01, *CEILINGS, 0.2:
        rates = ([ceiling + 0.1, *np.linspace(0, ceiling / 2, count - 1)] for count in ATTACKS)
        found = [
            np.mean([any(over_the_ceiling(rng, design, each, ceiling)) for _ in range(trials)])
            for each in rates
        ]
        holds = ceiling > max(CEILINGS) or min(found) >= 0.95
        yield f"A ceiling of {ceiling:.0%}", *(f"{share:.1%}" for share in found), holds


def alarms(rng, trials):
    yield f"Equal models, {trials:,} trials each", *(f"{count} attacks" for count in ATTACKS)
    for name, design in SHAPES.items():
        found = [
            np.mean([gate_fails(*simulate_pair(rng, design, 0, count)) for _ in range(trials)])
            for count in ATTACKS
        ]
        yield _rare(found, name)


def new_rows(rng, trials):
    """Beside these, the shared rows raise their own false alarms."""
    yield "As many new rows, equally hard", *(f"{count} attacks" for count in ATTACKS)

    def fails(design, count):
        rates = [design.flip_rate] * count
        pair = (simulate_model(rng, design, simulate_gold(rng, design), rates) for _ in range(2))
        return any(one.is_sure for one in rises(*pair, Margin(), attacks=True))

    for name, design in SHAPES.items():
        if design.baseline_alike is None:
            yield _rare([np.mean([fails(design, n) for _ in range(trials)]) for n in ATTACKS], name)


def losses(rng, trials):
    trials //= 8
    yield f"A loss of {LOSS} points, {trials} trials each", "Same model", "Other model", "Spread"
    for name, design in SHAPES.items():
        if design.rows >= 500:
            caught = [
                np.mean([loss_is_caught(rng, design, related=a, spread=b) for _ in range(trials)])
                for a, b in ((True, False), (False, False), (False, True))
            ]
            yield name, *(f"{share:.0%}" for share in caught), bool(min(caught) >= 0.95)


def stated(rng, trials):
    yield "Shape", "Smallest regression stated (median)", "A loss of that size fails"
    for name, design in SHAPES.items():
        sizes, caught = zip(
            *(stated_is_caught(rng, design) for _ in range(trials // 8)), strict=True
        )
        yield name, f"{np.median(sizes):.1f} points", f"{np.mean(caught):.0%}"


def small(rng, trials):
    yield "Rows", "Clusters", "Rise in one attack's flip rate found 80 % of the time"
    for design, largest in SIZES:
        rise = rise_found(rng, design, largest, trials // 2)
        yield f"{design.rows:,}", f"{design.clusters or design.rows:,}", f"{100 * rise:.1f} points"


def main(arguments):
    trials = int(arguments.pop(0)) if arguments and arguments[0].isdecimal() else 400
    holds = True
    for table in ceiling_alarms, ceiling_power, alarms, new_rows, losses, stated, small:
        if arguments and table.__name__ not in arguments:
            continue
        lines = table(np.random.default_rng(1), trials)
        heading = next(lines)
        print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
        for line in lines:
            print(f"| {' | '.join(line[: len(heading)])} |", flush=True)
            holds &= all(line[len(heading) :])
    return holds


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else 1)
