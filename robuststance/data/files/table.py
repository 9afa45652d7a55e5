"""Any source of data as columns of strings."""

from __future__ import annotations

import json
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice, takewhile
from typing import Any

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.data.files.header import find_header, is_number, known_names
from robuststance.data.wording import listing, place, quoted

log = logging.getLogger("robuststance")

NumberedRow = tuple[int | None, Sequence[str]]
"""A row's line, where its source has lines, and its cells."""
RowSource = Callable[[], Iterator[NumberedRow]]


class Nested(str):
    """A list or an object, written as JSON: fit to group by, but not a text."""


class NoLabel(str):
    """The label cell of a row that is left out: the reason, in brackets."""


@dataclass(frozen=True)
class Table:
    """`rows()` reads the data rows afresh. A row of a delimited file may lack its last cells."""

    name: str
    headers: Sequence[str]
    """As written: they may repeat, and are empty where a column has no name."""
    rows: RowSource
    format: str = "table"
    label_columns: Sequence[str] = ()
    """Where the format itself says that the labels are among these."""
    bookkeeping: Collection[str] = ()
    """A tool's own columns, which are never taken for a text or a label unasked."""
    partly_labelled: bool = False
    """A row without a label is to be expected, as in a labelling tool's export."""
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By column, the names that have taken the place of its numbers."""
    index: Any = None
    """A DataFrame's own."""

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

    def first_cells(self, at: int) -> list[str]:
        return [cells[at] for cells in self.sample if at < len(cells)]

    def record(self, cells: Sequence[str]) -> dict[str, str]:
        return dict.fromkeys(self.columns, "") | dict(zip(self.columns, cells, strict=False))

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row by column, with its line or, in a source without lines, its number from 1."""
        for number, (line, cells) in enumerate(self.rows(), 1):
            yield line or number, self.record(cells)


Splits = Mapping[str, Callable[[], Table]]


def with_class_names(table: Table, classes: Mapping[str, Sequence[str]]) -> Table:
    """Names say more than numbers do, and the model's classes may be in another order."""
    names = {table.columns.index(x): classes[x] for x in table.columns if classes.get(x)}

    @cache
    def named(at: int, cell: str) -> str:
        if isinstance(cell, Nested):
            return as_cell([named(at, as_cell(number)) for number in json.loads(cell)])
        if cell == "-1":
            return NoLabel("(marked -1 for no label)")
        is_class = cell.strip().isdecimal() and int(cell) < len(names[at])
        return names[at][int(cell)] if is_class else cell

    def rows() -> Iterator[NumberedRow]:
        for line, cells in table.rows():
            yield line, [named(at, x) if at in names else x for at, x in enumerate(cells)]

    return replace(table, rows=rows, classes=classes) if names else table


def class_names(features: Mapping[str, Any]) -> dict[str, Sequence[str]]:
    """From the features of `datasets`, as JSON: a ClassLabel, or a list of them."""
    inner = {
        name: feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        for name, feature in features.items()
    }
    return {
        name: feature["names"]
        for name, feature in inner.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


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
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | Mapping):
        try:
            return Nested(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
        except RecursionError:
            return Nested("(nested too deeply)")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def from_json(cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return None


def _flat(record: Mapping[object, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in record.items():
        flat[f"{prefix}{key}"] = value
        if isinstance(value, dict) and not prefix:
            flat |= _flat(value, f"{key}.")
    return flat


def from_items(
    name: str, items: Callable[[], Iterator[tuple[int | None, object]]], expected: Collection[str]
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
        return from_grid(name, lambda: ((n, list(map(as_cell, x))) for n, x in checked()), expected)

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


def from_grid(
    name: str, grid: RowSource, expected: Collection[str], separator: str | None = None
) -> Table:
    """Rows of cells that may start with titles and a header. `separator` is what cut them."""
    top = first_rows(filled_rows(grid()))
    _check_width(name, max((len(cells) for _, cells in top), default=0))
    at = find_header([cells for _, cells in top], expected)
    comments = len(list(takewhile(_is_comment, top[:-1])))
    start = comments + _titles(top[comments:]) if at is None else at + 1
    body = [cells for _, cells in top[start:]]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    header = [] if at is None else list(top[at][1])
    if at is not None:
        _announce_header(name, top[:start], expected)
    elif start > comments:
        log.warning(
            "%s is taken for a title and not read: %s. If it is data, add a header.",
            place(name, top[comments][0], comments),
            listing(cells[0] for _, cells in top[comments:start]),
        )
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
    if len(cells) < 2 or cells[0].lower() != header[0].lower():
        return False
    return all(a.lower() == b.lower() for a, b in zip(cells, header, strict=True))


def _is_comment(row: NumberedRow) -> bool:
    first, *others = row[1]
    return first.startswith("# ") and not any(others)


def _titles(top: Sequence[NumberedRow]) -> int:
    """How many first rows of a table without a header are titles, with their first cell alone."""
    alone = [not any(map(str.strip, cells[1:])) for _, cells in top]
    count = len(list(takewhile(bool, alone)))
    if not count or 2 * count >= len(top):
        return 0
    # A text without a label stands alone too, but no blank row follows it.
    for at in range(count, 0, -1):
        (line, cells), (following, _) = top[at - 1 : at + 1]
        if line and following and following > line + 1 + cells[0].count("\n"):
            return at
    is_sentence = top[count - 1][1][0].rstrip().endswith((".", "!", "?"))
    return 0 if is_sentence or any(alone[count:]) else count


def _has_row_names(body: Sequence[Sequence[str]]) -> bool:
    """R numbers its rows in a first column that the header leaves out."""
    firsts = [cells[0] for cells in body]
    numbered = all(map(is_number, firsts)) and len(set(firsts)) == len(firsts) > 2
    return numbered and any(cells[-1].strip() for cells in body)


def _announce_header(name: str, top: Sequence[NumberedRow], expected: Collection[str]) -> None:
    line, header = top[-1]
    where = place(name, line, len(top) - 1)
    are_identifiers = sum("_" in cell and cell.isidentifier() for cell in header) > 2
    if not known_names(header, expected) and not are_identifiers:
        log.warning(
            "%s is taken for the header: %s. If it is data, add a header.", where, listing(header)
        )
    if len(top) > 1:
        titles = (" ".join(filter(None, cells)) for _, cells in top[:-1])
        log.info("%s is the header. Above it, and not read: %s.", where, listing(titles))
