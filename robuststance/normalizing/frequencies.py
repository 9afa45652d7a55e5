"""How common a language's words are, and which common words fit a disguised one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import takewhile

from rapidfuzz import process
from rapidfuzz.distance import OSA

from robuststance.normalizing.glyphs import MASK
from robuststance.text.language import Language

# Frequencies are on the Zipf scale: 3 is once in a million words, 6 once in a thousand.
COMMON = 2.7
RARE = 2.0
# Given to each listed word of a language that wordfreq does not cover.
_LISTED = 4.0
_NEIGHBOURING_LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl")
_MOST_PARTIAL_FITS = 2000


class WordFrequencies:
    """Words are given in case-folded form."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self._shares = _shares(language.code, "best") or dict.fromkeys(
            sorted(map(str.casefold, language.words)), 10 ** (_LISTED - 9)
        )

    def zipf(self, word: str) -> float:
        """0 for a word that was never seen."""
        share = self._shares.get(word)
        return math.log10(share) + 9 if share else 0.0

    def is_foreign(self, word: str) -> bool:
        """Whether it is a common word of another language with this alphabet."""
        others = (code for code in _NEIGHBOURING_LANGUAGES if code != self.language.code)
        return any(word in _shares(code, "small") for code in others)

    def fitting(self, choices: Sequence[Iterable[str]]) -> list[tuple[str, ...]]:
        """Each way to spell a word by one choice for each place. `MASK` is any letter."""
        following = self._following
        found: dict[str, tuple[str, ...]] = {"": ()}
        for options in choices:
            found = {
                start + piece: (*pieces, piece)
                for start, pieces in found.items()
                for option in options
                for piece in (following[start] if option == MASK else [option])
                if start + piece in following
            }
            if not 0 < len(found) <= _MOST_PARTIAL_FITS:
                return []
        return [pieces for word, pieces in found.items() if word in self._words]

    def one_edit_from(self, word: str) -> list[str]:
        """The common words that one slip turns into it. An outer letter may only be swapped."""
        first, last, size = word[0], word[-1], len(word)
        outlines = {(first, last, size + more) for more in (-1, 0, 1)}
        outlines |= {(word[1], last, size), (first, word[-2], size)}
        near = [
            other for outline in sorted(outlines) for other in self._by_outline.get(outline, ())
        ]
        found = process.extract(word, near, scorer=OSA.distance, score_cutoff=1, limit=None)
        return [other for other, distance, _ in found if distance]

    def _at_least(self, zipf: float) -> list[str]:
        least = 10 ** (zipf - 9)
        # wordfreq lists the commonest first.
        return list(
            filter(str.isalpha, takewhile(lambda w: self._shares[w] >= least, self._shares))
        )

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(self._at_least(RARE))

    @cached_property
    def _following(self) -> dict[str, str]:
        """Each start of a word, with the letters that may come next."""
        following = {"": ""}
        for word in self._at_least(RARE):
            end, after = len(word), ""
            while word[:end] not in following:
                following[word[:end]] = after
                end, after = end - 1, word[end - 1]
            following[word[:end]] += after
        return following

    @cached_property
    def _by_outline(self) -> dict[tuple[str, str, int], list[str]]:
        """The common words by their first letter, last letter and length."""
        groups: dict[tuple[str, str, int], list[str]] = {}
        for word in self._at_least(COMMON):
            groups.setdefault((word[0], word[-1], len(word)), []).append(word)
        return groups


@cache
def word_frequencies(language: Language) -> WordFrequencies:
    return WordFrequencies(language)


@cache
def _shares(code: str, size: str) -> dict[str, float]:
    import wordfreq

    known = code in wordfreq.available_languages(size)
    return wordfreq.get_frequency_dict(code, size) if known else {}
