"""The formulas. Each works on many groups or resamples at once, and gives NaN where undefined."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from robuststance.results.stats.outcomes import SEARCH_OUTCOMES, STATUSES, Flags, Outcomes
from robuststance.results.stats.tally import (
    CLEAN,
    OVERALL,
    RATES,
    Counts,
    FigurePath,
    Floats,
    Rate,
    Tally,
)
from robuststance.spec import AttackSpec

Values = dict[FigurePath, Floats]

_ATTACK_COUNTS = (
    *STATUSES,
    *("tested_rows", "broken", "fixed", "no_answer", "truncated", "unread", "broken_by_truncation"),
)
COUNTS = frozenset({*_ATTACK_COUNTS, *SEARCH_OUTCOMES, "right_rows", "broken_rows"})
SIGNED = {"relative": "drop", "partial": "partial_drop"}
"""The signed figure behind each kind of resilience."""
_NONE = 1e-9
"""Sums of weights can leave a rounding error where there is nothing."""


def is_share(figure: str) -> bool:
    """From 0 to 1; the other figures are counts, means or points."""
    return figure.endswith("_rate") or figure in ("coverage", "correctness")


def rates_of(part: FigurePath, counts: Counts) -> dict[str, Rate]:
    """Those that this part of a run has."""
    return {
        figure: rate
        for figure, rate in RATES.items()
        if rate.top in counts and (part == OVERALL or figure != "any_flip_rate")
    }


def ratio(top: Floats, bottom: Floats) -> Floats:
    return np.where(bottom > _NONE, top / np.maximum(bottom, _NONE), np.nan)


def class_f1(answers: Floats) -> Floats:
    return 100 * ratio(2 * answers[:, 2], answers[:, 0] + answers[:, 1])


def macro_f1(answers: Floats) -> Floats:
    """Over the classes that are expected somewhere; any other answer is simply wrong."""
    present = answers[:, 0] > _NONE
    return ratio(np.where(present, class_f1(answers), 0).sum(axis=1), present.sum(axis=1))


def has_one_class(answers: Floats) -> Flags:
    return np.asarray((answers[:, 0] > _NONE).sum(axis=1) < 2)


def majority(answers: Floats) -> Floats:
    """The answers of a model that always names the commonest class."""
    expected = answers[:, 0]
    chosen = np.arange(expected.shape[1]) == expected.argmax(axis=1, keepdims=True)
    rows = expected.sum(axis=1, keepdims=True)
    return np.stack([expected, np.where(chosen, rows, 0), np.where(chosen, expected, 0)], axis=1)


def potency(correctness: float, scores: list[float]) -> float:
    """How much an attack costs the models that have these scores under it."""
    return correctness * (100 - sum(scores) / len(scores))


@dataclass(frozen=True)
class Scorer:
    attacks: Mapping[str, AttackSpec]
    positive: int | None = None
    """The class of binary F1."""
    multi_label: bool = False
    labelled: bool = True
    one_class: bool | None = None
    """Fixes the metric; otherwise each group gets accuracy if it holds one class."""

    @classmethod
    def of(cls, outcomes: Outcomes, positive_label: str | None = None) -> Scorer:
        positive = None if positive_label is None else outcomes.code(positive_label)
        return cls(outcomes.attacks, positive, outcomes.members is not None, outcomes.labelled)

    def like(self, clean: Counts) -> Scorer:
        """For resamples of these rows, which must not change the metric by losing a class."""
        return replace(self, one_class=bool(has_one_class(clean["answers"])[0]))

    def values(self, tally: Tally, validity: Mapping[str, Floats] | None = None) -> Values:
        """`validity` is the share of some attacks' scored variants that an audit found valid."""
        parts: dict[FigurePath, Counts] = {}
        for part, counts in tally:
            if part == CLEAN:
                clean = counts
                parts[part] = self._clean(counts)
            elif part == OVERALL:
                parts[part] = self._resilience(counts, clean, parts)
            else:
                parts[part] = self._attack(part, counts, clean, parts[CLEAN]["score"])
                if validity and part[1] in validity:
                    # Variants that the checks kept out of the score stay invalid.
                    sampled_from = ratio(counts["scored"], counts["valid"] + counts["rejected"])
                    parts[part]["correctness"] = sampled_from * validity[part[1]]
                if self.attacks[part[1]].search:
                    parts[*part, "search"] = _search(counts)
        # A copy, as a count may be a view that would keep all those by class alive.
        return {(*part, key): v.copy() for part, found in parts.items() for key, v in found.items()}

    def _scores(
        self, answers: Floats, correct: Floats, rows: Floats, *, own_metric: bool = False
    ) -> Counts:
        one_class = (
            has_one_class(answers) if self.one_class is None or own_metric else self.one_class
        )
        by_accuracy = np.logical_and(one_class, not self.multi_label)
        macro = np.where(by_accuracy, np.nan, macro_f1(answers))
        hits = self._accuracy(correct, rows)
        binary = np.full(len(rows), np.nan)
        if self.positive is not None:
            binary = np.where(by_accuracy, np.nan, class_f1(answers[..., self.positive]))
        return {
            "score": np.where(by_accuracy, hits, macro),
            "macro_f1": macro,
            **({"micro_f1": class_f1(answers.sum(axis=2))} if self.multi_label else {}),
            "accuracy": hits,
            "binary_f1": binary,
        }

    def _accuracy(self, correct: Floats, rows: Floats) -> Floats:
        return 100 * ratio(correct, rows) if self.labelled else np.full(len(rows), np.nan)

    def _clean(self, counts: Counts) -> Counts:
        constant = self._majority(counts["answers"], counts["rows"])
        return {
            **self._scores(counts["answers"], counts["correct"], counts["rows"]),
            **{f"majority_{key}": constant[key] for key in ("score", "macro_f1", "accuracy")},
            "right_rows": counts["right_rows"],
            "no_answer": counts["no_answer"],
            "truncated_rate": ratio(counts["truncated"], counts["rows"]),
            "repeat_flip_rate": ratio(counts["changed_on_repeat"], counts["repeated"]),
        }

    def _majority(self, answers: Floats, rows: Floats) -> Counts:
        """The scores of the best constant answer: one class or, of several labels, all."""
        if self.labelled and not self.multi_label:
            answers = majority(answers)
            return self._scores(answers, answers[:, 2].sum(axis=1), rows)
        answers = answers[:, [0, 0, 0]]
        answers[:, 1] = rows[:, None]
        return self._scores(answers, np.full(len(rows), np.nan), rows)

    def _attack(
        self, part: FigurePath, counts: Counts, clean: Counts, clean_score: Floats
    ) -> Counts:
        attack = self.attacks[part[1]]
        coverage, tested = ratio(counts["covered"], clean["aimed_rows"]), counts["scored"] > 0
        if attack.search:
            searched = counts["tested_rows"]
            coverage, tested = ratio(searched, searched + counts["no_moves"]), searched > 0

        def under_attack(prefix: str) -> Counts:
            changed = (clean[key] + counts[prefix + key] for key in ("answers", "correct"))
            return self._scores(next(changed), next(changed), clean["rows"])

        undefined = np.full(len(tested), np.nan)
        if attack.kind == "flip":
            scores = self._scores(
                counts["answers"], counts["correct"], counts["rows"], own_metric=True
            )
            scores |= dict.fromkeys(("partial_macro_f1", "drop", "partial_drop"), undefined)
        else:
            scores, partial = under_attack(""), under_attack("partial_")
            scores["partial_macro_f1"] = partial["macro_f1"]
            scores["drop"] = clean_score - scores["score"]
            scores["partial_drop"] = clean_score - partial["score"]
        return {
            **{key: counts[key] for key in _ATTACK_COUNTS},
            "coverage": coverage,
            "correctness": ratio(counts["valid"], counts["valid"] + counts["rejected"]),
            **{key: np.where(tested, value, np.nan) for key, value in scores.items()},
            "sensitivity": undefined,
            **_rates(part, counts, counts["tested_rows"] > 0 if attack.search else True),
        }

    def _resilience(self, counts: Counts, clean: Counts, parts: dict[FigurePath, Counts]) -> Counts:
        keeping = [name for name, attack in self.attacks.items() if attack.is_pooled]
        in_partial = [name for name in keeping if self.attacks[name].in_partial]

        def weighted(figure: str, names: list[str]) -> Floats:
            top, bottom = np.zeros((2, len(clean["rows"])))
            for name in names:
                value, weight = (parts["attacks", name][key] for key in (figure, "correctness"))
                top += np.where(np.isnan(value), 0, weight * value)
                bottom += np.where(np.isnan(value), 0, weight)
            return ratio(top, bottom)

        drop, partial_drop = weighted("drop", keeping), weighted("partial_drop", in_partial)
        unbroken = self._accuracy(counts["unbroken"], clean["rows"])
        return {
            **_rates(OVERALL, counts),
            "tested_rows": counts["tested_rows"],
            "broken_rows": counts["broken_rows"],
            "relative": 100 - np.abs(drop),
            "thorne": weighted("score", keeping),
            "partial": 100 - np.abs(partial_drop),
            "drop": drop,
            "partial_drop": partial_drop,
            "robust_accuracy": np.where(counts["valid"] > 0, unbroken, np.nan),
        }


def _rates(part: FigurePath, counts: Counts, tested: Flags | bool = True) -> Counts:
    return {
        figure: np.where(tested, ratio(counts[rate.top], counts[rate.bottom]), np.nan)
        * (1 if is_share(figure) else 100)
        for figure, rate in rates_of(part, counts).items()
    }


def _search(counts: Counts) -> Counts:
    searched = counts["tested_rows"]
    success = ratio(counts["fooled"], searched + counts["no_moves"])
    return {
        **{outcome: counts[outcome] for outcome in SEARCH_OUTCOMES},
        "success_rate": np.where(searched > 0, success, np.nan),
        "mean_queries": ratio(counts["queries"], searched),
        "mean_words": ratio(counts["words"], counts["fooled"]),
    }


def number(value: float) -> float | None:
    """As stored: None for NaN, and rounded so that float noise never decides a gate."""
    return None if value != value else round(float(value), 10) + 0.0
