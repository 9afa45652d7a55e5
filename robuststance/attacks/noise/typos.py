"""Slips of the keyboard: one letter of a word swapped, replaced, dropped or doubled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.base import WordAttack, in_random_order
from robuststance.checks.readability import grade_not_higher, same_grade
from robuststance.checks.typos import not_another_word, one_edit_a_word
from robuststance.core import Check, Edit
from robuststance.text.keyboards import Keyboard, neighbours
from robuststance.text.language import Language
from robuststance.text.passage import Passage
from robuststance.text.words import Word, is_alphabetic, letters

_LONGEST_WORD = 40

_Slips = Callable[[Language, list[str]], Iterable[str]]


@dataclass(kw_only=True)
class LetterAttack(WordAttack):
    """Changes the letters of words in any alphabet. Subclasses write `slips`."""

    shortest: ClassVar[int] = 4
    """In letters. A reader cannot recover a shorter word."""

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        """Every slip of this kind in a word, which is given letter by letter."""
        raise NotImplementedError

    def spots(self, text: Passage) -> Iterable[Word]:
        return [word for word in text.words if self.shortest <= len(word.text) <= _LONGEST_WORD]

    def rewrites_in(self, language: Language, word: str) -> Sequence[str]:
        return self._usable(language, word, self.slips)

    def _usable(self, language: Language, word: str, slips: _Slips) -> list[str]:
        spelled = letters(word)
        if len(spelled) < self.shortest or not is_plain_word(word):
            return []
        return self._harmless(language, slips(language, spelled))

    def _harmless(self, language: Language, slips: Iterable[str]) -> list[str]:
        return [
            slip for slip in slips if not language.is_word(slip) and not language.is_negator(slip)
        ]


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

    def spots(self, text: Passage) -> Iterable[Word]:
        found, language = list(super().spots(text)), text.language
        if self.rules == "strict" and language.settings.get("listed_typos") and text.in_language:
            # Nobody can tell which rare name or dialect word a garbled one was.
            return [word for word in found if language.is_word(word.text)] or found
        return found

    def _harmless(self, language: Language, slips: Iterable[str]) -> list[str]:
        return list(slips) if self.rules == "paper" else super()._harmless(language, slips)


@dataclass(kw_only=True)
class Swap(Typo):
    """Two adjacent inner letters of a word change places."""

    name = "swap"
    family = "typo"

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        return _swaps(language, word)


@dataclass(kw_only=True)
class Replace(Typo):
    """A letter of a word becomes its left or right neighbour on the keyboard."""

    name = "replace"
    family = "typo"

    keyboard: Literal["auto", Keyboard] = "auto"
    """`auto` is the language's own."""

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        keyboard = language.keyboard if self.keyboard == "auto" else self.keyboard
        outer = 0 if self.rules == "paper" else 1
        for at in range(outer, len(word) - outer):
            before, after = "".join(word[:at]), "".join(word[at + 1 :])
            for key in neighbours(word[at], keyboard):
                yield before + key + after


@dataclass(kw_only=True)
class Spelling(Replace):
    """A swap in one word and a keyboard slip in another, as in the stance paper."""

    name = "spelling"
    family = "typo"

    words: float = 2

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        return [*_swaps(language, word), *super().slips(language, word)]

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        budget = text.budget(self.words)
        language = text.language
        kinds: list[_Slips] = [_swaps, super().slips]
        rng.shuffle(kinds)
        edits: list[Edit] = []
        for word in in_random_order(list(self.spots(text)), rng):
            if not language.is_negator(word.text) and (
                slips := self._usable(language, word.text, kinds[0])
            ):
                edits.append(word.to(rng.choice(slips)))
                kinds.reverse()
            if len(edits) == budget:
                break
        return sorted(edits, key=lambda edit: edit.start)


@dataclass(kw_only=True)
class Drop(Typo):
    """An inner letter of a word is left out."""

    name = "drop"
    family = "typo"
    shortest = 5

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        return ("".join(word[:at] + word[at + 1 :]) for at in range(1, len(word) - 1))


@dataclass(kw_only=True)
class Double(Typo):
    """An inner letter of a word is typed twice."""

    name = "double"
    family = "typo"

    def slips(self, language: Language, word: list[str]) -> Iterable[str]:
        return ("".join(word[: at + 1] + word[at:]) for at in range(1, len(word) - 1))


def is_plain_word(word: str) -> bool:
    """Alphabetic, and neither a contraction nor a name with inner capitals, such as eBay."""
    one_case = word.isupper() or word[1:] == word[1:].lower()
    return one_case and "'" not in word and "’" not in word and is_alphabetic(word)


def _swaps(language: Language, word: list[str]) -> Iterator[str]:
    for at in range(1, len(word) - 2):
        if word[at] != word[at + 1]:
            yield "".join([*word[:at], word[at + 1], word[at], *word[at + 2 :]])
