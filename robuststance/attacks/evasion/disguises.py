"""Spellings that hide a word from a filter and not from a reader."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from robuststance.attacks.base import WordInLanguage
from robuststance.attacks.noise.typos import LetterAttack, spliced
from robuststance.checks.noise import same_letters
from robuststance.core import Edit
from robuststance.normalizing.frequencies import RARE, word_frequencies
from robuststance.normalizing.glyphs import MASK, is_latin, latin_readings
from robuststance.text.passage import Passage
from robuststance.text.words import letters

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


@dataclass(kw_only=True)
class _Disguise(LetterAttack):
    family = "disguise"
    tasks = ("moderation",)
    shortest = 3

    words: float = 0.5


@dataclass(kw_only=True)
class Leet(_Disguise):
    """Digits and signs stand for letters: l0ser, stup!d."""

    name = "leet"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        yield from _one_replaced(spelled, _DIGITS)
        for inner in _one_replaced(spelled[1:-1], _SIGNS):
            yield spelled[0] + inner + spelled[-1]
        vowels = {vowel: _DIGITS[vowel] for vowel in _VOWELS & _DIGITS.keys()}
        if 2 <= sum(letter.lower() in vowels for letter in spelled) < len(spelled) / 2:
            yield _all_replaced(spelled, vowels)


@dataclass(kw_only=True)
class Spaced(_Disguise):
    """The letters of a word are parted by spaces or dots: l o s e r."""

    name = "spaced"
    checks = (same_letters,)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        return [gap.join(letters(word)) for gap in " ."]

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
    shortest = 4

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled, frequencies = letters(word), word_frequencies(word.language)
        folded = [letter.casefold() for letter in spelled]
        own = frequencies.zipf("".join(folded))
        if own < RARE:
            return  # A reader cannot guess the missing letter of an unknown name.
        for at in range(1, len(spelled) - 1):
            fits = frequencies.fitting([[one] for one in (*folded[:at], MASK, *folded[at + 1 :])])
            if all(frequencies.zipf("".join(fit)) <= own for fit in fits):
                yield spliced(spelled, at, at + 1, MASK)


@dataclass(kw_only=True)
class Stretched(_Disguise):
    """A vowel or the last letter is repeated: stuuupid."""

    name = "stretched"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        for at in range(1, len(spelled)):
            if at == len(spelled) - 1 or not _VOWELS.isdisjoint(latin_readings(spelled[at])):
                for times in _STRETCHES:
                    yield spliced(spelled, at, at + 1, spelled[at] * times)


@dataclass(kw_only=True)
class Styled(_Disguise):
    """A word is written in full-width, mathematical or circled letters."""

    name = "styled"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        if all(map(is_latin, spelled)):
            for alphabet in _ALPHABETS:
                yield "".join(_styled(letter, alphabet) for letter in spelled)


@dataclass(kw_only=True)
class Accents(_Disguise):
    """One vowel, or every vowel, gets an accent: stüpïd."""

    name = "accents"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        for accents in _ACCENTS:
            yield from _one_replaced(spelled, accents)
            yield _all_replaced(spelled, accents)


def _one_replaced(word: list[str], table: Mapping[str, str]) -> Iterable[str]:
    for at, letter in enumerate(word):
        if letter.lower() in table:
            yield spliced(word, at, at + 1, _replaced(letter, table))


def _all_replaced(word: list[str], table: Mapping[str, str]) -> str:
    return "".join(_replaced(letter, table) for letter in word)


def _replaced(letter: str, table: Mapping[str, str]) -> str:
    new = table.get(letter.lower(), letter)
    return new.upper() if letter.isupper() else new


def _styled(letter: str, alphabet: str) -> str:
    if not letter.isascii():
        return letter
    return chr(ord(alphabet[letter.islower()]) + ord(letter.lower()) - ord("a"))
