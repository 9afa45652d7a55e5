"""Checks that a replaced word has kept its sense and its form."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from robuststance.core import Edit, Variant
from robuststance.text.english.vocabulary import article_for

ARTICLES = ("a", "an")
_ARTICLE_AT_END = re.compile(r"(?<![\w'’-])(an?)\s+$", re.IGNORECASE)
_ARTICLE_REACH = 16
_NOTICED_WITHIN = 1000
"""Characters, or about a paragraph."""


class Thesaurus(Protocol):
    """Takes words in lower case, as they are inflected."""

    def are_synonyms(self, old: str, new: str) -> bool: ...

    def are_antonyms(self, old: str, new: str) -> bool: ...


WordClasses = Callable[[str, int], frozenset[str]]
"""The parts of speech that the word starting at a position of a text may have there."""


def same_sense(thesaurus: Thesaurus, variant: Variant) -> str | None:
    """Each new word is a synonym of the old one, with the same inflection."""
    for edit, _ in _replacements(variant):
        old, new = variant.old(edit).lower(), edit.new.lower()
        if thesaurus.are_antonyms(old, new):
            return "a word became its antonym"
        if not thesaurus.are_synonyms(old, new):
            return "a word is not a synonym in the same form"
    return None


def same_part_of_speech(word_classes: WordClasses, variant: Variant) -> str | None:
    """Tagged again, the variant has each new word in the old one's class."""
    for edit, start in _replacements(variant):
        before = word_classes(variant.original.side(edit.side), edit.start)
        if before.isdisjoint(word_classes(variant.side(edit.side), start)):
            return "a word reads as another part of speech"
    return None


def distinct_words(variant: Variant) -> str | None:
    """Two moves that each fit may not fit together: "tedious and tedious"."""
    places: dict[tuple[str, str], list[int]] = {}
    for edit, _ in _replacements(variant):
        if not is_far(edit.start, places.get(word := (edit.side, edit.new.lower()), [])):
            return "two words became the same word"
        places[word] = [edit.start]
    return None


def is_far(place: int, others: Iterable[int]) -> bool:
    """Whether a word may be used again here."""
    return all(abs(place - other) > _NOTICED_WITHIN for other in others)


def same_case(variant: Variant) -> str | None:
    for edit, _ in _replacements(variant):
        old = variant.old(edit)
        if (old.isupper(), old[:1].isupper()) != (edit.new.isupper(), edit.new[:1].isupper()):
            return "a word's case changed"
    return None


def article_agrees(variant: Variant) -> str | None:
    """An `a` or `an` before a new word suits its sound."""
    for edit, start in _replacements(variant):
        text = variant.side(edit.side)
        article = _ARTICLE_AT_END.search(text, max(0, start - _ARTICLE_REACH), start)
        if article and article[1].lower() != article_for(edit.new):
            return "a or an does not suit the new word"
    return None


def _replacements(variant: Variant) -> Iterator[tuple[Edit, int]]:
    """The edits that are more than a change of article, each with its start in the variant."""
    shifts = {"text": 0, "second": 0}
    for edit in sorted(variant.edits, key=lambda edit: edit.start):
        if variant.old(edit).lower() not in ARTICLES or edit.new.lower() not in ARTICLES:
            yield edit, edit.start + shifts[edit.side]
        shifts[edit.side] += len(edit.new) - (edit.end - edit.start)
