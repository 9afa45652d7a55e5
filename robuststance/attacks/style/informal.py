"""A text as it is typed in a hurry: the habits of several noise attacks at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from robuststance.attacks.base import EditAttack, WordAttack, WordInLanguage
from robuststance.attacks.noise.slips import Typos
from robuststance.attacks.noise.spacing import Punctuation
from robuststance.attacks.noise.substitutions import Chat
from robuststance.attacks.noise.unaccented import Unaccented
from robuststance.attacks.style.contraction import Contraction
from robuststance.attacks.style.habits import first_at_each_place, in_lower_case
from robuststance.checks.noise import same_negators
from robuststance.core import Edit
from robuststance.text.passage import Passage
from robuststance.text.words import Word, find_words


class _ClippedEnding(WordAttack):
    """Goin, lookin, nothin: the endings that `clipped_endings` lists, each as `whole/clipped`."""

    def spots(self, text: Passage) -> Iterable[Word]:
        return [word for word in text.words if word.text.islower() and len(word.text) > 4]

    def rewrites(self, word: WordInLanguage) -> Iterator[str]:
        language = word.language
        for whole, clipped in (pair.split("/") for pair in language.listed("clipped_endings")):
            stem = word.removesuffix(whole)
            has_syllable = any(vowel in stem for vowel in "aeiouy")
            if stem != word and has_syllable and not language.is_word(stem + clipped):
                yield stem + clipped


class _Habit(NamedTuple):
    attack: EditAttack
    writers: float
    """The share of hurried writers who have it."""


# Where two habits want one word, the earlier one gets it.
_WORDING = (
    _Habit(Chat(words=3), 0.85),
    _Habit(Contraction(to="short"), 0.8),
    _Habit(_ClippedEnding(words=2), 0.2),
    _Habit(Typos(words=1), 0.3),
    _Habit(Unaccented(), 0.5),
    _Habit(Punctuation(), 0.8),
)
_LOWER_CASE_WRITERS = 0.85


@dataclass(kw_only=True)
class Informal(EditAttack):
    """Typed in a hurry: lower case, no stops, contractions, chat spellings and the odd slip."""

    name = "informal"
    family = "style"
    checks = (same_negators,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        habits = [habit for habit in _WORDING if _suits(habit.attack, text)]
        drawn = [habit for habit in habits if rng.random() < habit.writers]
        edits = _together(drawn, text, rng)
        if not _changes_letters(edits, text):  # Few models would notice the difference.
            edits = _together(habits, text, rng)
        return in_lower_case(edits, text, rng) if rng.random() < _LOWER_CASE_WRITERS else edits


def _suits(attack: EditAttack, text: Passage) -> bool:
    return not attack.needs or (text.in_language and all(map(text.language.has, attack.needs)))


def _together(habits: Sequence[_Habit], text: Passage, rng: Random) -> list[Edit]:
    edits = (edit for habit in habits for edit in habit.attack.edit(text, rng))
    return first_at_each_place(edits, text)


def _changes_letters(edits: Sequence[Edit], text: Passage) -> bool:
    return any(find_words(text.text[e.start : e.end]) != find_words(e.new) for e in edits)
