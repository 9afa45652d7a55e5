"""Debates as sources of labelled pairs, drawn without listing all n(n-1)/2 of them."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import comb, isqrt
from random import Random
from typing import Generic, NamedTuple, TypeVar

from robuststance.core import Dataset, InputError
from robuststance.data.labels import label_key, polarity
from robuststance.data.pairs.arguments import Argument
from robuststance.data.pairs.overlap import text_key
from robuststance.data.wording import listing, place, quoted

log = logging.getLogger("robuststance")
T = TypeVar("T", bound=Hashable)


class Pair(NamedTuple):
    """`first` and `second` are keys of the debate's texts."""

    debate: Debate
    first: str
    second: str
    same: bool


@dataclass(eq=False)
class Debate:
    """Either each text has a side, or the pairs are `given`. Texts go by their `text_key`."""

    name: str
    topic: str
    texts: dict[str, str] = field(default_factory=dict)
    sides: dict[str, str] = field(default_factory=dict)
    given: list[tuple[str, str, bool]] = field(default_factory=list)

    def add(self, text: str) -> str:
        key = text_key(text)
        self.texts.setdefault(key, text)
        return key

    @property
    def size(self) -> int:
        return len(self.given) or comb(len(self.sides), 2)

    def pairs(
        self, rng: Random, most: int, without: Collection[str] = (), around: str | None = None
    ) -> Iterator[Pair]:
        """Up to `most` random pairs with no text of `without`, and all with `around` if given."""
        if self.given:
            usable = [
                Pair(self, *pair)
                for pair in self.given
                if around is None or around in pair[:2]
                if all(key == around or key not in without for key in pair[:2])
            ]
            return (usable[index] for index in _drawn(len(usable), most, rng))
        keys = [key for key in self.sides if key != around and key not in without]
        if around is not None:
            chosen = [(around, keys[index]) for index in _drawn(len(keys), most, rng)]
        else:
            chosen = [_nth_pair(keys, n, rng) for n in _drawn(comb(len(keys), 2), most, rng)]
        return (Pair(self, a, b, self.sides[a] == self.sides[b]) for a, b in chosen)


def _drawn(count: int, most: int, rng: Random) -> Sequence[int]:
    return range(count) if count <= most else sorted(rng.sample(range(count), most))


def _nth_pair(keys: Sequence[str], number: int, rng: Random) -> tuple[str, str]:
    later = (1 + isqrt(1 + 8 * number)) // 2
    pair = keys[number - comb(later, 2)], keys[later]
    # Tables are often sorted by side, which would put one side first in every mixed pair.
    return pair if rng.random() < 0.5 else (pair[1], pair[0])


def from_arguments(arguments: Iterable[Argument]) -> list[Debate]:
    debates: dict[str, Debate] = {}
    two_sided: set[tuple[str, str]] = set()
    for argument in arguments:
        if argument.debate not in debates:
            debates[argument.debate] = Debate(argument.debate, argument.topic)
        debate, side = debates[argument.debate], label_key(argument.stance)
        key = debate.add(argument.text)
        if debate.sides.setdefault(key, side) != side:
            two_sided.add((debate.name, key))
    if two_sided:
        log.warning(
            "Left out %d texts that are on both sides of one debate: %s.",
            len(two_sided),
            listing(debates[name].texts[key] for name, key in sorted(two_sided)[:3]),
        )
    for name, key in two_sided:
        del debates[name].sides[key], debates[name].texts[key]
    return [debate for debate in debates.values() if debate.size]


def from_pairs(dataset: Dataset) -> list[Debate]:
    """Without a debate column, the pairs that are linked by their texts form a debate."""
    linked: DisjointSets[str] = DisjointSets()
    for row in dataset.examples:
        linked.join(text_key(row.text), text_key(row.second or ""))
    numbers: dict[str, int] = {}
    debates: dict[str, Debate] = {}
    for row in dataset.examples:
        if (side := polarity(label := str(row.label))) is None:
            raise InputError(
                f"{place(dataset.name, row.line, row.id)}: the label {quoted(label)} is "
                "neither same nor different. Use True and False, or 1 and 0."
            )
        number = numbers.setdefault(linked.find(text_key(row.text)), len(numbers) + 1)
        name = row.meta.get("debate") or str(number)
        if name not in debates:
            debates[name] = Debate(name, row.meta.get("topic") or row.target or name)
        debate = debates[name]
        debate.given.append((debate.add(row.text), debate.add(row.second or ""), side == 1))
    return list(debates.values())


class DisjointSets(Generic[T]):
    def __init__(self) -> None:
        self._parents: dict[T, T] = {}

    def find(self, item: T) -> T:
        parents = self._parents
        while (parent := parents.setdefault(item, item)) != item:
            parents[item] = item = parents[parent]
        return item

    def join(self, one: T, other: T) -> None:
        self._parents[self.find(other)] = self.find(one)

    def of(self, items: Iterable[T]) -> list[list[T]]:
        groups: defaultdict[T, list[T]] = defaultdict(list)
        for item in items:
            groups[self.find(item)].append(item)
        return list(groups.values())
