"""Checks that noise has left a text's words as they were."""

from __future__ import annotations

from robuststance.checks import edited_part
from robuststance.core import Variant
from robuststance.text.language import load_language
from robuststance.text.words import ALPHANUMERIC, find_words


def same_letters(variant: Variant) -> str | None:
    """Only case, spacing, punctuation and invisible characters differ."""
    changed = any(_letters(variant.old(edit)) != _letters(edit.new) for edit in variant.edits)
    return "letters changed" if changed else None


def same_negators(variant: Variant) -> str | None:
    """No negator was added, lost or damaged."""
    is_negator = load_language(variant.language).is_negator
    for side in variant.changed_sides():
        before, after = edited_part(variant, side)
        if sum(map(is_negator, find_words(before))) != sum(map(is_negator, find_words(after))):
            return "a negator was added or lost"
    return None


def _letters(text: str) -> str:
    return "".join(ALPHANUMERIC.findall(text)).casefold()
