"""Reading and writing files of variants."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, groupby, islice
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Required, TypedDict

from msgspec import Meta

from robuststance.core import InputError, Row
from robuststance.data import Table, formulas, read_table
from robuststance.data.files.json_records import json_lines
from robuststance.data.files.opening import DataFile, TextFile
from robuststance.data.files.table import from_items
from robuststance.data.files.writing import SEPARATORS, write_records
from robuststance.data.names import name_key
from robuststance.files import StrPath, atomic_text
from robuststance.validation import validated

log = logging.getLogger("robuststance")

_JSON_LINES = {".jsonl", ".ndjson"}
_NUMBERING = ("id", "attack")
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
    path = _file_of(source)
    if _is_json_lines(path):
        return _json_lines(path, _json_records(path))
    return _table_lines(read_table(path, columns=_NUMBERING))


def read_variants(source: object) -> Iterator[Line] | Table:
    """Lines that number their test rows, or else a table that must be matched to them by text."""
    if not isinstance(source, str | PathLike):
        table = replace(read_table(source, columns=_NUMBERING), name="the table of variants")
    elif _is_json_lines(path := _file_of(source)):
        records = _json_records(path)
        head = list(islice(records, 1))
        if not head or not isinstance(head[0][1], dict) or _is_numbered(head[0][1]):
            return _json_lines(path, chain(head, records))
        held = [*head, *records]
        return replace(from_items(str(path), held.__iter__, ()), format="JSON Lines")
    else:
        table = read_table(path, columns=_NUMBERING)
    return _table_lines(table) if _is_numbered(table.headers) else table


def _is_numbered(names: Iterable[str]) -> bool:
    """Beside originals, an `id` alone is the team's own, such as a ticket's."""
    keys = set(map(name_key, names))
    return "id" in keys and ("attack" in keys or "original" not in keys)


def _file_of(source: StrPath) -> Path:
    return Path(source) / "rows.jsonl" if Path(source).is_dir() else Path(source)


def _is_json_lines(path: Path) -> bool:
    return bool(_JSON_LINES.intersection(map(str.lower, path.suffixes)))


def _json_records(path: Path) -> Iterator[tuple[int, object]]:
    # `read_table` would turn nulls and lists into strings. `perturb` writes files of any size.
    return json_lines(TextFile(DataFile(path, any_size=True)), _ADVICE)


def _json_lines(path: Path, records: Iterable[tuple[int, object]]) -> Iterator[Line]:
    return (_line(f"{path}, line {number}", fields) for number, fields in records)


def _table_lines(table: Table) -> Iterator[Line]:
    for number, cells in table.records():
        yield _line(f"{table.name}, line {number}", {key: x or None for key, x in cells.items()})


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
