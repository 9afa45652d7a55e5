"""Reading a gate's TOML file. Anything that is not understood is an error, never a pass."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, defstruct

from robuststance.core import InputError
from robuststance.files import StrPath, parse_toml
from robuststance.gate.regression import Margin
from robuststance.results import schema
from robuststance.results.stats.audited import WEIGHTED
from robuststance.results.stats.figures import CURVES
from robuststance.results.stats.metrics import COUNTS, is_share
from robuststance.results.stats.tally import FigurePath
from robuststance.validation import bounded, check_format, validated

GATE_FORMAT = 1
EVERY = "*"

SEARCH_FIGURES = frozenset(schema.SearchFigures.__annotations__)
_NOT_FIGURES = {"kind", "confusion", "search"}


@dataclass(frozen=True)
class RowGroup:
    """The rows of one label, target or value of a `--by` column; `EVERY` means each in turn."""

    table: tuple[str, ...]
    """`("labels",)`, `("targets",)` or `("by", COLUMN)`."""
    name: str
    min_rows: int = 1

    @property
    def key(self) -> tuple[str, ...]:
        return *self.table, self.name


@dataclass(frozen=True)
class Limit:
    path: FigurePath
    """As written in the file, where a search's figures stand beside its attack's others."""
    bound: Literal["min", "max"]
    value: float
    rows: RowGroup | None = None


@dataclass
class GateFile:
    limits: list[Limit] = field(default_factory=list)
    attacks: list[str] = field(default_factory=list)
    """Those that it names."""
    margin: Margin = field(default_factory=Margin)


def read_gate(path: StrPath) -> GateFile:
    try:
        document = parse_toml(text := Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the gate file {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    if not text.strip():
        # As a failed command leaves it. Beside another rule, its limits would vanish unnoticed.
        raise InputError(f"{path} is empty, and so has no rule. Check how it was written.")
    check_format(Path(path), document.pop("format", GATE_FORMAT), GATE_FORMAT)
    try:
        validated(document, _file_model())
        return _gate_file(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def toml_key(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return json.dumps(name, ensure_ascii=False).replace("\x7f", r"\u007f")


@cache
def _file_model() -> Any:
    """The keys that a gate file may hold follow from those of run.json."""
    attack = {*schema.AttackFigures.__annotations__, *SEARCH_FIGURES}
    parts = {
        "clean": _figures(schema.CleanFigures.__annotations__),
        "resilience": _figures(schema.ResilienceFigures.__annotations__),
    }
    group = _table(
        **parts, attacks=_each(_figures(attack - CURVES.keys())), min_rows=bounded(low=1)
    )
    return _table(
        **parts,
        attacks=_each(_figures(attack)),
        audit=_figures(WEIGHTED),
        labels=_each(group),
        targets=_each(group),
        by=_each(_each(group)),
        baseline=_table(tolerance=bounded(0, 100), significance=bounded(0.01, 0.5)),
    )


def _table(**keys: Any) -> Any:
    fields = [(key, kind, None) for key, kind in keys.items()]
    return defstruct("Table", fields, forbid_unknown_fields=True)


def _each(value: Any) -> Any:
    return dict[str, value]


def _figures(names: Iterable[str]) -> Any:
    return _table(**{name: _bounds(name) for name in names if name not in _NOT_FIGURES})


def _bounds(figure: str) -> Any:
    if is_share(figure):
        number = bounded(0, 1, "It is a share: write 0.1 for 10 %.")
    elif figure in COUNTS or figure.startswith("mean_"):
        number = bounded(0)
    else:
        number = bounded(-100 if figure.endswith("drop") else 0, 100)
    bounds = _table(min=number, max=number)
    if figure in CURVES:
        advice = f"a table: write a budget, as in `{figure}.2.min = 50`"
        return _each(Annotated[bounds, Meta(description=advice)])
    return Annotated[bounds, Meta(description=f"a bound: `{figure}.min = X` or `.max = X`")]


def _gate_file(document: dict[str, Any]) -> GateFile:
    gate = GateFile(margin=Margin(**document.pop("baseline", {})))
    tables: dict[tuple[str, ...], Any] = {
        (key,): document.pop(key, {}) for key in ("labels", "targets")
    }
    tables |= {("by", column): groups for column, groups in document.pop("by", {}).items()}
    sections: list[tuple[RowGroup | None, dict[str, Any]]] = [
        (RowGroup(table, name, math.ceil(section.pop("min_rows", 1))), section)
        for table, groups in tables.items()
        for name, section in groups.items()
    ]
    for rows, section in [*sections, (None, document)]:
        limits = list(_limits((), section, rows))
        if rows and not limits:
            raise InputError(f"{'.'.join(rows.key)} sets no limit.")
        gate.limits += limits
        named = section.get("attacks", ())
        gate.attacks += [name for name in named if name not in (EVERY, *gate.attacks)]
    return gate


def _limits(path: FigurePath, table: Mapping[str, Any], rows: RowGroup | None) -> Iterator[Limit]:
    figure = path[2:3] if path[:1] == ("attacks",) else path[1:2]
    if figure and not table:
        bounds = f"`{path[-1]}.min = X` or `{path[-1]}.max = X`"
        raise InputError(
            f"{'.'.join((*(rows.key if rows else ()), *path))} needs a bound: {bounds}."
        )
    for key, value in table.items():
        if figure and path[-1] in CURVES and not key.isdecimal():
            raise InputError(f"write a budget after {path[-1]}, as in `{path[-1]}.2.min = 50`.")
        if isinstance(value, Mapping):
            yield from _limits((*path, key), value, rows)
        else:
            yield Limit(path, "min" if key == "min" else "max", value, rows)
