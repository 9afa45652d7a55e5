"""All of a run's summary that follows from its rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from robuststance.results.schema import Findings
from robuststance.results.stats.chance import chance
from robuststance.results.stats.figures import breakdowns, run_figures
from robuststance.results.stats.intervals import Bootstrap
from robuststance.results.stats.metrics import Scorer
from robuststance.results.stats.outcomes import Outcomes

_POSITIVE = frozenset("same true yes 1 favor favour pro support agree positive".split())


def findings(outcomes: Outcomes, scorer: Scorer) -> Findings:
    figures = run_figures(outcomes, scorer)
    beats_majority = (figures["clean"]["score"] or 0) > (figures["clean"]["majority_score"] or 0)
    return {
        **figures,
        "beats_chance": beats_majority and chance(outcomes).beaten if outcomes.labelled else None,
        "intervals": Bootstrap(outcomes, scorer).summary(),
        "breakdowns": breakdowns(outcomes, scorer),
    }


def data_counts(outcomes: Outcomes) -> dict[str, Any]:
    return {
        "rows": len(outcomes.examples),
        "labels": outcomes.counts if outcomes.labelled else {},
        "labelled": outcomes.labelled,
        "multi_label": outcomes.members is not None,
    }


def positive_label(outcomes: Outcomes, model_labels: Mapping[str, str]) -> str | None:
    """The class of binary F1, where the rows have two."""
    if not outcomes.has_confusions or len(outcomes.counts) != 2:
        return None

    def positivity(label: str) -> tuple[object, ...]:
        names = label.lower(), model_labels.get(label, "").lower()
        return label in outcomes.criterion.positive, *(name in _POSITIVE for name in names), label

    return max(outcomes.counts, key=positivity)
