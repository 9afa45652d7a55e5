"""The tables that follow the first screen in the formats that have no charts."""

from __future__ import annotations

from collections.abc import Iterator

from robuststance.reports.cells import FigureTable
from robuststance.reports.content import attack_tables, group_tables
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.rates import class_column, has_many_classes
from robuststance.results.run import Run

_MOST_GROUPS = 12


def detail_tables(run: Run, breaks: Breaks, *, wide: bool) -> Iterator[FigureTable]:
    """`wide` allows the tables that have a column for each attack."""
    summary = run.record
    yield attack_tables.harm_table(summary, "keep")
    yield attack_tables.wordings_table(summary)
    yield breaks.groups_put_in_table().head(_MOST_GROUPS)
    yield attack_tables.harm_table(summary, "flip")
    yield attack_tables.search_table(summary)
    yield from attack_tables.budget_tables(summary)
    if positive := run.spec.criterion.positive:
        yield attack_tables.directions_table(summary)
        yield breaks.tricks_table()
        yield attack_tables.threshold_table(run.threshold_curves())
    yield attack_tables.answers_table(summary)
    yield attack_tables.audit_table(summary)
    if has_many_classes(summary):
        yield group_tables.breakdown_table(summary, class_column(summary)).head(_MOST_GROUPS)
    for column in summary["breakdowns"]["by"]:
        yield group_tables.breakdown_table(summary, column).head(3 * _MOST_GROUPS)
        if positive:
            yield group_tables.directions_table(summary, column).head(3 * _MOST_GROUPS)
        if positive and wide:
            yield from group_tables.trick_tables(summary, column)
    yield attack_tables.resilience_table(summary)
    yield attack_tables.scores_table(summary)
