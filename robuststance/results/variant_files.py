"""Reading and writing files of variants."""

from __future__ import annotations

import csv
import gzip
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Required, TypedDict

from msgspec import Meta

from robuststance.core import InputError, Row
from robuststance.data import read_table
from robuststance.files import StrPath, atomic_text
from robuststance.validation import validated

_JSON_LINES = {".jsonl", ".ndjson"}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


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
        yield from _json_lines(path)
        return
    for number, cells in read_table(path, columns=["id", "attack"]).records():
        yield _line(path, number, {key: cell or None for key, cell in cells.items()})


def _line(path: Path, number: int, fields: Mapping[str, Any]) -> Line:
    line = Line(f"{path}, line {number}", {key.lower(): value for key, value in fields.items()})
    numbers = {key: line.fields.get(key) for key in ("id", "draw", "format")}
    # A spreadsheet may pad a number with spaces or zeros.
    padded = {k: int(v) for k, v in numbers.items() if isinstance(v, str) and v.strip().isdecimal()}
    try:
        typed = validated({**line.fields, **padded}, _Fields, strict=False)
    except InputError as error:
        raise line.error(str(error)) from None
    return line._replace(fields={**line.fields, **typed})


def _json_lines(path: Path) -> Iterator[Line]:
    """Unlike `read_table`, this streams, and keeps nulls and lists as they are."""
    number = 0
    try:
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rb") as raw:
            stream = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]))
            for number, text in enumerate(stream, 1):
                if not text.strip():
                    continue
                if not isinstance(fields := json.loads(text), dict):
                    raise ValueError("it is not an object")
                yield _line(path, number, fields)
    except (OSError, EOFError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}."
        ) from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not valid Unicode after line {number}. Save it as UTF-8."
        ) from error
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{path}, line {number}: not valid JSON ({error}). Write one object on each line."
        ) from error


def write_variants(path: StrPath, rows: Iterable[Row]) -> int:
    """Returns the number of lines written."""
    if Path(path).suffix.lower() not in _JSON_LINES:
        raise InputError(
            f"Cannot write {path}: variants are JSON Lines, so end its name in .jsonl."
        )
    return _write(path, rows)


def write_training_file(path: StrPath, rows: Iterable[Row]) -> int:
    """Each example, then its valid variants with the labels that they should get."""
    if Path(path).suffix.lower() not in {*_JSON_LINES, *_SEPARATORS}:
        raise InputError(f"Cannot write {path}: end its name in .csv, .tsv or .jsonl.")
    return _write(path, training_records(rows))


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
    separator = _SEPARATORS.get(Path(path).suffix.lower())
    count = 0
    with atomic_text(path) as stream:
        # This dialect quotes every cell, so no reader has to guess what a quote in a text means.
        table = csv.writer(stream, "unix", delimiter=separator) if separator else None
        for count, record in enumerate(records, 1):
            if table is None:
                stream.write(json.dumps(record, ensure_ascii=False, default=dict) + "\n")
            else:
                cells = [json.dumps(x) if isinstance(x, tuple) else x for x in record.values()]
                table.writerows([record, cells] if count == 1 else [cells])
    return count
