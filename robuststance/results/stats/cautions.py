"""What a reader must know before trusting a run's figures."""

from __future__ import annotations

import math
from collections.abc import Iterator

from robuststance.results.schema import AttackFigures, Figures, Findings, Metric

METRIC_NAMES: dict[Metric, str] = {"macro_f1": "macro F1", "accuracy": "accuracy"}
ENOUGH_ROWS = 30
CONSISTENCY = (
    "The data has no labels, so each variant is held to the model's own answer on the original. "
    "Consistency is not accuracy: a model that is always wrong can be perfectly consistent."
)
_FEW_CLUSTERS = 20


def cautions(figures: Findings) -> Iterator[str]:
    clean, attacks = figures["clean"], figures["attacks"]
    score, majority = clean["score"], clean["majority_score"]
    if score is None or majority is None:
        yield CONSISTENCY
    elif figures["metric"] == "accuracy":
        yield "All rows have one label, so macro F1 is undefined and the scores are accuracy."
    elif score <= majority:
        yield (
            f"The clean macro F1 ({score:.1f}) is no better than always answering the "
            f"majority class ({majority:.1f}), so resilience says little."
        )
    elif not figures["beats_chance"]:
        yield f"The clean macro F1 ({score:.1f}) could come of guessing, so resilience says little."
    for name, attack in attacks.items():
        if reason := why_untested(attack):
            yield f"{name} {reason}, so it is left out of the overall figures."
    if score is not None and figures["resilience"]["drop"] is None:
        yield "Resilience is undefined: it needs valid variants of a label-keeping attack" + (
            " that is not a search." if any("search" in a for a in attacks.values()) else "."
        )
    if unread := sum(attack["unread"] for attack in attacks.values()):
        yield f"The model read no edit of {unread:,} variants, so they count in no flip rate."
    elif cut := sum(attack["truncated"] for attack in attacks.values()):
        yield f"In {cut:,} variants, an edit lay beyond what the model read."
    on_variants = sum(attack["no_answer"] for attack in attacks.values())
    if clean["no_answer"] or on_variants:
        counted = "" if score is None else " These count as wrong."
        yield (
            f"The model's answer was no label for {clean['no_answer']:,} of the clean texts and "
            f"{on_variants:,} of the variants.{counted}"
        )
    if clean["repeat_flip_rate"]:
        yield (
            f"The model changed {clean['repeat_flip_rate']:.1%} of its answers when asked again "
            "about the unchanged text. Flip rates near that are not the attacks' doing."
        )
    if (clusters := figures["intervals"]["clusters"]) < _FEW_CLUSTERS:
        yield f"The intervals are rough: the number of distinct texts is {clusters}."


def why_untested(attack: AttackFigures) -> str | None:
    if "search" in attack:
        searched = attack["search"]["fooled"] + attack["search"]["held"]
        return None if searched else "had no row to search"
    if attack["valid"]:
        return None if attack["unread"] < attack["valid"] else "made no edit that the model read"
    return "had every variant rejected" if attack["rejected"] else "changed no rows"


def rows_tested(figures: Figures) -> int:
    """By the label-keeping attacks together, or by the search or flipping attack with the most."""
    parts = figures["resilience"], *figures["attacks"].values()
    return max(part["tested_rows"] for part in parts)


def rows_needed(right: int) -> int:
    return max(min(ENOUGH_ROWS, math.ceil(right / 2)), 1)


def too_few_tested(figures: Figures, tested: int | None = None, share: float = 0) -> str | None:
    """Why a verdict cannot rest on `tested` rows, which must be `share` of the right ones too."""
    tested = rows_tested(figures) if tested is None else tested
    right = figures["clean"]["right_rows"]
    needed = max(rows_needed(right), math.ceil(share * right))
    if tested >= needed:
        return None
    return f"The attacks tested {tested:,} of {right:,} right answers, and {needed:,} are needed."
