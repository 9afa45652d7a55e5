"""Cells that a spreadsheet would take for formulas, in quotes or not."""

from __future__ import annotations

import re
from collections.abc import Iterable

# With another separator than ours, as in many locales, a new cell starts after each of these.
_SIGN = re.compile(r"""(?:^|[;\t\r\n])[^\S\t\r\n]*+["\s]{0,20}(?=[-=+@＝＋－＠])""")
_SUM = re.compile(r"\s*+(?:[=＝].|[-+＋－](?![\d.]*+(?:[eE][-+]?\d+)?\s*\Z)\W*+\w)", re.DOTALL)
_CALL = re.compile(r"\w\(|\|[^|!]*+!")


def as_text(cell: str) -> str:
    """With the apostrophe that keeps it text. That changes it, so this is for people to read."""
    return _SIGN.sub(r"\g<0>'", cell)


def first_formula(cells: Iterable[object]) -> str | None:
    """A mention, a smiley or a list is none, unless a function or a program is called after it."""
    for cell in map(str, cells):
        if (sign := _SIGN.search(cell)) and (_SUM.match(cell) or _CALL.search(cell, sign.end())):
            return cell
    return None
