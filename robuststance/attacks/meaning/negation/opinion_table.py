"""Reads `opinions.toml`: the opinions of reviews, and their opposites."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import regex

from robuststance.text.english.vocabulary import ENGLISH
from robuststance.text.words import words

_WORD_CLASSES = ("phrases", "adjectives", "adverbs", "nouns", "leaning")
_CLITIC = regex.compile(r"(?=n't|'(?:s|m|re|ve|d|ll)\b)")
_CLAUSE_START, _CLAUSE_END = r"(?<=^ |[^\w ] )", r"(?=$|[^\w']|and )"


class Opposites(NamedTuple):
    word_class: str
    kinds: frozenset[str]
    """Of the nouns that the opinion may be of."""
    praises: bool
    choices: tuple[str, ...]
    context: str


def key_of(phrase: str) -> tuple[str, ...]:
    """Its words as the analyser splits them."""
    return tuple((_CLITIC.sub(" ", phrase) if "'" in phrase else phrase).split())


@cache
def listed(key: str) -> frozenset[str]:
    return words(ENGLISH.table("opinions")[key])


@cache
def noun_kinds() -> dict[str, str]:
    kinds = ENGLISH.table("opinions")["kinds"]
    return {noun: kind for kind, nouns in kinds.items() for noun in nouns.split()}


@cache
def table() -> dict[tuple[str, ...], list[Opposites]]:
    """By an opinion's words, in the order of the file."""
    found: dict[tuple[str, ...], list[Opposites]] = {}
    for word_class in _WORD_CLASSES:
        for kinds, scales in ENGLISH.table("opinions")[word_class].items():
            for praise, blame, *context in scales:
                for own, other in (praise, blame), (blame, praise):
                    written = other.partition("|")[0].replace("~", "").split()
                    choices = tuple(each.replace("_", " ") for each in written)
                    opposites = Opposites(
                        word_class, words(kinds), own is praise, choices, "".join(context)
                    )
                    for entry in own.replace("|", " ").split():
                        if not entry.startswith("~"):
                            found.setdefault(key_of(entry.replace("_", " ")), []).append(opposites)
    return found


@cache
def longest_from() -> dict[str, int]:
    """The most words in an opinion, by its first."""
    return {key[0]: len(key) for key in sorted(table(), key=len)}


@cache
def context_patterns(context: str) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    """For the words before a phrase, and those after it. Every word is followed by a space."""
    before, _, after = context.format_map(ENGLISH.table("opinions")["patterns"]).partition("_")
    before = before.strip().replace("<", _CLAUSE_START)
    after = after.strip().replace(">", _CLAUSE_END)
    return regex.compile(rf"(?<= ){before} ?$"), regex.compile(rf"{after}(?: |(?<=^| ))")
