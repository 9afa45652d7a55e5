"""Checks that added or replaced words fit the text around them."""

from __future__ import annotations

from collections import Counter

import regex

from robuststance.core import Side, Variant

_WORD = regex.compile(r"[\p{L}\p{N}]+")
_FAULTS = {
    "two punctuation marks meet": regex.compile(r"[,;:] ?[.,;:!?](?![()])|[!?] ?[.,;]"),
    "a word or phrase is doubled": regex.compile(r"(?i)\b(\p{L}++(?: \p{L}++)?),? \1\b"),
    "two conjunctions meet": regex.compile(r"(?i)\b(?:and|but|that),? (?:and|but|or)\b"),
    "the article does not fit": regex.compile(
        r"\b[Aa] (?!eu|on[ce])[aeio]|\b[Aa]n [b-df-gj-np-tv-z]"
    ),
}


def _changed_sides(variant: Variant) -> list[Side]:
    return sorted({edit.side for edit in variant.edits})


def keeps_wording(variant: Variant) -> str | None:
    """A template adds words. Every word of the text must still be there, and on its own."""
    for side in _changed_sides(variant):
        before = Counter(_WORD.findall(variant.original.side(side).casefold()))
        if before - Counter(_WORD.findall(variant.side(side).casefold())):
            return "a word of the text is lost"
    return None


def clean_joins(variant: Variant) -> str | None:
    """No new fault of punctuation or grammar where the edits meet the text."""
    for side in _changed_sides(variant):
        before, after = variant.original.side(side), variant.side(side)
        # Only the part that was edited is read, however long the text.
        unchanged = len(before) - max(edit.end for edit in variant.edits if edit.side == side)
        skipped = max(0, unchanged - 80)
        before, after = before[: len(before) - skipped], after[: len(after) - skipped]
        added = [edit.new for edit in variant.edits if edit.side == side]
        for fault, pattern in _FAULTS.items():
            found = len(pattern.findall(after))
            if found and found > sum(len(pattern.findall(part)) for part in [before, *added]):
                return fault
        if (after.count('"') - before.count('"')) % 2:
            return "a quotation is left open"
    return None
