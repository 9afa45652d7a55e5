"""Several attacks applied to one row together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from robuststance.attacks.spans import NarrowedScope
from robuststance.core import Attack, Check, Edit, Example, Kind, NotApplicable, Scope, Variant

_DRAWS_FOR_ROOM = 5


@dataclass(frozen=True, slots=True)
class _PartEdit(Edit):
    """Remembers which attack made it, so that each attack's checks see only its own edits."""

    part: int = 0


@dataclass(frozen=True)
class Stack:
    """Each attack edits the original text, outside the spans that those before it have edited.

    A row that one of them declines is declined. At most one of them flips the label.
    """

    parts: tuple[Attack, ...]

    @property
    def kind(self) -> Kind:
        return "flip" if any(part.kind == "flip" for part in self.parts) else "keep"

    @property
    def checks(self) -> Sequence[Check]:
        return (self._check,)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        for part in self.parts:
            part.prepare(examples, scope)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        edits: list[_PartEdit] = []
        for index in range(len(self.parts)):
            added = self._draw(index, edits, example, scope, rng)
            # A later attack's opening and closing words go around those of the earlier ones.
            opening = [edit for edit in added if edit.end == 0]
            edits = [*opening, *edits, *(edit for edit in added if edit.end > 0)]
        return edits

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        try:
            return [self.propose(example, scope, rng)]
        except NotApplicable:
            return []

    def _draw(
        self, index: int, earlier: Sequence[Edit], example: Example, scope: Scope, rng: Random
    ) -> list[_PartEdit]:
        taken = tuple((edit.side, (edit.start, edit.end)) for edit in earlier)
        narrowed = NarrowedScope(scope.window, scope.protect, taken) if taken else scope
        # Only an EditAttack knows of the narrowed scope; any other may need several draws.
        for _ in range(_DRAWS_FOR_ROOM):
            added = self.parts[index].propose(example, narrowed, rng)
            if not any(_overlap(edit, other) for edit in added for other in earlier):
                return [_PartEdit(e.start, e.end, e.new, e.side, index) for e in added]
        raise NotApplicable("the attacks of the stack edit the same words")

    def _check(self, variant: Variant) -> str | None:
        for index, part in enumerate(self.parts):
            own = [
                Edit(edit.start, edit.end, edit.new, edit.side)
                for edit in variant.edits
                if isinstance(edit, _PartEdit) and edit.part == index
            ]
            alone = Variant.of(variant.original, own, part.kind)
            for check in part.checks:
                if reason := check(alone):
                    return reason
        return None


def _overlap(one: Edit, other: Edit) -> bool:
    return one.side == other.side and one.start < other.end and other.start < one.end
