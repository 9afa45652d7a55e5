"""Typos of the kinds, and in the numbers, that people make."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from random import Random

from robuststance.attacks.base import WordAttack, WordInLanguage
from robuststance.attacks.noise.spacing import Join
from robuststance.attacks.noise.substitutions import Misspelling
from robuststance.attacks.noise.typos import Double, Drop, Replace, Swap, Typo, spliced
from robuststance.checks.noise import same_negators
from robuststance.checks.typos import not_another_word
from robuststance.core import Edit, GrowingCount
from robuststance.text.keyboards import neighbours
from robuststance.text.language import Language
from robuststance.text.passage import Passage
from robuststance.text.words import Word, letters

_FURTHER_SLIPS_A_WORD = 0.04
_SHARE_OF_LOST_SPACES = 0.04
_CONFUSED_VOWELS = [*permutations("aei", 2), ("a", "o"), ("o", "a"), ("o", "u"), ("y", "i")]


class _DropAtAnEnd(Typo):
    shortest = 6

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        return "".join(spelled[1:]), "".join(spelled[:-1])


class _TwoKeys(Typo):
    """A finger hits a key together with its neighbour."""

    shortest = 3

    def rewrites(self, word: WordInLanguage) -> Iterator[str]:
        spelled = letters(word)
        for at in range(1, len(spelled)):
            for key in neighbours(spelled[at], word.language.keyboard):
                yield from (spliced(spelled, place, place, key) for place in (at, at + 1))


class _OtherVowel(Typo):
    shortest = 6

    def rewrites(self, word: WordInLanguage) -> Iterator[str]:
        spelled = letters(word)
        for at in range(2, len(spelled) - 1):
            for old, new in _CONFUSED_VOWELS:
                if spelled[at] == old:
                    yield spliced(spelled, at, at + 1, new)


# Percentages among the slips in the questions that people typed for NoiseQA (Ravichander et al.,
# 2021). A word that has a common misspelling gets that about as often as any slip.
_SHARES: Sequence[tuple[WordAttack, int]] = (
    (Drop(), 24),
    (_DropAtAnEnd(), 20),
    (Replace(), 17),
    (_TwoKeys(), 14),
    (Swap(), 8),
    (Double(), 6),
    (_OtherVowel(), 6),
    (Misspelling(), 95),
)


@dataclass(kw_only=True)
class Typos(WordAttack):
    """Slips as people make them: letters lost, mistyped, added or swapped, most in long words.

    By default a text gets one slip, and each of its words has a small chance of adding another.
    """

    name = "typos"
    family = "typo"
    checks = not_another_word, same_negators

    def spots(self, text: Passage) -> Iterable[Word]:
        # Only its neighbours tell which word of three letters a garbled one was.
        return (_TwoKeys() if text.length > 3 else Swap()).spots(text)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        wanted = self._count(text, rng)
        edits = [*Join(words=1).edit(text, rng)] if rng.random() < _SHARE_OF_LOST_SPACES else []
        joined = range(edits[0].start, edits[0].end) if edits else ()
        # Sorting by this key draws the words in proportion to their lengths.
        for word in sorted(self.spots(text), key=lambda word: rng.expovariate(len(word.text))):
            if len(edits) == wanted:
                break
            slip = word.start not in joined and _slip(word, text, rng)
            if slip and text.accepts(slip):
                edits.append(slip)
        return sorted(edits, key=lambda edit: edit.start)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spot, language = Word(0, len(word), word), word.language
        return [new for kind, _ in _SHARES for new in _slips_of(kind, spot, language)]

    def _count(self, text: Passage, rng: Random) -> int:
        if not isinstance(self.words, GrowingCount):
            return text.budget(self.words)
        if text.is_long:
            return 1 + round(_FURTHER_SLIPS_A_WORD * text.length)
        return 1 + sum(rng.random() < _FURTHER_SLIPS_A_WORD for _ in range(text.length))


def _slip(word: Word, text: Passage, rng: Random) -> Edit | None:
    for kind, _ in sorted(_SHARES, key=lambda shared: rng.expovariate(shared[1])):
        if options := _slips_of(kind, word, text.language):
            return word.to(rng.choice(options))
    return None


def _slips_of(kind: WordAttack, word: Word, language: Language) -> Sequence[str]:
    return kind.allowed_rewrites(word, language) if all(map(language.has, kind.needs)) else ()
