"""A run's figures for each attack, and its resilience."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from robuststance.core import NO_ANSWER, Kind
from robuststance.reports.cells import Cell, FigureTable, Headline, listing, name, percent, points
from robuststance.reports.content.rates import DIRECTIONS, RATE_NAMES, attack_harm, attacks_of
from robuststance.reports.content.wording import wording
from robuststance.results.schema import BudgetPoint, Interval, RunRecord, ThresholdCurve
from robuststance.results.stats.cautions import METRIC_NAMES
from robuststance.results.stats.tally import FAMILY_RATES

_BUDGETS_SHOWN = 7


def harm_table(summary: RunRecord, method: Kind) -> FigureTable:
    """Of the attacks that `keep` the label, or of those that `flip` it."""
    rows = []
    for attack, figures in attacks_of(summary, method).items():
        cells = {
            RATE_NAMES[method]: attack_harm(summary, attack).cell,
            "rows tested": Cell.whole(figures["tested_rows"]),
            "passed rules": Cell(percent(figures["correctness"])),
            "judged valid": _validity(summary, attack),
        }
        rows.append((name(attack), cells))
    note = "The right answer to these variants is the opposite label."
    if method == "keep" or not attacks_of(summary, "keep"):
        note = validity_note(summary)
    return FigureTable.of(f"Attacks that {method} the label", "attack", rows, note)


def wordings_table(summary: RunRecord) -> FigureTable:
    overall, intervals = summary["resilience"], summary["intervals"]["resilience"]
    rows, notes = [], []
    keeping = attacks_of(summary, "keep")
    for family, title in FAMILY_RATES.items():
        if attacks := [name(attack) for attack in keeping if keeping[attack]["family"] == family]:
            rows.append((title, {"flip rate": Cell.at(overall, intervals, f"{family}_flip_rate")}))
            notes.append(f"{family.capitalize()}s: {', '.join(attacks)}.")
    return FigureTable.of("Flip rate by family", "edits", rows, " ".join(notes))


def _validity(summary: RunRecord, attack: str) -> Cell:
    if audited := summary["audit"] and summary["audit"]["attacks"].get(attack):
        return Cell(f"{audited['valid']:,} of {audited['judged']:,} by you")
    sample = summary["settings"].attacks[attack].validity
    return Cell(f"{sample.valid:,} of {sample.judged:,}" if sample else "no sample")


def validity_note(summary: RunRecord) -> str:
    spec = summary["settings"]
    checks = " and ".join(["our rules", *map(name, spec.judges)])
    passing = f"The share that passed {checks} is not validity."
    if "none" in spec.correctness:
        passing = "These variants were replayed from a file, and no rule checked them here."
    task = f"the task {spec.task}"
    samples = (attack.validity for attack in spec.attacks.values())
    pooled = (sample.data.split(" and ") for sample in samples if sample)
    sets = list({name(title): None for titles in pooled for title in titles})
    judged = f"No attack here has a blind-judged sample for {task}."
    if sets:
        judged = f"Judged valid is a blind sample for {task}, from {listing(sets)}, model-labelled."
    return f"{passing} {judged} To judge these variants yourself, use robuststance audit RUN."


def directions_table(summary: RunRecord) -> FigureTable:
    attacks = [*attacks_of(summary, "keep"), *attacks_of(summary, "search")]
    attacks.sort(key=lambda attack: -attack_harm(summary, attack, "evasion_rate").size)
    rows = []
    for attack in attacks:
        cells = {title: attack_harm(summary, attack, way).cell for way, title in DIRECTIONS.items()}
        rows.append((name(attack), cells))
    positive = " or ".join(map(name, summary["settings"].criterion.positive))
    note = (
        f"Evasion: of the {positive} rows that were caught, the share that got through. "
        "Over-blocking: of the other rows that were let through, the share that got caught."
    )
    return FigureTable.of("Evasion and over-blocking", "attack", rows, note)


def threshold_table(curves: list[ThresholdCurve]) -> FigureTable:
    rows = []
    for curve in curves:
        for point in curve["operating_points"]:
            threshold = point["threshold"]
            cells = {
                "threshold": Cell("none" if threshold is None else f"{threshold:.7g}"),
                "clean": Cell(percent(point["recall"])),
                "attacked": Cell(percent(point["attacked_recall"])),
                "at worst": Cell(percent(point["worst_recall"])),
            }
            rows.append((f"{name(curve['label'])}, {point['false_alarm_limit']:.0%}", cells))
    note = (
        "At the threshold that gives so many false alarms on these clean texts. Attacked is the "
        "mean over a row's variants; at worst, it must be caught on all of them."
    )
    return FigureTable.of("Recall at fixed false alarms", "label, false alarms", rows, note)


def search_table(summary: RunRecord) -> FigureTable:
    rows = []
    for attack, figures in attacks_of(summary, "search").items():
        search = figures["search"]
        cells = {
            "success": attack_harm(summary, attack).cell,
            "fooled": Cell.whole(search["fooled"]),
            "held": Cell.whole(search["held"] + search["no_moves"]),
            "queries": Cell.of(search["mean_queries"]),
            "words": Cell.of(search["mean_words"]),
            "judged valid": _validity(summary, attack),
        }
        rows.append((name(attack), cells))
    note = "Queries: the mean for a row searched. Words: the mean for a row fooled."
    if not attacks_of(summary, "keep"):
        note += f" {validity_note(summary)}"
    return FigureTable.of("Worst-case search", "search", rows, note)


def budget_curves(summary: RunRecord) -> Iterator[tuple[str, str, list[BudgetPoint]]]:
    """Each search's name, a unit, and its accuracy against a budget of that unit."""
    for attack, figures in attacks_of(summary, "search").items():
        curves = {
            "queries": figures["search"].get("accuracy_by_queries"),
            "words changed": figures["search"].get("accuracy_by_words"),
        }
        yield from ((name(attack), unit, curve) for unit, curve in curves.items() if curve)


