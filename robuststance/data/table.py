"""Any source of data as columns of strings."""

from __future__ import annotations

import json
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.data.header import find_header, is_number, known_names
from robuststance.data.wording import listing, place, quoted

log = logging.getLogger("robuststance")

NumberedRow = tuple[int | None, Sequence[str]]
"""A row's line, where its source has lines, and its cells."""
Rows = Callable[[], Iterator[NumberedRow]]


class Nested(str):
    """A list or an object, written as JSON: fit to group by, but not a text or a label."""


@dataclass(frozen=True)
class Table:
    """`rows()` reads the data rows afresh. A row of a delimited file may lack its last cells."""

    name: str
    headers: Sequence[str]
    """As written: they may repeat, and are empty where a column has no name."""
    rows: Rows

    @cached_property
    def columns(self) -> list[str]:
        """A distinct name for each column; one without a name has its position from 1."""
        columns: dict[str, None] = {}
        for position, header in enumerate(self.headers, 1):
            name = header.strip() or str(position)
            columns[f"{name} (column {position})" if name in columns else name] = None
        return list(columns)

    @cached_property
    def sample(self) -> list[Sequence[str]]:
        return [cells for _, cells in first_rows(self.rows())]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row by column, with its line or, in a source without lines, its number from 1."""
        empty = dict.fromkeys(self.columns, "")
        for number, (line, cells) in enumerate(self.rows(), 1):
            yield line or number, empty | dict(zip(self.columns, cells, strict=False))


def first_rows(rows: Iterable[NumberedRow]) -> list[NumberedRow]:
    sample, size = [], 0
    for line, cells in islice(rows, limits.SAMPLE_ROWS):
        sample.append((line, cells))
        size += sum(map(len, cells)) + len(cells)
        if size > limits.ROW_CHARACTERS:
            break
    return sample


def as_cell(value: object) -> str:
    """A value as a CSV file would hold it; a missing one is empty."""
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return ""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return Nested(f"({len(value)} bytes)")
    if isinstance(value, list | tuple | set | Mapping):
        return Nested(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _flat(record: Mapping[object, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in record.items():
        flat[f"{prefix}{key}"] = value
        if isinstance(value, dict) and not prefix:
            flat |= _flat(value, f"{key}.")
    return flat


def from_items(
    name: str, items: Callable[[], Iterator[tuple[int | None, object]]], asked: Collection[str]
) -> Table:
    """Rows that are all objects, all lists or all strings. `meta.x` names a key in an object."""
    first = next(items(), (None, None))[1]
    kind = next((x for x in (Mapping, str, (list, tuple)) if isinstance(first, x)), Mapping)

    def checked() -> Iterator[tuple[int | None, Any]]:
        for position, (line, item) in enumerate(items()):
            if not isinstance(item, kind):
                raise InputError(
                    f"{place(name, line, position)}: {quoted(str(item))} is not a row like "
                    '{"text": ..., "label": ...}. Correct or remove it.'
                )
            yield line, item

    if kind is str:
        return Table(name, ["text"], lambda: ((line, [text]) for line, text in checked()))
    if kind is not Mapping:
        return from_grid(name, lambda: ((n, list(map(as_cell, x))) for n, x in checked()), asked)

    keys: dict[str, object] = {}
    for _, record in checked():
        keys |= _flat(record)
        _check_width(name, len(keys))

    def rows() -> Iterator[NumberedRow]:
        for line, record in checked():
            yield line, [as_cell(value) for value in map(_flat(record).get, keys)]

    return Table(name, list(keys), rows)


def _check_width(name: str, width: int) -> None:
    if width > limits.COLUMNS:
        raise InputError(
            f"{name} has more than {limits.COLUMNS:,} columns. It needs a row for each example."
        )


def filled_rows(rows: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
    return (row for row in rows if any(map(str.strip, row[1])))


def from_grid(name: str, grid: Rows, asked: Collection[str], separator: str | None = None) -> Table:
    """Rows of cells that may start with titles and a header. `separator` is what cut them."""
    top = first_rows(filled_rows(grid()))
    _check_width(name, max((len(cells) for _, cells in top), default=0))
    at = find_header([cells for _, cells in top], asked)
    start = len(list(takewhile(_is_comment, top[:-1]))) if at is None else at + 1
    body = [cells for _, cells in top[start:]]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    header = [] if at is None else list(top[at][1])
    if at is not None:
        _announce_header(name, top[:start], asked)
    elif start:
        log.info("%s: the comments above line %s are not read.", name, top[start][0])
    headers = header or [""] * usual
    if separator is None:
        headers = headers + [""] * (max(map(len, body), default=0) - len(headers))
    elif usual == len(headers) + 1 and _has_row_names(body):
        headers = ["", *headers]
    width = len(headers)
    # An empty cell too many is harmless unless it is an empty last column, pushed out of place.
    last_is_filled = all(len(cells) < width or cells[width - 1].strip() for cells in body)
    repeats: set[int | None] = set()

    def rows() -> Iterator[NumberedRow]:
        for position, (line, cells) in enumerate(islice(filled_rows(grid()), start, None)):
            if header and _same_names(cells, header):
                if not repeats:
                    log.info("%s: the header comes again.", place(name, line, position))
                repeats.add(line)
                continue
            if separator and len(cells) > width:
                spare = not any(map(str.strip, cells[width:]))
                if not (spare and (last_is_filled or len(cells) == usual)):
                    raise InputError(
                        f"{place(name, line, position)}: the row has {len(cells)} cells, but the "
                        f"table has {width} columns: {listing(cells)}. Put a text that holds "
                        f'{separator!r} in double quotes, and write a quote inside it as "".'
                    )
            yield line, cells if separator else [*cells, *[""] * (width - len(cells))]

    return Table(name, headers, rows)


def _same_names(cells: Sequence[str], header: Sequence[str]) -> bool:
    if len(cells) != len(header) or len(cells[-1]) != len(header[-1]):
        return False
    return len(cells) > 1 and all(
        a.lower() == b.lower() for a, b in zip(cells, header, strict=True)
    )


def _is_comment(row: NumberedRow) -> bool:
    first, *others = row[1]
    return first.startswith("# ") and not any(others)


def _has_row_names(body: Sequence[Sequence[str]]) -> bool:
    """R numbers its rows in a first column that the header leaves out."""
    firsts = [cells[0] for cells in body]
    numbered = all(map(is_number, firsts)) and len(set(firsts)) == len(firsts) > 2
    return numbered and any(cells[-1].strip() for cells in body)


def _announce_header(name: str, top: Sequence[NumberedRow], asked: Collection[str]) -> None:
    line, header = top[-1]
    where = place(name, line, len(top) - 1)
    if not known_names(header, asked):
        log.warning(
            "%s is taken for the header: %s. If it is data, add a header.", where, listing(header)
        )
    if len(top) > 1:
        titles = (" ".join(filter(None, cells)) for _, cells in top[:-1])
        log.info("%s is the header. Above it, and not read: %s.", where, listing(titles))
