"""What a run's stored scores say of other thresholds, with no model."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from robuststance.core import NO_ANSWER, InputError, Row
from robuststance.criterion import Criterion, ThresholdOption, completed
from robuststance.results.schema import OperatingPoint, ThresholdCurve
from robuststance.results.stats.outcomes import Flags, Outcomes
from robuststance.results.stats.tally import Floats
from robuststance.validation import unknown

FALSE_ALARM_LIMITS = 0.01, 0.05
_THRESHOLDS = (0.001, 0.005, *(step / 100 for step in range(101)), 0.995, 0.999)
_DIGITS = 10
_STORED_DIGITS = 6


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


def decided(row: Any, criterion: Criterion, labels: Sequence[str]) -> Any:
    """The row with the answers that its stored scores give."""
    row.pop("repeat_prediction", None)
    is_exclusive = not (criterion.multi_label or criterion.otherwise)
    clean = None
    for answer, key in ("clean_prediction", "clean_scores"), ("prediction", "scores"):
        scores = completed(row.get(key) or {}, labels if is_exclusive else ())
        if _lacks_scores(row[answer], scores):
            raise InputError(
                f"--threshold needs scores, and the run holds none for the row with id "
                f"{row['id']}. Repeat the run with a model that scores every label of every text."
            )
        if scores and (label := criterion.undecided(scores, labels)):
            raise InputError(
                f"The run holds only a text's {len(scores)} highest scores, too few to decide "
                f"{label} at {criterion.threshold_of(label):g} for the row with id {row['id']}. "
                "Repeat the run with this --threshold."
            )
        if scores:
            row[answer] = criterion.answer(row[answer], scores, clean)
        clean = scores
    return row


def _lacks_scores(answer: Any, scores: Mapping[str, float]) -> bool:
    return bool(answer) and answer != NO_ANSWER and not scores


def curves(outcomes: Outcomes, rows: Iterable[Row], one: str | None) -> list[ThresholdCurve]:
    """`one` is the positive class, where there are two."""
    labels = outcomes.criterion.positive or (
        outcomes.classes if outcomes.members is not None else [one] if one else []
    )
    if not outcomes.labelled or not labels:
        return []
    scores = _StoredScores(rows, labels, outcomes.classes if one else ())
    if scores.lacking:
        return []
    found = []
    for index, label in enumerate(labels):
        positive = outcomes.has_label(label)[outcomes.examples["gold"]]
        if label in scores.seen and positive.any() and not positive.all():
            found.append(scores.curve(index, positive, outcomes.criterion.threshold_of(label)))
    return found


class _StoredScores:
    """A score that was too low to be stored counts as 0, which holds above `unknown_up_to`."""

    def __init__(self, rows: Iterable[Row], labels: Sequence[str], two: Sequence[str]) -> None:
        self.labels = labels
        self.lacking = False
        """Whether some answer came with no score at all."""
        self.seen: set[str] = set()
        self.unknown_up_to: dict[str, float] = {}
        clean, variants, owners, searched = array("d"), array("d"), array("i"), array("b")
        last, position = None, -1
        for row in rows:
            if row["id"] != last:
                last, position = row["id"], position + 1
                self.seen.update(scores := completed(row.get("clean_scores") or {}, two))
                self.lacking |= _lacks_scores(row["clean_prediction"], scores)
                clean.extend(self._of_labels(scores))
            if row["status"] == "valid" and row["kind"] == "keep" and not row.get("unread"):
                found = completed(row.get("scores") or {}, two)
                self.lacking |= _lacks_scores(row.get("prediction"), found)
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
            threshold = _just_above(float(first_too_many), np.concatenate([clean, variants]))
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


def _just_above(score: float, scores: Floats) -> float:
    """A short number that lies clear between this score and the next, however they were rounded."""
    following = scores[scores > score].min(initial=math.inf)
    for digits in range(2, _STORED_DIGITS + 1):
        threshold = (math.floor(round(score * 10.0**digits, _STORED_DIGITS)) + 1) / 10.0**digits
        if threshold < following and threshold <= 1:
            return threshold
    return round(score + 0.5 / 10.0**_STORED_DIGITS, _STORED_DIGITS + 1)


def _reaching(
    thresholds: Sequence[float], scores: Floats, weights: Floats | None = None
) -> list[float]:
    passed = np.searchsorted(thresholds, scores, side="right")
    at_least = np.bincount(passed, weights, len(thresholds) + 1)[::-1].cumsum()[::-1]
    return list(np.round(at_least[1:] / at_least[0], _DIGITS).tolist())
