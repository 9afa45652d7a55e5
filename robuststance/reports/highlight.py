"""A variant as pieces of kept, removed and added text, cut down to what lies around its edits."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

import regex

from robuststance.core import Edit, Row, Side
from robuststance.reports.safe import plain
from robuststance.results.schema import Disagreement
from robuststance.text.diff import edits_between

_LETTERS = regex.compile(r"[^\W_]{,24}")
_LETTERS_BEFORE = regex.compile(_LETTERS.pattern, regex.REVERSE)
_CONTEXT_AN_EDIT = 5
_edits_between = lru_cache(maxsize=4096)(edits_between)


class Piece(NamedTuple):
    kind: Literal["same", "old", "new"]
    text: str
    """Already safe to show."""


class Excerpt(NamedTuple):
    target: str
    texts: list[list[Piece]]
    """One text, or the two of a pair."""


def excerpt(row: Row | Disagreement, context: int) -> Excerpt:
    """About `context` characters are kept around each edit; more context shows more edits."""
    return Excerpt(
        clip(row["target"] or "", context), [_pieces(row, side, context) for side in sides(row)]
    )


def sides(row: Row | Disagreement) -> list[Side]:
    return ["text"] if row["second"] is None else ["text", "second"]


def _pieces(row: Row | Disagreement, side: Side, context: int) -> list[Piece]:
    text = row[side] or ""
    edits = word_edits(row, side)
    if not edits:
        return [Piece("same", clip(text, 2 * context))]
    found: list[Piece] = []
    position, most_edits = 0, context // _CONTEXT_AN_EDIT
    for index, edit in enumerate(edits[:most_edits]):
        between = text[position : edit.start]
        found += [
            Piece("same", _shorten(between, context if index else 0, context)),
            Piece("old", clip(text[edit.start : edit.end], 2 * context)),
            Piece("new", _shorten(edit.new, context, context)),
        ]
        position = edit.end
    left_out = len(edits) - most_edits
    ending = f" … (edits not shown: {left_out})" if left_out > 0 else clip(text[position:], context)
    return [piece for piece in [*found, Piece("same", ending)] if piece.text]


def clip(text: str, length: int) -> str:
    """The start of a text, safe to show."""
    return _shorten(text, length, 0)


def _shorten(text: str, head: int, tail: int) -> str:
    if len(text) <= head + tail + 1:
        return plain(text)
    return f"{plain(text[:head])}…{plain(text[len(text) - tail :])}"


def word_edits(row: Row | Disagreement, side: Side) -> list[Edit]:
    """The words that changed on one side, in order."""
    text = row[side] or ""
    found = []
    # Each edit is compared apart: the whole texts would take longer, and may align less well.
    for wide in _widened_edits(row, side):
        old = text[wide.start : wide.end]
        if old != wide.new and (not old or (old.isalpha() and wide.new.isalpha())):
            found.append(wide)
        else:
            inner = _edits_between(old, wide.new)
            found += (Edit(wide.start + e.start, wide.start + e.end, e.new) for e in inner)
    return found


def _widened_edits(row: Row | Disagreement, side: Side) -> list[Edit]:
    """The stored edits of one side, each with the rest of the words that it touches."""
    text = row[side] or ""
    stored = [(e["start"], e["end"], e["new"]) for e in row["edits"] if e["side"] == side]
    stored.sort(key=lambda edit: edit[:2])
    found: list[Edit] = []
    done = 0
    for (start, end, new), (following, *_) in pairwise([*stored, (len(text), 0, "")]):
        before = _LETTERS_BEFORE.match(text, done, start)[0]
        after = _LETTERS.match(text, end, following)[0]
        old = text[start:end]
        if not (before and after):  # An added phrase leaves its neighbour alone.
            before = before if old[:1].isalnum() or new[:1].isalnum() else ""
            after = after if old[-1:].isalnum() or new[-1:].isalnum() else ""
        done = end + len(after)
        found.append(Edit(start - len(before), done, before + new + after))
    return found
