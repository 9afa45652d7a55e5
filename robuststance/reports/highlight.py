"""A variant as pieces of kept, removed and added text, cut down to what lies around its edits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from robuststance.core import Edit, Row, Side
from robuststance.reports.safe import plain
from robuststance.results.schema import Disagreement

_LONGEST_WORD = 24
_CONTEXT_AN_EDIT = 5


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
            Piece("new", clip(edit.new, 2 * context)),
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
    """The edits of one side, in order and widened to whole words, which read better."""
    text = row[side] or ""
    edits = [Edit(e["start"], e["end"], e["new"]) for e in row["edits"] if e["side"] == side]
    changes = [edit for edit in edits if text[edit.start : edit.end] != edit.new]
    return _widen(text, sorted(changes, key=lambda edit: (edit.start, edit.end)))


def _widen(text: str, edits: Sequence[Edit]) -> list[Edit]:
    wide: list[Edit] = []
    for index, edit in enumerate(edits):
        start, end = edit.start, edit.end
        old = text[start:end]
        floor = wide[-1].end if wide else 0
        ceiling = edits[index + 1].start if index + 1 < len(edits) else len(text)
        inside = text[start - 1 : start].isalnum() and text[end : end + 1].isalnum()
        if inside or old[:1].isalnum() or edit.new[:1].isalnum():
            while start > max(floor, edit.start - _LONGEST_WORD) and text[start - 1].isalnum():
                start -= 1
        if inside or old[-1:].isalnum() or edit.new[-1:].isalnum():
            while end < min(ceiling, edit.end + _LONGEST_WORD) and text[end].isalnum():
                end += 1
        wide.append(Edit(start, end, text[start : edit.start] + edit.new + text[edit.end : end]))
    return wide
