"""A run's figures for groups of rows, the most harmed first."""

from __future__ import annotations

from robuststance.reports.cells import (
    UNDEFINED,
    Cell,
    FigureTable,
    Matrix,
    cell,
    count,
    figure,
    name,
    whole,
)
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.harm import (
    DIRECTIONS,
    RATE_NAMES,
    Measure,
    attack_harm,
    attacks_of,
    breakdowns_of,
    class_column,
    group_harms,
    leading_measure,
    pooled_harm,
)
from robuststance.reports.highlight import clip
from robuststance.results.schema import Confusion, Group, RunRecord

_OF_A_LABEL: dict[Measure, str] = {"evasion_rate": "lost", "overblock_rate": "wrongly added"}


def _ranked(summary: RunRecord, column: str) -> list[tuple[str, Group]]:
    groups = zip(
        group_harms(summary, column), breakdowns_of(summary)[column]["groups"], strict=True
    )
    ranked = sorted(groups, key=lambda entry: -entry[0].size)
    return [(name(group["name"]) or "(empty)", group) for _, group in ranked]


def breakdown_table(summary: RunRecord, column: str) -> FigureTable:
    measure, by_class = leading_measure(summary), column == class_column(summary)
    each_label = by_class and summary["data"]["multi_label"]
    rates = _OF_A_LABEL if each_label and measure == "keep" else {measure: RATE_NAMES[measure]}
    rows, one_label = [], False
    for heading, group in _ranked(summary, column):
        clean = figure(group["clean"], group["intervals"].get("clean", {}), "score")
        if not by_class and group["metric"] != summary["metric"]:
            clean, one_label = clean._replace(text=f"{clean.text}*"), True
        cells = {"rows": whole(group["rows"])}
        cells |= {title: pooled_harm(group, way).cell for way, title in rates.items()}
        cells["clean F1" if each_label else "clean recall" if by_class else "clean"] = clean
        cells["majority"] = cell(None if by_class else group["clean"]["majority_macro_f1"])
        rows.append((heading, cells))
    notes = ["* Accuracy, as the group has one label."] * one_label
    if omitted := breakdowns_of(summary)[column]["omitted"]:
        notes.append(f"Left out: {count(omitted, 'more group')}.")
    return FigureTable.of(f"By {name(column)}", name(column), rows, " ".join(notes))


def directions_table(summary: RunRecord, column: str) -> FigureTable:
    """For a run with positive labels."""
    searches = list(attacks_of(summary, "search")) if leading_measure(summary) == "search" else []
    found = []
    for heading, group in _ranked(summary, column):
        harms = [
            attack_harm(group, searches[0], way) if searches else pooled_harm(group, way)
            for way in DIRECTIONS
        ]
        cells = {RATE_NAMES[harm.measure]: harm.cell for harm in harms}
        tricks = [
            attack_harm(group, attack, "evasion_rate") for attack in attacks_of(group, "keep")
        ]
        worst = max(tricks, key=lambda harm: harm.size) if len(tricks) > 1 else None
        cells["worst trick"] = Cell(clip(worst.subject, 12) if worst and worst.rate else UNDEFINED)
        found.append((harms[0].size, heading, cells))
    rows = [(heading, cells) for _, heading, cells in sorted(found, key=lambda row: -row[0])]
    return FigureTable.of(f"Evasion and over-blocking by {name(column)}", name(column), rows)


def trick_tables(summary: RunRecord, column: str) -> list[FigureTable]:
    """For each direction of harm, its rate for every group and attack."""
    attacks = [*attacks_of(summary, "keep"), *attacks_of(summary, "search")]
    return [
        FigureTable.of(
            f"{title.capitalize()} by {name(column)} and attack",
            name(column),
            (
                (heading, {name(a): Cell(attack_harm(group, a, way).cell.text) for a in attacks})
                for heading, group in _ranked(summary, column)
            ),
            "A cell may rest on few rows. Its interval is in run.json.",
        )
        for way, title in DIRECTIONS.items()
        if len(attacks) > 1
    ]


def confusions_table(breaks: Breaks) -> FigureTable:
    rows = [(change, [whole(n)]) for change, n in breaks.confusions.most_common()]
    return FigureTable("Confusions that edits cause", ["change", "variants"], rows)


def group_matrices(summary: RunRecord, column: str, *, attacked: bool = False) -> list[Matrix]:
    """One for each group: on the clean text, or summed over the attacks that keep the label."""
    matrices = []
    for heading, group in _ranked(summary, column):
        parts = list(attacks_of(group, "keep").values()) if attacked else [group["clean"]]
        confusions = [part["confusion"] for part in parts if "confusion" in part]
        matrices.append(Matrix.of(heading, confusions))
    return [matrix for matrix in matrices if matrix.counts]


def attack_matrices(summary: RunRecord) -> list[Matrix]:
    parts: list[tuple[str, Confusion | None]] = [("clean text", summary["clean"].get("confusion"))]
    parts += [(name(name_), found.get("confusion")) for name_, found in summary["attacks"].items()]
    matrices = [Matrix.of(title, [confusion]) for title, confusion in parts if confusion]
    return [matrix for matrix in matrices if matrix.counts]
