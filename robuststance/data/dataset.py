"""A table to a Dataset."""

from __future__ import annotations

import csv
import gzip
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robuststance.core import Dataset, Example
from robuststance.data.labels import tidy_label


def read_dataset(
    source: Any,
    *,
    text: str | None = None,
    target: str | None = None,
    target_text: str | None = None,
    second: str | None = None,
    label: str | None = None,
    keep: Sequence[str] = (),
    limit: int | None = None,
    labelled: bool = True,
) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, list):
        name, rows = "the data", source
    else:
        name, raw = str(source), Path(source).read_bytes()
        raw = gzip.decompress(raw) if name.endswith(".gz") else raw
        stream = io.StringIO(raw.decode("utf-8", "replace"), newline="")
        tabs = ".tsv" in name
        rows = list(csv.DictReader(stream, delimiter="\t" if tabs else ",", quoting=3 * tabs))
    columns = {column.strip().lower(): column for column in rows[0]}

    def find(names: str) -> str | None:
        return next((columns[name] for name in names.split() if name in columns), None)

    named = bool(target or target_text)
    text = text or find("text tweet sentence argument1 sentence1 premise argument")
    second = second or find("argument2 sentence2 hypothesis")
    target = target or (None if second else find("target claim headline topic"))
    label = label or find("label stance is_same_side")
    examples = [
        Example(
            index,
            row[text],
            tidy_label(str(row[label])) if label else "",
            target_text or (row[target] if target else None),
            row[second] if second else None,
            {column: str(row[column]) for column in keep},
            index + 2,
        )
        for index, row in enumerate(rows[:limit])
    ]
    roles = {"text": text, "target": target, "second": second, "label": label}
    chosen = {role: column for role, column in roles.items() if column}
    return Dataset(name, examples, chosen, (), named)
