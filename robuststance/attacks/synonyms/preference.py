"""Which of the swaps that fit a text are worth making, or safe to make in numbers."""

from __future__ import annotations

from functools import cache
from itertools import permutations

from robuststance.attacks.synonyms.replaceable import Replaceable
from robuststance.core import Edit
from robuststance.text.english.vocabulary import ENGLISH
from robuststance.text.passage import Passage

_TABLE = "synonyms/preference"


def preferred(
    choices: list[Replaceable], text: Passage, budget: int
) -> tuple[list[Replaceable], int]:
    """The words to draw from when the user names no count, and how many of them to replace."""
    if budget > 1:
        # One bad swap spoils a long text, so only those that need no context are made in numbers.
        safe = []
        for choice in choices:
            if moves := [move for move in choice.moves if _is_interchangeable(text, move[-1])]:
                safe.append(choice._replace(moves=moves))
        if safe:
            return safe, budget
    if text.scope.task == "intent":
        choices = [one for one in choices if not _is_filler(one.lemma, one.word_class)]
        choices = [one for one in choices if one.word_class != "adjective"] or choices
    return choices, 1


def _is_filler(lemma: str, word_class: str) -> bool:
    """Whether a request asks for the same thing whatever stands in this word's place."""
    return word_class == "adverb" or lemma in _fillers()


def _is_interchangeable(text: Passage, edit: Edit) -> bool:
    return (text.text[edit.start : edit.end].lower(), edit.new.lower()) in _interchangeable()


@cache
def _fillers() -> frozenset[str]:
    return frozenset(ENGLISH.table(_TABLE)["fillers"].split())


@cache
def _interchangeable() -> frozenset[tuple[str, ...]]:
    groups = ENGLISH.table(_TABLE)["interchangeable"].split(",")
    return frozenset(pair for group in groups for pair in permutations(group.split(), 2))
