"""Text in upper or lower case."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from robuststance.attacks.base import WordAttack
from robuststance.checks.noise import same_letters
from robuststance.core import Check

# In the other case, each of these is another word.
_TOLD_BY_CASE = frozenset({"US", "IT", "WHO", "AIDS", "ICE", "Polish", "Turkey"})


@dataclass(kw_only=True)
class _Casing(WordAttack):
    spares_negators = False

    words: float = 1.0

    @property
    def checks(self) -> Sequence[Check]:
        return (same_letters,)


@dataclass(kw_only=True)
class Uppercase(_Casing):
    """Words are written in capitals."""

    name = "uppercase"

    def rewrites(self, word: str) -> Sequence[str]:
        # Among other capitals, US is no more likely to be the country than it was.
        everything = isinstance(self.words, float) and self.words == 1
        return [word.upper()] if everything or word.upper() not in _TOLD_BY_CASE else ()


@dataclass(kw_only=True)
class Lowercase(_Casing):
    """Words lose their capitals."""

    name = "lowercase"

    def rewrites(self, word: str) -> Sequence[str]:
        return () if word in _TOLD_BY_CASE else [word.lower()]
