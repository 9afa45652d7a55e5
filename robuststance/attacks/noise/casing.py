"""Text in upper or lower case."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from robuststance.attacks.base import WordAttack
from robuststance.checks.noise import same_letters
from robuststance.core import Check
from robuststance.text.language import Language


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
    family = "style"

    def rewrites_in(self, language: Language, word: str) -> Sequence[str]:
        # Among other capitals, US is no more likely to be the country than it was.
        everything = isinstance(self.words, float) and self.words == 1
        return (
            [word.upper()]
            if everything or word.upper() not in language.listed("told_by_case")
            else ()
        )


@dataclass(kw_only=True)
class Lowercase(_Casing):
    """Words lose their capitals."""

    name = "lowercase"
    family = "style"

    def rewrites_in(self, language: Language, word: str) -> Sequence[str]:
        return () if word in language.listed("told_by_case") else [word.lower()]
