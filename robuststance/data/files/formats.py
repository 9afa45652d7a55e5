"""Telling a source's format, by its content before its name."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, dropwhile, islice
from pathlib import Path

from robuststance.core import InputError
from robuststance.data.files.binary import read_parquet, read_workbook
from robuststance.data.files.dialects import find_dialect
from robuststance.data.files.exports import adapt
from robuststance.data.files.folders import class_names_beside, label_file_beside, read_folder
from robuststance.data.files.header import is_number, known_names
from robuststance.data.files.json_records import read_json
from robuststance.data.files.lines import (
    read_labelled_lines,
    read_tagged_lines,
    read_texts,
    with_label_lines,
    with_label_table,
)
from robuststance.data.files.memory import NAME, read_object
from robuststance.data.files.opening import DataFile, TextFile
from robuststance.data.files.quoting import NumberedLine, read_rows
from robuststance.data.files.table import NumberedRow, Splits, Table, from_grid, with_class_names
from robuststance.data.names import name_key
from robuststance.data.wording import listing
from robuststance.files import StrPath

_DELIMITED = ".csv", ".tsv"
_JSON = ".json", ".jsonl", ".ndjson"
_SPLIT_COLUMNS = "split", "set", "subset", "partition", "fold"
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar[\0 ][\0 0]": (
        "an archive. Unpack it first; only gzip is read as it is"
    ),
    rb"%PDF-|ARROW1|SQLite format|\x80[\x02-\x05]|\x93NUMPY|(?i:\s*<(!doctype|html|\?xml))": (
        "not a CSV, TSV, JSON Lines, JSON, Parquet or xlsx file. Export the table as one of these"
    ),
    rb"\xff\xff\xff\xff": "a part of what `datasets` saved. Give the folder that it is in",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the data with `git lfs pull`",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:(?![^\n]*\w\r?\n)')
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_FEWEST_LINES = 10
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 1 << 18


def read_table(
    source: object,
    *,
    columns: Collection[str] = (),
    label_file: StrPath | None = None,
    split: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> Table:
    """Any supported file, folder or table in memory, as strings.

    `columns` are names that the caller expects; they help to find a header of unusual names.
    The other keywords are the command line's flags.
    """
    read = partial(read_table, columns=columns, encoding=encoding, delimiter=delimiter)
    found: Table | Splits
    if not isinstance(source, str | os.PathLike):
        name, found = NAME, read_object(source, columns)
    elif (path := Path(source).expanduser()).is_dir():
        name, found = str(source), read_folder(path, read, encoding)
    else:
        name, label_file = str(source), label_file or label_file_beside(path)
        file, separator = DataFile(source), _separator(delimiter)
        found = _read_file(file, columns, encoding, separator, bool(split), bool(label_file))
    table = found if isinstance(found, Table) else _choose_split(name, found, split)
    if label_file:
        table = _with_labels(table, label_file, encoding)
    if split and isinstance(found, Table):
        table = _rows_of_split(table, split)
    return adapt(table)


def _read_file(
    file: DataFile,
    expected: Collection[str],
    encoding: str | None,
    separator: str | None,
    has_split: bool,
    has_label_file: bool,
) -> Table | Splits:
    start = file.start(512)
    if start.startswith(b"PAR1\x15") or (start and file.suffix == ".parquet"):
        return read_parquet(file)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file, expected, by_sheet=has_split)
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{file.name} is {what}.")
    text = TextFile(file, encoding)
    if not text.start.strip() and len(start) < 512:
        raise InputError(f"{file.name} is empty.")
    if file.suffix in _JSON or _JSON_START.match(text.start):
        return read_json(text, expected)
    stated = _SEPARATOR_LINE.match(text.start)

    def lines() -> Iterator[NumberedLine]:
        return islice(text.lines(), 1 if stated else 0, None)

    sample = _first_lines(lines())
    filled = [line for _, line in sample if line.strip()]
    if not separator and (tagged := read_tagged_lines(text, filled)):
        return tagged
    may_be_prose = file.suffix not in _DELIMITED
    dialect = find_dialect(sample, expected, separator or (stated and stated[1]), may_be_prose)
    if may_be_prose and dialect.width == 1 and not known_names(filled[:1], expected):
        if not has_label_file and filled and (labelled := read_labelled_lines(text, filled)):
            return labelled
        if not all(map(is_number, filled)):
            return read_texts(text, keep_blank=has_label_file)
    warned: set[str] = set()

    def rows() -> Iterator[NumberedRow]:
        return read_rows(file.name, lines(), dialect, warned)

    table = from_grid(file.name, rows, expected, dialect.separator)
    if dialect.separator == "\t":
        return replace(table, format="TSV")
    is_plain = dialect.separator == "," or dialect.width == 1
    return replace(table, format="CSV" if is_plain else f"CSV with {dialect.separator!r}")


def _first_lines(lines: Iterator[NumberedLine]) -> list[NumberedLine]:
    sample, size = [], 0
    for number, line in islice(dropwhile(lambda line: not line[1].strip(), lines), _SAMPLE_LINES):
        sample.append((number, line))
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) >= _FEWEST_LINES:
            break
    return sample


def _separator(delimiter: str | None) -> str | None:
    separator = {"\\t": "\t", "tab": "\t", "space": " "}.get(delimiter or "", delimiter)
    if separator is not None and (len(separator) != 1 or separator in "\"'\r\n"):
        raise InputError(f"--delimiter takes one character, such as ';' or tab, not {delimiter!r}.")
    return separator


def _with_labels(table: Table, path: StrPath, encoding: str | None) -> Table:
    file = DataFile(path)
    if file.suffix in (*_DELIMITED, *_JSON, ".parquet", ".xlsx"):
        table = with_label_table(table, read_table(path, encoding=encoding))
    else:
        table = with_label_lines(table, TextFile(file, encoding))
    return with_class_names(table, {table.columns[-1]: class_names_beside(Path(path))})


def _choose_split(name: str, splits: Splits, wanted: str | None) -> Table:
    found = [split for split in splits if wanted is None or name_key(split) == name_key(wanted)]
    if len(found) != 1:
        raise _no_such_split(name, splits, wanted)
    table = splits[found[0]]()
    return replace(table, format=f"{table.format}, split {found[0]}")


def _no_such_split(name: str, splits: Collection[str], wanted: str | None) -> InputError:
    example = "test" if "test" in splits else next((x for x in splits if x != "train"), "train")
    problem = "" if wanted is None else f"no split {wanted!r}, but "
    return InputError(
        f"In {name} there are {problem}the splits {listing(splits)}. Choose one, as in "
        f"--split {shlex.quote(example)}."
    )


def _rows_of_split(table: Table, wanted: str) -> Table:
    keys = list(map(name_key, table.headers))
    at = next((keys.index(key) for key in _SPLIT_COLUMNS if key in keys), None)
    if at is None:
        raise InputError(f"--split: {table.name} has no splits, and no column named 'split'.")
    splits = [sys.intern("".join(cells[at : at + 1])) for _, cells in table.rows()]
    chosen = {split for split in set(splits) if name_key(split) == name_key(wanted)}
    if not chosen:
        raise _no_such_split(table.name, sorted(set(splits)), wanted)
    mask = [split in chosen for split in splits]
    return replace(
        table,
        rows=lambda: compress(table.rows(), mask),
        format=f"{table.format}, split {min(chosen)}",
        index=None if table.index is None else table.index[mask],
    )
