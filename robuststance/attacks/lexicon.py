"""The synonym lexicon that scripts/build_lexicon.py makes: replacements and where they fit."""

from __future__ import annotations

import gzip
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

LEXICON_FILE = "lexicon.json.gz"
WIDE_FILE = "lexicon.wide.json.gz"
PHRASE_REACH = 2
"""How many words on each side of a word identify a fixed expression."""


@dataclass(frozen=True, slots=True)
class Rule:
    """Conditions on a word's neighbours. Each set holds words, Penn tags and neighbour kinds."""

    only_before: frozenset[str] = frozenset()
    also_before: frozenset[str] = frozenset()
    not_before: frozenset[str] = frozenset()
    only_after: frozenset[str] = frozenset()
    not_after: frozenset[str] = frozenset()
    only_near: frozenset[str] = frozenset()
    not_near: frozenset[str] = frozenset()


class Swap(NamedTuple):
    """A replacement for one word form, inflected like it."""

    new: str
    word_class: str
    lemma: str
    new_lemma: str
    rule: Rule


@dataclass(frozen=True)
class Lexicon:
    swaps: Mapping[str, Sequence[Swap]]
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


class BothTiers:
    """Asks the wide tier last, so that the random attack never loads it."""

    def are_synonyms(self, old: str, new: str) -> bool:
        return any(lexicon(wide).are_synonyms(old, new) for wide in (False, True))

    def are_antonyms(self, old: str, new: str) -> bool:
        if lexicon().are_antonyms(old, new):
            return True
        return not lexicon().are_synonyms(old, new) and lexicon(wide=True).are_antonyms(old, new)


def lexicon(wide: bool = False) -> Lexicon:
    """The close tier, or the wide one that only a search draws on."""
    return _load(WIDE_FILE if wide else LEXICON_FILE)


@cache
def _load(name: str) -> Lexicon:
    content = files("robuststance.attack_data").joinpath(name).read_bytes()
    stored = json.loads(gzip.decompress(content))
    rules = [Rule(**{key: frozenset(rule[key]) for key in rule}) for rule in stored["rules"]]
    return Lexicon(
        swaps={
            form: [Swap._make((*fields, rules[number])) for *fields, number in swaps]
            for form, swaps in stored["swaps"].items()
        },
        expressions={word: frozenset(found) for word, found in stored["expressions"].items()},
        antonyms=stored["antonyms"],
        only_class=stored["only_class"],
        verbs=frozenset(stored["verbs"]),
    )
