"""The plan of a run, and the form in which the run stores it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from robuststance.attacks.validity import judged_validity
from robuststance.core import (
    AttackPlan,
    AttackSettings,
    Example,
    Judge,
    Scope,
    Search,
    labels_in,
)
from robuststance.criterion import Criterion

REPEATED_LOOKS_Z = 2.12
"""Standard errors in a 95 % interval of a run that stops when its interval looks narrow."""
INHERITED = ("seed", "draws", "only")
"""Options that are fields of the plan, stored under their names and taken over from a baseline."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that decides a run's result, but for its data and its model."""

    attacks: tuple[AttackPlan, ...] = ()
    """Those that make variants in this run; a replay brings the variants of others."""
    suite: str | None = None
    checks: tuple[str, ...] = ()
    """The names of the checks that every attack was given."""
    judge: Judge | None = None
    correctness: tuple[str, ...] = ("rules",)
    """What vouches for the variants: `rules`, `judge:MODEL`, or `none` for a replayed file."""
    scope: Scope = field(default_factory=Scope)
    seed: int = 0
    draws: int = 1
    opposites: dict[str, str] = field(default_factory=dict)
    criterion: Criterion = field(default_factory=Criterion)
    only: tuple[str, ...] = ()
    """The labels whose rows are attacked, if not all."""
    within: float | None = None
    """The run stops once the flip rate is known to this many points."""
    by: tuple[str, ...] = ()
    partial: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def searches(self) -> list[AttackPlan]:
        return [planned for planned in self.attacks if isinstance(planned.attack, Search)]

    @property
    def languages(self) -> tuple[str, ...]:
        return self.scope.language, *self.scope.other_languages

    def reason_to_spare(self, example: Example) -> str | None:
        """Why no attack is aimed at this row. A row without a label is spared by its answer."""
        if (
            self.only
            and example.label != ""
            and set(self.only).isdisjoint(labels_in(example.label))
        ):
            return "--only names another label"
        return None

    def prepare(self, examples: Sequence[Example]) -> None:
        """Lets each attack read the whole test set, after which any part of it can be attacked."""
        for planned in self.attacks:
            attack = planned.attack
            for source in attack.sources if isinstance(attack, Search) else [attack]:
                source.prepare(examples, self.scope)

    def settings(self) -> dict[str, Any]:
        return {
            "suite": self.suite,
            "task": self.scope.task,
            "language": self.scope.language,
            "other_languages": list(self.scope.other_languages),
            "mixed": self.scope.mixed,
            "checks": list(self.checks),
            "correctness": list(self.correctness),
            "window": self.scope.window,
            "protect": list(self.scope.protect),
            **{name: getattr(self, name) for name in INHERITED},
            "opposites": self.opposites,
            "criterion": asdict(self.criterion),
            "within": self.within,
            "interval_z": REPEATED_LOOKS_Z if self.within else None,
            "by": list(self.by),
            "partial": self.partial,
            "attacks": {
                planned.name: _attack_settings(planned, self.scope) for planned in self.attacks
            },
        }


def _attack_settings(planned: AttackPlan, scope: Scope) -> AttackSettings:
    attack = planned.attack
    settings: AttackSettings = {
        "kind": planned.kind,
        "scores_rejected": planned.scores_rejected,
        "in_partial": planned.in_partial,
        "family": planned.family,
        "severity": planned.severity,
        "search": {"queries": attack.queries, "words": attack.words}
        if isinstance(attack, Search)
        else None,
    }
    if planned.as_shipped and (validity := judged_validity(planned.name, scope)):
        settings["validity"] = validity
    return settings
