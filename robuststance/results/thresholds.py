"""What a run's stored scores say of other thresholds, with no model."""

from __future__ import annotations

import math
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from robuststance.core import InputError, Row, labels_in
from robuststance.criterion import Criterion, ThresholdOption
from robuststance.results.schema import OperatingPoint, ThresholdCurve
from robuststance.results.stats.outcomes import Flags, Outcomes
from robuststance.results.stats.tally import Floats
from robuststance.validation import unknown

FALSE_ALARM_LIMITS = 0.01, 0.05
_THRESHOLDS = (0.001, 0.005, *(step / 100 for step in range(101)), 0.995, 0.999)
_DIGITS = 10


def criterion_at(
    outcomes: Outcomes, scored: Sequence[str], threshold: ThresholdOption, positive: Sequence[str]
) -> Criterion:
    """The run's, at another threshold. `scored` are the labels for which it holds scores."""
    old, labels = outcomes.criterion, sorted({*scored, *outcomes.classes})
    if threshold is not None and not scored:
        raise InputError(
            "--threshold needs the model's scores, and this run holds only its answers. "
            "Repeat the run with a model that gives scores."
        )
    for label in positive:
        if label not in labels:
            raise InputError(f"--positive: {unknown('label', label, labels)}")
    return replace(old, positive=tuple(positive) or old.positive).at(threshold, labels)


def decided(row: Any, criterion: Criterion, labels: Collection[str]) -> Any:
    """The row with the answers that its stored scores give."""
    row.pop("repeat_prediction", None)
    for answer, key in ("clean_prediction", "clean_scores"), ("prediction", "scores"):
        if not (scores := row.get(key)):
            continue
        row[answer] = criterion.answer(row[answer], scores)
        # Of very many labels only the highest scores are stored.
        lowest = min(scores.values())
        if len(scores) >= len(labels):
            continue
        for label in labels:
            limit = None if label in scores else criterion.threshold_of(label)
            if limit is not None and limit < lowest and _may_win(criterion, row[answer]):
                raise InputError(
                    f"The run holds only each text's {len(scores)} highest scores, too few to "
                    f"decide {label} at {limit:g}. Repeat the run with this --threshold."
                )
    return row


def _may_win(criterion: Criterion, answer: Any) -> bool:
    """A single label that reached its threshold beats every lower score."""
    return criterion.multi_label or criterion.threshold_of(answer) is None


def curves(outcomes: Outcomes, rows: Iterable[Row], one: str | None) -> list[ThresholdCurve]:
    """`one` is the positive class, where there are two."""
    labels = outcomes.criterion.positive or (
        outcomes.classes if outcomes.members is not None else [one] if one else []
    )
    if not outcomes.labelled or not labels:
        return []
    scores = _StoredScores(rows, labels)
    found = []
    for index, label in enumerate(labels):
        positive = np.array([label in labels_in(one) for one in outcomes.answers])
        positive = positive[outcomes.examples["gold"]]
        if label in scores.seen and positive.any() and not positive.all():
            found.append(scores.curve(index, positive, outcomes.criterion.threshold_of(label)))
    return found


class _StoredScores:
    """A score that was too low to be stored counts as 0, which holds above `unknown_up_to`."""

    def __init__(self, rows: Iterable[Row], labels: Sequence[str]) -> None:
        self.labels = labels
        self.seen: set[str] = set()
        self.unknown_up_to: dict[str, float] = {}
        clean, variants, owners, searched = array("d"), array("d"), array("i"), array("b")
        last, position = None, -1
        for row in rows:
            if row["id"] != last:
                last, position = row["id"], position + 1
                self.seen.update(scores := row.get("clean_scores") or {})
                clean.extend(self._of_labels(scores))
            if row["status"] == "valid" and row["kind"] == "keep" and (found := row.get("scores")):
                variants.extend(self._of_labels(found))
                owners.append(position)
                searched.append("search" in row)
        self.clean, self.variants = (np.reshape(a, (-1, len(labels))) for a in (clean, variants))
        self.owners, self.searched = np.array(owners, int), np.array(searched, bool)

    def _of_labels(self, scores: Mapping[str, float]) -> Iterator[float]:
        lowest = min(scores.values(), default=0)
        for label in self.labels:
            if label not in scores and lowest >= self.unknown_up_to.get(label, 0):
                self.unknown_up_to[label] = lowest
            yield scores.get(label, 0)

    def curve(self, index: int, positive: Flags, in_use: float | None) -> ThresholdCurve:
        clean, variants = self.clean[:, index], self.variants[:, index]
        unknown_up_to, worst = self.unknown_up_to.get(self.labels[index], -1), clean.copy()
        np.minimum.at(worst, self.owners, variants)
        untouched = np.setdiff1d(np.arange(len(clean)), self.owners[~self.searched])
        owners = np.concatenate([self.owners[~self.searched], untouched])
        attacked = np.concatenate([variants[~self.searched], clean[untouched]])
        weights, of_positive = 1 / np.bincount(owners)[owners], positive[owners]

        def shares(thresholds: Sequence[float]) -> dict[str, Any]:
            return {
                "false_alarms": _reaching(thresholds, clean[~positive]),
                "recall": _reaching(thresholds, clean[positive]),
                "attacked_recall": _reaching(thresholds, attacked, weights * of_positive),
                "worst_recall": _reaching(thresholds, worst[positive]),
            }

        def operating_point(limit: float) -> OperatingPoint:
            alarms = np.sort(clean[~positive])[::-1]
            first_too_many = max(alarms[int(limit * len(alarms) + 1e-9)], unknown_up_to)
            threshold = (math.floor(round(first_too_many * 10**_DIGITS, 3)) + 1) / 10**_DIGITS
            point: Any = {key: share for key, (share,) in shares([threshold]).items()}
            point["threshold"] = threshold if threshold <= 1 else None
            return cast(OperatingPoint, {"false_alarm_limit": limit, **point})

        thresholds = sorted(t for t in {*_THRESHOLDS, in_use or 0.0} if t > unknown_up_to or t == 1)
        curve = {
            "label": self.labels[index],
            "threshold": in_use,
            "positives": int(positive.sum()),
            "negatives": int((~positive).sum()),
            "thresholds": thresholds,
            **shares(thresholds),
            "attacked_false_alarms": _reaching(thresholds, attacked, weights * ~of_positive),
            "operating_points": [operating_point(limit) for limit in FALSE_ALARM_LIMITS],
        }
        return cast(ThresholdCurve, curve)


def _reaching(
    thresholds: Sequence[float], scores: Floats, weights: Floats | None = None
) -> list[float]:
    passed = np.searchsorted(thresholds, scores, side="right")
    at_least = np.bincount(passed, weights, len(thresholds) + 1)[::-1].cumsum()[::-1]
    return list(np.round(at_least[1:] / at_least[0], _DIGITS).tolist())
