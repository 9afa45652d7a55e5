"""`normalize`: undoes disguises and clear typos before a classifier reads a text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import compress
from os import PathLike

import regex

from robuststance.core import Edit, InputError, apply_edits
from robuststance.normalizing.frequencies import COMMON, word_frequencies
from robuststance.normalizing.gaps import close_spaced, joined
from robuststance.normalizing.glyphs import unstyled, without_invisible
from robuststance.normalizing.reading import Evidence, Repair, repair_word
from robuststance.text.language import Language, language_source, load_language
from robuststance.text.mixtures import language_of

VERSION = 1
"""Raise it when a change to these rules changes any output: it is part of a model's fingerprint."""

_CHUNKS = re.compile(r"(\S+)")
# A longer run without a space is a link or encoded data, and must not fill the caches.
_LONGEST_CHUNK = 200
_CACHED_CHUNKS = 50_000
_SENTENCE_ENDS = tuple('.!?:…"“¿¡')
# Links, addresses, file names, identifiers and markup.
_NOT_PROSE = regex.compile(
    r"://|www\.|[\w)]\.(?:\p{Ll}{2}|\p{Lu}{2})|\w[_=\\]|[_=\\]\w|^[~.]?/|`|</?\w+/?>|&#?\w+;"
)
_LETTER = r"[\p{L}\p{M}\p{Nd}$€£¢]"
_TOKEN = regex.compile(
    rf"(?<!\w)[@#]\w+|(?P<word>(?:(?<!\S)!(?=\p{{Ll}}{{3}}))?{_LETTER}++(?:[*@!|+]++{_LETTER}++)*+)"
    r"(?:['’]\p{L}{1,2}\b)?"
)

_Placed = tuple[int, int, Repair]
"""With the start and end of what it replaces."""


def normalize(texts: Iterable[str], language: str | Sequence[str] = "en") -> list[str]:
    """Each text with its disguised words, and typos of common words, in their plain spelling.

    Names, links, numbers, emoji, slang and other scripts are left as they are. Of several
    languages, each text is read as its own, or in doubt as the first.
    """
    if isinstance(texts, str | bytes):
        raise InputError("normalize takes a list of texts. For one text, write normalize([text]).")
    named = [language] if isinstance(language, str | PathLike) else language
    languages = [load_language(language_source(one)) for one in named]
    normalized = []
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"normalize takes texts, but item {number} is {text!r:.80}.")
        own = language_of(text, languages[0].source, True) if languages[1:] else None
        normalized.append(_normalizer(own if own in languages else languages[0])(text))
    return normalized


class Normalizer:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._frequencies = word_frequencies(language)
        self._slang = language.listed("slang")
        self._repairs = lru_cache(_CACHED_CHUNKS)(self._chunk_repairs)
        self._is_suspect = lru_cache(_CACHED_CHUNKS)(self._chunk_is_suspect)

    def __call__(self, text: str) -> str:
        given = text
        if not (text.isascii() and text.isprintable()):
            text = without_invisible(unstyled(text))
        text = close_spaced(text, self._zipf)
        chunks = _CHUNKS.split(text)
        words = chunks[1::2]
        if len(text) > _LONGEST_CHUNK:
            words = [word if len(word) <= _LONGEST_CHUNK else "" for word in words]
        suspects = compress(range(1, len(chunks), 2), map(self._is_suspect, words))
        if not (repairs := self._text_repairs(chunks, suspects)):
            return text
        sure = [found for found in repairs if found[2].needs is Evidence.NONE]
        alone = [found for found in repairs if found[2].needs is not Evidence.OTHER_DISGUISE]
        if text == given and not any(repair.deliberate for _, _, repair in alone):
            repairs = alone
        repaired = _applied(text, repairs)
        if len(sure) == len(repairs) or self._language.recognises(repaired):
            return repaired
        return _applied(text, sure)

    def _text_repairs(self, chunks: list[str], suspects: Iterable[int]) -> list[_Placed]:
        """`chunks` has the gaps at its even places, and `suspects` are odd places in it."""
        found: list[_Placed] = []
        counted = position = 0
        for at in suspects:
            if at < counted:
                continue
            for first in at - 2, at:
                halves = chunks[first : first + 3] if first >= counted else []
                if halves[1:2] == [" "] and halves[2:] and (whole := self._joined(*halves[::2])):
                    repairs, last = [(0, len(whole.text) + 1, whole)], first + 2
                    break
            else:
                first = last = at
                repairs = self._repairs(
                    chunks[at], chunks[at].islower() or _opens_sentence(chunks, at)
                )
            position += sum(map(len, chunks[counted:first]))
            found += ((position + start, position + end, repair) for start, end, repair in repairs)
            position += sum(map(len, chunks[first : last + 1]))
            counted = last + 1
        return found

    def _joined(self, first: str, second: str) -> Repair | None:
        whole = joined(first, second, self._frequencies)
        return Repair(whole, Evidence.LANGUAGE, deliberate=False) if whole else None

    def _chunk_is_suspect(self, chunk: str) -> bool:
        """Most chunks are plain words, and most texts have no other."""
        word = chunk.rstrip('.,!?"')
        if self._language.is_word(word):
            return False
        may_be_half = word.isalpha() and self._frequencies.zipf(word.casefold()) < 4
        return may_be_half or bool(self._repairs(chunk, True))

    def _chunk_repairs(self, chunk: str, opens: bool) -> list[_Placed]:
        if _NOT_PROSE.search(chunk):
            return []
        first, hyphen, second = chunk.partition("-")
        if hyphen and (whole := self._joined(first, second)):
            return [(0, len(chunk), whole)]
        found: list[_Placed] = []
        for token in _TOKEN.finditer(chunk):
            word = token["word"]
            if not word or self._is_known(word, token[0]):
                continue
            repair = repair_word(word, self._frequencies, opens=opens and not found)
            if repair and repair.text != word:
                found.append((token.start("word"), token.end("word"), repair))
        return found

    def _is_known(self, word: str, with_ending: str) -> bool:
        """The first part of a contraction need be no word: "doesn't"."""
        if self._language.is_word(word) or word.lower() in self._slang:
            return True
        contraction = with_ending.casefold().replace("’", "'")
        return word != with_ending and self._frequencies.zipf(contraction) > COMMON

    def _zipf(self, word: str) -> float:
        if not (word.isascii() and word.isalpha()):
            repairs = self._repairs(word, True)
            word = _applied(word, repairs)
        return self._frequencies.zipf(word.casefold())


@cache
def _normalizer(language: Language) -> Normalizer:
    return Normalizer(language)


def _opens_sentence(chunks: list[str], at: int) -> bool:
    """Mentions at the start of a post do not count."""
    before = (chunks[place] for place in range(at - 2, 0, -2) if chunks[place][0] != "@")
    return next(before, ".").endswith(_SENTENCE_ENDS)


def _applied(text: str, repairs: list[_Placed]) -> str:
    return apply_edits(text, (Edit(start, end, repair.text) for start, end, repair in repairs))
