"""Suite files: the built-in ones in attacks/suites, and users' own, in one TOML format."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from robuststance.attacks.specs import suggest
from robuststance.core import InputError
from robuststance.files import StrPath

FORMAT = 1
_PLAN_KEYS = {"tries": int, "scores_rejected": bool, "in_partial": bool}
_SUITE_KEYS = {"format": int, "description": str, "include": list, "attacks": list, "checks": list}
_TYPE_NAMES = {int: "a whole number", bool: "true or false", str: "a string", list: "a list"}


@dataclass(frozen=True)
class Entry:
    """An attack that was asked for: a specification or a Python object, and how to run it."""

    use: object
    name: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    plan: Mapping[str, Any] = field(default_factory=dict)
    """Fields of its AttackPlan."""
    file: Path | None = None

    @property
    def folder(self) -> Path:
        """What the paths of its plugins are relative to."""
        return self.file.parent if self.file else Path()


@dataclass(frozen=True)
class Suite:
    description: str
    entries: list[Entry]


def built_in_suites() -> dict[str, Path]:
    folder = Path(str(files("robuststance.attack_data") / "suites"))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_suite(suite: StrPath) -> Suite:
    """A built-in suite by name, or a file."""
    return _read(_locate(suite, Path()), ())


def read_entry(item: object, file: Path | None) -> Entry:
    """An item of `attacks`, or of a search's `using`: a specification, or a table."""
    if isinstance(item, str):
        return Entry(item, file=file)
    if not isinstance(item, dict):
        raise InputError(f"An attack is a specification or a table, not {item!r}.")
    _check_types(item, {"use": str, "name": str, "checks": list, **_PLAN_KEYS})
    settings = dict(item)
    plan = {key: settings.pop(key) for key in _PLAN_KEYS if key in settings}
    checks = _strings(settings.pop("checks", []), "checks")
    use, name = settings.pop("use", None), settings.pop("name", None)
    if use is None and not (name and "templates" in settings):
        raise InputError("An attack needs 'use', or else 'name' and 'templates'.")
    return Entry(use, name, settings, checks, plan, file)


def _locate(suite: StrPath, folder: Path) -> Path:
    known = built_in_suites()
    if isinstance(suite, str) and suite in known:
        return known[suite]
    path = folder / suite
    if path.is_file():
        return path
    if path.suffix or len(Path(suite).parts) > 1:
        raise InputError(f"{path}: no such suite file.")
    raise InputError(f"There is no suite '{suite}'. {suggest(str(suite), known)}")


def _read(path: Path, includers: tuple[Path, ...]) -> Suite:
    if path.resolve() in includers:
        raise InputError(f"{path} includes itself.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_suite(table)
        own = [read_entry(item, path) for item in table.get("attacks", [])]
        checks = _strings(table.get("checks", []), "checks")
        included = [
            _locate(name, path.parent) for name in _strings(table.get("include", []), "include")
        ]
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} cannot be read as a TOML suite file: {error}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    entries = [e for other in included for e in _read(other, (*includers, path.resolve())).entries]
    if not entries and not own:
        raise InputError(f"{path} has no attacks. Add 'attacks' or 'include'.")
    plan = {key: table[key] for key in _PLAN_KEYS if key in table}
    # An included entry keeps its own folder, so these checks must not depend on it.
    checks = tuple(str(path.parent.absolute() / c) if ".py:" in c else c for c in checks)
    entries = [replace(entry, plan={**entry.plan, **plan}) for entry in entries]
    entries += (replace(entry, plan={**plan, **entry.plan}) for entry in own)
    entries = [replace(entry, checks=entry.checks + checks) for entry in entries]
    return Suite(table.get("description", ""), entries)


def _check_suite(table: Mapping[str, Any]) -> None:
    version = table.get("format", FORMAT)
    if not isinstance(version, int | float) or version < FORMAT:
        raise InputError(f"{version!r} is no format number. Write format = {FORMAT}, unquoted.")
    if version != FORMAT:
        raise InputError(
            f"It has format {version!r}, and this version reads format {FORMAT}. "
            "Upgrade robuststance."
        )
    known = {**_SUITE_KEYS, **_PLAN_KEYS}
    for key in table:
        if key not in known:
            raise InputError(f"A suite has no key '{key}'. {suggest(key, known)}")
    _check_types(table, known)


def _check_types(table: Mapping[str, Any], types: Mapping[str, type]) -> None:
    for key, kind in types.items():
        if key in table and type(table[key]) is not kind:
            raise InputError(f"'{key}' must be {_TYPE_NAMES[kind]}, not {table[key]!r}.")
    if table.get("tries", 1) < 1:
        raise InputError("'tries' must be at least 1.")


def _strings(items: list[Any], key: str) -> tuple[str, ...]:
    if not all(isinstance(item, str) for item in items):
        raise InputError(f"'{key}' must be a list of strings.")
    return tuple(items)
