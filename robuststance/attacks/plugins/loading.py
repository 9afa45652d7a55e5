"""Finds users' attacks and checks, and names them when they fail."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import EntryPoint, EntryPoints, distributions
from pathlib import Path
from random import Random
from typing import Any

from robuststance.attacks.base import REFUSED, BaseAttack
from robuststance.attacks.plugins.functions import TextCheck, family_of
from robuststance.attacks.specs.settings import REQUIRED, keys_of
from robuststance.core import (
    Attack,
    Check,
    Edit,
    Example,
    Family,
    InputError,
    Kind,
    ModelError,
    NotApplicable,
    Proposal,
    Scope,
    Variant,
)
from robuststance.loading import load_object
from robuststance.text.passage import passage


def installed(group: str, built_in: Mapping[str, str]) -> dict[str, EntryPoint]:
    """The entry points of a group, not yet loaded."""
    found: dict[str, EntryPoint] = {}
    for point in _entry_points(tuple(sys.path)).select(group=group):
        other = found.setdefault(point.name, point)
        if point.name in built_in or other.value != point.value:
            rival = "robuststance itself" if point.name in built_in else package_of(other)
            raise InputError(
                f"The name '{point.name}' in {group} is taken by both {rival} and "
                f"{package_of(point)}. Rename it in the plugin, or uninstall the plugin."
            )
    return found


@lru_cache(maxsize=1)
def _entry_points(search_path: tuple[str, ...]) -> EntryPoints:
    """Reading every package's metadata is slow, so it is done once for each `sys.path`."""
    return EntryPoints(point for package in distributions() for point in package.entry_points)


def package_of(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.module


def load_entry_point(point: EntryPoint) -> object:
    try:
        return point.load()
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The plugin '{point.name}' of {package_of(point)} failed to load: "
            f"{type(error).__name__}: {error}. Repair or uninstall it."
        ) from error


@dataclass(frozen=True)
class PluginSource:
    """A `FILE.py:NAME` or `module:NAME`. Unpickling it runs the file.

    It stands before the plugin in whatever holds both, so that a worker process has the plugin's
    module by the time that it needs it.
    """

    reference: str

    @classmethod
    def of(cls, reference: str, folder: Path) -> PluginSource:
        path, _, name = reference.rpartition(":")
        if path.endswith(".py"):
            path = str((folder / Path(path).expanduser()).absolute())
        return cls(f"{path}:{name}")

    def __reduce__(self) -> tuple[Callable[[str], PluginSource], tuple[str]]:
        return _loaded_source, (self.reference,)


def _loaded_source(reference: str) -> PluginSource:
    load_object(reference)
    return PluginSource(reference)


@contextmanager
def _blame(plugin: str, example: Example | None = None) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        row = "" if example is None else f" on the row with id {example.id}"
        raise ModelError(f"The {plugin} failed{row}: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class PluginCheck:
    source: PluginSource | None
    name: str
    function: Callable[[Variant], object]

    def __call__(self, variant: Variant) -> str | None:
        with _blame(f"check '{self.name}'", variant.original):
            reason = self.function(variant)
            # True or False could mean "valid" as well as "reject".
            if reason is not None and not (isinstance(reason, str) and reason):
                raise TypeError(f"it returned {reason!r:.40}, not a reason to reject or None")
            return reason


@dataclass(frozen=True)
class PluginAttack(BaseAttack):
    """Holds a user's attack to the contract that the built-in ones are tested for."""

    source: PluginSource | None
    name: str
    attack: Any

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        return "flip" if self.attack.kind == "flip" else "keep"

    @property
    def family(self) -> Family:  # type: ignore[override]
        return family_of(self.attack)

    @property
    def checks(self) -> Sequence[Check]:
        with _blame(f"attack '{self.name}'"):
            return [PluginCheck(None, self.name, as_check(check)) for check in self.attack.checks]

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        with _blame(f"attack '{self.name}'"):
            self.attack.prepare(examples, scope)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        with _blame(f"attack '{self.name}'", example):
            try:
                edits = tuple(self.attack.propose(example, scope, rng) or ())
                reason = _refusal(edits, example, scope)
            except NotApplicable as declined:
                reason = str(declined) or "declined"
        if reason:
            raise NotApplicable(reason)
        return edits

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        with _blame(f"attack '{self.name}'", example), suppress(NotApplicable):
            moves = map(tuple, self.attack.candidates(example, scope, rng))
            return [move for move in moves if not _refusal(move, example, scope)]
        return []


def as_check(function: Any) -> Callable[[Variant], object]:
    """A function of one variant, from that or from a function of two texts."""
    required = [key for key in keys_of(function).values() if key.default is REQUIRED]
    return TextCheck(function) if len(required) == 2 else function


def _refusal(edits: Sequence[Edit], example: Example, scope: Scope) -> str | None:
    """Why well-formed edits give no variant. Raises for those that are not well-formed."""
    sides = ("text",) if example.second is None else ("text", "second")
    if not all(isinstance(e, Edit) and isinstance(e.new, str) and e.side in sides for e in edits):
        raise TypeError("it must return a list of Edit(start, end, new)")
    variant = Variant.of(example, edits)
    if (variant.text, variant.second) == (example.text, example.second):
        return "nothing to edit"
    if not all(passage(example.side(e.side), scope, example.target, ()).accepts(e) for e in edits):
        return REFUSED
    return None


@dataclass(frozen=True)
class CheckedAttack:
    """An attack with further checks after its own."""

    attack: Attack
    added: tuple[Check, ...]

    @property
    def kind(self) -> Kind:
        return self.attack.kind

    @property
    def family(self) -> Family:
        return self.attack.family

    @property
    def checks(self) -> Sequence[Check]:
        return (*self.attack.checks, *self.added)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        self.attack.prepare(examples, scope)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        return self.attack.propose(example, scope, rng)

    def propose_batch(
        self, examples: Sequence[Example], scope: Scope, rngs: Sequence[Random]
    ) -> Sequence[Proposal]:
        return self.attack.propose_batch(examples, scope, rngs)

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        return self.attack.candidates(example, scope, rng)
