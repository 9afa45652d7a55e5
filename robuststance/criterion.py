"""How scores become an answer, and what a change of answer means for a row."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from robuststance.core import (
    NO_ANSWER,
    Answer,
    InputError,
    Kind,
    Row,
    SearchEnd,
    Status,
    as_answer,
    labels_in,
)

Scores = Mapping[str, float]
ThresholdOption = float | str | Mapping[Any, float] | None
Outcome = Literal[
    "broken", "missed", "held", "followed", "fixed", "already-wrong", "rejected", "not-applicable"
]
"""What happened to a row under one variant. A reversal is `missed` or `followed`."""

FAILURES: tuple[Outcome, ...] = ("broken", "missed")
AT_RISK: tuple[Outcome, ...] = (*FAILURES, "held", "followed")
"""A right answer was put to the test."""
OF_A_SEARCH: dict[SearchEnd, Outcome] = {
    "fooled": "broken",
    "held": "held",
    "no_moves": "held",
    "already_wrong": "already-wrong",
    "skipped": "not-applicable",
}
USUAL_THRESHOLD = 0.5
_SMALLEST_SCORE = 1e-300
_ROUNDING = 1e-9


def variant_outcome(
    kind: Kind, status: Status, was_right: bool, is_right: bool, unread: bool = False
) -> Outcome:
    """The one definition, from which every figure, example and comparison is counted."""
    if status != "valid":
        return "rejected" if status == "rejected" else "not-applicable"
    if not was_right:
        return "fixed" if is_right else "already-wrong"
    if kind == "flip":
        return "followed" if is_right else "missed"
    if not is_right:
        return "broken"
    return "not-applicable" if unread else "held"


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """Labels are in the data's spelling. With no threshold, the highest score wins."""

    multi_label: bool = False
    """An answer is the set of all labels that reach their thresholds."""
    threshold: float | None = None
    """For every label that `thresholds` does not name."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    otherwise: str | None = None
    """The answer where no label reaches its threshold."""
    positive: tuple[str, ...] = ()
    """The classes that the model is there to catch."""
    labelled: bool = True
    """Without gold labels, a variant is held to the model's own answer on the original."""
    data_labels: tuple[str, ...] = ()
    """For a multi-label model. Its other labels are held to its own answer on the original."""

    def gold(self, label: Answer, clean: Answer) -> Answer:
        """The answer that counts as right for the original, given the model's own."""
        return as_answer(label if self.labelled else clean)

    def outcome(self, row: Row) -> Outcome:
        """What happened to a row that has its predictions."""
        if row.get("spared"):
            return "not-applicable"
        if "search" in row:
            return OF_A_SEARCH[row["search"]["outcome"]]
        clean, answer = as_answer(row["clean_prediction"]), row["prediction"]
        gold = self.gold(row["label"], clean)
        expected = as_answer(row["expected"] or gold)
        is_right = answer is not None and as_answer(answer) == expected
        unread = row.get("unread", False)
        return variant_outcome(row["kind"], row["status"], clean == gold, is_right, unread)

    def at(self, given: ThresholdOption, labels: Collection[str]) -> Criterion:
        """With the thresholds of `--threshold`. `labels` are those that can be given, if known."""
        named = parse_thresholds(given)
        for label in named:
            if label is not None and labels and label not in labels:
                known = ", ".join(labels)
                raise InputError(f"--threshold: there is no label '{label}'. There are: {known}.")
        bare = named.pop(None, None)
        thresholds = {str(label): value for label, value in named.items()}
        if bare is None:
            return replace(self, thresholds={**self.thresholds, **thresholds})
        if self.threshold is not None or self.multi_label:
            return replace(self, threshold=bare, thresholds=thresholds)
        if meant := self.positive or tuple(self.thresholds):
            return replace(self, thresholds={**dict.fromkeys(meant, bare), **thresholds})
        if len(labels) > 2:
            return replace(self, threshold=bare, thresholds=thresholds)
        one, *_ = *labels, "LABEL"
        raise InputError(
            f"--threshold {bare:g}: say which label is given at that score, as in "
            f"--threshold {one}={bare:g}, or name it with --positive."
        )

    @property
    def needs_scores(self) -> bool:
        return self.threshold is not None or bool(self.thresholds)

    def threshold_of(self, label: str) -> float | None:
        return self.thresholds.get(label, self.threshold)

    def answer(self, highest: Answer, scores: Scores | None, clean: Scores | None = None) -> Answer:
        """`highest` is the model's own choice, which stands where there is no threshold.

        For a variant, `clean` holds the scores of its original.
        """
        if scores is None or not self.needs_scores:
            return highest
        answer = self._decided(self._of_the_data(scores))
        if clean is None or not self.data_labels:
            return answer
        now, before = self.other_labels(scores), self.other_labels(clean)
        if self.multi_label:
            lost = (f"without {label}" for label in before - now)
            return tuple(sorted([*answer, *(now - before), *lost]))
        return min(now - before) if now - before and answer == self.otherwise else answer

    def other_labels(self, scores: Scores) -> set[str]:
        """Those that a multi-label model gives, and that the data lacks."""
        return {*self._reached(scores)} - self._data_labels

    def undecided(self, scores: Scores, labels: Collection[str]) -> str | None:
        """One of `labels` that has no score, and whose score could change the answer."""
        most = min(scores.values(), default=1)
        if self.multi_label or self.otherwise is not None:
            # Such a model may name only the labels that it would give.
            most = min(most, USUAL_THRESHOLD)
        elif (rest := 1 - sum(scores.values())) >= 0:
            most = min(most, rest + _ROUNDING)
        limits = {label: self.threshold_of(label) for label in labels if label not in scores}
        limits.pop(self.otherwise or "", None)
        open_to = [label for label, limit in limits.items() if limit is not None and limit < most]
        # A single label that reached its threshold beats every lower score.
        is_settled = not open_to or (not self.multi_label and self._reached(scores))
        return None if is_settled else min(open_to)

    @cached_property
    def _data_labels(self) -> frozenset[str]:
        return frozenset(self.data_labels)

    def _of_the_data(self, scores: Scores) -> Scores:
        if not self.data_labels:
            return scores
        return {label: score for label, score in scores.items() if label in self._data_labels}

    def _reached(self, scores: Scores) -> list[str]:
        return [label for label in scores if self._above(label, scores) >= 0]

    def _decided(self, scores: Scores) -> Answer:
        reached = self._reached(scores)
        if not reached and self.otherwise is not None:
            return (self.otherwise,) if self.multi_label else self.otherwise
        if self.multi_label:
            return tuple(sorted(reached))
        open_to = reached or [label for label in scores if self.threshold_of(label) is None]
        return max(open_to, key=scores.__getitem__, default=NO_ANSWER)

    def is_positive(self, answer: Answer | Sequence[str]) -> bool:
        return any(label in self.positive for label in labels_in(answer))

    def is_fooled(self, expected: Answer, answer: Answer) -> bool:
        """What a search looks for: a wrong answer or, with `positive`, one on the wrong side.

        A reply that cannot be read is on neither side, and so is always wrong.
        """
        if answer == NO_ANSWER and not self.needs_scores:
            return expected != NO_ANSWER
        if self.positive:
            return self.is_positive(expected) != self.is_positive(answer)
        return answer != expected

    def holds(self, expected: Answer, answer: Answer) -> bool:
        """Whether a search has an answer to break."""
        return (answer != NO_ANSWER or expected == answer) and not self.is_fooled(expected, answer)

    def margin(self, expected: Answer, scores: Scores) -> float:
        """How far the scores are from fooling the model, in log odds; below 0 they do."""
        scores = self._of_the_data(scores)
        if self.positive:
            lead = self._lead(self.positive, scores)
            return lead if self.is_positive(expected) else -lead
        if isinstance(expected, str):
            return self._lead([expected], scores)
        sides = (self._above(label, scores) * (1 if label in expected else -1) for label in scores)
        return min(sides, default=math.inf)

    def is_close(self, scores: Scores, tolerance: float) -> bool:
        """Whether an error of `tolerance` in a score's log odds could turn the answer."""
        return any(abs(self._above(label, scores)) < tolerance for label in scores)

    def _above(self, label: str, scores: Scores) -> float:
        """How far a score is above its threshold, in log odds; minus infinity without one."""
        threshold = self.threshold_of(label)
        return -math.inf if threshold is None else _odds(scores[label]) - _odds(threshold)

    def _lead(self, labels: Collection[str], scores: Scores) -> float:
        """How firmly one of these labels is the answer."""
        ours = [label for label in scores if label in labels]
        others = [label for label in scores if label not in labels]
        limited = [label for label in scores if self.threshold_of(label) is not None]
        our_top = max((self._above(label, scores) for label in ours), default=-math.inf)
        if self.multi_label and self.otherwise not in labels:
            return our_top
        reached = [label for label in others if self._above(label, scores) >= 0]
        if our_top > -math.inf:
            return min(our_top, _log_ratio(ours, reached, scores))
        unreached = min((-self._above(label, scores) for label in limited), default=math.inf)
        if self.otherwise in labels or NO_ANSWER in labels:
            return unreached
        free = [label for label in others if label not in limited]
        return min(unreached, _log_ratio(ours, free, scores))


