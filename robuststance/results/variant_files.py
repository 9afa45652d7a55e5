"""Reading and writing files of variants."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Required, TypedDict

from msgspec import Meta

from robuststance.core import InputError, Row
from robuststance.data import formulas, read_table
from robuststance.data.files.json_records import json_lines
from robuststance.data.files.opening import DataFile, TextFile
from robuststance.data.files.writing import SEPARATORS, write_records
from robuststance.files import StrPath, atomic_text
from robuststance.validation import validated

log = logging.getLogger("robuststance")

_JSON_LINES = {".jsonl", ".ndjson"}
_ADVICE = "Write one object on each line."
_Count = Annotated[int, Meta(ge=0, description="a whole number from 0")]


class _Fields(TypedDict, total=False):
    """The keys that have one type in every file. A label is whatever the data calls it."""

    id: Required[_Count]
    draw: _Count | None
    format: _Count
    attack: str | None
    text: str | None
    target: str | None
    second: str | None
    variant: str | None
    variant_second: str | None
    reason: str | None


class Line(NamedTuple):
    where: str
    fields: Mapping[str, Any]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")


def read_lines(source: StrPath) -> Iterator[Line]:
    """The lines of a variant or prediction file in any table format, or of a run's folder."""
    path = Path(source) / "rows.jsonl" if Path(source).is_dir() else Path(source)
    if _JSON_LINES.intersection(map(str.lower, path.suffixes)):
        # `read_table` would turn nulls and lists into strings. `perturb` writes files of any size.
        for number, fields in json_lines(TextFile(DataFile(path, any_size=True)), _ADVICE):
            yield _line(f"{path}, line {number}", fields)
    else:
        for number, cells in read_table(path, columns=["id", "attack"]).records():
            yield _line(f"{path}, line {number}", {key: x or None for key, x in cells.items()})


def _line(where: str, given: object) -> Line:
    if not isinstance(given, dict):
        raise InputError(f"{where}: it is not an object. {_ADVICE}")
    fields = {key.lower(): value for key, value in given.items()}
    for key in ("id", "draw", "format"):
        # A spreadsheet may pad a number with spaces or zeros.
        if isinstance(value := fields.get(key), str) and value.strip().isdecimal():
            fields[key] = int(value)
    try:
        return Line(where, {**fields, **validated(fields, _Fields, strict=False)})
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def write_variants(path: StrPath, rows: Iterable[Row]) -> int:
    """Returns the number of lines written."""
    if Path(path).suffix.lower() not in _JSON_LINES:
        raise InputError(
            f"Cannot write {path}: variants are JSON Lines, so end its name in .jsonl."
        )
    return _write(path, rows)


def write_training_file(path: StrPath, rows: Iterable[Row]) -> int:
    """Each example, then its valid variants with the labels that they should get."""
    suffix, records = Path(path).suffix.lower(), training_records(rows)
    if suffix not in {*_JSON_LINES, *SEPARATORS}:
        raise InputError(f"Cannot write {path}: end its name in .csv, .tsv or .jsonl.")
    return _write(path, _without_new_formulas(records) if suffix in SEPARATORS else records)


def _without_new_formulas(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A formula that an attack made is no reason to refuse the user's file."""
    dropped = 0
    for record in records:
        if record["attack"] != "none" and formulas.first_formula(record.values()):
            dropped += 1
        else:
            yield record
    if dropped:
        log.info(
            "Left out %d variants that a spreadsheet would run. JSON Lines keeps them.", dropped
        )


def training_records(rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
    for _, group in groupby(rows, key=lambda row: row["id"]):
        row, *_ = example_rows = list(group)
        versions = {(row["text"], row["second"]): ("none", row["label"])}
        for row in example_rows:
            if row["status"] == "valid" and row["variant"] and row["expected"] is not None:
                texts = row["variant"], row["variant_second"]
                versions.setdefault(texts, (row["attack"], row["expected"]))
        for (text, second), (attack, label) in versions.items():
            fields = {"text": text} if second is None else {"text1": text, "text2": second}
            target = {} if row["target"] is None else {"target": row["target"]}
            yield {"id": row["id"], "attack": attack, **target, **fields, "label": label}


def _write(path: StrPath, records: Iterable[Mapping[str, Any]]) -> int:
    with atomic_text(path) as stream:
        return write_records(stream, path, records, "End its name in .jsonl instead.")
