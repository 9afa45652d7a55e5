"""Text in upper or lower case."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from robuststance.attacks.base import WordAttack, WordInLanguage
from robuststance.checks.noise import same_letters


@dataclass(kw_only=True)
class _Casing(WordAttack):
    family = "style"
    spares_negators = False
    checks = (same_letters,)

    words: float = 1.0


@dataclass(kw_only=True)
class Uppercase(_Casing):
    """Words are written in capitals."""

    name = "uppercase"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        # Among other capitals, US is no more likely to be the country than it was.
        everything = isinstance(self.words, float) and self.words == 1
        if not everything and word.upper() in word.language.listed("told_by_case"):
            return ()
        return [word.upper()]


@dataclass(kw_only=True)
class Lowercase(_Casing):
    """Words lose their capitals."""

    name = "lowercase"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        return () if word in word.language.listed("told_by_case") else [word.lower()]
