"""The figures of a run and of its groups of rows, laid out as in run.json."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from robuststance.results.intervals import Bootstrap
from robuststance.results.metrics import COUNTS, Scorer, Values, number
from robuststance.results.outcomes import SEARCH_OUTCOMES, Column, Ints, Outcomes
from robuststance.results.schema import (
    Breakdown,
    Breakdowns,
    BudgetPoint,
    Confusion,
    Figures,
    Group,
)
from robuststance.results.tally import scored, tally, total

MAX_GROUPS = 100
_MAX_CURVE_POINTS = 20
_LENGTH_EDGES = (10, 20, 40, 80, 160)
_LENGTH_NAMES = ("1-9", "10-19", "20-39", "40-79", "80-159", "160+")


class _Curve(NamedTuple):
    budget: str
    cost: str


CURVES = {
    "accuracy_by_queries": _Curve(budget="queries", cost="found_at"),
    "accuracy_by_words": _Curve(budget="words", cost="words"),
}


def run_figures(outcomes: Outcomes, scorer: Scorer) -> Figures:
    figures = _figures(scorer.values(total(outcomes)), 0, scorer)
    figures["clean"]["confusion"] = _clean_confusion(outcomes.labels, outcomes.examples)
    _add_attack_confusions(figures, outcomes)
    for name, attack in outcomes.attacks.items():
        if budget := attack["search"]:
            lines, search = outcomes.lines[name], figures["attacks"][name]["search"]
            search["accuracy_by_queries"] = _curve(lines, "accuracy_by_queries", budget)
            search["accuracy_by_words"] = _curve(lines, "accuracy_by_words", budget)
    return figures


def breakdowns(outcomes: Outcomes, scorer: Scorer) -> Breakdowns:
    labels = Column(outcomes.labels, outcomes.examples["gold"])
    lengths = Column(
        [f"{words} words" for words in _LENGTH_NAMES],
        np.searchsorted(_LENGTH_EDGES, outcomes.examples["words"], side="right"),
    )
    no_targets: Breakdown = {"groups": [], "omitted": 0}
    return {
        "label": _breakdown(outcomes, scorer, labels),
        "target": _breakdown(outcomes, scorer, outcomes.target) if outcomes.target else no_targets,
        "length": _breakdown(outcomes, scorer, lengths, by_name=False),
        "by": {
            key: _breakdown(outcomes, scorer, column, in_depth=True)
            for key, column in outcomes.by.items()
        },
    }


def _breakdown(
    outcomes: Outcomes,
    scorer: Scorer,
    column: Column,
    *,
    by_name: bool = True,
    in_depth: bool = False,
) -> Breakdown:
    sizes = np.bincount(column.codes)
    present = np.flatnonzero(sizes).tolist()
    largest = sorted(present, key=lambda code: (-sizes[code], column.names[code]))[:MAX_GROUPS]
    shown = sorted(largest, key=column.names.__getitem__) if by_name else sorted(largest)
    place = np.full(len(sizes), len(shown))
    place[shown] = np.arange(len(shown))
    values = scorer.values(tally(outcomes, place[column.codes], len(shown) + 1))

    def groups() -> Iterator[Group]:
        for index, code in enumerate(shown):
            chosen = column.codes == code
            figures = _figures(values, index, scorer)
            group = cast(Group, {"name": column.names[code], "rows": int(sizes[code]), **figures})
            examples = outcomes.examples[chosen]
            group["clean"]["confusion"] = _clean_confusion(outcomes.labels, examples)
            if in_depth:
                subset = outcomes.subset(chosen)
                _add_attack_confusions(group, subset)
                group["intervals"] = Bootstrap(subset, scorer).summary()
            yield group

    return {"groups": list(groups()), "omitted": len(present) - len(shown)}


def _figures(values: Values, index: int, scorer: Scorer) -> Figures:
    figures: dict[str, Any] = {
        "metric": "accuracy" if np.isnan(values["clean", "macro_f1"][index]) else "macro_f1",
        "clean": {},
        "attacks": {name: {"kind": attack["kind"]} for name, attack in scorer.attacks.items()},
    }
    for (*parents, figure), found in values.items():
        part = figures
        for parent in parents:
            part = part.setdefault(parent, {})
        part[figure] = int(found[index]) if figure in COUNTS else number(found.item(index))
    return cast(Figures, figures)


def _clean_confusion(labels: Sequence[str], examples: NDArray[np.void]) -> Confusion:
    return _confusion(labels, examples["gold"], examples["clean"])


def _add_attack_confusions(figures: Figures, outcomes: Outcomes) -> None:
    for name, lines in outcomes.lines.items():
        in_score = scored(lines, outcomes.attacks[name])
        if outcomes.attacks[name]["kind"] == "flip":
            expected, answered = lines["expected"][in_score], lines["prediction"][in_score]
        else:
            originals = outcomes.examples[lines["example"]]
            expected = np.where(in_score, lines["expected"], originals["gold"])
            answered = np.where(in_score, lines["prediction"], originals["clean"])
        figures["attacks"][name]["confusion"] = _confusion(outcomes.labels, expected, answered)


def _confusion(labels: Sequence[str], expected: Ints, answered: Ints) -> Confusion:
    """Over the labels that occur, so that many small groups of many classes stay small."""
    size = len(labels)
    occurs = np.bincount(expected, minlength=size) + np.bincount(answered, minlength=size) > 0
    place, used = np.cumsum(occurs) - 1, int(occurs.sum())
    cells = np.bincount(place[expected] * used + place[answered], minlength=used * used)
    return {
        "labels": [labels[code] for code in np.flatnonzero(occurs).tolist()],
        "counts": cells.reshape(used, used).tolist(),
    }


def accuracy_within(lines: NDArray[np.void], curve: str, budget: int) -> float:
    """Accuracy under a search, had it stopped at a smaller budget."""
    right = np.count_nonzero(lines["outcome"] != SEARCH_OUTCOMES["already_wrong"])
    fooled = (lines["outcome"] == SEARCH_OUTCOMES["fooled"]) & (lines[CURVES[curve].cost] <= budget)
    return round(100 * int(right - np.count_nonzero(fooled)) / len(lines), 10)


def _curve(lines: NDArray[np.void], curve: str, budget: dict[str, int]) -> list[BudgetPoint]:
    steps = np.linspace(0, budget[CURVES[curve].budget], _MAX_CURVE_POINTS + 1)
    return [
        {"budget": step, "accuracy": accuracy_within(lines, curve, step)}
        for step in sorted({round(step) for step in steps.tolist()})
    ]
