"""The synonym lexicon that scripts/build_lexicon.py makes: replacements and where they fit."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from robuststance.files import read_attack_data
from robuststance.text.english.vocabulary import ENGLISH

Tier = Literal["everyday", "paper", "wide"]
"""`paper` is frozen for the suite of that name, and only a search draws on `wide`."""
PHRASE_REACH = 2
"""How many words on each side of a word identify a fixed expression."""


@dataclass(frozen=True, slots=True)
class Rule:
    """Conditions on a word's neighbours. Each set holds words, Penn tags and neighbour kinds."""

    only_before: frozenset[str] = frozenset()
    also_before: frozenset[str] = frozenset()
    not_before: frozenset[str] = frozenset()
    only_after: frozenset[str] = frozenset()
    also_after: frozenset[str] = frozenset()
    not_after: frozenset[str] = frozenset()
    only_near: frozenset[str] = frozenset()
    not_near: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    """All of these must hold: a register, or a verb's form where its spelling does not tell."""


class Substitute(NamedTuple):
    """A replacement for one word form, inflected like it."""

    new: str
    word_class: str
    lemma: str
    new_lemma: str
    rule: Rule


@dataclass(frozen=True)
class Lexicon:
    swaps: Mapping[str, Sequence[Substitute]]
    """By the word form that they replace, in lower case."""
    expressions: Mapping[str, frozenset[str]]
    """The fixed expressions that hold a word, with `_` in its place: `_ deal` for "big"."""
    antonyms: Mapping[str, Sequence[str]]
    only_class: Mapping[str, str]
    """The class of each form that the dictionaries know in one class alone."""
    verbs: frozenset[str]
    """Every form of a verb that is replaced or replaces."""

    def are_synonyms(self, old: str, new: str) -> bool:
        return any(swap.new == new for swap in self.swaps.get(old, ()))

    def are_antonyms(self, old: str, new: str) -> bool:
        return new in self.antonyms.get(old, ())


@dataclass(frozen=True)
class WithWideTier:
    """Asks the wide tier last, so that the random attack never loads it."""

    tier: Tier

    def are_synonyms(self, old: str, new: str) -> bool:
        return lexicon(self.tier).are_synonyms(old, new) or lexicon("wide").are_synonyms(old, new)

    def are_antonyms(self, old: str, new: str) -> bool:
        close = lexicon(self.tier)
        if close.are_antonyms(old, new):
            return True
        return not close.are_synonyms(old, new) and lexicon("wide").are_antonyms(old, new)


def lexicon_file(tier: Tier) -> Path:
    return ENGLISH.folder / "synonyms" / f"{tier}.json.gz"


@cache
def lexicon(tier: Tier) -> Lexicon:
    stored = read_attack_data(lexicon_file(tier), json.loads)
    rules = [Rule(**{key: frozenset(rule[key]) for key in rule}) for rule in stored["rules"]]
    return Lexicon(
        swaps={
            form: [Substitute._make((*fields, rules[number])) for *fields, number in swaps]
            for form, swaps in stored["swaps"].items()
        },
        expressions={word: frozenset(found) for word, found in stored["expressions"].items()},
        antonyms=stored["antonyms"],
        only_class=stored["only_class"],
        verbs=frozenset(stored["verbs"]),
    )
