"""Telling the user what was read, and what was not."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from robuststance.core import Dataset
from robuststance.data.columns import Columns
from robuststance.data.rows import RowReader
from robuststance.data.wording import first_few, listing, places, quoted

log = logging.getLogger("robuststance")

_MOST_LABELS = 8


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def announce(dataset: Dataset, total: int, columns: Columns, reader: RowReader) -> None:
    """One line for all of it. Warnings then give the places of the rows with a fault."""
    word, kept = "" if columns.has_header else "column ", len(dataset.examples)
    reasons = Counter(row.reason for row in dataset.skipped)
    parts = [
        f"{kept:,} of {_rows(total)}" if kept < total else _rows(kept),
        ", ".join(f"{role} = {word}{name}" for role, name in dataset.columns.items()),
        _labels(dataset, columns),
    ]
    if reasons:
        parts.append("left out: " + ", ".join(f"{n:,} {reason}" for reason, n in reasons.items()))
    log.info("%s (%s): %s.", dataset.name, columns.table.format, "; ".join(parts))

    faulty: defaultdict[str, list[tuple[int | None, int]]] = defaultdict(list)
    advice = {}
    for row in dataset.skipped:
        if row.reason.startswith("empty"):
            faulty["skipped for an empty text"].append((row.line, row.id))
        elif row.reason.startswith("marked '"):
            faulty[what := f"skipped, being {row.reason}"].append((row.line, row.id))
            advice[what] = f" If that is a class, add --keep-label={row.reason.split()[1]}."
        elif row.reason == "not annotated":
            faulty[what := "skipped for having no label"].append((row.line, row.id))
            advice[what] = "" if dataset.multi_label else " If none applies, add --multi-label."
    faulty["with fewer cells than the header, the last read as empty"] = reader.short
    faulty["with an empty target"] = reader.without_target
    for what, rows in faulty.items():
        if rows:
            count, more = _rows(len(rows)), advice.get(what, "")
            log.warning("%s: %s %s: %s.%s", dataset.name, count, what, places(rows), more)


def _labels(dataset: Dataset, columns: Columns) -> str:
    if not dataset.labelled:
        unread = [column.name for column in columns.free if column.values]
        return "no labels" + (f"; not read: {listing(unread)}" if unread else "")
    by_size = Counter(dataset.labels).most_common()
    shown = first_few([f"{quoted(label)} {count:,}" for label, count in by_size], _MOST_LABELS)
    if not dataset.multi_label:
        return f"labels: {shown}"
    sizes = Counter(min(len(example.label), 2) for example in dataset.examples)
    return f"multi-label ({sizes[2]:,} with several, {sizes[0]:,} with none): {shown}"


def warn_of_missed_labels(dataset: Dataset, missed: Sequence[str], limit: int | None) -> None:
    if missed:
        size, every = limit or len(dataset.examples), len(dataset.labels) + len(missed)
        log.warning(
            "%s tests only %d of the %d labels of %s, and leaves out %s. --sample %d %sdraws from "
            "all of them.",
            f"--limit {size}" if limit else f"--sample {size}",
            len(dataset.labels),
            every,
            dataset.name,
            listing(missed),
            max(size, every),
            "in its place " if limit else "",
        )
