"""A variant as pieces of kept, removed and added text, cut down to what lies around its edits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import Literal, NamedTuple

import regex

from robuststance.core import Edit, Row, Side
from robuststance.reports.safe import plain
from robuststance.results.schema import Disagreement

_LONGEST_WORD = 24
_LONGEST_DIFF = 2_000
_MOST_EDITS = 8
_TOKEN = regex.compile(r"\w+|\W")


class Piece(NamedTuple):
    kind: Literal["same", "old", "new"]
    text: str
    """Already safe to show."""


class Excerpt(NamedTuple):
    target: str
    texts: list[list[Piece]]
    """One text, or the two of a pair."""


def excerpt(row: Row | Disagreement, context: int) -> Excerpt:
    """About `context` characters are kept on either side of each edit."""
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
    position = 0
    for index, edit in enumerate(edits[:_MOST_EDITS]):
        between = text[position : edit.start]
        found += [
            Piece("same", _shorten(between, context if index else 0, context)),
            Piece("old", clip(text[edit.start : edit.end], 2 * context)),
            Piece("new", clip(edit.new, 2 * context)),
        ]
        position = edit.end
    left_out = len(edits) - _MOST_EDITS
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
    variant = row["variant" if side == "text" else "variant_second"]
    if not edits and variant is not None and variant != text:
        edits = list(_differences(text, variant))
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


def _differences(text: str, variant: str) -> Iterator[Edit]:
    """Edits for a variant that came from another tool without any."""
    head = len(commonprefix([text, variant]))
    tail = len(commonprefix([text[head:][::-1], variant[head:][::-1]]))
    old, new = text[head : len(text) - tail], variant[head : len(variant) - tail]
    if len(old) + len(new) > _LONGEST_DIFF:  # difflib takes quadratic time
        yield Edit(head, head + len(old), new)
        return
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield Edit(
                head + len("".join(before[:start])),
                head + len("".join(before[:end])),
                "".join(after[new_start:new_end]),
            )
