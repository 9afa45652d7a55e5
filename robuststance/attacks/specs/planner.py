"""Turns an entry of a suite, or a specification, into attacks with their settings and checks."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from robuststance.attacks.base import EditAttack
from robuststance.attacks.plugins.functions import (
    Declaration,
    FunctionAttack,
    declaration,
    family_of,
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
from robuststance.attacks.specs.sweeps import Level, levels
from robuststance.attacks.stack import Stack
from robuststance.attacks.suites import Entry, read_entry
from robuststance.attacks.templates import TemplateAttack
from robuststance.attacks.validity import judged_validity
from robuststance.core import Attack, Check, Family, InputError, Scope, Search
from robuststance.spec import AttackPlan, AttackSpec, Part, SearchSpec
from robuststance.text.language import load_language
from robuststance.urls import by_host

_PROTOCOL = ("kind", "checks", "prepare", "propose", "candidates")
_TEMPLATES = "(templates)"
"""The name of the part that a suite file's own templates make."""
_CLEANED: tuple[Family, ...] = ("typo", "disguise", "search")


class UnnamedCode(InputError):
    """A stored run needs a plugin, or a model, that the command has not named."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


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
    scope: Scope
    checks: tuple[object, ...] = ()
    """For every attack of the run."""
    training: bool = False
    is_stored: bool = False
    """The entries come from a stored run, which must not choose a model or a host."""
    _own_code: list[str] = field(default_factory=list)
    """Collects the plugins and models of the entry that is being planned."""

    def suits(self, entry: Entry) -> bool:
        """Whether each of the entry's attacks suits the task, as any does that names none."""
        return all(self.scope.task in tasks_of(thing) for thing in self._things(entry))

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
            return replace(self, _own_code=[])._plans(entry)
        except InputError as error:
            if entry.file is None or isinstance(error, UnnamedCode):
                raise
            raise InputError(f"{entry.file}: {error}") from error

    def again(self, name: str, spec: AttackSpec) -> AttackPlan:
        """The attack that a run has stored."""
        if spec.own_code:
            raise UnnamedCode(spec.own_code[0])
        if not spec.parts:
            raise InputError(f"Its keys are not known. Name '{name}' with -a, or its --suite.")
        entry = Entry(name, checks=spec.checks)
        return AttackPlan(name, self._checked(self._combined(spec.parts, entry), entry), spec)

    def _plans(self, entry: Entry) -> list[AttackPlan]:
        if entry.use is None and entry.name:
            return [self._plan(Level(entry.name, [Part(_TEMPLATES, entry.settings)]), entry)]
        if isinstance(entry.use, str):
            return [self._plan(level, entry) for level in levels(entry)]
        # An object exists only in the caller's process, so no stored run can make it anew.
        part = Part(name_of(entry.use))
        name = entry.name or by_host(str(Part(part.name, changed_settings(entry.use))))
        self._own_code.append(part.name)
        attack = self._attack(Part(name, entry.settings), Found(entry.use), entry)
        return [self._described(Level(name, [part]), attack, [entry.use], entry)]

    def _plan(self, level: Level, entry: Entry) -> AttackPlan:
        things = [self._find(part, entry).thing for part in level.parts]
        return self._described(level, self._combined(level.parts, entry), things, entry)

    def _described(
        self, level: Level, attack: Attack | Search, things: Sequence[Any], entry: Entry
    ) -> AttackPlan:
        attack = self._checked(attack, entry)
        spec = AttackSpec(
            parts=tuple(level.parts),
            checks=entry.checks,
            sweep=level.sweep,
            severity=level.severity,
            undone_by_normalize=all(map(_is_undone_by_normalize, things)),
            **entry.plan,
        )
        if isinstance(attack, Search):
            sources = {name: name.partition(":")[0] for name in attack.names}
            search = SearchSpec(attack.queries, int(attack.words), sources)
            spec = replace(spec, family="search", search=search)
        else:
            spec = replace(spec, kind=attack.kind, family=attack.family)
        if own_code := tuple(dict.fromkeys(self._own_code)):
            bare = tuple(Part(part.name) for part in level.parts)
            spec = replace(spec, parts=bare, checks=(), own_code=own_code)
            level = level._replace(name="+".join(map(by_host, level.name.split("+"))))
            spec = replace(spec, sweep=level.sweep and by_host(level.sweep))
        if isinstance(entry.use, str) and not entry.name and not entry.settings:
            spec = replace(spec, validity=judged_validity(level.name, self.scope))
        return AttackPlan(level.name, attack, spec)

    def _find(self, part: Part, entry: Entry) -> Found:
        if part.name == _TEMPLATES:
            return Found(TemplateAttack)
        return self.find_attack(part.name, entry.folder)

    def _combined(self, parts: Sequence[Part], entry: Entry) -> Attack | Search:
        found = [self._find(part, entry) for part in parts]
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
        names_a_model = bool(settings) and getattr(thing, "names_a_model", False)
        if names_a_model and self.is_stored:
            raise UnnamedCode(part.name)
        attack = _instance(part.name, thing, declared, settings)
        checks = [*declared.checks, *part.checks]
        if not _is_built_in(thing):
            attack = PluginAttack(found.source, part.name, attack)
        if not _is_built_in(thing) or names_a_model:
            self._own_code.append(part.name)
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
        if not _is_built_in(function) and check not in self.checks:
            self._own_code.append(name)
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


def _is_undone_by_normalize(thing: object) -> bool:
    return family_of(thing) in _CLEANED and not getattr(thing, "survives_normalize", False)


def _is_built_in(thing: object) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("robuststance.")


def _with_checks(attack: Attack, checks: Sequence[Check]) -> Attack:
    return CheckedAttack(attack, tuple(checks)) if checks else attack
