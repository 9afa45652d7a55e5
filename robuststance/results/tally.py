"""The counts behind every figure, for each group of examples.

Counts add up, so a resample of the groups is a matrix product, with no second look at the rows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from robuststance.core import NO_ANSWER, AttackSettings
from robuststance.results.outcomes import ABSENT, SEARCH_OUTCOMES, STATUSES, Flags, Ints, Outcomes

Floats = NDArray[np.float64]
Counts = dict[str, Floats]
"""The first axis is the group. `answers` and `partial` add (expected, answered, both) and class."""
Tally = dict[str | None, Counts]
"""By attack; None holds the counts of the clean test set."""


def is_summed(attack: AttackSettings) -> bool:
    """Resilience is over the attacks that keep the label, searches aside."""
    return attack["kind"] == "keep" and not attack["search"]


def tally(outcomes: Outcomes, group: Ints, groups: int) -> Tally:
    """`group` gives each example's, from 0 to `groups` - 1."""
    examples = _Counter(group, groups, outcomes.classes)
    gold, clean, repeat = (outcomes.examples[field] for field in ("gold", "clean", "repeat"))
    answers = examples.answers(gold, clean, np.ones(len(gold)))
    held = outcomes.right
    counts: Tally = {}
    for name, lines in outcomes.lines.items():
        counts[name] = dict(_attack_counts(outcomes, name, examples, answers))
        if is_summed(outcomes.attacks[name]):
            held[lines["example"][missed(lines)]] = False
    counts[None] = {
        "answers": answers,
        "held": examples.sum(held),
        "no_answer": examples.sum(clean == outcomes.code(NO_ANSWER)),
        "repeated": examples.sum(repeat != ABSENT),
        "wavered": examples.sum((repeat != ABSENT) & (repeat != clean)),
    }
    return counts


def total(outcomes: Outcomes) -> Tally:
    return tally(outcomes, np.zeros(len(outcomes.examples), np.intp), 1)


def mix(weights: Floats, counts: Tally) -> Tally:
    """For each row of `weights`, the sum of the groups, each taken that many times."""
    mixed: Tally = {}
    for name, part in counts.items():
        # One product for all of an attack's counts reads the weights once.
        columns = [values.reshape(len(values), -1) for values in part.values()]
        ends = np.cumsum([column.shape[1] for column in columns])
        sums = np.split(weights @ np.hstack(columns), ends[:-1], axis=1)
        mixed[name] = {
            key: found.reshape(-1, *part[key].shape[1:])
            for key, found in zip(part, sums, strict=True)
        }
    return mixed


def combine(operation: Callable[[Floats, Floats], Floats], first: Tally, second: Tally) -> Tally:
    return {
        name: {key: operation(values, second[name][key]) for key, values in part.items()}
        for name, part in first.items()
    }


def missed(lines: NDArray[np.void]) -> Flags:
    """The valid variants that were answered wrongly."""
    wrong = lines["prediction"] != lines["expected"]
    return np.asarray((lines["status"] == STATUSES["valid"]) & wrong)


def scored(lines: NDArray[np.void], attack: AttackSettings) -> Flags:
    """The lines whose variant enters the attack's score."""
    counted = lines["status"] == STATUSES["valid"]
    if attack["scores_rejected"] and attack["kind"] == "keep":
        counted |= lines["status"] == STATUSES["rejected"]
    return np.asarray(counted & (lines["prediction"] != ABSENT))


class _Counter:
    def __init__(self, group: Ints, groups: int, classes: int) -> None:
        self.group, self.groups, self.classes = group.astype(np.intp, copy=False), groups, classes

    def at(self, positions: Ints) -> _Counter:
        return _Counter(self.group[positions], self.groups, self.classes)

    def sum(self, values: Flags | Ints) -> Floats:
        return np.bincount(self.group, values, self.groups).astype(float)

    def answers(self, expected: Ints, answered: Ints, weights: Floats) -> Floats:
        """How often each class is expected, is answered, and is both."""
        is_class = (answered >= 0) & (answered < self.classes)
        parts = [
            (expected, weights),
            (np.where(is_class, answered, 0), weights * is_class),
            (expected, weights * (expected == answered)),
        ]
        size = self.groups * self.classes
        cells = [np.bincount(self.group * self.classes + c, w, size) for c, w in parts]
        return np.stack([cell.reshape(self.groups, -1) for cell in cells], axis=1).astype(float)


def _attack_counts(
    outcomes: Outcomes, name: str, examples: _Counter, clean_answers: Floats
) -> Iterator[tuple[str, Floats]]:
    attack, lines = outcomes.attacks[name], outcomes.lines[name]
    example, expected, prediction = lines["example"], lines["expected"], lines["prediction"]
    gold, clean = outcomes.examples["gold"][example], outcomes.examples["clean"][example]
    counter = examples.at(example)
    right, valid = gold == clean, lines["status"] == STATUSES["valid"]
    in_score = scored(lines, attack)

    for status, code in STATUSES.items():
        yield status, counter.sum(lines["status"] == code)
    yield "covered", examples.sum(np.bincount(example[valid], minlength=len(examples.group)) > 0)
    yield "scored", counter.sum(in_score)
    yield "at_risk", counter.sum(right & valid)
    yield "broken", counter.sum(right & missed(lines))
    yield "fixed", counter.sum(~right & valid & (prediction == expected))
    yield "no_answer", counter.sum(prediction == outcomes.code(NO_ANSWER))
    yield "truncated", counter.sum(lines["cut"] != 0)

    # Every example weighs the same, however many variants a replayed file gives it. The empty
    # draws that pad it to another example's number must not water its own variants down.
    tried = (lines["status"] != STATUSES["not_applicable"]) | bool(attack["search"])
    weight = in_score / np.maximum(np.bincount(example, tried)[example], 1)
    if attack["kind"] == "flip":
        yield "answers", counter.answers(expected, prediction, weight)
    else:
        for key, share in ("answers", weight), ("partial", weight * right):
            change = counter.answers(expected, prediction, share)
            yield key, clean_answers + (change - counter.answers(gold, clean, share))

    if attack["search"]:
        for outcome, code in SEARCH_OUTCOMES.items():
            yield outcome, counter.sum(lines["outcome"] == code)
        searched = np.isin(lines["outcome"], [SEARCH_OUTCOMES["fooled"], SEARCH_OUTCOMES["held"]])
        yield "queries", counter.sum(lines["queries"] * searched)
        yield "words", counter.sum(lines["words"] * (lines["outcome"] == SEARCH_OUTCOMES["fooled"]))
