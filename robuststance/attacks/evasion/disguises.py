"""Spellings that hide a word from a filter and not from a reader."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from robuststance.attacks.noise.typos import LetterAttack
from robuststance.checks.noise import same_letters
from robuststance.core import Check, Edit
from robuststance.normalizing.frequencies import word_frequencies
from robuststance.normalizing.glyphs import MASK, is_latin, latin_readings
from robuststance.text.language import Language
from robuststance.text.passage import Passage

_DIGITS = {"a": "4", "e": "3", "i": "1", "o": "0", "s": "5", "t": "7"}
# Only inside a word: at an end they would read as a mention, a price or an exclamation.
_SIGNS = {"a": "@", "i": "!", "s": "$"}
_VOWELS = frozenset("aeiou")
_ACCENTS = [
    dict(zip("aeiou", accented, strict=True)) for accented in ("áéíóú", "àèìòù", "äëïöü", "âêîôû")
]
# The capital A and small a of: full-width, circled, bold, sans-serif italic, script and monospace.
_ALPHABETS = ("Ａａ", "Ⓐⓐ", "𝐀𝐚", "𝘈𝘢", "𝓐𝓪", "𝙰𝚊")
_STRETCHES = (3, 5)
_RARE = 2.0


@dataclass(kw_only=True)
class _Disguise(LetterAttack):
    tasks = ("moderation",)
    shortest = 3

    words: float = 0.5


@dataclass(kw_only=True)
class Leet(_Disguise):
    """Digits and signs stand for letters: l0ser, stup!d."""

    name = "leet"
    family = "disguise"

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        yield from _one_replaced(word, _DIGITS)
        yield from (word[0] + inner + word[-1] for inner in _one_replaced(word[1:-1], _SIGNS))
        vowels = {vowel: _DIGITS[vowel] for vowel in _VOWELS & _DIGITS.keys()}
        if 2 <= sum(letter.lower() in vowels for letter in word) < len(word) / 2:
            yield _all_replaced(word, vowels)


@dataclass(kw_only=True)
class Spaced(_Disguise):
    """The letters of a word are parted by spaces or dots: l o s e r."""

    name = "spaced"
    family = "disguise"

    @property
    def checks(self) -> Sequence[Check]:
        return (same_letters,)

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        return " ".join(word), ".".join(word)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        edits = list(super().edit(text, rng))
        for at in range(1, len(edits)):
            before, edit = edits[at - 1 : at + 1]
            # Two spaced words in a row would run into one.
            if " " in before.new and text.text[before.end : edit.start].isspace():
                edits[at] = replace(edit, new=edit.new.replace(" ", "."))
        return edits


@dataclass(kw_only=True)
class Masked(_Disguise):
    """An inner letter is starred out, where no commoner word fits what is left: st*pid."""

    name = "masked"
    family = "disguise"
    shortest = 4

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        frequencies = word_frequencies(language)
        folded = [letter.casefold() for letter in word]
        own = frequencies.zipf("".join(folded))
        # A reader cannot guess the missing letter of an unknown name.
        for at in range(1, len(word) - 1) if own >= _RARE else ():
            fits = frequencies.fitting([[one] for one in (*folded[:at], MASK, *folded[at + 1 :])])
            if all(frequencies.zipf("".join(fit)) <= own for fit in fits):
                yield "".join([*word[:at], MASK, *word[at + 1 :]])


@dataclass(kw_only=True)
class Stretched(_Disguise):
    """A vowel or the last letter is repeated: stuuupid."""

    name = "stretched"
    family = "disguise"

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        for at in range(1, len(word)):
            if at == len(word) - 1 or not _VOWELS.isdisjoint(latin_readings(word[at])):
                before, after = "".join(word[:at]), "".join(word[at + 1 :])
                yield from (before + word[at] * times + after for times in _STRETCHES)


@dataclass(kw_only=True)
class Styled(_Disguise):
    """A word is written in full-width, mathematical or circled letters."""

    name = "styled"
    family = "disguise"

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        if all(map(is_latin, word)):
            for alphabet in _ALPHABETS:
                yield "".join(_styled(letter, alphabet) for letter in word)


@dataclass(kw_only=True)
class Accents(_Disguise):
    """One vowel, or every vowel, gets an accent: stüpïd."""

    name = "accents"
    family = "disguise"

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        for accents in _ACCENTS:
            yield from _one_replaced(word, accents)
            yield _all_replaced(word, accents)


def _one_replaced(word: list[str], table: Mapping[str, str]) -> Iterable[str]:
    for at, letter in enumerate(word):
        if letter.lower() in table:
            yield "".join([*word[:at], _replaced(letter, table), *word[at + 1 :]])


def _all_replaced(word: list[str], table: Mapping[str, str]) -> str:
    return "".join(_replaced(letter, table) for letter in word)


def _replaced(letter: str, table: Mapping[str, str]) -> str:
    new = table.get(letter.lower(), letter)
    return new.upper() if letter.isupper() else new


def _styled(letter: str, alphabet: str) -> str:
    if not letter.isascii():
        return letter
    return chr(ord(alphabet[letter.islower()]) + ord(letter.lower()) - ord("a"))
