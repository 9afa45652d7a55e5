"""An audit's sample as a CSV file for a spreadsheet, and the verdicts read back from it."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

from robuststance.core import InputError, Row
from robuststance.data import read_table
from robuststance.data.formulas import as_text
from robuststance.data.labels import label_key
from robuststance.files import atomic_text
from robuststance.reports.highlight import clip, excerpt
from robuststance.results.audit import VERDICTS, Audit, Item

_LONGEST_CELL = 3000
_CHANGE_CONTEXT = 40
_SPELLINGS = {spelling: verdict for verdict in VERDICTS for spelling in (verdict, verdict[0])}


def write_sheet(path: Path, items: Sequence[Item], audit: Audit) -> None:
    if path.exists():
        raise InputError(f"{path} exists already, and may hold verdicts. Name another file.")
    records = [
        {
            "item": key,
            "verdict": audit.verdicts[key]["verdict"] if key in audit.verdicts else "",
            **{column: as_text(text) for column, text in _texts(row).items()},
        }
        for key, row in items
    ]
    with atomic_text(path) as stream:
        stream.write("\N{BYTE ORDER MARK}")  # Excel takes a file without it for a legacy encoding.
        writer = csv.DictWriter(stream, list(records[0]), quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(records)


def _texts(row: Row) -> dict[str, str]:
    texts = {"target": row["target"], "original": row["text"], "variant": row["variant"]}
    if row["second"] is not None:
        variant_second = row["variant_second"] or row["second"]
        texts |= {"original_second": row["second"], "variant_second": variant_second}
    marks = {"same": "{}", "old": "[-{}-]", "new": "[+{}+]"}
    change = " | ".join(
        "".join(marks[piece.kind].format(piece.text) for piece in pieces)
        for pieces in excerpt(row, _CHANGE_CONTEXT).texts
    )
    cells = {column: clip(text or "", _LONGEST_CELL) for column, text in texts.items()}
    return cells | {"change": change}


def read_verdicts(path: str, audit: Audit) -> list[tuple[Item, str]]:
    """Rows may be sorted or left blank. Any fault refuses the whole file."""
    table = read_table(path, columns=["item", "verdict"])
    names = {name.lower(): name for name in table.columns}
    if not {"item", "verdict"} <= names.keys():
        raise InputError(f"{path} needs the columns item and verdict that --export wrote.")
    records = [
        (line, row[names["item"]].strip(), row[names["verdict"]].strip())
        for line, row in table.records()
    ]
    items = audit.find({key for _, key, _ in records})
    verdicts: dict[str, str] = {}
    for line, key, typed in records:
        if not typed:
            continue
        if key not in items:
            raise InputError(f"{path}, line {line}: {key!r} is not an item of this run.")
        verdict = _SPELLINGS.get(label_key(typed))
        if verdict is None:
            raise InputError(f"{path}, line {line}: write same, opposite or broken, not {typed!r}.")
        if verdicts.setdefault(key, verdict) != verdict:
            raise InputError(f"{path}, line {line}: {key} has two different verdicts. Keep one.")
    if not verdicts:
        raise InputError(f"{path} has no verdicts. Put same, opposite or broken in that column.")
    return [(items[key], verdict) for key, verdict in verdicts.items()]
