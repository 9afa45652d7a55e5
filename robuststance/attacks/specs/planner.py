"""Turns an entry of a suite, or a specification, into attacks with their settings and checks."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from robuststance.attacks.base import EditAttack
from robuststance.attacks.plugins.functions import (
    Declaration,
    FunctionAttack,
    declaration,
    function_keys,
    name_of,
    tasks_of,
)
from robuststance.attacks.plugins.loading import (
    CheckedAttack,
    PluginAttack,
    PluginCheck,
    PluginSource,
    as_check,
)
from robuststance.attacks.specs import syntax as specs
from robuststance.attacks.specs.search_settings import SearchSettings
from robuststance.attacks.specs.settings import AttackKey, changed_settings, keys_of, read_settings
from robuststance.attacks.specs.sweeps import levels
from robuststance.attacks.specs.syntax import Part
from robuststance.attacks.stack import Stack
from robuststance.attacks.suites import Entry, read_entry
from robuststance.attacks.templates import TemplateAttack
from robuststance.core import Attack, AttackPlan, Check, InputError, Search, Task
from robuststance.text.language import load_language

_PROTOCOL = ("kind", "checks", "prepare", "propose", "candidates")


class Found(NamedTuple):
    """What a name stands for: a class, an instance or a function, and the file it came from."""

    thing: Any
    source: PluginSource | None = None


def attack_keys(thing: Any) -> dict[str, AttackKey]:
    if inspect.isclass(thing):
        return {name: key for name, key in keys_of(thing).items() if not name.startswith("_")}
    if hasattr(thing, "propose") or not callable(thing):
        keys = attack_keys(type(thing)) if is_dataclass(thing) else {}
        return {
            name: key._replace(default=getattr(thing, name, None)) for name, key in keys.items()
        }
    return {"side": keys_of(EditAttack)["side"], **function_keys(thing)}


@dataclass(frozen=True)
class Planner:
    find_attack: Callable[[str, Path], Found]
    find_check: Callable[[str, Path], Found]
    training: bool
    checks: tuple[object, ...]
    """For every attack of the run."""
    task: Task

    def suits(self, entry: Entry) -> bool:
        """Whether each of the entry's attacks suits the task, as any does that names none."""
        return all(self.task in tasks_of(thing) for thing in self._things(entry))

    def is_made_for(self, entry: Entry, language: str) -> bool:
        """Whether the language has all that the entry's attacks draw on."""
        needs = (part for thing in self._things(entry) for part in getattr(thing, "needs", ()))
        return all(map(load_language(language).has, needs))

    def _things(self, entry: Entry) -> list[Any]:
        parts = levels(entry)[0].parts if isinstance(entry.use, str) else ()
        return [self.find_attack(part.name, entry.folder).thing for part in parts]

    def plans(self, entry: Entry) -> list[AttackPlan]:
        """One plan, or one for each severity of a sweep."""
        try:
            return self._plans(entry)
        except InputError as error:
            if entry.file is None:
                raise
            raise InputError(f"{entry.file}: {error}") from error

    def _plans(self, entry: Entry) -> list[AttackPlan]:
        if not isinstance(entry.use, str):
            thing = TemplateAttack if entry.use is None and entry.name else entry.use
            name = entry.name or str(Part(name_of(thing), changed_settings(thing)))
            single = self._attack(Part(name, entry.settings), Found(thing), entry)
            return [AttackPlan(name, self._checked(single, entry), **entry.plan)]
        plans = []
        for level in levels(entry):
            attack = self._checked(self._combined(level.parts, entry), entry)
            fields = {"family": level.family, "severity": level.severity, **entry.plan}
            as_shipped = not entry.name and not entry.settings
            plans.append(AttackPlan(level.name, attack, as_shipped=as_shipped, **fields))
        return plans

    def _combined(self, parts: Sequence[Part], entry: Entry) -> Attack | Search:
        found = [self.find_attack(part.name, entry.folder) for part in parts]
        if any(thing is SearchSettings for thing, _ in found):
            if len(parts) > 1:
                raise InputError("A search cannot be stacked. Write search:using=A/B instead.")
            return self._search(parts[0], entry)
        pairs = sorted(zip(parts, found, strict=True), key=lambda pair: _place_in_stack(*pair))
        attacks = [self._attack(part, one, entry) for part, one in pairs]
        attacks.sort(key=lambda attack: attack.kind != "flip")
        if sum(attack.kind == "flip" for attack in attacks) > 1:
            raise InputError(f"'{entry.use}' flips the label twice; a stack may flip it once.")
        return attacks[0] if len(attacks) == 1 else Stack(tuple(attacks))

    def _search(self, part: Part, entry: Entry) -> Search:
        given = dict(part.settings)
        if isinstance(using := given.get("using"), str):
            given["using"] = specs.split(using, "/", entry.folder)
        settings = SearchSettings(**read_settings("search", keys_of(SearchSettings), given))
        if settings.queries < 1 or not settings.using:
            raise InputError("A search needs at least one query, and an attack in 'using'.")
        sources, names = [], []
        for item in settings.using:
            source = read_entry(item, entry.file)
            if "using" not in given and not self.suits(source):
                continue
            plans = replace(self, checks=())._plans(
                replace(source, checks=source.checks + part.checks)
            )
            attack = plans[0].attack
            if len(plans) > 1 or isinstance(attack, Search) or attack.kind == "flip":
                raise InputError(
                    f"A search cannot use '{plans[0].name}', only attacks that keep the label, "
                    "each at one severity."
                )
            sources.append(attack)
            names.append(plans[0].name)
        return Search(tuple(sources), tuple(names), settings.queries, settings.words)

    def _attack(self, part: Part, found: Found, entry: Entry) -> Attack:
        thing = found.thing
        declared = declaration(thing, "attack")
        keys = attack_keys(thing)
        settings = read_settings(part.name, keys, part.settings)
        has_bank = "bank" in keys and _is_built_in(thing)
        if self.training and has_bank and settings.get("bank") != "paper":
            settings["bank"] = "training"
            if "frames" in keys:
                settings.setdefault("frames", True)
        attack = _instance(part.name, thing, declared, settings)
        checks = [*declared.checks, *part.checks]
        if not _is_built_in(thing):
            attack = PluginAttack(found.source, part.name, attack)
        return _with_checks(attack, [self._check(check, entry.folder) for check in checks])

    def _checked(self, attack: Attack | Search, entry: Entry) -> Attack | Search:
        checks = [self._check(check, entry.folder) for check in entry.checks]
        checks += (self._check(check, Path()) for check in self.checks)
        if isinstance(attack, Search):
            return replace(attack, sources=tuple(_with_checks(s, checks) for s in attack.sources))
        return _with_checks(attack, checks)

    def _check(self, check: object, folder: Path) -> Check:
        function, source = (
            self.find_check(check, folder) if isinstance(check, str) else Found(check)
        )
        name = check if isinstance(check, str) else name_of(check)
        if inspect.isclass(function):
            function = _construct(name, function, {})
        if not callable(function):
            raise InputError(f"'{name}' is not a check, which is a function or a callable class.")
        declaration(function, "check")
        return PluginCheck(source, name, as_check(function))


