"""The formulas. Each works on many groups or resamples at once, and gives NaN where undefined."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from robuststance.core import AttackSettings
from robuststance.results.outcomes import SEARCH_OUTCOMES, STATUSES, Flags
from robuststance.results.tally import Counts, Floats, Tally, is_summed

FigurePath = tuple[str, ...]
"""Where a figure stands in run.json, such as `("attacks", "swap", "drop")`."""
Values = dict[FigurePath, Floats]

COUNTS = frozenset({*STATUSES, *SEARCH_OUTCOMES, "broken", "fixed", "no_answer", "truncated"})
SIGNED = {"relative": "drop", "partial": "partial_drop"}
"""The signed figure behind each kind of resilience."""
_NONE = 1e-9
"""Sums of weights can leave a speck where there is nothing."""


def ratio(top: Floats, bottom: Floats) -> Floats:
    return np.where(bottom > _NONE, top / np.maximum(bottom, _NONE), np.nan)


def accuracy(answers: Floats) -> Floats:
    return 100 * ratio(answers[:, 2].sum(axis=1), answers[:, 0].sum(axis=1))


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
    return np.stack([expected, chosen * rows, chosen * expected], axis=1)


def resilience_of(drop: Floats) -> Floats:
    return 100 - np.abs(drop)


def potency(correctness: float, scores: list[float]) -> float:
    """How much an attack costs the models that have these scores under it."""
    return correctness * (100 - sum(scores) / len(scores))


@dataclass(frozen=True)
class Scorer:
    attacks: Mapping[str, AttackSettings]
    positive: int | None = None
    """The class of binary F1."""
    one_class: bool | None = None
    """Fixes the metric; otherwise each group gets accuracy if it holds one class."""

    def like(self, whole: Tally) -> Scorer:
        """For resamples of `whole`, which must not change the metric by losing a class."""
        return replace(self, one_class=bool(has_one_class(whole[None]["answers"])[0]))

    def values(self, tally: Tally, correctness: Mapping[str, Floats] | None = None) -> Values:
        """`correctness` takes the place of some attacks' own ratios."""
        clean = self._clean(tally[None])
        attacks = {name: self._attack(name, tally, clean["score"]) for name in self.attacks}
        for name, audited in (correctness or {}).items():
            attacks[name]["correctness"] = audited
        values: Values = {("clean", key): value for key, value in clean.items()}
        for name, figures in attacks.items():
            values |= {("attacks", name, key): value for key, value in figures.items()}
            if self.attacks[name]["search"]:
                found = _search(tally[name])
                values |= {("attacks", name, "search", key): found[key] for key in found}
        overall = self._resilience(tally, attacks)
        return values | {("resilience", key): value for key, value in overall.items()}

    def _scores(self, answers: Floats, *, own_metric: bool = False) -> Counts:
        fixed = self.one_class is not None and not own_metric
        one_class = np.full(len(answers), self.one_class) if fixed else has_one_class(answers)
        macro, hits = np.where(one_class, np.nan, macro_f1(answers)), accuracy(answers)
        binary = np.nan if self.positive is None else class_f1(answers)[:, self.positive]
        return {
            "score": np.where(one_class, hits, macro),
            "macro_f1": macro,
            "accuracy": hits,
            "binary_f1": np.where(one_class, np.nan, binary),
        }

    def _clean(self, counts: Counts) -> Counts:
        baseline = self._scores(majority(counts["answers"]))
        return {
            **self._scores(counts["answers"]),
            **{f"majority_{key}": baseline[key] for key in ("score", "macro_f1", "accuracy")},
            "no_answer": counts["no_answer"],
            "repeat_flip_rate": ratio(counts["wavered"], counts["repeated"]),
        }

    def _attack(self, name: str, tally: Tally, clean_score: Floats) -> Counts:
        attack, counts = self.attacks[name], tally[name]
        flips = attack["kind"] == "flip"
        coverage = ratio(counts["covered"], _rows(tally))
        flip_rate = ratio(counts["broken"], counts["at_risk"])
        tested = counts["scored"] > 0
        if attack["search"]:
            searched = counts["fooled"] + counts["held"]
            coverage = ratio(searched, searched + counts["no_moves"])
            flip_rate, tested = _search(counts)["success_rate"], searched > 0

        def scores(key: str) -> Counts:
            found = self._scores(counts[key], own_metric=flips)
            return {figure: np.where(tested, value, np.nan) for figure, value in found.items()}

        undefined = np.full(len(tested), np.nan)
        full = scores("answers")
        partial = dict.fromkeys(full, undefined) if flips else scores("partial")
        return {
            **{status: counts[status] for status in STATUSES},
            "coverage": coverage,
            "correctness": ratio(counts["valid"], counts["valid"] + counts["rejected"]),
            **full,
            "partial_macro_f1": partial["macro_f1"],
            "drop": undefined if flips else clean_score - full["score"],
            "partial_drop": clean_score - partial["score"],
            "broken": counts["broken"],
            "fixed": counts["fixed"],
            "flip_rate": flip_rate,
            "sensitivity": 100 * (1 - flip_rate) if flips else undefined,
            "no_answer": counts["no_answer"],
            "truncated": counts["truncated"],
        }

    def _resilience(self, tally: Tally, attacks: dict[str, Counts]) -> Counts:
        keeping = [name for name, attack in self.attacks.items() if is_summed(attack)]
        flipping = [name for name, attack in self.attacks.items() if attack["kind"] == "flip"]
        in_partial = [name for name in keeping if self.attacks[name]["in_partial"]]
        zero = np.zeros_like(_rows(tally))

        def weighted(figure: str, names: list[str]) -> Floats:
            top, bottom = zero.copy(), zero.copy()
            for name in names:
                value, weight = attacks[name][figure], attacks[name]["correctness"]
                top += np.where(np.isnan(value), 0, weight * value)
                bottom += np.where(np.isnan(value), 0, weight)
            return ratio(top, bottom)

        def pooled(count: str, names: list[str]) -> Floats:
            return sum((tally[name][count] for name in names), zero)

        drop, partial_drop = weighted("drop", keeping), weighted("partial_drop", in_partial)
        held = 100 * ratio(tally[None]["held"], _rows(tally))
        overlooked = ratio(pooled("broken", flipping), pooled("at_risk", flipping))
        return {
            "relative": resilience_of(drop),
            "thorne": weighted("score", keeping),
            "partial": resilience_of(partial_drop),
            "drop": drop,
            "partial_drop": partial_drop,
            "flip_rate": ratio(pooled("broken", keeping), pooled("at_risk", keeping)),
            "robust_accuracy": np.where(pooled("valid", keeping) > 0, held, np.nan),
            "sensitivity": 100 * (1 - overlooked),
        }


def _rows(tally: Tally) -> Floats:
    return np.asarray(tally[None]["answers"][:, 0].sum(axis=1))


def _search(counts: Counts) -> Counts:
    searched = counts["fooled"] + counts["held"]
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
