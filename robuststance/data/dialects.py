"""Working out how a delimited file is written, from its first lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from robuststance.data.header import known_names
from robuststance.data.names import TEXT, name_key
from robuststance.data.quoting import Dialect, Line, Lines, Reading, read_quoted, swallows_rows

_SEPARATORS = "\t,;| "
_ONE_COLUMN = "\uffff"
"""A separator that no text holds."""
_TOP_ROWS = 30
_LONGEST_LABEL = 40


class _Score(NamedTuple):
    header: int
    """How many usual names one row shows, up to two."""
    share: float
    """Of the rows, those that have the usual width."""
    labels: int
    """Higher where a column has few values, as one of labels does."""


_NO_FIT = _Score(0, 0.0, 0)


def find_dialect(sample: Sequence[Line], asked: Collection[str], separator: str | None) -> Dialect:
    """`asked` are column names that the user gave; `separator` is the one the file states."""
    present = [mark for mark in _SEPARATORS if any(mark in line for _, line in sample)]
    scored = [
        _score(sample, Dialect(mark, quote), asked)
        for mark in ([separator] if separator else present)
        for quote in "\"'"
        if quote == '"' or any(line[0] == quote or mark + quote in line for _, line in sample)
    ]
    first = next((line for _, line in sample if line.strip()), "")
    is_list = len(first) < 20 and name_key(first) in TEXT[0] | TEXT[1]
    score, best = max(scored, key=lambda pair: pair[0], default=(_NO_FIT, None))
    if best is None or (not score.header and not separator and (score.share < 0.6 or is_list)):
        return _refine(sample, Dialect(_ONE_COLUMN, width=1))
    double, single = (_refine(sample, replace(best, quote=quote)) for quote in "\"'")
    return single if single.quoting and (best.quote == "'" or not double.quoting) else double


def _readings(sample: Sequence[Line], dialect: Dialect) -> Iterator[tuple[str, Reading | None]]:
    """The first line of each row that is not blank, and its reading if that is well formed."""
    lines = Lines(iter(sample))
    for _, line in lines:
        reading = read_quoted(line, lines.following(), dialect)
        if reading is None and "\\" in line:
            reading = read_quoted(line, lines.following(), dialect, backslash=True)
        if reading:
            lines.skip(len(reading.lines) - 1)
        if line.strip().strip(dialect.separator):
            yield line, reading


def _score(
    sample: Sequence[Line], dialect: Dialect, asked: Collection[str]
) -> tuple[_Score, Dialect]:
    readings = list(_readings(sample, dialect))
    rows = [reading.cells if reading else dialect.split(line) for line, reading in readings]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return _NO_FIT, dialect
    width, count = widths.most_common(1)[0]
    share = count / len(rows)
    if dialect.separator == " ":
        # Any sentence has spaces, and may hold the words "text" and "label".
        quoted = any(reading and reading.wrapped for _, reading in readings)
        if not quoted or count < max(2, len(rows) - 1):
            return _NO_FIT, dialect
    header = next((row for row in rows[:_TOP_ROWS] if known_names(row, asked) >= 2), None)
    one_name = len(rows[0]) > 1 and known_names(rows[0], asked) > 0 and share > 0.5
    witness = _witness([row for row in rows if len(row) == width], width)
    score = _Score(2 if header else one_name, share, -len(witness[1] if witness else rows))
    return score, replace(dialect, width=len(header) if header and share < 0.8 else width)


def _refine(sample: Sequence[Line], dialect: Dialect) -> Dialect:
    readings = list(_readings(sample, dialect))
    whole = [row for _, row in readings if row and len(row.cells) == dialect.width]
    dialect = replace(dialect, witness=_witness([row.cells for row in whole], dialect.width))
    padded = dialect.width > 1 and bool(whole) and all(map(_is_padded, whole))
    return replace(dialect, padded=padded, quoting=_shows_quoting(readings, dialect))


def _is_padded(row: Reading) -> bool:
    return all(
        cell[:1] == " " or not cell.strip("-:") or cell in row.wrapped for cell in row.cells[1:]
    )


def _witness(rows: Sequence[Sequence[str]], width: int) -> tuple[int, frozenset[str]] | None:
    columns = [frozenset(row[at].strip().casefold() for row in rows) for at in range(width)]
    short = [
        (at, values)
        for at, values in enumerate(columns)
        if any(values) and sorted(map(len, values))[len(values) // 2] <= _LONGEST_LABEL
    ]
    # In a tiny file every column has few values; the labels are then the shortest.
    return min(short, key=lambda pair: (len(pair[1]), sum(map(len, pair[1]))), default=None)


def _shows_quoting(readings: Sequence[tuple[str, Reading | None]], dialect: Dialect) -> bool | None:
    """A writer that quotes does so where it must, and never leaves a quote in a bare cell."""
    needed = doubled = wrapped = stray = 0
    for line, row in readings:
        if row is None or swallows_rows(row, dialect):
            stray += 1
        elif len(row.cells) == dialect.width:
            needed += len(row.lines) > 1 or len(dialect.split(line)) > dialect.width
            doubled += any(dialect.quote in cell for cell in row.wrapped)
            stray += any(dialect.quote in cell and cell not in row.wrapped for cell in row.cells)
        wrapped += bool(row and row.wrapped)
    everywhere = wrapped >= max(2, 0.9 * (len(readings) - 1))
    if dialect.quote == "'":
        return everywhere or needed + doubled > stray
    first = readings[0][1] if readings else None
    if needed or everywhere or doubled > stray or (first and known_names(first.wrapped)):
        return True
    return False if stray else None
