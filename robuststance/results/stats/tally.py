"""The counts behind every figure, for each group of examples.

Counts add up, so a resample of the groups is a matrix product, with no second look at the rows.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robuststance.core import NO_ANSWER, Family
from robuststance.criterion import AT_RISK, FAILURES
from robuststance.results.stats.outcomes import (
    ABSENT,
    SEARCH_OUTCOMES,
    STATUSES,
    Flags,
    Ints,
    Outcomes,
)
from robuststance.spec import AttackSpec

Floats = NDArray[np.float64]
FigurePath = tuple[str, ...]
"""Where a figure or a part stands in run.json, such as `("attacks", "swap", "drop")`."""
Counts = dict[str, Floats]
"""The first axis is the group. Those by class add (expected, answered, both) and the class."""
Tally = Iterable[tuple[FigurePath, Counts]]
"""The clean rows, each attack, then all attacks: one at a time, since many classes fill memory."""

CLEAN, OVERALL = ("clean",), ("resilience",)
FAMILY_RATES: dict[Family, str] = {
    "frame": "frames around the text",
    "rewording": "rewordings of it",
}
"""The families that have a `FAMILY_flip_rate` of their own, and what reports call them."""


class Rate(NamedTuple):
    """One count of the tally over another; `rows` counts the rows that it rests on."""

    top: str
    bottom: str
    rows: str


RATES = {
    "flip_rate": Rate("broken", "at_risk", "tested_rows"),
    "any_flip_rate": Rate("broken_rows", "tested_rows", "tested_rows"),
    **{
        f"{family}_flip_rate": Rate(f"{family}_broken", f"{family}_at_risk", f"{family}_rows")
        for family in FAMILY_RATES
    },
    "sensitivity": Rate("noticed", "reversed", "reversed_rows"),
    "evasion_rate": Rate("evaded", "caught", "caught_rows"),
    "overblock_rate": Rate("overblocked", "let_through", "let_through_rows"),
}
"""Each is a figure of every attack whose `line_flags` have its counts, and of the whole run."""
_COUNTED = {count for rate in RATES.values() for count in (rate.top, rate.bottom)}
_ROWS_BEHIND = {rate.bottom: rate.rows for rate in RATES.values() if rate.bottom != rate.rows}
_OF_DIRECTIONS = "caught", "evaded", "let_through", "overblocked"
_OF_FLIPPING = "reversed", "noticed"


def tally(outcomes: Outcomes, group: Ints, groups: int, *, by_class: bool = True) -> Tally:
    """`group` gives each example's, from 0 to `groups` - 1."""
    counter = _Counter(outcomes, group, groups, by_class and outcomes.labelled)
    gold, clean, repeat = (outcomes.examples[key] for key in ("gold", "clean", "repeat"))
    every, right = np.arange(len(gold)), outcomes.right
    clean_counts = {
        "rows": np.ones(len(gold)),
        "aimed_rows": outcomes.aimed,
        "right_rows": right & outcomes.aimed,
        "correct": right,
        "no_answer": clean == outcomes.code(NO_ANSWER),
        "truncated": outcomes.examples["truncated"],
        "repeated": repeat != ABSENT,
        "changed_on_repeat": (repeat != ABSENT) & (repeat != clean),
    }
    answers = counter.by_class(every, gold, clean, clean_counts["rows"])
    yield CLEAN, {**counter.sums(clean_counts), "answers": answers}

    # The overall figures that follow from these are stated even where no attack gives them.
    always = ["valid", "at_risk", "broken", *_OF_FLIPPING]
    if outcomes.criterion.positive:
        always += _OF_DIRECTIONS
    pooled: Counts = {key: np.zeros(len(gold), np.intc) for key in always}
    for name, attack in outcomes.attacks.items():
        example = outcomes.lines[name]["example"]
        of_rows = {
            key: np.bincount(example, flags, len(gold)).astype(np.intc)
            for key, flags in line_flags(outcomes, name).items()
        }
        for key, values in _overall_share(attack, of_rows).items():
            pooled[key] = pooled.get(key, 0) + values
        counts = counter.sums({**of_rows, "covered": of_rows["valid"] > 0})
        of_rows.clear()
        if attack.search:
            counts["tested_rows"] = counts["fooled"] + counts["held"]
        yield ("attacks", name), counts | dict(_score_counts(outcomes, name, counter))

    yield OVERALL, counter.sums({**pooled, "unbroken": right & (pooled["broken"] == 0)})


def _overall_share(attack: AttackSpec, counts: Mapping[str, Any]) -> dict[str, Any]:
    """What an attack adds to the counts of the whole run."""
    if not attack.is_pooled:
        return {key: counts[key] for key in _OF_FLIPPING if key in counts}
    share = {key: counts[key] for key in counts if key in _COUNTED or key == "valid"}
    if attack.family in FAMILY_RATES:
        share |= {f"{attack.family}_{key}": counts[key] for key in ("at_risk", "broken")}
    return share


def total(outcomes: Outcomes) -> dict[FigurePath, Counts]:
    return dict(tally(outcomes, np.zeros(len(outcomes.examples), np.intp), 1))


def mix(weights: Floats, counts: Counts) -> Counts:
    """For each row of `weights`, the sum of the groups, each taken that many times."""
    columns = [values.reshape(len(values), -1) for values in counts.values()]
    stacked = np.hstack(columns)
    # Most classes are never touched by an attack; one product reads the weights once.
    used = stacked.any(axis=0)
    mixed = np.zeros((stacked.shape[1], len(weights)))
    mixed[used] = stacked[:, used].T @ weights.T
    sums = np.split(mixed.T, np.cumsum([column.shape[1] for column in columns])[:-1], axis=1)
    return {
        key: found.reshape(len(weights), *counts[key].shape[1:])
        for key, found in zip(counts, sums, strict=True)
    }


