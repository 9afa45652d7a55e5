"""What a baseline protects beyond its own variants: new rows, and answers without labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from robuststance.gate.evidence import Share, Trials, shares
from robuststance.gate.harms import (
    Excess,
    Rates,
    Subject,
    SubjectTrials,
    attack_trials,
    corrected,
    error_trials,
    excesses,
    rates_of,
    truncation_trials,
)
from robuststance.gate.regression import Margin
from robuststance.results.run import Run
from robuststance.results.schema import RuleResult
from robuststance.results.stats.outcomes import Outcomes

MOVED = 0.10
"""The share of clean answers that may differ from the baseline's, where there are no labels."""
_CAUTION = 3
"""The shared rows are tested too, and the two tests' false alarms add up."""
_NAMED = 3


def held_to_level(
    added: Outcomes, baseline: Outcomes, margin: Margin, *, attacks: bool
) -> Iterator[RuleResult]:
    """`attacks` is whether the variants of the added rows can be compared with the baseline's."""
    found = [one for one in rises(added, baseline, margin, attacks=attacks) if one.is_sure]
    for one in found[:_NAMED]:
        level = one.limit - margin.tolerance / 100
        message = f"On the new rows, {one.subject.told(one.share)}. The baseline had {level:.1%}."
        yield RuleResult(f"new rows keep the level of {one.subject.key}", False, message)
    if not found:
        message = f"None of their rates is surely worse, on {len(added.examples):,} rows."
        yield RuleResult("new rows keep the baseline's level", True, message)


def rises(added: Outcomes, baseline: Outcomes, margin: Margin, *, attacks: bool) -> list[Excess]:
    def trials(outcomes: Outcomes) -> SubjectTrials:
        attacked = attack_trials(outcomes) if attacks else ()
        return chain(error_trials(outcomes), truncation_trials(outcomes), attacked)

    ours = dict(trials(added))
    now, before = rates_of(iter(ours.items()), added), Rates()
    for subject, theirs in trials(baseline):
        if subject.label is not None:
            before |= rates_of(iter([(subject, theirs)]), baseline)
        elif len(theirs.example):
            before[subject] = _in_the_mix_of(ours[subject], added, theirs, baseline)
    over = [
        Excess(subject, share, limit, _CAUTION * share.p_above_share(level))
        for subject, share in now.items()
        # A class that the baseline never tested is held to its level over all classes.
        if (level := before.get(subject) or before.get(subject._replace(label=None)))
        and share.rate > (limit := level.rate + margin.tolerance / 100)
    ]
    return corrected(over, now)


def _in_the_mix_of(ours: Trials, added: Outcomes, theirs: Trials, baseline: Outcomes) -> Share:
    """The baseline's rate with each class as common as in the new rows, since some are harder."""
    counts = dict(zip(added.answers, np.bincount(ours.group).tolist(), strict=False))
    wanted = np.array([counts.get(answer, 0) for answer in baseline.answers])
    weights = wanted[theirs.group] / np.bincount(theirs.group)[theirs.group]
    scaled = weights / weights.mean() if weights.any() and baseline.members is None else None
    return shares(theirs.ungrouped(), baseline.clusters, scaled)[0]


def answers_stay(new: Outcomes, old: Outcomes, margin: Margin) -> RuleResult:
    """Without labels, the baseline's answers stand in for them. The two runs share their ids."""
    answers = list(dict.fromkeys([*old.answers, *new.answers]))
    place = {answer: code for code, answer in enumerate(answers)}
    given = np.array([place[answer] for answer in new.answers])[new.examples["clean"]]
    examples = old.examples.copy()
    examples["clean"][examples["id"].argsort()] = given[new.examples["id"].argsort()]
    judged = replace(old, answers=answers, examples=examples)
    limit = max(MOVED, margin.tolerance / 100)
    found = excesses(rates_of(error_trials(judged), judged), lambda _: limit)
    name, moved = "its clean answers stay", 1 - judged.right.mean()
    message = f"{moved:.1%} of its answers to the unchanged texts differ from the baseline's."
    if worst := next((one for one in found if one.is_sure), None):
        if worst.subject.label is not None:
            message += f" So do {worst.share.rate:.1%} of those that were {worst.subject.label}."
        message += " Without labels none can be called better: add labels, or save a new baseline."
    return RuleResult(name, worst is None, message, float(moved))


def other_labels_stay(new: Run, old: Run, margin: Margin) -> Iterator[RuleResult]:
    """The same, for those labels of a multi-label model that no row has."""
    if not (new.spec.criterion.data_labels and old.spec.criterion.data_labels):
        return
    now, before = (
        {
            row["id"]: run.spec.criterion.other_labels(row.get("clean_scores", {}))
            for row in run.iter_rows()
        }
        for run in (new, old)
    )
    differing = [now[number] ^ before[number] for number in new.outcomes.examples["id"].tolist()]
    moved = Trials(np.arange(len(now)), np.zeros(len(now), int), np.array([*map(bool, differing)]))
    rates = {Subject("error"): shares(moved, new.outcomes.clusters)[0]}
    for found in excesses(rates, lambda _: max(MOVED, margin.tolerance / 100)):
        labels = ", ".join(sorted(set().union(*differing)))
        message = (
            f"{found.share.rate:.1%} of its answers to the unchanged texts differ from the "
            f"baseline's in {labels}, which no row has. Add such rows, or save a new baseline."
        )
        yield RuleResult("its other labels stay", not found.is_sure, message, found.share.rate)
