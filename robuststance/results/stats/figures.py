"""The figures of a run and of its groups of rows, laid out as in run.json."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from robuststance.results.schema import Breakdown, Breakdowns, BudgetPoint, Figures, Group
from robuststance.results.stats.confusion import attack_confusion, clean_confusion
from robuststance.results.stats.intervals import Bootstrap, rate_intervals
from robuststance.results.stats.metrics import COUNTS, Scorer, Values, number
from robuststance.results.stats.outcomes import SEARCH_OUTCOMES, Grouping, Outcomes
from robuststance.results.stats.tally import OVERALL, tally, total
from robuststance.spec import SearchSpec

MAX_GROUPS = 100
_WORST_OF_THE_REST = 20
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
    figures = _figures(scorer.values(total(outcomes).items()), 0, scorer)
    _add_confusions(figures, outcomes)
    for name, attack in outcomes.attacks.items():
        if (budget := attack.search) and outcomes.labelled:
            search = figures["attacks"][name]["search"]
            search["accuracy_by_queries"] = _curve(outcomes, name, "accuracy_by_queries", budget)
            search["accuracy_by_words"] = _curve(outcomes, name, "accuracy_by_words", budget)
    return figures


def breakdowns(outcomes: Outcomes, scorer: Scorer) -> Breakdowns:
    no_targets: Breakdown = {"groups": [], "omitted": 0}
    return {
        "label": _breakdown(outcomes, scorer, outcomes.by_label)
        if outcomes.members is None
        else {"groups": list(label_groups(outcomes)), "omitted": 0},
        "target": _breakdown(outcomes, scorer, outcomes.target) if outcomes.target else no_targets,
        "length": _breakdown(outcomes, scorer, by_length(outcomes), by_name=False),
        "by": {
            key: _breakdown(outcomes, scorer, grouping, in_depth=True)
            for key, grouping in outcomes.by.items()
        },
    }


def by_length(outcomes: Outcomes) -> Grouping:
    return Grouping(
        [f"{words} words" for words in _LENGTH_NAMES],
        np.searchsorted(_LENGTH_EDGES, outcomes.examples["words"], side="right"),
    )


def label_groups(outcomes: Outcomes) -> Iterator[Group]:
    """Each label of multi-label rows, as one decision that is made on every row."""
    everyone = np.zeros(len(outcomes.examples), np.intp)
    for label in outcomes.classes:
        decisions = outcomes.of_label(label)
        scorer = Scorer.of(decisions)
        figures = _figures(scorer.values(total(decisions).items()), 0, scorer)
        (intervals,) = rate_intervals(decisions, everyone, 1)
        yield {"name": label, "rows": outcomes.counts[label], **figures, "intervals": intervals}


def _breakdown(
    outcomes: Outcomes,
    scorer: Scorer,
    grouping: Grouping,
    *,
    by_name: bool = True,
    in_depth: bool = False,
) -> Breakdown:
    sizes = np.bincount(grouping.codes)
    shown = sorted(_listed(outcomes, grouping), key=grouping.names.__getitem__ if by_name else int)
    place = np.full(len(sizes), len(shown))
    place[shown] = np.arange(len(shown))
    grouped = outcomes, place[grouping.codes], len(shown) + 1
    values, rates = scorer.values(tally(*grouped)), [] if in_depth else rate_intervals(*grouped)

    def groups() -> Iterator[Group]:
        for index, code in enumerate(shown):
            chosen = grouping.codes == code
            figures = _figures(values, index, scorer)
            group = cast(Group, {"name": grouping.names[code], "rows": int(sizes[code]), **figures})
            if in_depth:
                subset = outcomes.subset(chosen)
                _add_confusions(group, subset)
                group["intervals"] = Bootstrap(subset, scorer).summary()
            else:
                if outcomes.has_confusions:
                    group["clean"]["confusion"] = clean_confusion(outcomes, chosen)
                group["intervals"] = rates[index]
            yield group

    return {"groups": list(groups()), "omitted": int(np.count_nonzero(sizes)) - len(shown)}


def _listed(outcomes: Outcomes, grouping: Grouping) -> list[int]:
    """All the groups or, of very many, the largest and the most harmed of the others."""
    sizes = np.bincount(grouping.codes)
    present = np.flatnonzero(sizes).tolist()
    largest = sorted(present, key=lambda code: (-sizes[code], grouping.names[code]))
    if len(largest) <= MAX_GROUPS:
        return largest
    counts = tally(outcomes, grouping.codes, len(sizes), by_class=False)
    broken = next(found["broken_rows"] for part, found in counts if part == OVERALL)
    harmed = (code for code in largest[MAX_GROUPS:] if broken[code])
    worst = sorted(harmed, key=lambda code: -(broken[code] ** 2) / sizes[code])
    return largest[:MAX_GROUPS] + worst[:_WORST_OF_THE_REST]


def _figures(values: Values, index: int, scorer: Scorer) -> Figures:
    by_accuracy = np.isnan(values["clean", "macro_f1"][index]) and not scorer.multi_label
    figures: dict[str, Any] = {
        "metric": "accuracy" if by_accuracy and scorer.labelled else "macro_f1",
        "clean": {},
        "attacks": {
            name: {"kind": attack.kind, "family": attack.family}
            for name, attack in scorer.attacks.items()
        },
    }
    for (*parents, figure), found in values.items():
        part = figures
        for parent in parents:
            part = part.setdefault(parent, {})
        part[figure] = round(found[index]) if figure in COUNTS else number(found.item(index))
    harmful = {
        name: (found["flip_rate"], found["broken"])
        for name, found in figures["attacks"].items()
        if scorer.attacks[name].is_pooled and found["broken"]
    }
    figures["worst_attack"] = max(harmful, key=harmful.__getitem__, default=None)
    return cast(Figures, figures)


def _add_confusions(figures: Figures, outcomes: Outcomes) -> None:
    if outcomes.has_confusions:
        figures["clean"]["confusion"] = clean_confusion(outcomes)
        for name, attack in figures["attacks"].items():
            attack["confusion"] = attack_confusion(outcomes, name)


def accuracy_within(outcomes: Outcomes, name: str, curve: str, budget: int) -> float:
    """Accuracy under a search, had it stopped at a smaller budget."""
    lines = outcomes.lines[name]
    fooled = (lines["outcome"] == SEARCH_OUTCOMES["fooled"]) & (lines[CURVES[curve].cost] <= budget)
    return round(100 * float(np.mean(outcomes.right[lines["example"]] & ~fooled)), 10)


def _curve(outcomes: Outcomes, name: str, curve: str, budget: SearchSpec) -> list[BudgetPoint]:
    steps = np.linspace(0, getattr(budget, CURVES[curve].budget), _MAX_CURVE_POINTS + 1)
    return [
        {"budget": step, "accuracy": accuracy_within(outcomes, name, curve, step)}
        for step in sorted({round(step) for step in steps.tolist()})
    ]
