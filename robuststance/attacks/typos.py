"""Slips of the keyboard: one letter of a word swapped, replaced, dropped or doubled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.base import WordAttack, in_random_order
from robuststance.attacks.keyboards import Keyboard, neighbours
from robuststance.attacks.spans import Passage, Word, is_alphabetic, is_negator
from robuststance.checks.readability import grade_not_higher, same_grade
from robuststance.checks.typos import letters, not_another_word, one_edit_a_word
from robuststance.checks.words import is_real_word
from robuststance.core import Check, Edit

_LONGEST_WORD = 40


@dataclass(kw_only=True)
class LetterAttack(WordAttack):
    """Changes the letters of words in any alphabet. Subclasses write `slips`."""

    shortest: ClassVar[int] = 4
    """In letters. A reader cannot recover a shorter word."""

    def slips(self, word: list[str]) -> Iterable[str]:
        """Every slip of this kind in a word, which is given letter by letter."""
        raise NotImplementedError

    def spots(self, text: Passage) -> Iterable[Word]:
        return [word for word in text.words if self.shortest <= len(word.text) <= _LONGEST_WORD]

    def rewrites(self, word: str) -> Sequence[str]:
        return self._usable(word, self.slips)

    def _usable(self, word: str, slips: Callable[[list[str]], Iterable[str]]) -> list[str]:
        spelled = letters(word)
        if len(spelled) < self.shortest or not is_plain_word(word):
            return []
        return [slip for slip in slips(spelled) if not self._misleads(slip)]

    def _misleads(self, slip: str) -> bool:
        return is_real_word(slip) or is_negator(slip)


@dataclass(kw_only=True)
class Typo(LetterAttack):
    """A slip of the keyboard."""

    rules: Literal["strict", "paper"] = "strict"
    """`paper` allows any slip, and checks only that the whole reading grade stays the same."""

    @property
    def checks(self) -> Sequence[Check]:
        if self.rules == "paper":
            return (same_grade,)
        return one_edit_a_word, not_another_word, grade_not_higher

    def _misleads(self, slip: str) -> bool:
        return self.rules == "strict" and super()._misleads(slip)


@dataclass(kw_only=True)
class Swap(Typo):
    """Two adjacent inner letters of a word change places."""

    name = "swap"

    def slips(self, word: list[str]) -> Iterable[str]:
        return _swaps(word)


@dataclass(kw_only=True)
class Replace(Typo):
    """A letter of a word becomes its left or right neighbour on the keyboard."""

    name = "replace"

    keyboard: Keyboard = "qwerty"

    def slips(self, word: list[str]) -> Iterable[str]:
        outer = 0 if self.rules == "paper" else 1
        for at in range(outer, len(word) - outer):
            before, after = "".join(word[:at]), "".join(word[at + 1 :])
            for key in neighbours(word[at], self.keyboard):
                yield before + key + after


@dataclass(kw_only=True)
class Spelling(Replace):
    """A swap in one word and a keyboard slip in another, as in the stance paper."""

    name = "spelling"

    words: float = 2

    def slips(self, word: list[str]) -> Iterable[str]:
        return [*_swaps(word), *super().slips(word)]

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        budget = text.budget(self.words)
        kinds = [_swaps, super().slips]
        rng.shuffle(kinds)
        edits: list[Edit] = []
        for word in in_random_order(list(self.spots(text)), rng):
            if not is_negator(word.text) and (slips := self._usable(word.text, kinds[0])):
                edits.append(word.to(rng.choice(slips)))
                kinds.reverse()
            if len(edits) == budget:
                break
        return sorted(edits, key=lambda edit: edit.start)


@dataclass(kw_only=True)
class Drop(Typo):
    """An inner letter of a word is left out."""

    name = "drop"
    shortest = 5

    def slips(self, word: list[str]) -> Iterable[str]:
        return ("".join(word[:at] + word[at + 1 :]) for at in range(1, len(word) - 1))


@dataclass(kw_only=True)
class Double(Typo):
    """An inner letter of a word is typed twice."""

    name = "double"

    def slips(self, word: list[str]) -> Iterable[str]:
        return ("".join(word[: at + 1] + word[at:]) for at in range(1, len(word) - 1))


def is_plain_word(word: str) -> bool:
    """Alphabetic, and neither a contraction nor a name with inner capitals, such as eBay."""
    one_case = word.isupper() or word[1:] == word[1:].lower()
    return one_case and "'" not in word and "’" not in word and is_alphabetic(word)


def _swaps(word: list[str]) -> Iterator[str]:
    for at in range(1, len(word) - 2):
        if word[at] != word[at + 1]:
            yield "".join([*word[:at], word[at + 1], word[at], *word[at + 2 :]])
