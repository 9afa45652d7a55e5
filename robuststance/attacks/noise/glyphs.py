"""Characters that a reader takes for others, or does not see at all."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from robuststance.attacks.base import WordInLanguage
from robuststance.attacks.noise.typos import LetterAttack, spliced
from robuststance.checks.noise import same_letters, same_negators
from robuststance.checks.typos import not_another_word, one_edit_a_word
from robuststance.normalizing.glyphs import look_alikes
from robuststance.text.words import letters


def _confusions(groups: str) -> dict[str, list[str]]:
    """Each member of a group such as `m/rn` may be taken for the others."""
    table: dict[str, list[str]] = {}
    for group in groups.split():
        members = group.split("/")
        for member in members:
            table.setdefault(member, []).extend(other for other in members if other != member)
    return table


_OCR = _confusions(
    "m/rn d/cl w/vv l/1 i/1 i/l o/0 e/c h/b n/u f/t g/q s/5 O/0 I/1 I/l S/5 B/8 E/F G/C Z/2 "
    "о/0 з/3 б/6 и/н ш/щ п/л е/с ь/ъ О/0 З/3 И/Н ο/0 ν/υ α/σ ε/ϵ Ο/0 ד/ר ה/ח ב/כ ו/ז ب/ي ح/ج ر/ز"
)
# Zero-width space, word joiner, soft hyphen. The zero-width joiners would reshape Arabic letters.
_INVISIBLE = "\u200b\u2060\u00ad"


@dataclass(kw_only=True)
class Ocr(LetterAttack):
    """An inner letter is misread as a scanner would: m as rn, l as 1, e as c."""

    name = "ocr"
    family = "typo"
    survives_normalize = True
    checks = (not_another_word, same_negators)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        last = len(spelled) - 1
        for start in range(1, last):
            for end in range(start + 1, min(start + 2, last) + 1):
                for misread in _OCR.get("".join(spelled[start:end]), ()):
                    yield spliced(spelled, start, end, misread)


@dataclass(kw_only=True)
class LookAlike(LetterAttack):
    """A letter becomes its twin from another alphabet, such as a Cyrillic o."""

    name = "look-alike"
    family = "disguise"
    tasks = ("moderation",)
    shortest = 3
    checks = (one_edit_a_word, not_another_word)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        for at, letter in enumerate(spelled):
            for twin in look_alikes(letter):
                yield spliced(spelled, at, at + 1, twin)


@dataclass(kw_only=True)
class Invisible(LetterAttack):
    """A character without width, such as a soft hyphen, falls inside a word."""

    name = "invisible"
    family = "disguise"
    tasks = ("moderation",)
    shortest = 3
    checks = (same_letters,)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        for at in range(1, len(spelled)):
            for mark in _INVISIBLE:
                yield spliced(spelled, at, at, mark)
