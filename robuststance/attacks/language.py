"""Tells English from other languages, for the attacks that only know English."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import regex

from robuststance.checks.words import is_real_word

_SAMPLE_CHARACTERS = 400
_NOT_PROSE = regex.compile(r"[@#]\w+|(?:https?://|www\.)\S+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+")
_NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")
# Frequent in English and rare in the languages that share its alphabet.
_ENGLISH = frozenset(
    "the and that this with you your they their it its not would should could have has been are "
    "be from what which who there about because than but our his she if".split()
)
# Function words of those languages. The list of real words has many, as names or abbreviations.
_FOREIGN = frozenset(
    "der die das und ist nicht ein eine ich sie wir mit auf zu den dem des von sind sehr kein "
    "aber auch wird im es le la les un une est et du de en que qui pas je il ce au aux sur ne "
    "nous vous sont dans avec pour el los las una del por para con se su muy pero como lo al "
    "di che non della sono gli si da uma um os em na com mais het een niet van zijn voor ik "
    "och att det som inte och er ikke og av til med ett nie jest je ve bir bu ei ja yang dan "
    "tidak ini itu ang ng mga sa".split()
)


@lru_cache(maxsize=8)
def is_english(text: str) -> bool:
    """Judges by the start of the text. Slang, names and fragments pass when in doubt."""
    sample = _NOT_PROSE.sub(" ", text[:_SAMPLE_CHARACTERS]).lower()
    if not sample.isascii():
        sample = unicodedata.normalize("NFC", sample)
        if 4 * len(_NOT_LATIN.findall(sample)) > sum(map(str.isalpha, sample)):
            return False
    words = _WORD.findall(sample)
    foreign = sum(word in _FOREIGN for word in words)
    if sum(word in _ENGLISH for word in words) > foreign:
        return True
    known = sum(word not in _FOREIGN and is_real_word(_unaccented(word)) for word in words)
    unknown = len(words) - known - foreign
    if not unknown:
        return known > foreign or not foreign
    if foreign or not all(map(str.isascii, words)):
        return known > 0.6 * len(words)
    return len(words) < 3 or known > len(words) / 3


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()
