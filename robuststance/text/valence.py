"""How kind or unkind a word is, from scripts/build_word_prior.py."""

from __future__ import annotations

from functools import cache

from robuststance.files import read_attack_data
from robuststance.text.language import Language

_RATINGS = "valence.tsv.gz"


@cache
def ratings(language: Language) -> dict[str, tuple[float, float]]:
    """Each word's valence and strength of feeling; none, where the language has no list."""
    if not language.has(_RATINGS):
        return {}
    fields = map(str.split, read_attack_data(language.folder / _RATINGS, str.splitlines))
    return {word: (int(valence) / 10, int(strength) / 10) for word, valence, strength in fields}
