"""Several attacks applied to one row together."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from robuststance.attacks.base import BaseAttack
from robuststance.checks import objections
from robuststance.core import (
    Attack,
    Check,
    Edit,
    Example,
    Family,
    Kind,
    NotApplicable,
    Scope,
    Side,
    Variant,
)
from robuststance.text.passage import NarrowedScope, Span

_DRAWS_FOR_ROOM = 4


@dataclass(frozen=True, slots=True)
class _PartEdit(Edit):
    """Remembers which attack made it, so that each attack's checks see only its own edits."""

    part: int = 0


@dataclass(frozen=True)
class Stack(BaseAttack):
    """Each attack edits the original text, outside the spans that those before it have edited.

    A row that one of them declines is declined. At most one of them flips the label.
    """

    parts: tuple[Attack, ...]

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        return "flip" if any(part.kind == "flip" for part in self.parts) else "keep"

    @property
    def family(self) -> Family:  # type: ignore[override]
        families = {part.family for part in self.parts}
        if self.kind == "flip":
            return "reversal"
        return families.pop() if len(families) == 1 else "other"

    @property
    def checks(self) -> Sequence[Check]:
        return (self._check,)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        for part in self.parts:
            part.prepare(examples, scope)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        # An earlier attack may happen to take the one word that a later one can edit.
        for _ in range(_DRAWS_FOR_ROOM - 1):
            with suppress(NotApplicable):
                return self._draw(example, scope, rng)
        return self._draw(example, scope, rng)

    def _draw(self, example: Example, scope: Scope, rng: Random) -> list[_PartEdit]:
        edits: list[_PartEdit] = []
        taken: tuple[tuple[Side, Span], ...] = ()
        for index, part in enumerate(self.parts):
            narrowed = NarrowedScope(**{**vars(scope), "taken": taken}) if taken else scope
            added = [
                _PartEdit(edit.start, edit.end, edit.new, edit.side, edit.group, part=index)
                for edit in part.propose(example, narrowed, rng)
            ]
            # Only an EditAttack knows of the narrowed scope.
            if _overlap(added, taken):
                raise NotApplicable("the attacks of the stack edit the same words")
            taken += tuple((edit.side, _claimed(edit, example, part.kind)) for edit in added)
            # A later attack's opening and closing words go around those of the earlier ones.
            opening = [edit for edit in added if edit.end == 0]
            edits = [*opening, *edits, *(edit for edit in added if edit.end > 0)]
        return edits

    def _check(self, variant: Variant) -> str | None:
        for index, part in enumerate(self.parts):
            own = [
                Edit(edit.start, edit.end, edit.new, edit.side)
                for edit in variant.edits
                if isinstance(edit, _PartEdit) and edit.part == index
            ]
            alone = Variant.of(variant.original, own, part.kind, variant.language)
            if reason := objections(part.checks, [alone])[0]:
                return reason
        return None


def _claimed(edit: Edit, example: Example, kind: Kind) -> Span:
    """The edit's span, and the word that it builds on, as "n't" and " not" do on "should"."""
    text, start = example.side(edit.side), edit.start
    if kind == "flip" or edit.new[:1].isalpha():
        while start and text[start - 1].isalpha():
            start -= 1
    return start, edit.end


def _overlap(edits: Sequence[Edit], taken: Sequence[tuple[Side, Span]]) -> bool:
    for side in {edit.side for edit in edits}:
        spans = sorted(span for edited, span in taken if edited == side)
        # How far the first so many spans reach.
        ends = list(accumulate((end for _, end in spans), max, initial=0))
        if any(e.side == side and e.start < ends[bisect_left(spans, (e.end,))] for e in edits):
            return True
    return False