def budget_tables(summary: RunRecord) -> Iterator[FigureTable]:
    measure = wording(summary["data"]).accuracy
    for attack, unit, curve in budget_curves(summary):
        step = max(1, (len(curve) - 1) / (_BUDGETS_SHOWN - 1))
        shown = [curve[round(index * step)] for index in range(min(len(curve), _BUDGETS_SHOWN))]
        cells = {f"{point['budget']:,}": Cell.of(point["accuracy"]) for point in shown}
        title = f"{measure.capitalize()} against the budget of {unit}: {attack}"
        yield FigureTable.of(title, unit, [(measure, cells)])


def answers_table(summary: RunRecord) -> FigureTable:
    """What only a language model does: give no label, or disagree with itself."""
    clean = summary["clean"]
    rows = [
        (name(attack), [Cell.whole(figures["no_answer"]), Cell(percent(figures["flip_rate"]))])
        for attack, figures in summary["attacks"].items()
    ]
    repeated = clean["repeat_flip_rate"]
    is_server = summary["settings"].model_settings.get("kind") == "server"
    unlabelled = clean["no_answer"] + sum(a["no_answer"] for a in summary["attacks"].values())
    rows.insert(0, ("unchanged text", [Cell.whole(clean["no_answer"]), Cell(percent(repeated))]))
    note = f"An answer with no label, shown as {NO_ANSWER}, counts as wrong."
    if repeated is not None:
        note += (
            f" Asked twice about the same text, the model disagreed with itself {percent(repeated)}"
            " of the time: don't blame that much of a flip rate on the attack."
        )
    return FigureTable(
        "Answers with no label, and self-disagreement",
        ["input", "no label", "flip rate"],
        rows if unlabelled or repeated or (repeated is not None and not is_server) else [],
        note,
    )


