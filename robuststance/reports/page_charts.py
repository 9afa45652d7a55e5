"""Which charts a page has, and what goes in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup

from robuststance.reports.cells import name
from robuststance.reports.charts import Estimate, Reference, curve_chart, interval_chart
from robuststance.reports.run_tables import attack_score, attacks_of
from robuststance.results.cautions import METRIC_NAMES
from robuststance.results.schema import ComparisonSummary, Interval, ModelPair, RunSummary


class Chart(NamedTuple):
    title: str
    svg: Markup


def score_chart(summary: RunSummary) -> Markup:
    attacks = [*attacks_of(summary, "keep"), *attacks_of(summary, "search")]
    attacked = _defined((name(attack), *attack_score(summary, attack)) for attack in attacks)
    clean = summary["clean"]
    baseline = Estimate("clean text", clean["score"], summary["intervals"]["clean"]["score"], True)
    return interval_chart(
        [baseline, *sorted(attacked, key=lambda estimate: estimate.value)],
        METRIC_NAMES[summary["metric"]],
        [Reference("clean", clean["score"]), Reference("majority", clean["majority_score"])],
    )


def sensitivity_chart(summary: RunSummary) -> Markup:
    intervals = summary["intervals"]["attacks"]
    estimates = _defined(
        (name(attack), figures["sensitivity"], intervals[attack].get("sensitivity"))
        for attack, figures in attacks_of(summary, "flip").items()
    )
    references = [Reference("never", 0), Reference("always", 100)]
    return interval_chart(estimates, "sensitivity", references) if estimates else Markup()


def severity_charts(summary: RunSummary) -> list[Chart]:
    """One for each attack that was run at several severities. Severity 0 is the clean text."""
    sweeps: dict[str, dict[float, Estimate]] = defaultdict(dict)
    for attack in attacks_of(summary, "keep"):
        settings = summary["settings"]["attacks"][attack]
        family, severity = settings["family"], settings["severity"]
        score, interval = attack_score(summary, attack)
        if family is not None and severity is not None and score is not None:
            sweeps[family][severity] = Estimate(f"{severity:g}", score, interval)
    clean = Estimate("0", summary["clean"]["score"], summary["intervals"]["clean"]["score"])
    charts = []
    for family, sweep in sweeps.items():
        if len(sweep) > 1:
            steps = sorted(sweep)
            estimates = [clean, *(sweep[step] for step in steps)]
            svg = curve_chart([0, *steps], estimates, "severity", METRIC_NAMES[summary["metric"]])
            charts.append(Chart(name(family), svg))
    return charts


def budget_charts(summary: RunSummary) -> list[Chart]:
    charts = []
    for attack, figures in attacks_of(summary, "search").items():
        curves = {
            "queries": figures["search"].get("accuracy_by_queries"),
            "words changed": figures["search"].get("accuracy_by_words"),
        }
        for unit, curve in curves.items():
            if curve:
                estimates = [Estimate(str(p["budget"]), p["accuracy"], None) for p in curve]
                steps = [point["budget"] for point in curve]
                svg = curve_chart(steps, estimates, f"budget of {unit}", "accuracy")
                charts.append(Chart(f"{name(attack)}, by {unit}", svg))
    return charts


def ranking_chart(summary: ComparisonSummary) -> Markup:
    estimates = []
    for model in summary["models"]:
        title, intervals = name(model["name"]), model["intervals"]
        estimates += [
            Estimate(title, model["clean"]["score"], intervals["clean"]["score"], True),
            *_defined(
                [("under attack", model["resilience"]["thorne"], intervals["resilience"]["thorne"])]
            ),
        ]
    best = summary["models"][0]
    majority = Reference("majority", best["clean"]["majority_score"])
    return interval_chart(estimates, METRIC_NAMES[best["metric"]], [majority])


def difference_chart(summary: ComparisonSummary, pair: ModelPair) -> Markup:
    differences = [("clean text", pair["clean"]["score"])] + [
        (
            name(attack),
            found["sensitivity" if summary["attacks"][attack]["kind"] == "flip" else "score"],
        )
        for attack, found in pair["attacks"].items()
    ]
    clean, *attacked = _defined((title, d["value"], d["interval"]) for title, d in differences)
    estimates = [clean._replace(baseline=True), *attacked]
    return interval_chart(estimates, "A less B, in points", [Reference("equal", 0)])


def _defined(figures: Iterable[tuple[str, float | None, Interval]]) -> list[Estimate]:
    return [Estimate(label, value, span) for label, value, span in figures if value is not None]
