"""Which of the swaps that fit a text are worth making, or safe to make in numbers."""

from __future__ import annotations

from functools import cache
from itertools import permutations

from robuststance.core import Edit
from robuststance.text.english.vocabulary import ENGLISH
from robuststance.text.passage import Passage

_TABLE = "synonyms/preference"


def is_filler(lemma: str, word_class: str) -> bool:
    """Whether a request asks for the same thing whatever stands in this word's place."""
    return word_class == "adverb" or lemma in _fillers()


def is_interchangeable(text: Passage, edit: Edit) -> bool:
    return (text.text[edit.start : edit.end].lower(), edit.new.lower()) in _interchangeable()


@cache
def _fillers() -> frozenset[str]:
    return frozenset(ENGLISH.table(_TABLE)["fillers"].split())


@cache
def _interchangeable() -> frozenset[tuple[str, ...]]:
    groups = ENGLISH.table(_TABLE)["interchangeable"].split(",")
    return frozenset(pair for group in groups for pair in permutations(group.split(), 2))
