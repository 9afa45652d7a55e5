"""Slips of the keyboard: one letter of a word swapped, replaced, dropped or doubled."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.base import WordAttack, WordInLanguage, in_random_order
from robuststance.checks.readability import grade_not_higher, same_grade
from robuststance.checks.typos import not_another_word, one_edit_a_word
from robuststance.core import Check, Edit, GrowingCount
from robuststance.text.keyboards import Keyboard, neighbours
from robuststance.text.language import Language
from robuststance.text.passage import Passage
from robuststance.text.words import Word, is_alphabetic, letters

_LONGEST_WORD = 40


@dataclass(kw_only=True)
class LetterAttack(WordAttack):
    """Changes the letters of words in any alphabet. No rewrite may be a real word."""

    shortest: ClassVar[int] = 4
    """In letters. A reader cannot recover a shorter word."""

    def spots(self, text: Passage) -> Iterable[Word]:
        return [word for word in text.words if self.shortest <= len(word.text) <= _LONGEST_WORD]

    def allowed_rewrites(self, spot: Word, language: Language) -> Sequence[str]:
        if len(letters(spot.text)) < self.shortest or not is_plain_word(spot.text):
            return ()
        return [
            new for new in super().allowed_rewrites(spot, language) if self._allows(new, language)
        ]

    def _allows(self, new: str, language: Language) -> bool:
        return not language.is_word(new) and not language.is_negator(new)


@dataclass(kw_only=True)
class Typo(LetterAttack):
    """A slip of the keyboard."""

    family = "typo"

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

    def _allows(self, new: str, language: Language) -> bool:
        return self.rules == "paper" or super()._allows(new, language)


@dataclass(kw_only=True)
class Swap(Typo):
    """Two adjacent inner letters of a word change places."""

    name = "swap"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        for at in range(1, len(spelled) - 2):
            yield spliced(spelled, at, at + 2, spelled[at + 1] + spelled[at])


@dataclass(kw_only=True)
class Replace(Typo):
    """A letter of a word becomes its left or right neighbour on the keyboard."""

    name = "replace"

    keyboard: Literal["auto", Keyboard] = "auto"
    """`auto` is the language's own."""

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        keyboard = word.language.keyboard if self.keyboard == "auto" else self.keyboard
        outer = 0 if self.rules == "paper" else 1
        for at in range(outer, len(spelled) - outer):
            for key in neighbours(spelled[at], keyboard):
                yield spliced(spelled, at, at + 1, key)


@dataclass(kw_only=True)
class Spelling(Replace):
    """A swap in one word and a keyboard slip in another, as in the stance paper."""

    name = "spelling"

    words: float = GrowingCount(2)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        return [*Swap().rewrites(word), *super().rewrites(word)]

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        """The two kinds of typo take turns."""
        budget = text.budget(self.words)
        kinds = [Swap(rules=self.rules), Replace(rules=self.rules, keyboard=self.keyboard)]
        rng.shuffle(kinds)
        edits: list[Edit] = []
        for word in in_random_order(list(self.spots(text)), rng):
            if options := kinds[0].allowed_rewrites(word, text.language):
                edits.append(word.to(rng.choice(options)))
                kinds.reverse()
            if len(edits) == budget:
                break
        return sorted(edits, key=lambda edit: edit.start)


@dataclass(kw_only=True)
class Drop(Typo):
    """An inner letter of a word is left out."""

    name = "drop"
    shortest = 5

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        return [spliced(spelled, at, at + 1, "") for at in range(1, len(spelled) - 1)]


@dataclass(kw_only=True)
class Double(Typo):
    """An inner letter of a word is typed twice."""

    name = "double"

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        spelled = letters(word)
        return [spliced(spelled, at, at, spelled[at]) for at in range(1, len(spelled) - 1)]


def is_plain_word(word: str) -> bool:
    """Alphabetic, and neither a contraction nor a name with inner capitals, such as eBay."""
    one_case = word.isupper() or word[1:] == word[1:].lower()
    return one_case and "'" not in word and "’" not in word and is_alphabetic(word)


def spliced(spelled: list[str], start: int, end: int, new: str) -> str:
    """The word with `new` in place of its letters from `start` to `end`."""
    return "".join([*spelled[:start], new, *spelled[end:]])
