"""The Flesch-Kincaid grade, from textstat's word and sentence counts and pyphen's syllables.

The two counts are made here because importing textstat imports NLTK, which takes seconds. A test
holds them to textstat's.
"""

from __future__ import annotations

import math
import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from robuststance.core import Side, Variant

# All punctuation but the apostrophe of a contraction.
_PUNCTUATION = re.compile(r"[^\w\s']|'(?![tsd]|ve|ll|re)")
_SENTENCE = re.compile(r"\b[^.!?]+[.!?]*")
_LONGEST_CACHED_WORD = 40


class Counts(NamedTuple):
    words: int
    sentences: int
    syllables: int

    @property
    def grade(self) -> float:
        if not self.words:
            return 0.0
        return 0.39 * (self.words / self.sentences) + 11.8 * (self.syllables / self.words) - 15.59


@lru_cache(maxsize=4)
def count(text: str) -> Counts:
    words = _words(text)
    sentences = sum(len(_words(sentence)) > 2 for sentence in _SENTENCE.findall(text))
    return Counts(len(words), max(1, sentences) if text else 0, _syllables(words))


def same_grade(variant: Variant) -> str | None:
    """The whole Flesch-Kincaid grade is unchanged."""
    return "the reading grade changed" if any(_grade_changes(variant)) else None


def grade_not_higher(variant: Variant) -> str | None:
    """The whole Flesch-Kincaid grade has not risen."""
    rose = any(change > 0 for change in _grade_changes(variant))
    return "the reading grade rose" if rose else None


def _grade_changes(variant: Variant) -> list[int]:
    return [_grade_change(variant, side) for side in {edit.side for edit in variant.edits}]


def _grade_change(variant: Variant, side: Side) -> int:
    old, new = variant.original.side(side), variant.side(side)
    edits = [edit for edit in variant.edits if edit.side == side]
    if not all(edit.new.isalpha() and variant.old(edit).isalpha() for edit in edits):
        return math.floor(count(new).grade) - math.floor(count(old).grade)
    # Letters for letters can only change syllables, and only from the first edit to the last.
    start = old.rfind(" ", 0, min(edit.start for edit in edits)) + 1
    end = old.find(" ", max(edit.end for edit in edits))
    end = len(old) if end < 0 else end
    added = _syllables(_words(new[start : end + len(new) - len(old)]))
    added -= _syllables(_words(old[start:end]))
    if not added:
        return 0
    before = count(old)
    after = before._replace(syllables=before.syllables + added)
    return math.floor(after.grade) - math.floor(before.grade)


def _words(text: str) -> list[str]:
    return _PUNCTUATION.sub("", text).split()


def _syllables(words: list[str]) -> int:
    return sum(
        _cached_syllables(word) if len(word) <= _LONGEST_CACHED_WORD else _word_syllables(word)
        for word in words
    )


def _word_syllables(word: str) -> int:
    hyphenator = _hyphenator()
    breaks = len(hyphenator.positions(word.lower()))
    # pyphen's own cache has no bound, and typos never stop bringing new words.
    hyphenator.hd.cache.clear()
    return breaks + 1


_cached_syllables = lru_cache(maxsize=1 << 17)(_word_syllables)


@cache
def _hyphenator() -> Any:
    from pyphen import Pyphen

    return Pyphen(lang="en_US")
