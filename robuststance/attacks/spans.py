"""A text as attacks see it: its words with their spans, its window and its protected parts."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import regex

from robuststance.core import Edit, Scope

NEGATORS = frozenset(
    "no not never none nor neither nobody nothing nowhere cannot without hardly barely scarcely "
    "aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt mustnt shouldnt wasnt "
    "werent wont wouldnt".split()
)
_CHUNK = regex.compile(r"\S+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}[\p{L}\p{M}]*)*")
# A run of non-space characters that holds any of these is a URL, an address, a tag or a number.
_CODE = regex.compile(r"[@#_\p{N}]|://|www\.|\w\.\w\w|[<\[]/?\w{1,8}/?[>\]]|&\w{2,8};")


class Word(NamedTuple):
    start: int
    end: int
    text: str

    def to(self, new: str) -> Edit:
        return Edit(self.start, self.end, new)


def is_negator(word: str) -> bool:
    lower = word.lower().replace("’", "'")
    return lower in NEGATORS or lower.endswith("n't")


def match_case(model: str, new: str) -> str:
    """`new` in upper case or capitalised, if `model` is."""
    if len(model) > 1 and model.isupper():
        return new.upper()
    return new[:1].upper() + new[1:] if model[:1].isupper() else new


class Passage:
    """One text to attack. Only its window is ever split into words."""

    def __init__(self, text: str, scope: Scope, target: str | None = None) -> None:
        self.text = text
        self.scope = scope
        self.target = target
        chunks = list(islice(_CHUNK.finditer(text), scope.window + 1))
        self.fits_window = len(chunks) <= scope.window
        self._chunks = chunks[: scope.window]
        self.window_end = self._chunks[-1].end() if self._chunks else 0

    @cached_property
    def protected(self) -> list[tuple[int, int]]:
        """Sorted, disjoint spans that no attack may edit."""
        spans = [chunk.span() for chunk in self._chunks if _CODE.search(chunk.group())]
        for pattern in self.scope.protect:
            spans += (hit.span() for hit in regex.finditer(pattern, self.text) if hit.group())
        merged: list[tuple[int, int]] = []
        for start, end in sorted(spans):
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def allows(self, start: int, end: int) -> bool:
        """Whether an edit of this span, or an insertion if it is empty, spares what is protected."""
        after = bisect_right(self.protected, start, key=lambda span: span[1])
        return after == len(self.protected) or end <= self.protected[after][0]

    @cached_property
    def words(self) -> list[Word]:
        """The words in the window that are not protected. Negators are among them."""
        found = _WORD.finditer(self.text, 0, self.window_end)
        return [Word(*hit.span(), hit.group()) for hit in found if self.allows(*hit.span())]


@lru_cache(maxsize=8)
def passage(text: str, scope: Scope, target: str | None = None) -> Passage:
    """A row goes through all attacks in turn, so they share one analysis of it."""
    return Passage(text, scope, target)
