"""Telling a source's format, by its content before its name."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from itertools import dropwhile, islice

from robuststance.core import InputError
from robuststance.data.binary_files import read_parquet, read_workbook
from robuststance.data.dialects import find_dialect
from robuststance.data.json_files import read_json
from robuststance.data.memory import read_object
from robuststance.data.opening import DataFile, TextFile
from robuststance.data.quoting import Line, read_rows
from robuststance.data.table import Table, from_grid

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar[\0 ][\0 0]": (
        "an archive. Unpack it first; only gzip is read as it is"
    ),
    rb"%PDF-|ARROW1|SQLite format|\x80[\x02-\x05]|\x93NUMPY|(?i:\s*<(!doctype|html|\?xml))": (
        "not a CSV, TSV, JSON Lines, JSON, Parquet or xlsx file. Export the table as one of these"
    ),
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the data with `git lfs pull`",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:(?![^\n]*\w\r?\n)')
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_FEWEST_LINES = 10
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 1 << 18


def read_table(source: object, *, columns: Collection[str] = ()) -> Table:
    """Any supported file, or table in memory, as strings.

    `columns` are names that the caller expects; they help to find a header of unusual names.
    """
    if not isinstance(source, str | os.PathLike):
        return read_object(source, columns)
    file = DataFile(source)
    start = file.start(512)
    if start.startswith(b"PAR1\x15") or (start and file.suffix == ".parquet"):
        return read_parquet(file)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file, columns)
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{file.name} is {what}.")
    text = TextFile(file)
    if not text.start.strip() and len(start) < 512:
        raise InputError(f"{file.name} is empty.")
    if file.suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text.start):
        return read_json(text, columns)
    return _read_delimited(text, columns)


def _read_delimited(file: TextFile, asked: Collection[str]) -> Table:
    stated = _SEPARATOR_LINE.match(file.start)

    def lines() -> Iterator[Line]:
        return islice(file.lines(), 1 if stated else 0, None)

    sample, size = [], 0
    for number, line in islice(dropwhile(lambda line: not line[1].strip(), lines()), _SAMPLE_LINES):
        sample.append((number, line))
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) >= _FEWEST_LINES:
            break
    dialect = find_dialect(sample, asked, stated[1] if stated else None)
    said: set[str] = set()
    return from_grid(
        file.name, lambda: read_rows(file.name, lines(), dialect, said), asked, dialect.separator
    )
