"""Reading a gate's TOML file. Anything that is not understood is an error, never a pass."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from robuststance.core import InputError
from robuststance.files import StrPath
from robuststance.results import schema
from robuststance.results.figures import CURVES
from robuststance.results.metrics import COUNTS, FigurePath
from robuststance.results.regression import Margin
from robuststance.results.storage import check_format

GATE_FORMAT = 1
EVERY = "*"

SEARCH_FIGURES = frozenset(schema.SearchFigures.__annotations__)
_NOT_FIGURES = {"kind", "confusion", "search"}
_FIGURES = {
    "clean": schema.CleanFigures.__annotations__.keys() - _NOT_FIGURES,
    "resilience": set(schema.ResilienceFigures.__annotations__),
    "attacks": (schema.AttackFigures.__annotations__.keys() - _NOT_FIGURES) | SEARCH_FIGURES,
    "audit": {"relative", "thorne", "partial", "drop", "partial_drop"},
}
_SHARES = {"coverage", "correctness", "flip_rate", "repeat_flip_rate", "success_rate"}
_PARTS = ("clean", "resilience", "attacks")


@dataclass(frozen=True)
class Rows:
    """The rows of one target, or of one value of a `--by` column; `EVERY` means each in turn."""

    by: str | None
    name: str
    min_rows: int = 1

    @property
    def key(self) -> tuple[str, ...]:
        return ("targets", self.name) if self.by is None else ("by", self.by, self.name)


@dataclass(frozen=True)
class Limit:
    path: FigurePath
    """As written in the file, where a search's figures stand beside its attack's others."""
    bound: Literal["min", "max"]
    value: float
    rows: Rows | None = None


@dataclass
class GateFile:
    limits: list[Limit] = field(default_factory=list)
    attacks: list[str] = field(default_factory=list)
    """Those that it names."""
    margin: Margin = field(default_factory=Margin)


def read_gate(path: StrPath) -> GateFile:
    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the gate file {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    check_format(Path(path), document.pop("format", GATE_FORMAT), GATE_FORMAT)
    try:
        return _Reader().read(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def unknown(what: str, name: str, known: Collection[str]) -> InputError:
    options = sorted(known)
    if close := get_close_matches(name, options, 1):
        return InputError(f"unknown {what} '{name}'. Did you mean '{close[0]}'?")
    listed = ", ".join(options[:30]) + (", ..." if len(options) > 30 else "")
    return InputError(f"unknown {what} '{name}'. Known: {listed or 'none'}.")


class _Reader:
    def __init__(self) -> None:
        self.gate = GateFile()

    def read(self, document: dict[str, Any]) -> GateFile:
        _table(document, (), (*_PARTS, "audit", "targets", "by", "baseline"))
        if "baseline" in document:
            self._margin(document.pop("baseline"))
        for name, section in _table(document.pop("targets", {}), ("targets",)).items():
            self._group(Rows(None, name), section)
        for column, groups in _table(document.pop("by", {}), ("by",)).items():
            for name, section in _table(groups, ("by", column)).items():
                self._group(Rows(column, name), section)
        self._parts(document, None)
        return self.gate

    def _margin(self, section: object) -> None:
        ranges = {"tolerance": (0.0, 100.0), "significance": (0.01, 0.5)}
        given = _table(section, ("baseline",), ranges)
        self.gate.margin = Margin(
            **{key: _number(value, ("baseline", key), *ranges[key]) for key, value in given.items()}
        )

    def _group(self, rows: Rows, section: object) -> None:
        parts = _table(section, rows.key, (*_PARTS, "min_rows"))
        min_rows = _number(parts.pop("min_rows", 1), (*rows.key, "min_rows"), 1, math.inf)
        before = len(self.gate.limits)
        self._parts(parts, replace(rows, min_rows=math.ceil(min_rows)))
        if len(self.gate.limits) == before:
            raise InputError(f"{'.'.join(rows.key)} sets no limit.")

    def _parts(self, parts: dict[str, Any], rows: Rows | None) -> None:
        for part, section in parts.items():
            if part != "attacks":
                self.gate.limits += _limits((part,), section, rows)
                continue
            for name, figures in _table(section, _key(rows, (part,))).items():
                if name != EVERY and name not in self.gate.attacks:
                    self.gate.attacks.append(name)
                self.gate.limits += _limits((part, name), figures, rows)


def _limits(path: FigurePath, section: object, rows: Rows | None) -> Iterator[Limit]:
    known = _FIGURES[path[0]] - (CURVES.keys() if rows else set())
    for figure, bounds in _table(section, _key(rows, path), known).items():
        if figure not in CURVES:
            yield from _bounds((*path, figure), bounds, rows)
            continue
        for budget, at_budget in _table(bounds, (*path, figure)).items():
            if not budget.isdecimal():
                raise InputError(f"write a budget after {figure}, as in `{figure}.2.min = 50`.")
            yield from _bounds((*path, figure, budget), at_budget, rows)


def _bounds(path: FigurePath, section: object, rows: Rows | None) -> Iterator[Limit]:
    key, figure = _key(rows, path), path[-1]
    if not isinstance(section, dict) or not section:
        raise InputError(
            f"{'.'.join(key)} needs a bound: `{figure}.min = X` or `{figure}.max = X`."
        )
    _table(section, key, ("min", "max"))
    unbounded = figure in COUNTS or figure.startswith("mean_")
    low = -100 if figure.endswith("drop") else 0
    high = math.inf if unbounded else 1 if figure in _SHARES else 100
    for bound, value in section.items():
        yield Limit(path, bound, _number(value, (*key, bound), low, high), rows)


def _key(rows: Rows | None, path: FigurePath) -> tuple[str, ...]:
    return (*rows.key, *path) if rows else path


def _table(
    value: object, key: tuple[str, ...], known: Collection[str] | None = None
) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{'.'.join(key)} must be a table, not {value!r}.")
    for name in value:
        if known is not None and name not in known:
            raise unknown(f"key in {'.'.join(key)}:" if key else "key", name, known)
    return value


def _number(value: object, key: tuple[str, ...], low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"{'.'.join(key)} must be a number, not {value!r}.")
    if not low <= value <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        share = " It is a share: write 0.1 for 10 %." if high == 1 else ""
        raise InputError(f"{'.'.join(key)} must be {allowed}, not {value:g}.{share}")
    return value
