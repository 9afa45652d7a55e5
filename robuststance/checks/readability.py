"""The Flesch-Kincaid grade, from textstat's word and sentence counts and pyphen's syllables.

textstat's own syllable count, and so its own grade, downloads a dictionary for English.
"""

from __future__ import annotations

import math
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from robuststance.core import Side, Variant
from robuststance.text.language import load_language
from robuststance.text.libraries import text_libraries

if TYPE_CHECKING:
    from pyphen import Pyphen

_CACHED_WORDS = 1 << 16


class TextCounts(NamedTuple):
    words: int
    sentences: int
    syllables: int

    @property
    def grade(self) -> float:
        if not self.words:
            return 0.0
        return 0.39 * (self.words / self.sentences) + 11.8 * (self.syllables / self.words) - 15.59


@lru_cache(maxsize=4)
def count(text: str, language: str = "en") -> TextCounts:
    textstat = text_libraries()
    words, sentences = textstat.lexicon_count(text), textstat.sentence_count(text)
    return TextCounts(words, sentences, _syllables(text, language))


def same_grade(variant: Variant) -> str | None:
    """The whole Flesch-Kincaid grade is unchanged."""
    return "the reading grade changed" if any(_grade_changes(variant)) else None


def grade_not_higher(variant: Variant) -> str | None:
    """The whole Flesch-Kincaid grade has not risen."""
    rose = any(change > 0 for change in _grade_changes(variant))
    return "the reading grade rose" if rose else None


def _grade_changes(variant: Variant) -> list[int]:
    return [_grade_change(variant, side) for side in variant.changed_sides()]


def _grade_change(variant: Variant, side: Side) -> int:
    old, new = variant.original.side(side), variant.side(side)
    language = variant.language
    edits = [edit for edit in variant.edits if edit.side == side]
    if not all(edit.new.isalpha() and variant.old(edit).isalpha() for edit in edits):
        return math.floor(count(new, language).grade) - math.floor(count(old, language).grade)
    # Letters for letters can only change syllables, and only from the first edit to the last.
    start = old.rfind(" ", 0, min(edit.start for edit in edits)) + 1
    end = old.find(" ", max(edit.end for edit in edits))
    end = len(old) if end < 0 else end
    added = _syllables(new[start : end + len(new) - len(old)], language)
    added -= _syllables(old[start:end], language)
    if not added:
        return 0
    before = count(old, language)
    after = before._replace(syllables=before.syllables + added)
    return math.floor(after.grade) - math.floor(before.grade)


def _syllables(text: str, language: str) -> int:
    words = text_libraries().list_words(text, lowercase=True)
    return sum(_word_syllables(word, language) for word in words)


@lru_cache(maxsize=_CACHED_WORDS)
def _word_syllables(word: str, language: str) -> int:
    hyphenator = _hyphenator(language)
    # pyphen keeps every word for good, and typos are ever new words.
    hyphenator.hd.cache.clear()
    return len(hyphenator.positions(word)) + 1


@cache
def _hyphenator(language: str) -> Pyphen:
    from pyphen import Pyphen

    return Pyphen(lang=load_language(language).settings.get("hyphenation", "en_US"))
