"""The Flesch-Kincaid grade, from textstat's word and sentence counts and pyphen's syllables.

textstat's own syllable count, and so its own grade, downloads a dictionary for English.
"""

from __future__ import annotations

import math
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from robuststance.core import GrowingCount, Side, Variant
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
    changed = any(_whole_grades(*counts) for counts in _changed_counts(variant))
    return "the reading grade changed" if changed else None


def grade_not_higher(variant: Variant) -> str | None:
    """The whole Flesch-Kincaid grade has not risen; in a long text, not by a full grade."""
    for before, after in _changed_counts(variant):
        # The many typos of a long text that is just below a whole grade would always lift it.
        is_slight = before.words > GrowingCount.SHORT_TEXT and after.grade - before.grade < 1
        if _whole_grades(before, after) > 0 and not is_slight:
            return "the reading grade rose"
    return None


def _whole_grades(before: TextCounts, after: TextCounts) -> int:
    return math.floor(after.grade) - math.floor(before.grade)


def _changed_counts(variant: Variant) -> list[tuple[TextCounts, TextCounts]]:
    return [found for side in variant.changed_sides() if (found := _counts(variant, side))]


def _counts(variant: Variant, side: Side) -> tuple[TextCounts, TextCounts] | None:
    """Before and after, unless they are plainly the same."""
    old, new = variant.original.side(side), variant.side(side)
    language = variant.language
    edits = [edit for edit in variant.edits if edit.side == side]
    if not all(edit.new.isalpha() and variant.old(edit).isalpha() for edit in edits):
        return count(old, language), count(new, language)
    # Letters for letters can only change syllables, and only from the first edit to the last.
    start = old.rfind(" ", 0, min(edit.start for edit in edits)) + 1
    end = old.find(" ", max(edit.end for edit in edits))
    end = len(old) if end < 0 else end
    added = _syllables(new[start : end + len(new) - len(old)], language)
    added -= _syllables(old[start:end], language)
    if not added:
        return None
    before = count(old, language)
    return before, before._replace(syllables=before.syllables + added)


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
