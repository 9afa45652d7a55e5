"""Which charts a page has, and what goes in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from robuststance.reports.cells import name
from robuststance.reports.content import comparison_tables as compared
from robuststance.reports.content import rates
from robuststance.reports.content.attack_tables import budget_curves
from robuststance.reports.content.rates import Harm, Measure
from robuststance.reports.content.wording import wording
from robuststance.reports.html import drawing
from robuststance.reports.html.drawing import Estimate, ReferenceLine
from robuststance.results.schema import ComparisonSummary, ModelPair, RunRecord, ThresholdCurve

_MOST_CLASSES = 10
_MOST_CURVES = 3


class Chart(NamedTuple):
    title: str
    svg: Markup


def harm_chart(summary: RunRecord, *methods: Measure) -> Markup:
    """Each attack's flip rate, against what the verdict tolerates."""
    attacks = [attack for method in methods for attack in rates.attacks_of(summary, method)]
    harms = [rates.attack_harm(summary, attack) for attack in attacks]
    return _harm_chart(sorted(harms, key=lambda harm: -harm.size))


def class_chart(summary: RunRecord) -> Markup:
    harms = [harm for harm in rates.group_harms(summary, rates.class_column(summary)) if harm.rate]
    worst = sorted(harms, key=lambda harm: -harm.size)[:_MOST_CLASSES]
    return _harm_chart(worst) if len(summary["breakdowns"]["label"]["groups"]) > 2 else Markup()


def _harm_chart(harms: Sequence[Harm]) -> Markup:
    estimates = [_estimate(name(harm.subject), harm) for harm in harms if harm.rate is not None]
    if not estimates:
        return Markup()
    measure = harms[-1].measure
    limit = rates.TOLERATED_REVERSALS if measure == "flip" else rates.TOLERATED
    axis = f"{rates.RATE_NAMES[measure]}, %"
    return drawing.interval_chart(estimates, axis, ReferenceLine("tolerated", 100 * limit))


def _estimate(label: str, harm: Harm) -> Estimate:
    return Estimate(label, 100 * harm.size, harm.interval and [100 * end for end in harm.interval])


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
            svg = drawing.threshold_chart(curve, lines, f"{title}, %")
            charts.append(Chart(f"{name(curve['label'])}: {title}", svg))
    return charts


def severity_charts(summary: RunRecord) -> list[Chart]:
    """One for each attack that was run at several severities. Severity 0 is the clean text."""
    sweeps: dict[str, dict[float, Estimate]] = defaultdict(dict)
    for attack in rates.attacks_of(summary, "keep"):
        spec, harm = summary["settings"].attacks[attack], rates.attack_harm(summary, attack)
        if spec.sweep is not None and spec.severity is not None and harm.rate is not None:
            sweeps[spec.sweep][spec.severity] = _estimate(f"{spec.severity:g}", harm)
    charts = []
    for title, sweep in sweeps.items():
        if len(sweep) > 1:
            steps = sorted(sweep)
            estimates = [Estimate("0", 0, None), *(sweep[step] for step in steps)]
            svg = drawing.curve_chart([0, *steps], estimates, "severity", "flip rate, %")
            charts.append(Chart(name(title), svg))
    return charts


def budget_charts(summary: RunRecord) -> list[Chart]:
    charts, accuracy = [], wording(summary["data"]).accuracy
    for attack, unit, curve in budget_curves(summary):
        estimates = [Estimate(str(point["budget"]), point["accuracy"], None) for point in curve]
        steps = [point["budget"] for point in curve]
        svg = drawing.curve_chart(steps, estimates, f"budget of {unit}", accuracy)
        charts.append(Chart(f"{attack}, by {unit}", svg))
    return charts


def ranking_chart(summary: ComparisonSummary) -> Markup:
    ranked = [model for model in summary["models"] if not rates.fails_chance(model)]
    return _harm_chart([compared.model_harm(summary, model) for model in ranked])


def difference_chart(summary: ComparisonSummary, pair: ModelPair) -> Markup:
    estimates = []
    for attack in compared.ranked_attacks(summary):
        found = compared.harm_difference(summary, pair, attack)
        if found and found["value"] is not None:
            estimates.append(Estimate(name(attack), found["value"], found["interval"]))
    axis = "flip rate of A less that of B, in points"
    return drawing.interval_chart(estimates, axis, ReferenceLine("equal", 0))
