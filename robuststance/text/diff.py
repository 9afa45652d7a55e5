"""The span edits that turn one text into another, found in linear time."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from robuststance.core import Edit
from robuststance.text.scanner import Scanner

_CHUNK = Scanner(r"\S+\s*|\s+")
_TOKEN = Scanner(r"\w+|\W")
# difflib's time grows with the square or cube of its input, so it gets a block at a time.
_BLOCK = 96

_Ranges = tuple[int, int, int, int]


def edits_between(old: str, new: str) -> list[Edit]:
    """Edits of whole words. Words that were changed one for one get an edit each."""
    before, after = _CHUNK.findall(old), _CHUNK.findall(new)
    starts = [0, *accumulate(map(len, before))]
    edits = (
        _trimmed(starts[i], "".join(before[i:i_end]), "".join(after[j:j_end]))
        for i, i_end, j, j_end in _aligned(before, after)
        if before[i:i_end] != after[j:j_end]
    )
    changes = (edit for edit in edits if edit.new or edit.start < edit.end)
    # Insertions at one place are one edit.
    places = groupby(changes, key=lambda edit: (edit.start, edit.end))
    return [Edit(*span, "".join(edit.new for edit in group)) for span, group in places]


def _aligned(before: list[str], after: list[str]) -> Iterator[_Ranges]:
    """Ranges of chunks that correspond, covering both lists."""
    old, new = [_key(chunk) for chunk in before], [_key(chunk) for chunk in after]
    i = j = 0
    while i < len(old) or j < len(new):
        steps = _steps(old[i : i + _BLOCK], new[j : j + _BLOCK])
        more = i + _BLOCK < len(old) or j + _BLOCK < len(new)
        # A change at the end of a block may only be the cut: look at it again with what follows.
        if more and len(steps) > 1 and steps[-1][0] != "equal":
            steps.pop()
        for _, a, a_end, b, b_end in steps:
            if a_end - a == b_end - b:
                yield from (
                    (i + a + k, i + a + k + 1, j + b + k, j + b + k + 1) for k in range(a_end - a)
                )
            else:
                yield i + a, i + a_end, j + b, j + b_end
        i, j = i + steps[-1][2], j + steps[-1][4]


def _steps(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    if set(old).isdisjoint(new):
        return [("replace", 0, len(old), 0, len(new))]
    return list(SequenceMatcher(None, old, new, autojunk=False).get_opcodes())


def _key(chunk: str) -> str:
    return chunk.strip().casefold()


def _trimmed(start: int, old: str, new: str) -> Edit:
    """Without the words and punctuation that both have at either end."""
    if old == new:
        return Edit(start, start, "")
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    first = start + sum(map(len, before[:head]))
    last = start + sum(map(len, before[: len(before) - tail]))
    return Edit(first, last, "".join(after[head : len(after) - tail]))


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
