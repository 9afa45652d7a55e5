"""Noticing that a model would score far better if its labels were matched another way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations
from math import comb, sqrt
from statistics import NormalDist

from robuststance.data.labels import LabelMap, label_sizes

_LEAST_GAIN = 0.2
"""In mean recall, which a model that always gives one answer cannot gain."""
_FALSE_ALARMS = 0.01
_MOST_TO_ENUMERATE = 6


def better_assignment(counts: Mapping[tuple[str, str], int], label_map: LabelMap) -> str | None:
    """The value for `--labels` that fits the answers far better than the present one, if any.

    `counts` holds the rows for each (gold, predicted) pair, both in the data's spelling.
    """
    cells = Counter({pair: count for pair, count in counts.items() if count})
    sizes = label_sizes((gold, count) for (gold, _), count in cells.items())
    if len(sizes) < 2:
        return None
    model_names = {label_map.to_data(name): name for name in label_map.model_labels or ()}
    model_names = model_names or {label: label_map.to_model.get(label, label) for label in sizes}
    if not sizes.keys() <= model_names.keys():
        return None
    recall = Counter({pair: count / sizes[pair[0]] for pair, count in cells.items()})
    best = _best_matching(sorted(sizes), sorted(model_names), recall)

    moved = [(gold, answer) for gold, answer in best.items() if gold != answer]
    gain = sum(recall[gold, answer] - recall[gold, gold] for gold, answer in moved)
    if not moved or gain / len(moved) < _LEAST_GAIN:
        return None
    won = sum(cells[pair] for pair in moved)
    lost = sum(cells[gold, gold] for gold, _ in moved)
    # A sign test, corrected for the number of swaps that were open to choose from.
    needed = NormalDist().inv_cdf(1 - _FALSE_ALARMS / comb(len(model_names), 2))
    if won - lost - 1 < needed * sqrt(won + lost):
        return None
    return ",".join(f"{gold}={model_names[answer]}" for gold, answer in sorted(best.items()))


def _best_matching(
    golds: Sequence[str], answers: Sequence[str], recall: Mapping[tuple[str, str], float]
) -> dict[str, str]:
    if len(answers) <= _MOST_TO_ENUMERATE:
        orders = permutations(answers, len(golds))
        pairings = (list(zip(golds, order, strict=True)) for order in orders)
        return dict(max(pairings, key=lambda pairs: sum(recall[pair] for pair in pairs)))
    # Greedy is exact when each class has a clear favourite, the only case worth reporting.
    matching: dict[str, str] = {}
    free = set(answers)
    seen = sorted(recall, key=lambda pair: -recall[pair])
    for gold, answer in [*seen, *((gold, gold) for gold in golds)]:
        if gold not in matching and answer in free:
            matching[gold] = answer
            free.remove(answer)
    left = [gold for gold in golds if gold not in matching]
    return matching | dict(zip(left, sorted(free), strict=False))
