"""The plan of a run: its spec, with the attacks made ready."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from robuststance.core import Example, Judge, Row, Search
from robuststance.spec import AttackPlan, RunSpec

REPEATED_LOOKS_Z = 2.12
"""Standard errors in a 95 % interval of a run that stops when its interval looks narrow."""
_FEWEST_DRAWN = 20_000


def rows_to_draw(points: float) -> int:
    """For `--within`: four times the rows that the hardest flip rate, 50 %, needs."""
    return max(_FEWEST_DRAWN, math.ceil(4 * (REPEATED_LOOKS_Z * 50 / points) ** 2))


@dataclass(frozen=True)
class Plan:
    spec: RunSpec = field(default_factory=RunSpec)
    attacks: tuple[AttackPlan, ...] = ()
    """Those that make variants in this run."""
    replayed: Mapping[int, Sequence[Row]] = field(default_factory=dict)
    """The variants of the others, by their example's id."""
    judge: Judge | None = None
    least_rows: int = 0
    """A run that stops early goes this far, so that it has all the rows of its baseline."""
    warnings: tuple[str, ...] = ()

    @property
    def searches(self) -> list[AttackPlan]:
        return [planned for planned in self.attacks if planned.spec.search]

    def prepare(self, examples: Sequence[Example]) -> None:
        """Lets each attack read the whole test set, after which any part of it can be attacked."""
        for planned in self.attacks:
            attack = planned.attack
            for source in attack.sources if isinstance(attack, Search) else [attack]:
                source.prepare(examples, self.spec.scope_of(planned.spec))