def _place_in_stack(part: Part, found: Found) -> int:
    """Attacks on single words can go around the others' edits; a share may take every word left."""
    keys = attack_keys(found.thing)
    if "words" not in keys:
        return 0
    words = read_settings(part.name, keys, part.settings).get("words", keys["words"].default)
    return 2 if isinstance(words, float) else 1


def _instance(name: str, thing: Any, declared: Declaration, settings: dict[str, Any]) -> Any:
    if inspect.isclass(thing):
        attack = _construct(name, thing, settings)
    elif hasattr(thing, "propose") or not callable(thing):
        # `prepare` may leave state behind, which must not reach the caller's next run.
        attack = replace(thing, **settings) if settings else copy.copy(thing)
    else:
        side = settings.pop("side", "either")
        attack = FunctionAttack(function=thing, declared=declared, settings=settings, side=side)
    if not all(hasattr(type(attack), key) or hasattr(attack, key) for key in _PROTOCOL):
        raise InputError(f"'{name}' is not an attack, which is a function or an EditAttack.")
    if attack.kind not in ("keep", "flip"):
        raise InputError(f"'{name}' has the kind {attack.kind!r}; it must be 'keep' or 'flip'.")
    return attack


def _construct(name: str, maker: Callable[..., object], settings: Mapping[str, object]) -> Any:
    try:
        return maker(**settings)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"'{name}' could not be set up: {type(error).__name__}: {error}"
        ) from error


def _is_built_in(thing: object) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("robuststance.")


def _with_checks(attack: Attack, checks: Sequence[Check]) -> Attack:
    return CheckedAttack(attack, tuple(checks)) if checks else attack
