"""Pieces of the messages about data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

_MOST_ITEMS = 12
_LONGEST_ITEM = 50


def quoted(value: str) -> str:
    return repr(value if len(value) <= _LONGEST_ITEM else value[:_LONGEST_ITEM] + "...")


def listing(values: Iterable[str]) -> str:
    return first_few([quoted(value) for value in values])


def first_few(items: Sequence[str], most: int = _MOST_ITEMS) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def place(name: str, line: int | None, position: int) -> str:
    """Where a row is: its line or, in a source without lines, its number from 1."""
    return f"{name}, row {position + 1}" if line is None else f"{name}, line {line}"


def places(rows: Sequence[tuple[int | None, int]]) -> str:
    """Several rows, each given as its line and its position."""
    unit = "row" if rows[-1][0] is None else "line"
    numbers = first_few([str(line or position + 1) for line, position in rows])
    return f"{unit}s {numbers}" if len(rows) > 1 else f"{unit} {numbers}"