def scored(lines: NDArray[np.void], attack: AttackSpec) -> Flags:
    """The lines whose variant enters the attack's score."""
    counted = lines["status"] == STATUSES["valid"]
    if attack.scores_rejected and attack.kind == "keep":
        counted |= lines["status"] == STATUSES["rejected"]
    return np.asarray(counted & (lines["prediction"] != ABSENT))


def line_flags(outcomes: Outcomes, name: str) -> dict[str, NDArray[Any]]:
    """What each of an attack's lines adds to each count."""
    attack, lines = outcomes.attacks[name], outcomes.lines[name]
    example = lines["example"]
    flags = {status: lines["status"] == code for status, code in STATUSES.items()}
    at_risk, broken = outcomes.ended(name, *AT_RISK), outcomes.ended(name, *FAILURES)
    tried = flags["valid"] & (lines["unread"] == 0)
    if attack.search:
        flags |= {key: lines["outcome"] == code for key, code in SEARCH_OUTCOMES.items()}
        flags["queries"] = np.where(flags["fooled"] | flags["held"], lines["queries"], 0)
        flags["words"] = np.where(flags["fooled"], lines["words"], 0)
        tried = at_risk
    flags |= {
        "scored": scored(lines, attack),
        "at_risk": at_risk,
        "broken": broken,
        "fixed": outcomes.ended(name, "fixed"),
        "no_answer": lines["prediction"] == outcomes.code(NO_ANSWER),
        "truncated": lines["cut"] != 0,
        "unread": lines["unread"] != 0,
        "broken_by_truncation": broken & (lines["pushed_out"] != 0),
    }
    if attack.kind == "flip":
        flags |= {"reversed": at_risk, "noticed": at_risk & ~broken}
    elif outcomes.criterion.positive:
        catches = outcomes.catches
        positive, caught = (catches[outcomes.examples[key]][example] for key in ("gold", "clean"))
        turned = flags["valid"] & (catches[lines["prediction"]] != caught)
        flags["caught"] = tried & positive & caught
        flags["let_through"] = tried & ~positive & ~caught
        flags["evaded"] = flags["caught"] & turned
        flags["overblocked"] = flags["let_through"] & turned
    return flags


def _score_counts(outcomes: Outcomes, name: str, counter: _Counter) -> Iterator[tuple[str, Floats]]:
    """A flipping attack's own answers; for any other, how it changes the clean test set's."""
    attack, lines = outcomes.attacks[name], outcomes.lines[name]
    # Every example weighs the same, however many variants a replayed file gives it. The empty
    # draws that pad it to another example's number must not water its own variants down.
    tried = (lines["status"] != STATUSES["not_applicable"]) | bool(attack.search)
    variants = np.maximum(np.bincount(lines["example"], tried)[lines["example"]], 1)
    chosen = scored(lines, attack)
    if attack.kind == "keep":
        chosen &= lines["prediction"] != outcomes.examples["clean"][lines["example"]]
    lines, weight = lines[chosen], 1 / variants[chosen]
    example, expected, prediction = lines["example"], lines["expected"], lines["prediction"]
    correct = expected == prediction
    if attack.kind == "flip":
        yield "rows", counter.sum(example, weight)
        yield "correct", counter.sum(example, weight * correct)
        yield "answers", counter.by_class(example, expected, prediction, weight)
        return
    gold, clean = (outcomes.examples[key][example] for key in ("gold", "clean"))
    right = outcomes.right[example]
    for prefix, share in ("", weight), ("partial_", weight * right):
        change = counter.by_class(example, expected, prediction, share)
        change -= counter.by_class(example, gold, clean, share)
        yield f"{prefix}answers", change
        yield f"{prefix}correct", counter.sum(example, share * correct - share * right)


class _Counter:
    def __init__(self, outcomes: Outcomes, group: Ints, groups: int, by_class: bool) -> None:
        self.group, self.groups = group.astype(np.intp, copy=False), groups
        self.classes = len(outcomes.classes) if by_class else 0
        self.members = outcomes.members

    def sum(self, example: Ints, weights: Floats) -> Floats:
        return np.bincount(self.group[example], weights, self.groups).astype(float)

    def sums(self, of_rows: dict[str, NDArray[Any]]) -> Counts:
        behind = {rows: of_rows[key] != 0 for key, rows in _ROWS_BEHIND.items() if key in of_rows}
        if "broken" in of_rows:
            behind["broken_rows"] = of_rows["broken"] != 0
        return {
            key: np.bincount(self.group, values.astype(float), self.groups).astype(float)
            for key, values in (of_rows | behind).items()
        }

    def by_class(self, example: Ints, expected: Ints, answered: Ints, weights: Floats) -> Floats:
        """How often each class is expected, is answered, and is both."""
        found = np.zeros((self.groups, 3, self.classes))
        for index, (line, label) in enumerate(self._labels(expected, answered)):
            np.add.at(found[:, index], (self.group[example[line]], label), weights[line])
        return found

    def _labels(self, expected: Ints, answered: Ints) -> Iterator[tuple[Ints, ...]]:
        if not self.classes:
            return
        if self.members is not None:
            wanted, given = self.members[expected], self.members[answered]
            yield from map(np.nonzero, (wanted, given, wanted & given))
            return
        for codes in expected, answered, np.where(expected == answered, expected, ABSENT):
            line = np.flatnonzero((codes >= 0) & (codes < self.classes))
            yield line, codes[line]
