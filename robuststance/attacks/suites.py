"""Suite files: the built-in ones in attacks/suites, and users' own, in one TOML format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypedDict

from msgspec import Meta

from robuststance.attacks.specs.syntax import suggest
from robuststance.core import InputError
from robuststance.files import ATTACK_DATA, StrPath, parse_toml, read_attack_data
from robuststance.validation import validated

FORMAT = 1
_DEEPEST_INCLUDE = 10
_MOST_INCLUDED = 1000


class _PlanKeys(TypedDict, total=False):
    """Fields of an AttackSpec, which a suite sets for all its attacks or for one."""

    tries: Annotated[int, Meta(ge=1, description="a whole number, at least 1")]
    share: Annotated[float, Meta(gt=0, le=1, description="a number above 0, and at most 1")]
    scores_rejected: bool
    in_partial: bool


class _AttackTable(_PlanKeys, total=False):
    """Its other keys are the attack's own settings."""

    use: str
    name: str
    checks: list[str]


class _SuiteFile(_PlanKeys, total=False):
    format: float
    description: str
    by_task: bool
    optional: list[Any]
    window: Annotated[int, Meta(ge=1, description="a whole number, at least 1")]
    include: list[str]
    attacks: list[Any]
    checks: list[str]


@dataclass(frozen=True)
class Entry:
    """An attack that was asked for: a specification or a Python object, and how to run it."""

    use: object
    name: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    plan: Mapping[str, Any] = field(default_factory=dict)
    """Fields of its AttackSpec."""
    file: Path | None = None
    by_task: bool = False
    """It is left out of a run whose task it does not suit."""
    optional: bool = False
    """It is left out of a run in which it would decline every row."""

    @property
    def folder(self) -> Path:
        """What the paths of its plugins are relative to."""
        return self.file.parent if self.file else Path()


@dataclass(frozen=True)
class Suite:
    description: str
    entries: list[Entry]


def built_in_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(ATTACK_DATA.glob("suites/*.toml"))}


def read_suite(suite: StrPath) -> Suite:
    """A built-in suite by name, or a file."""
    return _read(_locate(suite, Path()), ())


def read_entry(item: object, file: Path | None) -> Entry:
    """An item of `attacks`, or of a search's `using`: a specification, or a table."""
    if isinstance(item, str):
        return Entry(item, file=file)
    if not isinstance(item, dict):
        raise InputError(f"An attack is a specification or a table, not {item!r}.")
    checks = tuple(validated(item, _AttackTable).get("checks", ()))
    plan = _plan_keys(item)
    settings = {key: item[key] for key in item if key not in (*plan, "checks")}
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
    if len(includers) > _DEEPEST_INCLUDE:
        raise InputError(f"{includers[0]}: its includes go past {_DEEPEST_INCLUDE} levels.")
    shipped = read_attack_data(path, parse_toml) if path.is_relative_to(ATTACK_DATA) else None
    try:
        document = shipped or parse_toml(path.read_text(encoding="utf-8-sig"))
        _check_format(document.get("format", FORMAT))
        table = validated(document, _SuiteFile)
        if extra := [key for key in document if key not in table]:
            known = _SuiteFile.__annotations__
            raise InputError(f"A suite has no key '{extra[0]}'. {suggest(extra[0], known)}")
        own = [read_entry(item, path) for item in table.get("attacks", [])]
        own += (replace(read_entry(one, path), optional=True) for one in table.get("optional", []))
        included = [_locate(name, path.parent) for name in table.get("include", [])]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a TOML suite file: {error}.") from error
    entries: list[Entry] = []
    for other in included:
        entries += _read(other, (*includers, path.resolve())).entries
        if len(entries) > _MOST_INCLUDED:
            raise InputError(f"{path} includes more than {_MOST_INCLUDED:,} attacks.")
    if not entries and not own:
        raise InputError(f"{path} has no attacks. Add 'attacks' or 'include'.")
    plan, named = _plan_keys(table), table.get("checks", [])
    if "window" in table:
        plan["window"] = table["window"]
    # An included entry keeps its own folder, so these checks must not depend on it.
    checks = tuple(str(path.parent.absolute() / c) if ".py:" in c else c for c in named)
    entries = [replace(entry, plan={**entry.plan, **plan}) for entry in entries]
    entries += (replace(entry, plan={**plan, **entry.plan}) for entry in own)
    entries = [replace(entry, checks=entry.checks + checks) for entry in entries]
    if "by_task" in table:
        entries = [replace(entry, by_task=table["by_task"]) for entry in entries]
    return Suite(table.get("description", ""), entries)


def _check_format(version: object) -> None:
    if not isinstance(version, int | float) or version < FORMAT:
        raise InputError(f"{version!r} is no format number. Write format = {FORMAT}, unquoted.")
    if version != FORMAT:
        raise InputError(
            f"It has format {version!r}, and this version reads format {FORMAT}. "
            "Upgrade robuststance."
        )


def _plan_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: table[key] for key in _PlanKeys.__annotations__ if key in table}
