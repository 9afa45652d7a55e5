"""What a word is, in any language."""

from __future__ import annotations

from typing import NamedTuple

import regex

from robuststance.core import Edit
from robuststance.text.scanner import Scanner

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}[\p{L}\p{M}]*)*")
ALPHANUMERIC = regex.compile(r"[\p{L}\p{M}\p{N}]+")
"""Unlike a word, it goes on past a digit (`g0od`) and ends at an apostrophe."""
find_words = Scanner(WORD.pattern).findall
# These scripts put no spaces between words, or write a whole syllable as one character.
_NO_ALPHABET = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_SENTENCE = regex.compile(r"(?s).+?(?:[.!?\n]\s+|\Z)")


class Word(NamedTuple):
    start: int
    end: int
    text: str

    def to(self, new: str) -> Edit:
        return Edit(self.start, self.end, new)


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def stretches(text: str, most_words: int = 64) -> list[tuple[int, int]]:
    """Runs of whole sentences that a small model can take in."""
    spans, start, length = [], 0, 0
    for sentence in _SENTENCE.finditer(text):
        added = len(sentence[0].split())
        if length and length + added > most_words:
            spans.append((start, sentence.start()))
            start, length = sentence.start(), 0
        length += added
    return [*spans, (start, len(text))]


def plain(word: str) -> str:
    """In lower case, with straight apostrophes: the form in which tables list words."""
    return word.lower().replace("’", "'")


def letters(word: str) -> list[str]:
    """The letters as a reader sees them: each with its accents."""
    return list(word) if word.isascii() else regex.findall(r"\X", word)


def match_case(model: str, new: str) -> str:
    """`new` in upper case or capitalised, if `model` is."""
    if len(model) > 1 and model.isupper():
        return new.upper()
    return new[:1].upper() + new[1:] if model[:1].isupper() else new


def is_alphabetic(text: str) -> bool:
    """Whether the text is free of scripts, such as Chinese, in which a typo has no meaning."""
    return text.isascii() or not _NO_ALPHABET.search(text)
