"""Choosing a delimited file's separator and quote: those under which its rows have labels.

General sniffers (`csv.Sniffer`, CleverCSV) go by punctuation alone. They cut sentences at their
spaces or commas, and so misread a list of texts and texts that each hold another separator.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import tee

from robuststance.data.files.header import MOST_TITLE_ROWS, is_number, known_names
from robuststance.data.files.quoting import CsvDialect, NumberedLine, ParsedRow
from robuststance.data.labels import polarity
from robuststance.data.names import TEXT_NAMES, name_key

_SEPARATORS = "\t,;| "
_ONE_COLUMN = "\uffff"
"""A separator that no text holds."""
_LONGEST_LABEL = 40

_Score = tuple[int, float, int]
"""The usual names in a row (up to two), the share of rows of one width, and how few the labels."""
_NO_SCORE = (0, 0.0, 0)


def find_dialect(
    sample: Sequence[NumberedLine],
    expected: Collection[str],
    separator: str | None,
    may_be_prose: bool,
) -> CsvDialect:
    """`expected` are column names that the user gave; `separator` is given where it is known."""
    text = "\n" + "".join(line for _, line in sample)
    scored = [
        _score(sample, CsvDialect(candidate, quote, _is_padded(text, candidate, quote)), expected)
        for candidate in separator or filter(text.__contains__, _SEPARATORS)
        for quote in "\"'"
        if quote == '"' or any(before + quote in text for before in ("\n", "\r", candidate))
    ]
    (header, share, _), best = max(scored, key=lambda score: score[0], default=(_NO_SCORE, None))
    first = next(iter(text.strip().splitlines()), "")
    is_list = len(first) < 20 and name_key(first) in TEXT_NAMES
    if best is None or (not header and not separator and (share < 0.6 or is_list)):
        return _with_quoting(sample, CsvDialect(_ONE_COLUMN, width=1))
    double, single = (_with_quoting(sample, replace(best, quote=quote)) for quote in "\"'")
    best = single if single.quoting and (best.quote == "'" or not double.quoting) else double
    if may_be_prose and not header and not separator and _is_prose(best, share, sample):
        return CsvDialect(_ONE_COLUMN, width=1)
    return best


def _is_prose(dialect: CsvDialect, share: float, sample: Sequence[NumberedLine]) -> bool:
    """Whether the commas or semicolons of a text file are its sentences' own."""
    if dialect.separator not in ",;":
        return False
    tight = re.compile(f"{dialect.separator}[^ ]")
    is_tight = 2 * sum(bool(tight.search(line)) for _, line in sample) > len(sample)
    at, values = dialect.labels or (0, frozenset())
    # Many sentences start with one of a few greetings, and a space follows its comma.
    repeats = 0 < (2 if at or is_tight else 50) * len(values) <= len(sample)
    are_labels = values and all(polarity(x, numbers=False) or is_number(x) for x in values)
    return not (repeats or are_labels or (is_tight and share == 1))


def _is_padded(text: str, separator: str, quote: str) -> bool:
    outside_quotes, escaped = re.sub(f"{quote}[^{quote}]*{quote}", "_", text), re.escape(separator)
    unpadded = re.search(rf"{escaped}(?! |[-:]*+(?:{escaped}|[\r\n]|\Z))", outside_quotes)
    return separator != " " and not unpadded and f"{separator} " in outside_quotes


def _rows(
    sample: Sequence[NumberedLine], dialect: CsvDialect
) -> Iterator[tuple[str, ParsedRow | None]]:
    """The first line of each row that is not blank, and the row if it is well formed."""
    (lines,) = tee(sample, 1)
    for _, line in lines:
        row = dialect.parse(line, lines) or dialect.parse(line, lines, backslashes=True)
        if row:
            for _ in row.lines[1:]:
                next(lines)
        if line.strip().strip(dialect.separator):
            yield line, row


def _score(
    sample: Sequence[NumberedLine], dialect: CsvDialect, expected: Collection[str]
) -> tuple[_Score, CsvDialect]:
    parsed = list(_rows(sample, dialect))
    rows = [(row or dialect.parse_leniently(line)).cells for line, row in parsed]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return _NO_SCORE, dialect
    width, count = widths.most_common(1)[0]
    share = count / len(rows)
    # Any sentence has spaces, and may hold the words "text" and "label".
    if dialect.separator == " ":
        has_quotes = any(row and dialect.quoted_cells(row) for _, row in parsed)
        if not has_quotes or count < max(2, len(rows) - 1):
            return _NO_SCORE, dialect
    header = next((row for row in rows[:MOST_TITLE_ROWS] if known_names(row, expected) >= 2), None)
    one_name = len(rows[0]) > 1 and known_names(rows[0], expected) > 0 and share > 0.5
    labels = _label_column([row for row in rows if len(row) == width], width)
    score = 2 if header else one_name, share, -len(labels[1] if labels else rows)
    return score, replace(dialect, width=len(header) if header and share < 0.8 else width)


def _label_column(rows: Sequence[Sequence[str]], width: int) -> tuple[int, frozenset[str]] | None:
    columns = [frozenset(row[at].strip().casefold() for row in rows) for at in range(width)]
    short = [
        (at, values)
        for at, values in enumerate(columns)
        if any(values) and sorted(map(len, values))[len(values) // 2] <= _LONGEST_LABEL
    ]
    # In a tiny file every column has few values; the labels are then the shortest.
    return min(short, key=lambda pair: (len(pair[1]), sum(map(len, pair[1]))), default=None)


def _with_quoting(sample: Sequence[NumberedLine], dialect: CsvDialect) -> CsvDialect:
    """A writer that quotes does so where it must, and never leaves a quote in a bare cell."""
    parsed = list(_rows(sample, dialect))
    whole = [row.cells for _, row in parsed if row and dialect.fits(row)]
    dialect = replace(dialect, labels=_label_column(whole, dialect.width))
    needed = doubled = quoted = stray = 0
    for line, row in parsed:
        if dialect.quote not in line:
            continue
        quoted_cells = dialect.quoted_cells(row) if row else []
        if row is None or dialect.swallows_rows(row):
            stray += 1
        elif dialect.fits(row):
            needed += len(row.lines) > 1 or len(dialect.split(line)) > dialect.width
            doubled += any(dialect.quote in cell for cell in quoted_cells)
            stray += any(dialect.quote in cell and cell not in quoted_cells for cell in row.cells)
        quoted += bool(quoted_cells)
    everywhere = quoted >= max(2, 0.9 * (len(parsed) - 1))
    if dialect.quote == "'":
        return replace(dialect, quoting=everywhere or needed + doubled > stray)
    in_header = any(row and known_names(dialect.quoted_cells(row)) for _, row in parsed[:1])
    if needed or everywhere or doubled > stray or in_header:
        return replace(dialect, quoting=True)
    return replace(dialect, quoting=False if stray else None)
