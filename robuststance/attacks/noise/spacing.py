"""Noise between words: punctuation and spaces lost or gained, and a word typed twice."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import regex

from robuststance.attacks.base import WordAttack, WordInLanguage
from robuststance.attacks.noise.typos import LetterAttack, is_plain_word
from robuststance.checks.noise import same_letters, same_negators
from robuststance.checks.typos import not_another_word
from robuststance.text.passage import Passage
from robuststance.text.words import Word, is_alphabetic, letters

# Question marks and quotes stay: without them a question or a sneer reads as a claim.
_CLOSING_MARKS = regex.compile(r"[.,;:!…،。，！]++(?!\S)")
_APOSTROPHE = regex.compile("['’]")
_SHORTEST_HALF = 2


@dataclass(kw_only=True)
class Punctuation(WordAttack):
    """Words lose their apostrophes and the commas and stops after them."""

    name = "punctuation"
    family = "style"
    spares_negators = False
    checks = (same_letters, same_negators)

    words: float = 1.0

    def spots(self, text: Passage) -> Iterable[Word]:
        for word in text.words:
            marks = _CLOSING_MARKS.match(text.text, word.end)
            # "No, taxes help" needs its comma, and "U.S." its stop.
            if marks and len(word.text) > 1 and not text.language.is_negator(word.text):
                yield Word(word.start, marks.end(), word.text + marks.group())
            else:
                yield word

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        language = word.language
        bare = _CLOSING_MARKS.sub("", word)
        joined = _APOSTROPHE.sub("", bare)
        # Without their apostrophes, "we're" and "I'll" are other words.
        endings = tuple(language.listed("apostrophe_endings"))
        mistaken = language.is_word(joined) and not joined.lower().endswith(endings)
        loses_negation = language.is_negator(bare) and not language.is_negator(joined)
        return [bare if mistaken or loses_negation else joined]


@dataclass(kw_only=True)
class Join(WordAttack):
    """The space after a word is left out."""

    name = "join"
    family = "typo"
    survives_normalize = True
    checks = (same_letters, not_another_word, same_negators)

    def spots(self, text: Passage) -> Iterable[Word]:
        for first, second in pairwise(text.words):
            if text.text[first.end : second.start] == " ":
                yield Word(first.start, second.end, f"{first.text} {second.text}")

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        language = word.language
        pair = word.split(" ")
        joined = "".join(pair)
        plain = all(len(one) > 1 and is_plain_word(one) for one in pair)
        if not plain or language.is_word(joined) or any(map(language.is_negator, [*pair, joined])):
            return ()
        return [joined]


@dataclass(kw_only=True)
class Split(LetterAttack):
    """A space falls inside a word."""

    name = "split"
    family = "typo"
    survives_normalize = True
    shortest = 6
    checks = (same_letters, same_negators)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled, language = letters(word), word.language
        for at in range(_SHORTEST_HALF, len(spelled) - _SHORTEST_HALF + 1):
            halves = "".join(spelled[:at]), "".join(spelled[at:])
            # Nearly any two letters are some word; a longer half that is one would mislead.
            misleads = any(len(half) > 2 and language.is_word(half) for half in halves)
            if not misleads and not any(map(language.is_negator, halves)):
                yield " ".join(halves)


@dataclass(kw_only=True)
class Repeat(WordAttack):
    """A word is typed twice."""

    name = "repeat"
    family = "typo"
    survives_normalize = True
    checks = (same_negators,)

    def spots(self, text: Passage) -> Iterable[Word]:
        """Only words that stand alone, not the parts of `pro-life` or `U.S.`."""
        for word in text.words:
            around = text.text[word.start - 1 : word.start] + text.text[word.end : word.end + 1]
            if not around.strip() and is_alphabetic(word.text):
                yield word

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        return [f"{word} {word}"]
