"""A text as attacks see it: its words with their spans, its window and its protected parts."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import regex

from robuststance.checks.words import NEGATORS as NEGATORS
from robuststance.checks.words import is_negator as is_negator
from robuststance.core import Edit, InputError, Scope, Side

_CHUNK = re.compile(r"\S+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}[\p{L}\p{M}]*)*")
# A run of non-space characters that holds any of these is a URL, an address, a tag or a number.
_CODE = regex.compile(r"[@#_\p{N}]|://|www\.|\w\.\w\w|[<\[]/?\w{1,8}/?[>\]]|&\w{2,8};")
_WORD_PART = regex.compile(r"\w")
_PLAIN_WORDS = regex.compile(r"[\w\s'’@#%&/:,!-]+")
# These scripts put no spaces between words, or write a whole syllable as one character.
_NO_ALPHABET = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)

Span = tuple[int, int]


@dataclass(frozen=True)
class NarrowedScope(Scope):
    """A scope without the spans that earlier attacks of a stack have edited."""

    taken: tuple[tuple[Side, Span], ...] = ()


class Word(NamedTuple):
    start: int
    end: int
    text: str

    def to(self, new: str) -> Edit:
        return Edit(self.start, self.end, new)


def match_case(model: str, new: str) -> str:
    """`new` in upper case or capitalised, if `model` is."""
    if len(model) > 1 and model.isupper():
        return new.upper()
    return new[:1].upper() + new[1:] if model[:1].isupper() else new


def is_alphabetic(text: str) -> bool:
    """Whether the text is free of scripts, such as Chinese, in which a typo has no meaning."""
    return text.isascii() or not _NO_ALPHABET.search(text)


def protect_pattern(word_or_regex: str) -> str:
    """A pattern for `Scope.protect`. Plain words match as whole words, ignoring case."""
    if not word_or_regex.strip():
        raise InputError("--protect needs a word or a regular expression, but was given nothing.")
    if _PLAIN_WORDS.fullmatch(word_or_regex):
        phrase = r"\s+".join(regex.escape(word) for word in word_or_regex.split())
        phrase = regex.sub("['’]", "['’]", phrase)
        return rf"(?i)(?<!\w){phrase}(?!\w)" if is_alphabetic(phrase) else f"(?i){phrase}"
    try:
        regex.compile(word_or_regex)
    except (regex.error, ValueError, RecursionError) as error:
        raise InputError(
            f"--protect '{word_or_regex}' is not a valid regular expression: {error}. "
            "Put a backslash before a character to match it as it is."
        ) from error
    return word_or_regex


class Passage:
    """One text to attack. Only its window is ever split into words."""

    def __init__(
        self, text: str, scope: Scope, target: str | None = None, taken: Sequence[Span] = ()
    ) -> None:
        self.text = text
        self.scope = scope
        self.target = target
        self._taken = taken
        chunks = list(islice(_CHUNK.finditer(text), scope.window + 1))
        self.fits_window = len(chunks) <= scope.window
        self._chunks = chunks[: scope.window]
        self.window_end = self._chunks[-1].end() if self._chunks else 0

    def budget(self, words: float) -> int:
        """How many words a severity asks for: an int is a count, a float a share of the window."""
        if isinstance(words, int):
            return words
        # A hyphen makes two words of one chunk, and a share of 1 must cover both.
        return max(1, int(words * max(len(self._chunks), len(self.words)) + 0.5))

    @cached_property
    def protected(self) -> list[Span]:
        """Sorted, disjoint spans that no attack may edit."""
        spans = [chunk.span() for chunk in self._chunks if _is_code(chunk[0])]
        for pattern in self.scope.protect:
            spans += (hit.span() for hit in regex.finditer(pattern, self.text) if hit.group())
        merged: list[Span] = []
        for start, end in sorted([*spans, *self._taken]):
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    @cached_property
    def _ends(self) -> list[int]:
        return [end for _, end in self.protected]

    def allows(self, start: int, end: int) -> bool:
        """Whether an edit of this span (an insertion, if empty) spares what is protected."""
        after = bisect_right(self._ends, start)
        return after == len(self._ends) or end <= self.protected[after][0]

    def accepts(self, edit: Edit) -> bool:
        """Whether the edit starts in the window, and neither touches nor joins protected text."""
        in_window = self.fits_window or edit.start <= self.window_end
        return in_window and self.allows(edit.start, edit.end) and not self._fuses(edit)

    def _fuses(self, edit: Edit) -> bool:
        """Whether the edit brings a letter up against protected text that had none beside it."""
        text, start, end = self.text, edit.start, edit.end
        nearest = bisect_left(self._ends, start)
        for span in self.protected[nearest : nearest + 2]:
            if span in self._taken:
                continue
            first, last = edit.new[:1], edit.new[-1:]
            if span[1] == start and _joins(text[start : start + 1], first or text[end : end + 1]):
                return True
            if span[0] == end and _joins(text[end - 1 : end], last or text[start - 1 : start]):
                return True
        return False

    @cached_property
    def words(self) -> list[Word]:
        """The words in the window that are not protected. Negators are among them."""
        found: list[Word] = []
        for chunk in self._chunks:
            if (text := chunk[0]).isalpha():
                found.append(Word(chunk.start(), chunk.end(), text))
            elif not _is_code(text):
                # A text without spaces is one chunk, and must not escape the window for that.
                hits = islice(_WORD.finditer(self.text, *chunk.span()), self.scope.window)
                found += (Word(hit.start(), hit.end(), hit.group()) for hit in hits)
        if not self.scope.protect and not self._taken:
            return found
        return [word for word in found if self.allows(word.start, word.end)]


def _is_code(chunk: str) -> bool:
    return not chunk.isalpha() and _CODE.search(chunk) is not None


def _joins(old_neighbour: str, new_neighbour: str) -> bool:
    return bool(_WORD_PART.match(new_neighbour)) and not _WORD_PART.match(old_neighbour)


@lru_cache(maxsize=8)
def passage(
    text: str, scope: Scope, target: str | None = None, taken: tuple[Span, ...] = ()
) -> Passage:
    """A row goes through all attacks in turn, so they share one analysis of it."""
    return Passage(text, scope, target, taken)