def audit_table(summary: RunRecord) -> FigureTable:
    audited = summary["audit"]["attacks"] if summary["audit"] else {}
    rows = []
    for attack, found in audited.items():
        share = Cell.of(found["correctness"], found["interval"], percent)
        by_rules = Cell(percent(summary["attacks"][attack]["correctness"]))
        valid = Cell(f"{found['valid']:,} of {found['judged']:,}")
        rows.append((name(attack), [valid, share, by_rules]))
    return FigureTable("Audited correctness", ["attack", "valid", "audited", "by rules"], rows)


def leads_with_resilience(summary: RunRecord) -> bool:
    asked = summary["settings"].partial or summary["settings"].suite == "paper"
    return asked and summary["resilience"]["relative"] is not None


def _resilience_keys(summary: RunRecord) -> tuple[str, Literal["drop", "partial_drop"]]:
    return ("partial", "partial_drop") if summary["settings"].partial else ("relative", "drop")


def resilience_headline(summary: RunRecord) -> Headline:
    key, drop = _resilience_keys(summary)
    lost = summary["resilience"][drop] or 0
    return Headline(
        "Partial resilience" if summary["settings"].partial else "Resilience",
        Cell.at(summary["resilience"], summary["intervals"]["resilience"], key),
        f"net {'gain' if lost < 0 else 'drop'} {points(abs(lost))}",
    )


def resilience_table(summary: RunRecord) -> FigureTable:
    overall, intervals = summary["resilience"], summary["intervals"]["resilience"]
    figures = {
        "Relative resilience": Cell.at(overall, intervals, "relative"),
        "Partial resilience": Cell.at(overall, intervals, "partial"),
        "Score under attack (Thorne)": Cell.at(overall, intervals, "thorne"),
        "Robust accuracy": Cell.at(overall, intervals, "robust_accuracy"),
    }
    if audit := summary["audit"]:
        key, _ = _resilience_keys(summary)
        figures["Audited resilience"] = Cell.at(audit["resilience"], audit["intervals"], key)
    if overall["sensitivity"] is not None:
        figures["Sensitivity to reversals"] = Cell.at(overall, intervals, "sensitivity")
    rows = [(title, {"points": value}) for title, value in figures.items()]
    note = (
        "Resilience is 100 less the average drop. Fixed rows cancel broken ones and untouched rows "
        "count as unharmed, so it can be high for a fragile model."
    )
    return FigureTable.of("Resilience", "figure", rows if overall["drop"] is not None else [], note)


def attack_score(summary: RunRecord, attack: str) -> tuple[float | None, Interval]:
    figures, intervals = summary["attacks"][attack], summary["intervals"]["attacks"].get(attack, {})
    drop, clean = figures["partial_drop"], summary["clean"]["score"]
    if summary["settings"].partial and drop is not None and clean is not None:
        return clean - drop, intervals.get("partial_macro_f1")
    return figures["score"], intervals.get("score")


def scores_table(summary: RunRecord) -> FigureTable:
    metric, (_, drop) = METRIC_NAMES[summary["metric"]], _resilience_keys(summary)
    title, key = wording(summary["data"]).overall_score
    clean, intervals = summary["clean"], summary["intervals"]
    score = Cell.at(clean, intervals["clean"], "score")
    rows = [("clean text", {title: Cell.at(clean, {}, key), metric: score})]
    for attack, found in attacks_of(summary, "keep").items():
        cells = {
            title: Cell.at(found, {}, key),
            metric: Cell.of(*attack_score(summary, attack)),
            "drop": Cell.at(found, intervals["attacks"].get(attack, {}), drop),
            "coverage": Cell(percent(found["coverage"])),
        }
        rows.append((name(attack), cells))
    partial = summary["settings"].partial
    note = f"For {metric} and the drop, only the right rows are attacked." if partial else ""
    defined = summary["resilience"]["drop"] is not None
    return FigureTable.of("Score under each attack", "input", rows if defined else [], note)
