"""Checks that added or replaced words fit the text around them."""

from __future__ import annotations

from collections import Counter

from robuststance.checks import edited_part
from robuststance.core import Variant
from robuststance.text.scanner import Scanner
from robuststance.text.words import ALPHANUMERIC

_FAULTS = {
    "two punctuation marks meet": Scanner(r"[,;:] ?[.,;:!?](?![()])|[!?] ?[.,;]"),
    "a word or phrase is doubled": Scanner(r"(?i)\b(\p{L}++(?: \p{L}++)?),? \1\b"),
    "two conjunctions meet": Scanner(r"(?i)\b(?:and|but|that),? (?:and|but|or)\b"),
    "the article does not fit": Scanner(r"\b[Aa] (?!eu|on[ce])[aeio]|\b[Aa]n [b-df-gj-np-tv-z]"),
}


def keeps_wording(variant: Variant) -> str | None:
    """A template adds words. Every word of the text must still be there, and on its own."""
    for texts in variant.changed_texts():
        before, after = texts[0].casefold(), texts[1].casefold()
        if _stands_whole(before.rstrip(" .!?"), after):
            continue
        if Counter(ALPHANUMERIC.findall(before)) - Counter(ALPHANUMERIC.findall(after)):
            return "a word of the text is lost"
    return None


def _stands_whole(wording: str, text: str) -> bool:
    before, found, after = text.partition(wording) if wording else ("", "", "")
    return bool(found) and not ALPHANUMERIC.search(before[-1:] + after[:1])


def clean_joins(variant: Variant) -> str | None:
    """No new fault of punctuation or grammar where the edits meet the text."""
    for side in variant.changed_sides():
        before, after = edited_part(variant, side)
        added = [edit.new for edit in variant.edits if edit.side == side]
        for fault, pattern in _FAULTS.items():
            found = len(pattern.findall(after))
            if found and found > sum(len(pattern.findall(part)) for part in [before, *added]):
                return fault
        if (after.count('"') - before.count('"')) % 2:
            return "a quotation is left open"
    return None
