"""A text as attacks see it: its words with their spans, its window and its protected parts."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter

import regex

from robuststance.core import Edit, GrowingCount, InputError, Scope, Side
from robuststance.text.caching import make_room, per_text
from robuststance.text.english.analysis import Analysis
from robuststance.text.english.traits import english_traits
from robuststance.text.language import load_language
from robuststance.text.layout import BARE_LINK, TextLayout
from robuststance.text.mixtures import language_of
from robuststance.text.scanner import Scanner
from robuststance.text.traits import (
    SentenceKind,
    TextKind,
    guessed_kinds,
    guessed_traits,
    surface_traits,
)
from robuststance.text.words import WORD, Word, is_alphabetic

_CHUNK = re.compile(r"\S+")
# A run of non-space characters that holds any of these is a URL, an address, a tag or a number.
_CODE = Scanner(r"[@#_\p{N}]|://|www\.|\w\.\w\w|[<\[]/?\w{1,8}/?[>\]]|&\w{2,8};")
# Markup may hold spaces: an HTML tag or comment, a Markdown link, code, a template's placeholder.
_MARKUP = regex.compile(
    r"<(code|pre|script|style)\b[^<>]*+>.{0,5000}?</\1>|<!--.{0,5000}?-->"
    r"|</?[a-z][\w:-]*+(?:\s[^<>]{0,2000}+)?/?>|!?\[[^\[\]\n]{0,500}+\]\([^()\n]{0,2000}+\)"
    r"|```.{0,5000}?```|(?<!`)`[^`\s][^`\n]{0,500}+`(?!`)|\{\{[^{}\n]{0,200}+\}\}|\{\w++\}",
    regex.IGNORECASE | regex.DOTALL,
)
_MARKUP_START = re.compile(r"[<\[`{]")
_WORD_PART = regex.compile(r"\w")
_PLAIN_WORDS = regex.compile(r"[\w\s'’@#%&/:,!-]+")

Span = tuple[int, int]
_END = itemgetter(1)


@dataclass(frozen=True)
class NarrowedScope(Scope):
    """A scope without the spans that earlier attacks of a stack have edited."""

    taken: tuple[tuple[Side, Span], ...] = ()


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
    """One text to attack. Its window is all of it, unless the scope has one."""

    def __init__(
        self, text: str, scope: Scope, target: str | None = None, taken: Sequence[Span] = ()
    ) -> None:
        self.text = text
        self.scope = scope
        self.target = target
        found = language_of(text, scope.language, scope.mixed)
        self.language = found or load_language(scope.language)
        sources = scope.language, *scope.other_languages
        self.in_language = found is not None and found.source in sources
        """Whether the text is written in one of the run's languages."""
        self._taken = frozenset(taken)
        chunks = _CHUNK.finditer(text)
        self._chunks = list(islice(chunks, scope.window))
        self.fits_window = next(chunks, None) is None
        self.length = len(self._chunks)
        """The words in the window, as spaces part them."""
        self.is_long = self.length > GrowingCount.SHORT_TEXT
        self.window_end = self._chunks[-1].end() if self._chunks else 0

    @cached_property
    def layout(self) -> TextLayout:
        return TextLayout(self.text[: self.window_end], self.language, self.words, self.allows)

    @cached_property
    def analysis(self) -> Analysis:
        """Ask only if `language.has_analyser`."""
        if not self.language.has_analyser:
            raise LookupError(f"there is no analyser for {self.language.name}")
        return Analysis(self.layout, self.scope.window, self.fits_window)

    @cached_property
    def sentence_kinds(self) -> list[SentenceKind]:
        if self.language.has_analyser:
            return [sentence.kind for sentence in self.analysis.sentences] or ["fragment"]
        return guessed_kinds(self.layout) or ["fragment"]

    @property
    def kind(self) -> TextKind:
        return self.sentence_kinds[0] if len(self.sentence_kinds) == 1 else "story"

    @cached_property
    def traits(self) -> frozenset[str]:
        """The manual's page on attacks lists them."""
        kinds, task = self.sentence_kinds, self.scope.task
        found = {task, self.kind, *surface_traits(self.layout, kinds, self.fits_window)}
        if self.language.has_analyser:
            return frozenset(found | english_traits(self.analysis, task))
        return frozenset(found | guessed_traits(self.layout, kinds))

    def budget(self, words: float) -> int:
        """How many words a severity asks for: an int is a count, a float a share of them all."""
        if isinstance(words, GrowingCount):
            return words.for_length(self.length, self.scope)
        if isinstance(words, int):
            return words
        # A hyphen makes two words of one chunk, and a share of 1 must cover both.
        return max(1, int(words * max(self.length, len(self.words)) + 0.5))

    @cached_property
    def protected(self) -> list[Span]:
        """Sorted, disjoint spans that no attack may edit."""
        spans = self._words_and_code[1].copy()
        spans += self._markup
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
    def _markup(self) -> list[Span]:
        if not _MARKUP_START.search(self.text, 0, self.window_end):
            return []
        found = (hit.span() for hit in _MARKUP.finditer(self.text, 0, self.window_end + 5000))
        return [span for span in found if span[0] < self.window_end]

    def allows(self, start: int, end: int) -> bool:
        """Whether an edit of this span (an insertion, if empty) spares what is protected."""
        after = bisect_right(self.protected, start, key=_END)
        return after == len(self.protected) or end <= self.protected[after][0]

    def accepts(self, edit: Edit) -> bool:
        """Whether the edit starts in the window, and neither touches nor joins protected text."""
        in_window = self.fits_window or edit.start <= self.window_end
        if not in_window or not self.protected:
            return in_window
        if edit.end < self.protected[0][0] or edit.start > self.protected[-1][1]:
            return True
        return self.allows(edit.start, edit.end) and not self._fuses(edit)

    def _fuses(self, edit: Edit) -> bool:
        """Whether the edit brings a letter up against protected text that had none beside it."""
        text, start, end = self.text, edit.start, edit.end
        nearest = bisect_left(self.protected, start, key=_END)
        for span in self.protected[nearest : nearest + 2]:
            if (span[1] != start and span[0] != end) or span in self._taken:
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
        found = self._words_and_code[0]
        if not self.scope.protect and not self._taken and not self._markup:
            return found
        return [word for word in found if self.allows(word.start, word.end)]

    @cached_property
    def _words_and_code(self) -> tuple[list[Word], list[Span]]:
        words: list[Word] = []
        code: list[Span] = []
        for chunk in self._chunks:
            text, (start, end) = chunk[0], chunk.span()
            if text.isalpha() and text != BARE_LINK:
                words.append(Word(start, end, text))
            elif text == BARE_LINK or _CODE.finds(text):
                code.append((start, end))
            elif text[-1] in ".,!?" and text[:-1].isalpha():
                words.append(Word(start, end - 1, text[:-1]))
            else:
                # A text without spaces is one chunk, and must not escape the window for that.
                hits = islice(WORD.finditer(self.text, start, end), self.scope.window)
                words += (Word(hit.start(), hit.end(), hit.group()) for hit in hits)
        return words, code


def _joins(old_neighbour: str, new_neighbour: str) -> bool:
    return bool(_WORD_PART.match(new_neighbour)) and not _WORD_PART.match(old_neighbour)


@per_text
def passage(
    text: str, scope: Scope, target: str | None = None, taken: tuple[Span, ...] = ()
) -> Passage:
    """A batch of rows goes through all attacks in turn, so they share each text's analysis."""
    make_room(text)
    return Passage(text, scope, target, taken)
