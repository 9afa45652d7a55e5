"""Reading and writing files of variants."""

from __future__ import annotations

import csv
import gzip
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from robuststance.core import InputError, Row
from robuststance.data import read_table
from robuststance.engine.replay import Line
from robuststance.files import StrPath, atomic_text

_JSON_LINES = {".jsonl", ".ndjson"}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def read_lines(source: StrPath) -> Iterator[Line]:
    """The lines of a variant or prediction file in any table format, or of a run's folder."""
    path = Path(source) / "rows.jsonl" if Path(source).is_dir() else Path(source)
    if _JSON_LINES.intersection(path.suffixes):
        yield from _json_lines(path)
        return
    for number, cells in read_table(path, columns=["id", "attack"]).records():
        yield _line(path, number, {key: cell or None for key, cell in cells.items()})


def _line(path: Path, number: int, fields: Mapping[str, Any]) -> Line:
    return Line(f"{path}, line {number}", {key.lower(): value for key, value in fields.items()})


def _json_lines(path: Path) -> Iterator[Line]:
    """Unlike `read_table`, this streams, and keeps nulls and lists as they are."""
    number = 0
    try:
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rb") as raw:
            encoding = json.detect_encoding(raw.read(4))
        with opener(path, "rt", encoding=encoding) as stream:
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
    return _write(path, _training_records(rows))


def _training_records(rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
    for _, group in groupby(rows, key=lambda row: row["id"]):
        row, *_ = example_rows = list(group)
        versions = {(row["text"], row["second"]): ("none", row["label"])}
        for row in example_rows:
            if row["status"] == "valid" and row["variant"] and row["expected"]:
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
                table.writerows([record, record.values()] if count == 1 else [record.values()])
    return count
