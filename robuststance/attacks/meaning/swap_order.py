"""Exchanges the two texts of a pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar

from robuststance.attacks.base import BaseAttack
from robuststance.core import Edit, Example, NotApplicable, Scope, Variant


def exchanges_texts(variant: Variant) -> str | None:
    if (variant.second, variant.text) != (variant.original.text, variant.original.second):
        return "the texts were not exchanged as they are"
    return None


@dataclass(kw_only=True)
class SwapOrder(BaseAttack):
    """Exchanges the two texts of a pair whose label does not depend on their order."""

    name: ClassVar[str] = "swap-order"
    family = "reversal"
    checks = (exchanges_texts,)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        """The texts move whole, so the window and protected spans do not come into it."""
        first, second = example.text, example.second
        if second is None:
            raise NotApplicable("not a pair")
        if first == second:
            raise NotApplicable("the two texts are the same")
        return Edit(0, len(first), second), Edit(0, len(second), first, "second")
