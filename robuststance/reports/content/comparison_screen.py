"""What a comparison opens with: the same three questions as a run's report."""

from __future__ import annotations

from collections.abc import Iterator

from robuststance.reports.cells import Cell, count, listing, name, points
from robuststance.reports.content import comparison_tables as tables
from robuststance.reports.content import first_screen
from robuststance.reports.content.attack_tables import leads_with_resilience
from robuststance.reports.content.first_screen import FirstScreen
from robuststance.reports.content.next_steps import NextStep
from robuststance.reports.content.rates import RATE_NAMES, attack_harms, class_column, fails_chance
from robuststance.reports.content.verdict import Verdict, is_trivial
from robuststance.reports.content.wording import wording
from robuststance.results.comparison import Comparison
from robuststance.results.schema import ComparisonSummary, Disagreement, ModelPair


def comparison_screen(comparison: Comparison) -> FirstScreen:
    summary = comparison.summary()
    data, runner_up = summary["data"], summary["models"][1]["name"]
    pair = next(pair for pair in tables.leading_pairs(summary) if pair["second"] == runner_up)
    figures = tables.ranking_table(summary), tables.other_harms_table(summary)
    asked = leads_with_resilience(comparison.runs[runner_up].record)
    leading = [tables.resilience_table(summary)] if asked else []

    def telling(row: Disagreement) -> tuple[int, int]:
        held = pair["only_first_holds" if row["held_by"] == pair["first"] else "only_second_holds"]
        return held.get(row["attack"], 0), -len(row["text"])

    each_way = list({row["held_by"]: row for row in sorted(pair["examples"], key=telling)}.values())
    caveats = [
        f"The run of {name(model)} is partial: it was interrupted."
        for model, run in comparison.runs.items()
        if run.record.get("interrupted")
    ]
    return FirstScreen(
        subject=f"{count(len(summary['models']), 'model')} on {name(data['name'])}",
        verdict=_verdict(summary, pair),
        caveats=[*caveats, *wording(data).caveats],
        question=wording(data).question,
        tables=[table for table in [*leading, *figures] if table.rows],
        places=[place for place in _places(comparison, summary, pair) if place[1]],
        examples=tables.disagreements({**pair, "examples": each_way}, context=60),
        steps=list(_steps(comparison, pair)),
        warnings=first_screen.other_warnings(summary["warnings"]),
    )


def _verdict(summary: ComparisonSummary, pair: ModelPair) -> Verdict:
    best, second = summary["models"][:2]
    first, other = name(best["name"]), name(second["name"])
    measure = RATE_NAMES[tables.ranked_measure(summary)]
    if fails_chance(best):
        reason = "A model that ignores the text never flips, so the ranking says nothing."
        if is_trivial(best):
            title = "The leader is no better than always giving the most common label"
            return Verdict("bad", title, reason)
        return Verdict("unsure", "No verdict: no model surely beats guessing", reason)
    weak = [harm for harm in attack_harms(best) if harm.standing == "weak"]
    still = f" The leader still breaks under {name(weak[0].subject)}." if weak else ""
    if fails_chance(second):
        reason = f"The others rank last however seldom they flip.{still}"
        return Verdict("unsure" if weak else "good", f"Only {first} beats chance", reason)
    lead = tables.harm_difference(summary, pair)
    if lead is None or lead["value"] is None or tables.caveat(best):
        title = "No verdict: too few rows were tested"
        return Verdict("unsure", title, "More rows would settle it.")
    margin = Cell.of(-lead["value"], lead["interval"] and sorted(-end for end in lead["interval"]))
    reason = f"In {measure}, model 1 leads model 2 by {margin.text} points"
    reason += f" (paired interval {margin.interval})." if margin.interval else "."
    clean = pair["clean"].get("score")
    if clean and clean["significant"] and (clean["value"] or 0) < 0:
        reason += f" But its clean score is {points(-(clean['value'] or 0))} points lower."
    if not lead["significant"]:
        return Verdict("unsure", f"No clear winner between {first} and {other}", reason + still)
    return Verdict("neutral" if weak else "good", f"{first} breaks least often", reason + still)


def _places(
    comparison: Comparison, summary: ComparisonSummary, pair: ModelPair
) -> Iterator[tuple[str, str]]:
    for model in summary["models"]:
        run = comparison.runs[model["name"]].record
        if classes := first_screen.worst_groups(run, class_column(run)):
            yield f"{first_screen.classes_title(run)}, model {model['rank']}", classes
    differences = {a: tables.harm_difference(summary, pair, a) for a in pair["attacks"]}
    clear = {a: d["value"] or 0 for a, d in differences.items() if d and d["significant"]}
    for leader, sign in (pair["first"], -1), (pair["second"], 1):
        better = sorted((a for a in clear if sign * clear[a] > 0), key=lambda a: -abs(clear[a]))
        if better:
            attacks = listing([name(attack) for attack in better])
            yield "Differences", f"{name(leader)} holds better under {attacks}"


def _steps(comparison: Comparison, pair: ModelPair) -> Iterator[NextStep]:
    best, second = (comparison.runs[model].folder for model in (pair["first"], pair["second"]))
    words = ["report", str(best or "RUN"), "--html", "report.html"]
    yield NextStep("See where model 1 breaks", words)
    words = ["gate", str(second or "OTHER_RUN"), "--baseline", str(best or "RUN")]
    yield NextStep("Test model 2 for a regression from it", words)
