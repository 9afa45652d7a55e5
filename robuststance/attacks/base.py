"""The base class of attacks that edit one text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.spans import Passage, passage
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
        return [self.edit(text, rng) for _ in range(_SAMPLED_MOVES)]

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        sides = self._sides(example)
        rng.shuffle(sides)
        reason = "nothing to edit"
        for side in sides:
            try:
                text = self._passage(example, side, scope)
                if edits := _placed(self.edit(text, rng), text, side):
                    return edits
            except NotApplicable as declined:
                reason = str(declined)
        raise NotApplicable(reason)

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        found: list[tuple[Edit, ...]] = []
        for side in self._sides(example):
            try:
                text = self._passage(example, side, scope)
                found += (_placed(move, text, side) for move in self.moves(text, rng))
            except NotApplicable:
                continue
        return [move for move in dict.fromkeys(found) if move]

    def _sides(self, example: Example) -> list[Side]:
        if example.second is None or self.side == "first":
            return ["text"]
        return ["second"] if self.side == "second" else ["text", "second"]

    def _passage(self, example: Example, side: Side, scope: Scope) -> Passage:
        return passage(example.side(side), scope, example.target)


def _placed(edits: Sequence[Edit], text: Passage, side: Side) -> tuple[Edit, ...]:
    """The edits on their side of the row, or none if one touches protected text."""
    if not all(text.allows(edit.start, edit.end) for edit in edits):
        return ()
    return tuple(edit if side == edit.side else replace(edit, side=side) for edit in edits)
