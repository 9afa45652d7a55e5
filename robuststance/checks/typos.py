"""Checks that a reader can still tell which word a typo stands for."""

from __future__ import annotations

from collections.abc import Iterator

import regex
from rapidfuzz.distance import OSA

from robuststance.core import Edit, Variant, apply_edits
from robuststance.text.language import load_language
from robuststance.text.words import ALPHANUMERIC, letters

_LETTERS_BEFORE = regex.compile(r"(?r)[\p{L}\p{M}]*")
_LETTERS_AFTER = regex.compile(r"[\p{L}\p{M}]*")


def one_edit_a_word(variant: Variant) -> str | None:
    """Each changed word is one slip from the original: a letter added, lost, changed or moved."""
    for old, new in _changed_words(variant):
        if OSA.distance(letters(old), letters(new), score_cutoff=1) > 1:
            return "a word has more than one typo"
    return None


def not_another_word(variant: Variant) -> str | None:
    """No changed word is another real word."""
    language = load_language(variant.language)
    for old, new in _changed_words(variant):
        for word in ALPHANUMERIC.findall(new):
            if word.lower() not in old.lower().split() and language.is_word(word):
                return "a typo is another real word"
    return None


def _changed_words(variant: Variant) -> Iterator[tuple[str, str]]:
    """Each edited word, whole, before and after, even where edits cover only a part of it."""
    for side in variant.changed_sides():
        text = variant.original.side(side)
        spans: list[tuple[int, int, list[Edit]]] = []
        for edit in sorted(variant.edits, key=lambda edit: edit.start):
            if edit.side != side:
                continue
            start = _LETTERS_BEFORE.match(text, 0, edit.start).start()
            end = _LETTERS_AFTER.match(text, edit.end).end()
            earlier: list[Edit] = []
            if spans and start < spans[-1][1]:
                start, _, earlier = spans.pop()
            spans.append((start, end, [*earlier, edit]))
        for start, end, edits in spans:
            moved = (Edit(edit.start - start, edit.end - start, edit.new) for edit in edits)
            yield text[start:end], apply_edits(text[start:end], moved)
