"""Which of a sheet's first rows is the header, if any is."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from robuststance.data.labels import YES_OR_NO, label_key, polarity
from robuststance.data.names import LABEL_NAMES, is_known, name_key

Cells = Sequence[str]

MOST_TITLE_ROWS = 30
_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?\s*")


def is_number(value: str) -> bool:
    return len(value) < 40 and _NUMBER.fullmatch(value) is not None


def known_names(row: Cells, expected: Collection[str] = ()) -> int:
    """How many cells are usual column names, or names that the user gave."""
    wanted = {name_key(name) for name in expected if not name.strip().isdigit()} - {""}
    return sum(is_known(cell) or (len(cell) < 200 and name_key(cell) in wanted) for cell in row)


def find_header(rows: Sequence[Cells], expected: Collection[str] = ()) -> int | None:
    """The header's position among `rows`, none of which is blank. Rows above it are titles."""
    top = rows[:MOST_TITLE_ROWS]
    if top and _is_numbering(top[0], rows[1:]):
        return 0
    usual = []
    for index, row in enumerate(top):
        if known_names(row, expected) >= 2:
            if any(name_key(cell) in LABEL_NAMES for cell in row if len(cell) < 40):
                return index
            usual.append(index)
        elif any(" " in cell.strip() for cell in row) and _recurs(row, rows[index + 1 :]):
            break
    if usual:
        return max(usual, key=lambda index: known_names(rows[index], expected))
    candidates = []
    for index, row in enumerate(top):
        if _is_data(row, rows[index + 1 :]):
            break
        candidates.append(index)
    named = [index for index in candidates if known_names(rows[index], expected)]
    if named:
        return max(named, key=lambda index: _filled(rows[index]))
    widest = max((_filled(rows[index]) for index in candidates), default=0)
    at = next((index for index in candidates if _filled(rows[index]) == widest), None)
    return at if at is not None and _looks_like_header(rows[at], rows[at + 1 :]) else None


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _columns(row: Cells, below: Sequence[Cells]) -> list[tuple[str, list[str]]]:
    """Each filled cell of the row, with the filled cells under it."""
    below = [other for other in below if other != row]
    return [
        (cell, [other[at] for other in below if at < len(other) and other[at].strip()])
        for at, cell in enumerate(row)
        if cell.strip()
    ]


def _is_numbering(row: Cells, below: Sequence[Cells]) -> bool:
    """The `0,1,2` that pandas writes above columns without names."""
    cells = [cell for cell in row if cell]
    return (
        len(cells) > 1
        and cells == [str(number) for number in range(len(cells))]
        and any(values and not any(map(is_number, values)) for _, values in _columns(row, below))
    )


def _recurs(row: Cells, below: Sequence[Cells]) -> bool:
    """A cell comes again in its column, as a label does and a column's name does not."""
    return any(
        label_key(cell) in map(label_key, set(values))
        for cell, values in _columns(row, below)
        if len(cell) < 200
    )


def _is_data(row: Cells, below: Sequence[Cells]) -> bool:
    def fits(cell: str, values: Sequence[str]) -> bool:
        if is_number(cell):
            return all(map(is_number, values))
        # Over `yes` and `no`, `positive` is a name; over `negative`, it is a label.
        is_yes_or_no = label_key(cell) in YES_OR_NO
        return bool(polarity(cell)) and any(
            polarity(value, numbers=False) and (label_key(value) in YES_OR_NO) == is_yes_or_no
            for value in set(values)
        )

    return _recurs(row, below) or any(fits(*column) for column in _columns(row, below))


def _looks_like_header(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row of unknown words differs from the rows under it as a header would."""
    columns = _columns(row, below)
    if len(columns) < 2 or not all(_could_be_name(cell.strip()) for cell, _ in columns):
        return False
    short = all(len(cell.split()) <= 3 for cell, _ in columns)
    for _, values in columns:
        numeric = bool(values) and all(map(is_number, values))
        repeats = len(set(values)) < len(values) or any(map(polarity, set(values)))
        if numeric or (short and repeats):
            return True
    return False


def _could_be_name(cell: str) -> bool:
    """A few words, or a survey's question."""
    return cell[-1] in "?:" or (len(cell.split()) <= 3 and cell[-1] not in ".!")
