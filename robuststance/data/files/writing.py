"""Writing rows that a program will read back."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

from robuststance.core import InputError
from robuststance.data.formulas import first_formula
from robuststance.files import StrPath

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_records(
    stream: TextIO, path: StrPath, records: Iterable[Mapping[str, Any]], advice: str
) -> int:
    """As CSV, TSV or JSON Lines, by the name. `advice` tells how to get the last. Counts them."""
    separator = SEPARATORS.get(Path(path).suffix.lower())
    # This dialect quotes every cell, so no reader has to guess what a quote in a text means.
    table = csv.writer(stream, "unix", delimiter=separator) if separator else None
    count = 0
    for count, record in enumerate(records, 1):
        if table is None:
            stream.write(json.dumps(record, ensure_ascii=False, default=dict) + "\n")
            continue
        cells = [json.dumps(x) if isinstance(x, tuple) else x for x in record.values()]
        if formula := first_formula(cells):
            raise InputError(
                f"Cannot write {path}: a spreadsheet would run {formula[:60]!r} as a formula, and "
                f"a mark against that would change the text for training. {advice}"
            )
        table.writerows([record, cells] if count == 1 else [cells])
    return count
