"""The spec of a run: all that decides its result, but for its data and its model's weights.

Options build it, a baseline supplies it, and run.json stores it as `settings`.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from robuststance.core import Attack, Example, Family, Kind, Scope, Search, Task, labels_in
from robuststance.criterion import Criterion


@dataclass(frozen=True)
class Part:
    """One attack of a specification. Settings are strings, or values from a suite file."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    checks: tuple[str, ...] = ()

    def __str__(self) -> str:
        keys = [f"{key}={value}" for key, value in self.settings.items()]
        keys += (f"check={check}" for check in self.checks)
        return f"{self.name}:{','.join(keys)}" if keys else self.name


@dataclass(frozen=True)
class SearchSpec:
    queries: int
    words: int
    sources: Mapping[str, str] = field(default_factory=dict, compare=False)
    """For each attack whose moves it uses, the name without the keys."""


@dataclass(frozen=True)
class JudgedValidity:
    """Of a blind, model-labelled sample of an attack's variants, how many were valid."""

    valid: int
    judged: int
    data: str


@dataclass(frozen=True, kw_only=True)
class AttackSpec:
    """An attack as one run uses it. Its name is only a label, and says nothing of it."""

    kind: Kind = "keep"
    family: Family = "other"
    parts: tuple[Part, ...] = ()
    """What it is made of: one attack, or those of a stack. None for a replayed file's."""
    checks: tuple[str, ...] = ()
    """Those that a suite file added."""
    own_code: tuple[str, ...] = ()
    """The plugins and models that it runs. Their keys may be secret, so `parts` then has none."""
    tries: int = 5
    """How often to draw before a row counts as rejected."""
    share: float = 1
    """Of the rows, drawn by the seed, that it is tried on."""
    scores_rejected: bool = False
    in_partial: bool = True
    window: int | None = None
    """That of its suite, which holds where the run has none."""
    sweep: str | None = None
    """The name that the attacks of one sweep share."""
    severity: float | None = None
    search: SearchSpec | None = None
    undone_by_normalize: bool = False
    validity: JudgedValidity | None = None
    """Where the attack has been judged on text of the run's task."""

    @property
    def is_pooled(self) -> bool:
        """The overall figures are over the attacks that keep the label, searches aside."""
        return self.kind == "keep" and self.search is None


@dataclass(frozen=True)
class AttackPlan:
    """An attack that is ready to run. `name` is its specification as given: `swap:words=3`."""

    name: str
    attack: Attack | Search
    spec: AttackSpec = field(default_factory=AttackSpec)

    @property
    def kind(self) -> Kind:
        return self.spec.kind


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    model: str = ""
    model_settings: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    """The model's spelling of each of the data's labels."""
    suite: str | None = None
    task: Task = "other"
    language: str = "en"
    """A code, or the path of a user's folder."""
    other_languages: tuple[str, ...] = ()
    mixed: bool = False
    checks: tuple[str, ...] = ()
    """The names of the checks that every attack was given."""
    correctness: tuple[str, ...] = ("rules",)
    """What vouches for the variants: `rules`, `judge:MODEL`, `none` (a replayed file), `audit`."""
    window: int | None = None
    fixed_counts: bool = False
    """The number of edits does not follow a text's length, as in the runs of earlier releases."""
    protect: tuple[str, ...] = ()
    seed: int = 0
    draws: int = 1
    only: tuple[str, ...] = ()
    """The labels whose rows are attacked, if not all."""
    opposites: Mapping[str, str] = field(default_factory=dict)
    criterion: Criterion = field(default_factory=Criterion)
    within: float | None = None
    """The run stops once the flip rate is known to this many points."""
    interval_z: float | None = None
    """The standard errors in an interval, where stopping early asks for more than usual."""
    by: tuple[str, ...] = ()
    partial: bool = False
    """The headline is `resilience.partial`, not `resilience.relative`."""
    attacks: Mapping[str, AttackSpec] = field(default_factory=dict)
    made_by: str = ""
    """A digest of the code and data that make variants and searches."""
    variants_by: str = ""
    """The same, or that of the baseline whose variants were replayed."""
    unknown: Mapping[str, Any] = field(default_factory=dict)
    """Keys that a later version has stored, which saving the run again must not lose."""

    @cached_property
    def scope(self) -> Scope:
        return Scope(
            window=self.window,
            protect=self.protect,
            language=self.language,
            task=self.task,
            other_languages=self.other_languages,
            mixed=self.mixed,
            fixed_counts=self.fixed_counts,
        )

    def scope_of(self, attack: AttackSpec) -> Scope:
        return (
            replace(self.scope, window=self.window or attack.window)
            if attack.window
            else self.scope
        )

    @property
    def languages(self) -> tuple[str, ...]:
        return self.language, *self.other_languages

    @property
    def judges(self) -> list[str]:
        sources = (source.partition(":") for source in self.correctness)
        return [model for kind, _, model in sources if kind == "judge"]

    def vouched_for_by(self, source: str) -> RunSpec:
        return replace(self, correctness=tuple(dict.fromkeys([*self.correctness, source])))

    def with_only(self, attacks: Collection[str]) -> RunSpec:
        return replace(self, attacks={n: one for n, one in self.attacks.items() if n in attacks})

    def reason_to_spare(self, example: Example) -> str | None:
        """Why no attack is aimed at this row. A row without a label is spared by its answer."""
        if (
            self.only
            and example.label != ""
            and set(self.only).isdisjoint(labels_in(example.label))
        ):
            return "--only names another label"
        return None
