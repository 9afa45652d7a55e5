"""What every format says of a run's figures."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from robuststance.core import NO_ANSWER
from robuststance.reports.cells import (
    Cell,
    Matrix,
    Table,
    Tile,
    cell,
    count,
    figure,
    name,
    percent,
    points,
)
from robuststance.results.cautions import METRIC_NAMES
from robuststance.results.schema import (
    AttackFigures,
    Breakdown,
    BudgetPoint,
    Confusion,
    Figures,
    Interval,
    RunSummary,
)

_BUDGETS_SHOWN = 7


def attacks_of(figures: Figures, method: str) -> dict[str, AttackFigures]:
    """The attacks that `keep` the label, that `flip` it, or that `search`."""
    return {
        attack: found
        for attack, found in figures["attacks"].items()
        if ("search" if "search" in found else found["kind"]) == method
    }


def headline_keys(summary: RunSummary) -> tuple[str, Literal["drop", "partial_drop"]]:
    """The keys of the resilience and of the drop that the run puts first."""
    return ("partial", "partial_drop") if summary["settings"]["partial"] else ("relative", "drop")


def attack_score(summary: RunSummary, attack: str) -> tuple[float | None, Interval]:
    figures, intervals = summary["attacks"][attack], _intervals(summary, attack)
    drop = figures["partial_drop"]
    if summary["settings"]["partial"] and drop is not None:
        return summary["clean"]["score"] - drop, intervals.get("partial_macro_f1")
    return figures["score"], intervals.get("score")


def _intervals(summary: RunSummary, attack: str) -> Mapping[str, Interval]:
    return summary["intervals"]["attacks"].get(attack, {})


def tiles(summary: RunSummary) -> list[Tile]:
    clean, resilience, intervals = summary["clean"], summary["resilience"], summary["intervals"]
    metric = METRIC_NAMES[summary["metric"]]
    key, drop = headline_keys(summary)
    title = "Partial resilience" if summary["settings"]["partial"] else "Resilience"
    overall = intervals["resilience"]
    found = [
        Tile(title, figure(resilience, overall, key), _change(resilience[drop])),
        Tile(
            f"Clean {metric}",
            figure(clean, intervals["clean"], "score"),
            f"accuracy {points(clean['accuracy'])}",
        ),
        Tile(f"Majority {metric}", cell(clean["majority_score"]), "always the most common label"),
        Tile("Flip rate", figure(resilience, overall, "flip_rate", percent), "right answers lost"),
        Tile(
            "Robust accuracy",
            figure(resilience, overall, "robust_accuracy"),
            "right on every variant",
        ),
    ]
    if resilience["sensitivity"] is not None:
        found.append(
            Tile("Sensitivity", figure(resilience, overall, "sensitivity"), "reversals followed")
        )
    if audit := summary["audit"]:
        audited = figure(audit["resilience"], audit["intervals"], key)
        found.insert(1, Tile("Audited resilience", audited, "with audited correctness"))
    return found


def _change(drop: float | None) -> str:
    if drop is None:
        return "undefined"
    return f"average {'gain' if drop < 0 else 'drop'} {points(abs(drop))}"


def keep_table(summary: RunSummary) -> Table:
    _, drop = headline_keys(summary)
    rows = [
        (
            name(attack),
            [
                Cell(percent(figures["coverage"])),
                Cell(percent(figures["correctness"])),
                cell(*attack_score(summary, attack)),
                figure(figures, _intervals(summary, attack), drop),
                figure(figures, _intervals(summary, attack), "flip_rate", percent),
            ],
        )
        for attack, figures in attacks_of(summary, "keep").items()
    ]
    note = f"Score is {METRIC_NAMES[summary['metric']]}"
    if summary["settings"]["partial"]:
        note += ", with only the right rows attacked (partial)"
    sources = ", ".join(map(name, summary["settings"]["correctness"])) or "none"
    return Table(
        "Attacks that keep the label",
        ["attack", "coverage", "correctness", "score", "drop", "flip rate"],
        rows,
        f"{note}. Correctness checked by: {sources}.",
    )


def flip_table(summary: RunSummary) -> Table:
    rows = [
        (
            name(attack),
            [
                Cell(percent(figures["coverage"])),
                Cell(percent(figures["correctness"])),
                figure(figures, _intervals(summary, attack), "sensitivity"),
            ],
        )
        for attack, figures in attacks_of(summary, "flip").items()
    ]
    return Table(
        "Attacks that flip the label",
        ["attack", "coverage", "correctness", "sensitivity"],
        rows,
        "Sensitivity is how often, in 100, a right answer follows the reversal.",
    )


def search_tables(summary: RunSummary) -> list[Table]:
    """The searches' results, then each one's accuracy against its budget."""
    rows, curves = [], []
    for attack, figures in attacks_of(summary, "search").items():
        search = figures["search"]
        counts = search["fooled"], search["held"] + search["no_moves"], search["already_wrong"]
        cells = [
            figure(search, _intervals(summary, attack), "success_rate", percent),
            *(Cell(f"{number:,}") for number in counts),
            cell(search["mean_queries"]),
            cell(search["mean_words"]),
        ]
        rows.append((name(attack), cells))
        curves += [
            _budget_table(attack, "queries", search.get("accuracy_by_queries", [])),
            _budget_table(attack, "words changed", search.get("accuracy_by_words", [])),
        ]
    columns = ["search", "success", "fooled", "held", "already wrong", "queries", "words"]
    note = "Queries: the mean for a row searched. Words: the mean for a row fooled."
    return [Table("Worst-case search", columns, rows, note), *curves]


def _budget_table(attack: str, unit: str, curve: list[BudgetPoint]) -> Table:
    if len(curve) > _BUDGETS_SHOWN:
        step = (len(curve) - 1) / (_BUDGETS_SHOWN - 1)
        curve = [curve[round(index * step)] for index in range(_BUDGETS_SHOWN)]
    return Table(
        f"Accuracy against the budget of {unit}: {name(attack)}",
        [unit, *(f"{point['budget']:,}" for point in curve)],
        [("accuracy", [cell(point["accuracy"]) for point in curve])] if curve else [],
    )


def answers_table(summary: RunSummary) -> Table:
    """What only a language model does: give no label, or disagree with itself."""
    clean = summary["clean"]
    rows = [
        (name(attack), [Cell(f"{figures['no_answer']:,}"), Cell(percent(figures["flip_rate"]))])
        for attack, figures in summary["attacks"].items()
    ]
    repeated = clean["repeat_flip_rate"]
    unlabelled = clean["no_answer"] + sum(a["no_answer"] for a in summary["attacks"].values())
    rows.insert(0, ("unchanged text", [Cell(f"{clean['no_answer']:,}"), Cell(percent(repeated))]))
    note = f"An answer with no label, shown as {NO_ANSWER}, counts as wrong."
    if repeated is not None:
        note += (
            f" Asked twice about the same text, the model disagreed with itself {percent(repeated)}"
            " of the time: don't blame that much of a flip rate on the attack."
        )
    return Table(
        "Answers with no label, and self-disagreement",
        ["input", "no label", "flip rate"],
        rows if unlabelled or repeated is not None else [],
        note,
    )


def audit_table(summary: RunSummary) -> Table:
    audited = summary["audit"]["attacks"] if summary["audit"] else {}
    rows = [
        (
            name(attack),
            [
                Cell(f"{found['valid']:,} of {found['judged']:,}"),
                cell(found["correctness"], found["interval"], percent),
                Cell(percent(summary["attacks"][attack]["correctness"])),
            ],
        )
        for attack, found in audited.items()
    ]
    return Table("Audited correctness", ["attack", "valid", "audited", "by checks"], rows)


def breakdown_table(summary: RunSummary, column: str, breakdown: Breakdown) -> Table:
    key, _ = headline_keys(summary)
    rows = []
    for group in breakdown["groups"]:
        intervals = group.get("intervals")
        clean = figure(group["clean"], intervals["clean"] if intervals else {}, "score")
        overall = intervals["resilience"] if intervals else {}
        mark = "*" if group["metric"] != summary["metric"] else ""
        cells = [
            Cell(f"{group['rows']:,}"),
            clean._replace(text=clean.text + mark),
            cell(group["clean"]["majority_macro_f1"]),
            figure(group["resilience"], overall, key),
            figure(group["resilience"], overall, "flip_rate", percent),
        ]
        rows.append((name(group["name"]) or "(empty)", cells))
    notes = []
    if any(group["metric"] != summary["metric"] for group in breakdown["groups"]):
        notes.append("* Accuracy, as the group has one label.")
    if breakdown["omitted"]:
        notes.append(f"Left out: {count(breakdown['omitted'], 'smaller group')}.")
    columns = ["group", "rows", "clean", "majority", "resilience", "flip rate"]
    return Table(f"By {name(column)}", columns, rows, " ".join(notes))


def group_matrices(breakdown: Breakdown, *, attacked: bool = False) -> list[Matrix]:
    """One for each group: on the clean text, or summed over the attacks that keep the label."""
    matrices = []
    for group in breakdown["groups"]:
        parts = list(attacks_of(group, "keep").values()) if attacked else [group["clean"]]
        confusions = [part["confusion"] for part in parts if "confusion" in part]
        matrices.append(Matrix.of(name(group["name"]) or "(empty)", confusions))
    return [matrix for matrix in matrices if matrix.counts]


def attack_matrices(summary: RunSummary) -> list[Matrix]:
    parts: list[tuple[str, Confusion | None]] = [("clean text", summary["clean"].get("confusion"))]
    parts += [
        (name(attack), found.get("confusion")) for attack, found in summary["attacks"].items()
    ]
    matrices = [Matrix.of(title, [confusion]) for title, confusion in parts if confusion]
    return [matrix for matrix in matrices if matrix.counts]
