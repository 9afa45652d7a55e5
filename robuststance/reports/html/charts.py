"""Which charts a page has, and what goes in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from robuststance.reports.cells import name
from robuststance.reports.content.attack_tables import accuracy_name, budget_curves
from robuststance.reports.content.comparison_tables import (
    harm_difference,
    model_harm,
    ranked_attacks,
)
from robuststance.reports.content.harm import (
    RATE_NAMES,
    TOLERATED,
    TOLERATED_REVERSALS,
    Harm,
    Measure,
    attack_harm,
    attacks_of,
    class_column,
    fails_chance,
    group_harms,
)
from robuststance.reports.html.drawing import (
    Estimate,
    ReferenceLine,
    curve_chart,
    interval_chart,
    threshold_chart,
)
from robuststance.results.schema import (
    ComparisonSummary,
    Interval,
    ModelPair,
    RunRecord,
    ThresholdCurve,
)

_MOST_CLASSES = 10
_MOST_CURVES = 3


class Chart(NamedTuple):
    title: str
    svg: Markup


def harm_chart(summary: RunRecord, *methods: Measure) -> Markup:
    """Each attack's flip rate, against what the verdict tolerates."""
    harms = [attack_harm(summary, a) for method in methods for a in attacks_of(summary, method)]
    return _harm_chart(sorted(harms, key=lambda harm: -harm.size))


def class_chart(summary: RunRecord) -> Markup:
    harms = [harm for harm in group_harms(summary, class_column(summary)) if harm.rate]
    worst = sorted(harms, key=lambda harm: -harm.size)[:_MOST_CLASSES]
    return _harm_chart(worst) if len(summary["breakdowns"]["label"]["groups"]) > 2 else Markup()


def _harm_chart(harms: Sequence[Harm]) -> Markup:
    estimates = [
        Estimate(name(harm.subject), 100 * harm.rate, _in_points(harm.interval))
        for harm in harms
        if harm.rate is not None
    ]
    if not estimates:
        return Markup()
    measure = harms[-1].measure
    limit = TOLERATED_REVERSALS if measure == "flip" else TOLERATED
    axis = f"{RATE_NAMES[measure]}, %"
    return interval_chart(estimates, axis, ReferenceLine("tolerated", 100 * limit))


def _in_points(interval: Interval) -> Interval:
    return interval and [100 * end for end in interval]


def threshold_charts(curves: Sequence[ThresholdCurve]) -> list[Chart]:
    """Recall and false alarms, for the labels that the most rows have."""
    charts = []
    for curve in sorted(curves, key=lambda curve: -curve["positives"])[:_MOST_CURVES]:
        recall = {
            "clean": curve["recall"],
            "attacked": curve["attacked_recall"],
            "at worst": curve["worst_recall"],
        }
        alarms = {"clean": curve["false_alarms"], "attacked": curve["attacked_false_alarms"]}
        for title, lines in ("recall", recall), ("false alarms", alarms):
            svg = threshold_chart(curve["thresholds"], lines, f"{title}, %", curve["threshold"])
            charts.append(Chart(f"{name(curve['label'])}: {title}", svg))
    return charts


def severity_charts(summary: RunRecord) -> list[Chart]:
    """One for each attack that was run at several severities. Severity 0 is the clean text."""
    sweeps: dict[str, dict[float, Estimate]] = defaultdict(dict)
    for attack in attacks_of(summary, "keep"):
        spec, harm = summary["settings"].attacks[attack], attack_harm(summary, attack)
        if spec.sweep is not None and spec.severity is not None and harm.rate is not None:
            estimate = Estimate(f"{spec.severity:g}", 100 * harm.rate, _in_points(harm.interval))
            sweeps[spec.sweep][spec.severity] = estimate
    charts = []
    for title, sweep in sweeps.items():
        if len(sweep) > 1:
            steps = sorted(sweep)
            estimates = [Estimate("0", 0, None), *(sweep[step] for step in steps)]
            svg = curve_chart([0, *steps], estimates, "severity", "flip rate, %")
            charts.append(Chart(name(title), svg))
    return charts


def budget_charts(summary: RunRecord) -> list[Chart]:
    charts = []
    for attack, unit, curve in budget_curves(summary):
        estimates = [Estimate(str(point["budget"]), point["accuracy"], None) for point in curve]
        steps = [point["budget"] for point in curve]
        svg = curve_chart(steps, estimates, f"budget of {unit}", accuracy_name(summary))
        charts.append(Chart(f"{attack}, by {unit}", svg))
    return charts


def ranking_chart(summary: ComparisonSummary) -> Markup:
    ranked = [model for model in summary["models"] if not fails_chance(model)]
    return _harm_chart([model_harm(summary, model) for model in ranked])


def difference_chart(summary: ComparisonSummary, pair: ModelPair) -> Markup:
    estimates = [
        Estimate(name(attack), found["value"], found["interval"])
        for attack in ranked_attacks(summary)
        if (found := harm_difference(summary, pair, attack)) and found["value"] is not None
    ]
    axis = "flip rate of A less that of B, in points"
    return interval_chart(estimates, axis, ReferenceLine("equal", 0)) if estimates else Markup()
