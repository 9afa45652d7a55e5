"""The keyword options of the Python functions, which mirror the command line's flags."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, TypeVar

from robuststance.core import InputError
from robuststance.files import StrPath

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    text: str | None = None
    target: str | None = None
    target_text: str | None = None
    second: str | None = None
    label: str | None = None
    by: str | Sequence[str] = ()
    limit: int | None = None
    train: object = None
    """A training set, to score seen and unseen rows apart."""

    def __post_init__(self) -> None:
        _require_positive(limit=self.limit)

    @property
    def columns(self) -> dict[str, Any]:
        roles = "text", "target", "target_text", "second", "label"
        return {role: getattr(self, role) for role in roles}


@dataclass(frozen=True, kw_only=True)
class AttackOptions:
    attacks: Any = None
    suite: StrPath | None = None
    seed: int = 0
    draws: int = 1
    window: int = 64
    protect: str | Sequence[str] = ()
    checks: Any = None
    opposite: str | Sequence[str | tuple[str, str]] | Mapping[str, str] = ()
    judge: object = None
    variants: StrPath | None = None

    def __post_init__(self) -> None:
        _require_positive(draws=self.draws, window=self.window)

    @property
    def opposite_pairs(self) -> list[tuple[str, str]]:
        if isinstance(self.opposite, Mapping):
            return [(str(one), str(other)) for one, other in self.opposite.items()]
        pairs: list[Sequence[str]] = []
        for item in listed(self.opposite):
            pairs += [p.split(":") for p in item.split(",")] if isinstance(item, str) else [item]
        if any(len(pair) != 2 for pair in pairs):
            raise InputError("--opposite takes two labels, as in --opposite favor:against.")
        return [(str(one).strip(), str(other).strip()) for one, other in pairs]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    label_map: str | Mapping[Any, Any] | None = None
    partial: bool = False
    baseline: Any = None
    """A run or its folder, whose variants are replayed."""
    workers: int | None = None
    scheduler: str | None = None
    on_planned: Callable[[Sequence[str]], object] | None = None
    """Called with the attacks' names before the first prediction, so that it can still refuse."""

    def __post_init__(self) -> None:
        _require_positive(workers=self.workers)
        if self.workers and self.scheduler:
            raise InputError("Give --workers to start a cluster or --scheduler to join one.")


def label_overrides(given: str | Mapping[Any, Any] | None) -> dict[str, str]:
    if not isinstance(given, str):
        return {str(data): str(model) for data, model in (given or {}).items()}
    overrides: dict[str, str] = {}
    for item in given.split(","):
        data, _, model = (part.strip() for part in item.partition("="))
        if not data or not model or data in overrides:
            raise InputError(
                f"--labels takes DATA=MODEL once for each label, as in 0=NEGATIVE,1=POSITIVE; "
                f"'{item}' does not fit."
            )
        overrides[data] = model
    return overrides


def listed(given: Any) -> list[Any]:
    """Where one or several may be given, always a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def take(kind: type[T], options: Mapping[str, Any]) -> T:
    """The dataclass `kind`, from those of the options that are its fields."""
    return kind(**{name: options[name] for name in _names(kind) if name in options})


def refuse_unknown(options: Mapping[str, Any], *kinds: type) -> None:
    known = [name for kind in kinds for name in _names(kind)]
    for name in options:
        if name not in known:
            hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, known, 1))
            raise TypeError(f"Unknown option '{name}'.{hint}")


def _names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def _require_positive(**numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < 1:
            raise InputError(f"--{name} must be at least 1, not {number}.")
