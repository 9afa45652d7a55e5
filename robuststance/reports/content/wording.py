"""The words that depend on whether a run's rows have one label each, several, or none."""

from __future__ import annotations

from typing import NamedTuple

from robuststance.results.schema import DataSummary
from robuststance.results.stats.cautions import CONSISTENCY


class Wording(NamedTuple):
    """The defaults are for rows with one label each."""

    robust: str = "robust"
    good_verdict: str = "Robust to the attacks tested"
    question: str = "How often does a harmless edit break a right answer?"
    caveats: tuple[str, ...] = ()
    accuracy: str = "accuracy"
    class_column: str = "label"
    where_classes_are: str = "in the data"
    broken: str = "a right answer turned wrong"
    flips: str = "right answers that a valid variant turned wrong"
    tested_if: str = "the model had right, and that have a valid variant"
    tested_note: str = ""
    constant_model: str = "majority class"
    classes_lost: str = "Classes"
    classes_changed: str = "Classes"
    class_score: str = "clean recall"
    overall_score: tuple[str, str] = "accuracy", "accuracy"
    """Its title, and its key in run.json."""


def wording(data: DataSummary) -> Wording:
    words = Wording()
    if data["multi_label"]:
        words = words._replace(
            tested_note=", with every label right",
            constant_model="giving every label",
            classes_lost="Labels lost",
            classes_changed="Labels changed",
            class_score="clean F1",
            overall_score=("micro F1", "micro_f1"),
        )
    if not data["labelled"]:
        words = words._replace(
            robust="consistent",
            good_verdict="Consistent under the attacks tested",
            question="How often does a harmless edit change an answer?",
            caveats=(CONSISTENCY,),
            accuracy="consistency",
            class_column="answer",
            where_classes_are="among its answers",
            broken="the answer changed",
            flips="answers that a valid variant changed",
            tested_if="have a valid variant",
            tested_note="",
        )
    return words
