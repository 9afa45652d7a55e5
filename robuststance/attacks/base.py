"""The base classes of attacks that edit one text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.language import is_english
from robuststance.attacks.spans import NarrowedScope, Passage, Word, is_negator, passage
from robuststance.core import Check, Edit, Example, Kind, NotApplicable, Scope, Side

_SAMPLED_MOVES = 8


@dataclass(kw_only=True)
class EditAttack:
    """Subclasses write `edit`. Their dataclass fields are the keys of `-a NAME:key=value`."""

    name: ClassVar[str]
    kind: ClassVar[Kind] = "keep"
    english_only: ClassVar[bool] = False

    side: Literal["either", "first", "second"] = "either"
    """Which text of a pair to change."""

    @property
    def checks(self) -> Sequence[Check]:
        return ()

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        """Override this to read the whole test set first."""

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        """The edits of one random variant. Return none, or raise `NotApplicable` with a reason."""
        raise NotImplementedError

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        """The single moves open to a search. Override this to list them all."""
        for _ in range(_SAMPLED_MOVES):
            with suppress(NotApplicable):
                yield self.edit(text, rng)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        sides = self._sides(example)
        rng.shuffle(sides)
        reason = "nothing to edit"
        for side in sides:
            try:
                text = self._passage(example, side, scope)
                proposed = self.edit(text, rng) or ()
                if edits := _placed(proposed, text, side):
                    return edits
                if proposed:
                    reason = "the edit would touch protected text or fall outside the window"
            except NotApplicable as declined:
                reason = str(declined)
        raise NotApplicable(reason)

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        found: list[tuple[Edit, ...]] = []
        for side in self._sides(example):
            try:
                text = self._passage(example, side, scope)
                found += (_placed(move or (), text, side) for move in self.moves(text, rng))
            except NotApplicable:
                continue
        return [move for move in dict.fromkeys(found) if move]

    def _sides(self, example: Example) -> list[Side]:
        if example.second is None or self.side == "first":
            return ["text"]
        return ["second"] if self.side == "second" else ["text", "second"]

    def _passage(self, example: Example, side: Side, scope: Scope) -> Passage:
        taken = scope.taken if isinstance(scope, NarrowedScope) else ()
        spans = tuple(span for edited, span in taken if edited == side)
        text = passage(example.side(side), scope, example.target, spans)
        if self.english_only and not is_english(text.text):
            raise NotApplicable("not English")
        return text


@dataclass(kw_only=True)
class WordAttack(EditAttack):
    """Changes some words, each at most once. Subclasses write `rewrites`."""

    spares_negators: ClassVar[bool] = True

    words: float = 1
    """How many words to change at most: an int is a count, a float a share of the window."""

    def spots(self, text: Passage) -> Iterable[Word]:
        """The spans that may be changed."""
        return text.words

    def rewrites(self, word: str) -> Sequence[str]:
        """All that may stand in place of a spot."""
        raise NotImplementedError

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        budget = text.budget(self.words)
        edits: list[Edit] = []
        edited: set[int] = set()
        for spot in in_random_order(list(self.spots(text)), rng):
            options = self._options(spot)
            # Spots of several words, such as phrases, may overlap.
            if options and edited.isdisjoint(range(spot.start, spot.end)):
                edit = spot.to(rng.choice(options))
                if text.accepts(edit):
                    edits.append(edit)
                    edited.update(range(spot.start, spot.end))
            if len(edits) == budget:
                break
        return sorted(edits, key=lambda edit: edit.start)

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        return [[spot.to(new)] for spot in self.spots(text) for new in self._options(spot)]

    def _options(self, spot: Word) -> Sequence[str]:
        if self.spares_negators and is_negator(spot.text):
            return ()
        return [new for new in self.rewrites(spot.text) if new != spot.text]


def in_random_order(spots: list[Word], rng: Random) -> Iterator[Word]:
    """Empties the list. Cheaper than a shuffle, as most callers stop after a word or two."""
    while spots:
        index = rng.randrange(len(spots))
        spots[index], spots[-1] = spots[-1], spots[index]
        yield spots.pop()


def _placed(edits: Sequence[Edit], text: Passage, side: Side) -> tuple[Edit, ...]:
    """The edits on their side of the row, or none if the passage refuses one."""
    for edit in edits:
        if not isinstance(edit, Edit):
            raise TypeError("it must return a list of Edit(start, end, new)")
        if not text.accepts(edit):
            return ()
    return tuple(edit if side == edit.side else replace(edit, side=side) for edit in edits)