def completed(scores: Scores, classes: Sequence[str]) -> Scores:
    """Where one of two classes has a score, the other has the rest."""
    if len(scores) != 1 or len(classes) != 2 or scores.keys().isdisjoint(classes):
        return scores
    rest = round(1 - sum(scores.values()), 12)
    return {label: scores.get(label, rest) for label in classes}


def parse_thresholds(given: ThresholdOption) -> dict[str | None, float]:
    """By label; the key None holds one that names no label."""
    if given is None:
        return {}
    items: list[tuple[Any, Any]]
    if isinstance(given, Mapping):
        items = list(given.items())
    else:
        parts = [item.rpartition("=") for item in str(given).split(",")]
        items = [(label.strip() or None, value) for label, _, value in parts]
    try:
        found = {None if label is None else str(label): float(value) for label, value in items}
    except (TypeError, ValueError):
        found = {}
    if len(found) < len(items) or not all(0 <= value <= 1 for value in found.values()):
        raise InputError(
            "--threshold takes a score from 0 to 1, or LABEL=SCORE once for each label, as in "
            f"toxic=0.3,threat=0.1; not '{given}'."
        )
    return found


def _log(score: float) -> float:
    return math.log(max(score, _SMALLEST_SCORE))


def _odds(score: float) -> float:
    return _log(score) - _log(1 - score)


def _log_ratio(ours: Sequence[str], others: Sequence[str], scores: Scores) -> float:
    ours_best, others_best = (
        max(map(scores.__getitem__, side), default=0) for side in (ours, others)
    )
    return _log(ours_best) - _log(others_best)
