"""Checks that noise has left a text's words as they were."""

from __future__ import annotations

import regex

from robuststance.checks.words import is_negator
from robuststance.core import Variant

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)*")


def same_letters(variant: Variant) -> str | None:
    """Only case, spacing, punctuation and invisible characters differ."""
    changed = any(_letters(variant.old(edit)) != _letters(edit.new) for edit in variant.edits)
    return "letters changed" if changed else None


def same_negators(variant: Variant) -> str | None:
    """No negator was added, lost or damaged."""
    for side in {edit.side for edit in variant.edits}:
        if _negators(variant.original.side(side)) != _negators(variant.side(side)):
            return "a negator was added or lost"
    return None


def _letters(text: str) -> str:
    return str(_NOT_LETTERS.sub("", text)).casefold()


def _negators(text: str) -> int:
    return sum(map(is_negator, _WORD.findall(text)))
