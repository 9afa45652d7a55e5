"""Closes the gaps in a word: between all its letters (l o s e r), or at one place (lo ser)."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from string import ascii_lowercase

import regex

from robuststance.normalizing.frequencies import COMMON, WordFrequencies

Zipf = Callable[[str], float]
"""The frequency of a word as it will be read, since spaced letters may be disguised as well."""

_LONGEST_WORD = 24
_ONE = r"(?:\p{L}\p{M}*+|[\d$@!*])"
# Spaces come last, so that the end of one dotted word is not joined to the next.
_SPACED = [
    regex.compile(
        rf"(?<![\w@#$*/]|\w['’.])(?!!){_ONE}(?P<gap>{gap})"
        rf"(?:{_ONE}(?P=gap))+(?:\p{{L}}\p{{M}}*+|[\d$])(?![\w@/]|['’]\w|\.\w\w)"
    )
    for gap in (r"[.*_·/-]|\. ", r"\p{Zs}", "  ")
]
# A cheap test for the same, which most texts fail.
_MAY_BE_SPACED = re.compile(r"[\s.*_·/-][^\s.][\s.*_·/-] ?\S(?!\w)")
_INITIALS = regex.compile(r"(?:\p{Lu}\. ?){2,3}\p{Lu}")
_HALVES = regex.compile(r"\p{L}\p{Ll}+ \p{Ll}{2,}[.,!?]*")
# Few letters make some word by chance, so a short piece must have at least this Zipf frequency.
_LEAST_BY_LENGTH = {2: 5.5, 3: 3, 4: 2}
# Letters are frequent as initials and labels. Only above this is one a word, like "a".
_ONE_LETTER_WORD = 6.5


def close_spaced(text: str, zipf: Zipf) -> str:
    if _MAY_BE_SPACED.search(text):
        for spaced in _SPACED:
            text = spaced.sub(partial(_closed, zipf=zipf), text)
    return text


def joined(first: str, second: str, frequencies: WordFrequencies) -> str | None:
    """The two as one, where one of them is no word and the whole is a common one."""
    whole = frequencies.zipf((first + second).rstrip(".,!?").casefold())
    if whole < COMMON + 0.3 or not _HALVES.fullmatch(f"{first} {second}"):
        return None
    language, halves = frequencies.language, (first.casefold(), second.rstrip(".,!?").casefold())
    is_broken = any(not language.is_word(h) and frequencies.zipf(h) < whole - 1 for h in halves)
    return first + second if is_broken and not any(map(language.is_negator, halves)) else None


def _closed(run: regex.Match[str], zipf: Zipf) -> str:
    written: str = run[0]
    gap = run["gap"]
    # A star or a dot may be the gap and a letter too.
    letters = [*written[::2]] if len(gap) == 1 and written.isascii() else written.split(gap)
    whole = "".join(letters)
    latin = len(regex.findall(r"\p{Latin}", whole))
    if 2 * latin <= len(letters) or whole.lower() in ascii_lowercase or len({*letters}) == 1:
        return written
    # F.O.O.L and D.I.E are words. R.I.P is not, though it is common.
    if _INITIALS.fullmatch(written) and zipf(whole) <= (4 if len(letters) > 3 else 5):
        return written
    words = _segmented(letters, zipf)
    if max(map(len, words)) > 2 and sum(len(word) == 1 for word in words) <= 2:
        return " ".join(words)
    return whole if len(letters) > 4 and whole.isalpha() and len({*letters}) > 2 else written


def _segmented(letters: list[str], zipf: Zipf) -> list[str]:
    """The likeliest sequence of words; a letter that belongs to none stands alone."""
    best: list[tuple[float, int]] = [(0.0, 0)]
    for end in range(1, len(letters) + 1):
        alone = zipf(letters[end - 1])
        options = [(best[-1][0] + (alone if alone > _ONE_LETTER_WORD else 3) - 9, end - 1)]
        for start in range(max(0, end - _LONGEST_WORD), end - 1):
            frequency = zipf("".join(letters[start:end]))
            if frequency >= _LEAST_BY_LENGTH.get(end - start, 1):
                options.append((best[start][0] + frequency - 9, start))
        best.append(max(options))
    words, end = [], len(letters)
    while end:
        start = best[end][1]
        words.append("".join(letters[start:end]))
        end = start
    return words[::-1]
