"""The Flesch-Kincaid grade, from textstat's word and sentence counts and pyphen's syllables.

The two counts are made here because importing textstat imports NLTK, which takes seconds. A test
holds them to textstat's, and another the syllables to pyphen's.
"""

from __future__ import annotations

import math
import re
from functools import cache, lru_cache
from typing import NamedTuple

from robuststance.core import Side, Variant
from robuststance.text.language import load_language

# All punctuation but the apostrophe of a contraction.
_PUNCTUATION = re.compile(r"[^\w\s](?!(?<=')(?:[tsd]|ve|ll|re))")
_SENTENCE = re.compile(r"\b[^.!?]+[.!?]*")
_LONGEST_CACHED_WORD = 40
_CACHED_WORDS = 1 << 17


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
    words = _words(text)
    sentences = sum(len(_words(sentence)) > 2 for sentence in _SENTENCE.findall(text))
    return TextCounts(len(words), max(1, sentences) if text else 0, _syllables(words, language))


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
    added = _syllables(_words(new[start : end + len(new) - len(old)]), language)
    added -= _syllables(_words(old[start:end]), language)
    if not added:
        return 0
    before = count(old, language)
    after = before._replace(syllables=before.syllables + added)
    return math.floor(after.grade) - math.floor(before.grade)


def _words(text: str) -> list[str]:
    return _PUNCTUATION.sub("", text).split()


def _syllables(words: list[str], language: str) -> int:
    return sum(map(_syllables_in(language).__getitem__, words))


class _Syllables(dict[str, int]):
    """By pyphen's patterns. Typos are ever new words, on which its own search is slow."""

    def __init__(self, language: str) -> None:
        from pyphen import Pyphen

        dictionary = load_language(language).settings.get("hyphenation", "en_US")
        self._patterns = Pyphen(lang=dictionary).hd.patterns
        self._beginnings = {key[:end] for key in self._patterns for end in range(len(key) + 1)}

    def __missing__(self, word: str) -> int:
        marked = f".{word.lower()}."
        levels = [0] * (len(marked) + 1)
        for start in range(len(marked) - 1):
            for end in range(start + 1, len(marked) + 1):
                if (part := marked[start:end]) not in self._beginnings:
                    break
                if part in self._patterns:
                    place, values = self._patterns[part]
                    for at, level in enumerate(values, start + place):
                        if level > levels[at]:
                            levels[at] = level
        # An odd level is a break, unless it would leave a letter on its own.
        syllables = 1 + sum([level % 2 for level in levels[3:-3]])
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_CACHED_WORD:
            self[word] = syllables
        return syllables


_syllables_in = cache(_Syllables)
