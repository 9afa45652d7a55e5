"""A run's figures for groups of rows, the most harmed first."""

from __future__ import annotations

from collections.abc import Iterator

from robuststance.reports.cells import Cell, FigureTable, Matrix, count, name, percent
from robuststance.reports.content import rates
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.wording import wording
from robuststance.reports.highlight import clip
from robuststance.results.schema import Confusion, Group, RunRecord


def _ranked(summary: RunRecord, column: str) -> list[tuple[str, Group]]:
    harms = rates.group_harms(summary, column)
    groups = rates.breakdowns_of(summary)[column]["groups"]
    ranked = sorted(zip(harms, groups, strict=True), key=lambda entry: -entry[0].size)
    return [(name(group["name"]) or "(empty)", group) for _, group in ranked]


def breakdown_table(summary: RunRecord, column: str) -> FigureTable:
    by_class = column == rates.class_column(summary)
    measures = rates.group_measures(summary, column)
    rows, notes = [], []
    for heading, group in _ranked(summary, column):
        clean = Cell.at(group["clean"], group["intervals"].get("clean", {}), "score")
        if not by_class and group["metric"] != summary["metric"]:
            clean = clean._replace(text=f"{clean.text}*")
            notes = ["* Accuracy, as the group has one label."]
        cells = {"rows": Cell.whole(group["rows"])}
        cells |= {title: rates.pooled_harm(group, way).cell for way, title in measures.items()}
        cells[wording(summary["data"]).class_score if by_class else "clean"] = clean
        cells["majority"] = Cell.of(None if by_class else group["clean"]["majority_macro_f1"])
        rows.append((heading, cells))
    if omitted := rates.breakdowns_of(summary)[column]["omitted"]:
        notes.append(f"Left out: {count(omitted, 'more group')}.")
    return FigureTable.of(f"By {name(column)}", name(column), rows, " ".join(notes))


def directions_table(summary: RunRecord, column: str) -> FigureTable:
    """For a run with positive labels."""
    searched = rates.leading_measure(summary) == "search"
    search = next(iter(rates.attacks_of(summary, "search"))) if searched else None
    found = []
    for heading, group in _ranked(summary, column):
        harms = [
            rates.attack_harm(group, search, way) if search else rates.pooled_harm(group, way)
            for way in rates.DIRECTIONS
        ]
        cells = {rates.RATE_NAMES[harm.measure]: harm.cell for harm in harms}
        cells["worst trick"] = _worst_trick(group)
        found.append((harms[0].size, heading, cells))
    rows = [(heading, cells) for _, heading, cells in sorted(found, key=lambda row: -row[0])]
    return FigureTable.of(f"Evasion and over-blocking by {name(column)}", name(column), rows)


def _worst_trick(group: Group) -> Cell:
    tricks = [rates.attack_harm(group, a, "evasion_rate") for a in rates.attacks_of(group, "keep")]
    worst = max(tricks, key=lambda harm: harm.size) if len(tricks) > 1 else None
    return Cell(clip(worst.subject, 12)) if worst and worst.rate else Cell.of(None)


def trick_tables(summary: RunRecord, column: str) -> Iterator[FigureTable]:
    """For each direction of harm, its rate for every group and attack."""
    attacks = [*rates.attacks_of(summary, "keep"), *rates.attacks_of(summary, "search")]
    if len(attacks) < 2:
        return
    note = "A cell may rest on few rows. Its interval is in run.json."
    for way, title in rates.DIRECTIONS.items():
        rows = [
            (head, {name(a): Cell(percent(rates.attack_harm(group, a, way).rate)) for a in attacks})
            for head, group in _ranked(summary, column)
        ]
        title = f"{title.capitalize()} by {name(column)} and attack"
        yield FigureTable.of(title, name(column), rows, note)


def confusions_table(breaks: Breaks) -> FigureTable:
    rows = [(change, [Cell.whole(n)]) for change, n in breaks.confusions.most_common()]
    return FigureTable("Confusions that edits cause", ["change", "variants"], rows)


def group_matrices(summary: RunRecord, column: str, *, attacked: bool = False) -> list[Matrix]:
    """One for each group: on the clean text, or summed over the attacks that keep the label."""
    matrices = []
    for heading, group in _ranked(summary, column):
        parts = list(rates.attacks_of(group, "keep").values()) if attacked else [group["clean"]]
        confusions = [part["confusion"] for part in parts if "confusion" in part]
        matrices.append(Matrix.of(heading, confusions))
    return [matrix for matrix in matrices if matrix.counts]


def attack_matrices(summary: RunRecord) -> list[Matrix]:
    parts: list[tuple[str, Confusion | None]] = [("clean text", summary["clean"].get("confusion"))]
    parts += [(name(name_), found.get("confusion")) for name_, found in summary["attacks"].items()]
    matrices = [Matrix.of(title, [confusion]) for title, confusion in parts if confusion]
    return [matrix for matrix in matrices if matrix.counts]
