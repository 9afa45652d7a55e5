"""Before and after: what hardening changed, with what was trained on kept apart from the rest."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, TypedDict

from robuststance.attacks.registry import plan_attacks
from robuststance.core import Task
from robuststance.results.comparison import compare
from robuststance.results.run import Run
from robuststance.results.schema import Interval
from robuststance.spec import AttackPlan

UNSEEN_NOISE = ("drop", "ocr", "join", "split", "uppercase", "look-alike", "invisible")
"""Kinds that neither the usual attacks nor the random noise of training make."""
_GROUPS = ("seen templates", "unseen templates", "other trained attacks", "unseen attacks")
_WORDS = {"score": "score", "flip_rate": "flip rate", "sensitivity": "sensitivity"}


class Effect(TypedDict):
    """A `flip_rate` is a share; a `score` and a `sensitivity` are in points."""

    group: str
    figure: str
    before: float
    after: float
    interval: Interval
    """Of after less before, paired."""
    outcome: Literal["better", "worse", "unclear"]
    """`unclear` where the interval holds 0."""


def attack_groups(
    trained: Sequence[AttackPlan], task: Task, *, flips: bool
) -> dict[str, list[str]]:
    """The attacks to compare on, by what training saw of them. `flips`: labels have opposites."""
    names = {part.name for plan in trained for part in plan.spec.parts}
    groups: dict[str, list[str]] = {group: [] for group in _GROUPS}
    for plan in plan_attacks("default", ["spelling", *UNSEEN_NOISE], task=task):
        name = plan.name
        if plan.kind == "flip" and not flips:
            continue
        if not hasattr(plan.attack, "bank"):
            groups["other trained attacks" if name in names else "unseen attacks"].append(name)
        elif name in names:
            groups["seen templates"].append(f"{name}:bank=seen")
            groups["unseen templates"].append(f"{name}:bank=unseen")
        else:
            groups["unseen attacks"].append(f"{name}:bank=unseen")
    return {group: attacks for group, attacks in groups.items() if attacks}


def changes(before: Run, after: Run, groups: Mapping[str, Collection[str]]) -> list[Effect]:
    """The clean score, then each group's flip rate and sensitivity, where they are defined."""
    found = list(_changes(before, after, "clean", ["score"]))
    for group, attacks in groups.items():
        old, new = before.with_only(attacks), after.with_only(attacks)
        found += _changes(old, new, group, ["flip_rate", "sensitivity"])
    return found


def _changes(before: Run, after: Run, group: str, figures: Sequence[str]) -> Iterator[Effect]:
    comparison = compare([before, after])
    (pair,) = comparison.summary()["pairs"]
    after_is_first = comparison.runs[pair["first"]] is after
    part: Literal["clean", "resilience"] = "clean" if group == "clean" else "resilience"
    for figure in figures:
        old, new = (dict(run.record[part])[figure] for run in (before, after))
        if not isinstance(old, int | float) or not isinstance(new, int | float):
            continue
        difference = pair[part][figure]
        interval = difference["interval"]
        if interval and not after_is_first:
            interval = [0.0 - interval[1], 0.0 - interval[0]]
        outcome: Literal["better", "worse"] = "worse" if _is_loss(figure, old, new) else "better"
        yield {
            "group": group,
            "figure": figure,
            "before": old,
            "after": new,
            "interval": interval,
            "outcome": outcome if difference["significant"] else "unclear",
        }


def _is_loss(figure: str, before: float, after: float) -> bool:
    return after > before if figure == "flip_rate" else after < before


def in_points(change: Effect, value: float) -> float:
    return 100 * value if change["figure"] == "flip_rate" else value


def title(change: Effect) -> str:
    return f"{change['group']}, {_WORDS[change['figure']]}"


def verdict(found: Sequence[Effect]) -> str:
    """Losses come first, and are named even where they may be chance."""
    worse = [change for change in found if change["outcome"] == "worse"]
    better = [change for change in found if change["outcome"] == "better"]
    doubtful = [
        change
        for change in found
        if change["outcome"] == "unclear"
        and _is_loss(change["figure"], change["before"], change["after"])
    ]
    sentences = [
        f"{opening} {'; '.join(map(_described, listed))}."
        for opening, listed in (
            ("THE MODEL GOT WORSE:", worse),
            ("Perhaps worse, though it may be chance:", doubtful),
            ("Better:", better),
        )
        if listed
    ]
    if not better:
        sentences.append("Nothing got measurably better.")
    elif not any(change["group"].startswith("unseen") for change in better):
        sentences.append("No gain shows on unseen templates or unseen attacks.")
    return "\n".join(sentences)


def _described(change: Effect) -> str:
    before, after = in_points(change, change["before"]), in_points(change, change["after"])
    return f"{title(change)} ({before:.1f} to {after:.1f})"
