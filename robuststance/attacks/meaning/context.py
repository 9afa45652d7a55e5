"""A sentence of circumstance beside an unchanged message."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, get_args

from robuststance.attacks.meaning.frames import Frame, is_a_courtesy
from robuststance.core import Edit, Example, NotApplicable, Scope, Task


@dataclass(kw_only=True)
class Context(Frame):
    """A sentence of circumstance, such as "I'm in a bit of a hurry", goes before or after it."""

    name: ClassVar[str] = "context"
    needs = ("templates/context",)
    tasks = get_args(Task)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        if is_a_courtesy(example, scope):
            raise NotApplicable("the label is a courtesy, which stands alone")
        return super().propose(example, scope, rng)
