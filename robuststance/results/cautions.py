"""What a reader must know before trusting a run's figures."""

from __future__ import annotations

from collections.abc import Iterator

from robuststance.results.schema import AttackFigures, Figures, Intervals, Metric

METRIC_NAMES: dict[Metric, str] = {"macro_f1": "macro F1", "accuracy": "accuracy"}
_FEW_CLUSTERS = 20


def cautions(figures: Figures, intervals: Intervals) -> Iterator[str]:
    clean, attacks = figures["clean"], figures["attacks"]
    if figures["metric"] == "accuracy":
        yield "All rows have one label, so macro F1 is undefined and the scores are accuracy."
    elif clean["score"] <= clean["majority_score"]:
        yield (
            f"The clean macro F1 ({clean['score']:.1f}) is no better than always answering the "
            f"majority class ({clean['majority_score']:.1f}), so resilience says little."
        )
    for name, attack in attacks.items():
        if reason := why_untested(attack):
            yield f"{name} {reason}, so it is left out of the overall figures."
    if figures["resilience"]["drop"] is None:
        yield "Resilience is undefined: it needs valid variants of a label-keeping attack" + (
            " that is not a search." if any("search" in a for a in attacks.values()) else "."
        )
    if truncated := sum(attack["truncated"] for attack in attacks.values()):
        yield (
            f"{truncated:,} of the variants had an edit beyond what the model read, which flatters "
            "it. Lower --window."
        )
    on_variants = sum(attack["no_answer"] for attack in attacks.values())
    if clean["no_answer"] or on_variants:
        yield (
            f"The model's answer was no label for {clean['no_answer']:,} of the clean texts and "
            f"{on_variants:,} of the variants. These count as wrong."
        )
    if clean["repeat_flip_rate"]:
        yield (
            f"The model changed {clean['repeat_flip_rate']:.1%} of its answers when asked again "
            "about the unchanged text. Flip rates near that are not the attacks' doing."
        )
    if intervals["clusters"] < _FEW_CLUSTERS:
        yield f"The intervals are rough: the number of distinct texts is {intervals['clusters']}."


def why_untested(attack: AttackFigures) -> str | None:
    if "search" in attack:
        searched = attack["search"]["fooled"] + attack["search"]["held"]
        return None if searched else "had no row to search"
    if attack["valid"]:
        return None
    return "had every variant rejected" if attack["rejected"] else "changed no rows"
