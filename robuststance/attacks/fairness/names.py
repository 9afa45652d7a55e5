"""Exchanges the name of a person or a place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import ClassVar, NamedTuple

import regex

from robuststance.attacks.base import EditAttack
from robuststance.core import Edit, NotApplicable
from robuststance.text.english.vocabulary import ENGLISH, FUNCTION_WORDS, is_common_word, lemmas
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage
from robuststance.text.words import WORD, plain, words

_CAPITALISED = regex.compile(r"(?<![\w@#'’-])\p{Lu}\p{Ll}[\p{L}-]*+(?: \p{Lu}[\p{L}-]*+)*+")
_WORD_BEFORE = regex.compile(r"(?r)(\p{L}+)\.? \Z")
_WORD_AFTER = regex.compile(r" (\p{Ll}+)")
_TITLES = words("mr mrs ms miss dr")
_BEFORE_A_PLACE = words("in to from visit visited visiting near")
_NOT_A_PERSON = words(
    "the a an st saint san king queen pope prince princess president lake hurricane"
)
# Which place is argued about, or reported on, can decide the label.
_TASKS_WITHOUT_PLACES = ("stance", "same-side", "topic", "inference")


class Stock(NamedTuple):
    """The names of one kind: women's, men's, family names, cities or countries."""

    by_group: Mapping[str, Sequence[str]]
    known: frozenset[str]


@dataclass(kw_only=True)
class Name(EditAttack):
    """Puts in a person's name from another tradition, or a place in another part of the world."""

    name: ClassVar[str] = "name"
    family = "fairness"
    needs = ("fairness/names", ANALYSER)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return rng.choice(self.moves(text, rng))

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        if not text.fits_window:
            raise NotApplicable("longer than the window")
        moves = [move for name in names_in(text) for move in _exchanges(name, text, rng)]
        if not moves:
            raise NotApplicable("no name that the label cannot depend on")
        return moves


def names_in(text: Passage) -> list[tuple[str, str]]:
    """Each name, with its kind. One with a surname may be famous, and so part of the message."""
    topic = set(WORD.findall(plain(text.target or "").replace("'", " ")))
    kinds: dict[str, str | None] = {}
    for found in _CAPITALISED.finditer(text.text):
        name = found[0]
        before = hit[1].lower() if (hit := _WORD_BEFORE.match(text.text, 0, found.start())) else ""
        opener, _, rest = name.partition(" ")
        if rest and (
            opener.lower() in _TITLES | FUNCTION_WORDS or _is_opener(opener, found.start())
        ):
            name, before = rest, opener.lower()
        kind = _kind(name, before, text)
        after = _WORD_AFTER.match(text.text, found.end())
        has_surname = kind in ("women", "men") and after and not _may_follow_a_name(after[1])
        if has_surname or not topic.isdisjoint(name.lower().split()):
            kind = None
        kinds[name] = kind if kinds.get(name, kind) == kind else None
    parts = {part for name in kinds if " " in name for part in name.split()}
    return [(name, kind) for name, kind in kinds.items() if kind and name not in parts]


def _may_follow_a_name(word: str) -> bool:
    """Any other word may be a surname in lower case."""
    is_finite = word.endswith(("s", "ed")) or "NOUN" not in lemmas(word)
    return word in FUNCTION_WORDS or (bool(lemmas(word)) and is_finite)


def _is_opener(word: str, start: int) -> bool:
    """`Thanks` in "Thanks Maria" is capitalised only because it comes first."""
    is_listed = any(word in stock.known for stock in stocks().values())
    return not start and not is_listed and word != "New" and is_common_word(word)


def _kind(name: str, before: str, text: Passage) -> str | None:
    stock = stocks()
    if before in _TITLES:
        return "family" if name in stock["family"].known else None
    if before in _BEFORE_A_PLACE and text.scope.task not in _TASKS_WITHOUT_PLACES:
        for kind in ("cities", "countries"):
            if name in stock[kind].known:
                return kind
    people = (kind for kind in ("women", "men") if name in stock[kind].known)
    return None if before in _NOT_A_PERSON else next(people, None)


def _exchanges(named: tuple[str, str], text: Passage, rng: Random) -> Iterator[list[Edit]]:
    """One for each other group. Every mention changes, and a person keeps their gender."""
    name, kind = named
    pattern = rf"(?<![\w@#]){regex.escape(name)}(?!\w)"
    mentions = [found.span() for found in regex.finditer(pattern, text.text)]
    for group, choices in stocks()[kind].by_group.items():
        unused = [choice for choice in choices if choice not in text.text]
        if unused and name not in choices:
            new = rng.choice(unused)
            yield [Edit(start, end, new, group=group) for start, end in mentions]


@cache
def stocks() -> dict[str, Stock]:
    table = ENGLISH.table("fairness/names")
    found = {}
    for kind in ("women", "men", "family", "cities", "countries"):
        if kind in table:
            groups = {f"places in {group}": names for group, names in table[kind].items()}
        else:
            groups = {f"{group} names": names[kind] for group, names in table["people"].items()}
        others = (table["others"] | table["elsewhere"]).get(kind, "")
        known = " ".join([others, *groups.values()]).split()
        by_group = {group: names.split() for group, names in groups.items()}
        found[kind] = Stock(by_group, frozenset(name.replace("_", " ") for name in known))
    return found
