"""Descriptions of the attacks, checks and suites that a run can name."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any, TypedDict, get_args

from robuststance.attacks import registry
from robuststance.attacks.plugins import loading as plugins
from robuststance.attacks.plugins.functions import declaration, family_of, tasks_of
from robuststance.attacks.specs.planner import attack_keys
from robuststance.attacks.specs.settings import REQUIRED
from robuststance.attacks.suites import built_in_suites, read_suite
from robuststance.core import Task
from robuststance.text.language import shipped_languages


class CheckInfo(TypedDict):
    name: str
    description: str
    plugin: str | None
    """The package that it comes from, unless it is built in."""


class AttackInfo(CheckInfo):
    kind: str
    family: str
    english_only: bool
    tasks: list[str] | None
    """Those that it suits; None if it suits all."""
    keys: dict[str, str | None]
    """Each key's default as a specification would write it; None if it has to be given."""


class SuiteInfo(TypedDict):
    name: str
    description: str
    attacks: list[str]


def describe_attacks() -> list[AttackInfo]:
    found: list[AttackInfo] = []
    for name, plugin in _names(registry.ATTACKS, registry.ATTACK_GROUP).items():
        thing = registry.find_attack(name).thing
        traits = declaration(thing, "attack") if inspect.isfunction(thing) else thing
        keys, tasks = attack_keys(thing), tasks_of(thing)
        found.append(
            {
                "name": name,
                "description": _summary(thing),
                "plugin": plugin,
                "kind": "flip" if getattr(traits, "kind", None) == "flip" else "keep",
                "family": family_of(thing),
                "english_only": getattr(traits, "english_only", False) is True
                or _languages_for(getattr(traits, "needs", ())) == ["en"],
                "tasks": None if set(tasks) == set(get_args(Task)) else [*tasks],
                "keys": {key: _written(key, keys[key].default) for key in keys},
            }
        )
    return found


def describe_checks() -> list[CheckInfo]:
    return [
        {"name": name, "description": _summary(registry.find_check(name).thing), "plugin": plugin}
        for name, plugin in _names(registry.CHECKS, registry.CHECK_GROUP).items()
    ]


def describe_suites() -> list[SuiteInfo]:
    suites = {name: read_suite(name) for name in built_in_suites()}
    return [
        {
            "name": name,
            "description": suite.description,
            "attacks": [entry.name or str(entry.use) for entry in suite.entries],
        }
        for name, suite in suites.items()
    ]


def _languages_for(needs: Sequence[str]) -> list[str]:
    return [language.code for language in shipped_languages() if all(map(language.has, needs))]


def _names(built_in: dict[str, str], group: str) -> dict[str, str | None]:
    installed = sorted(plugins.installed(group, built_in).items())
    return dict.fromkeys(built_in) | {name: plugins.package_of(point) for name, point in installed}


def _summary(thing: Any) -> str:
    return inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]


def _written(key: str, default: object) -> str | None:
    if default is REQUIRED:
        return None
    if key == "words" and isinstance(default, float):
        return f"{default * 100:g}%"
    if isinstance(default, tuple | list):
        return "/".join(map(str, default))
    return str(default).lower() if isinstance(default, bool | None) else str(default)
