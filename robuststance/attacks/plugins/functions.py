"""Attacks and checks that users write as plain functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal, TypeVar, cast, get_args, overload

from robuststance.attacks.base import EditAttack
from robuststance.attacks.specs.settings import AttackKey, keys_of
from robuststance.core import Check, Edit, Family, InputError, Kind, NotApplicable, Task, Variant
from robuststance.text.diff import edits_between
from robuststance.text.passage import Passage

Function = TypeVar("Function", bound=Callable[..., Any])
_MARK = "__robuststance__"
_SUPPLIED = frozenset({"rng", "target"})


@dataclass(frozen=True)
class Declaration:
    """What a decorator has recorded of a function."""

    role: Literal["attack", "check"]
    name: str | None = None
    kind: Kind = "keep"
    family: Family = "other"
    english_only: bool = False
    checks: tuple[Check | str, ...] = ()
    tasks: tuple[Task, ...] = get_args(Task)


@overload
def attack(function: Function, /) -> Function: ...
@overload
def attack(
    *,
    name: str | None = None,
    kind: Kind = "keep",
    family: Family = "other",
    english_only: bool = False,
    checks: Sequence[Callable[..., object] | str] = (),
    tasks: Sequence[Task] = get_args(Task),
) -> Callable[[Function], Function]: ...
def attack(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    kind: Kind = "keep",
    family: Family = "other",
    english_only: bool = False,
    checks: Sequence[Any] = (),
    tasks: Sequence[Task] = get_args(Task),
) -> Function | Callable[[Function], Function]:
    """Declares `function(text) -> new text, or None to decline` an attack, and returns it as it is.

    A parameter `rng` gets a seeded `random.Random`, and `target` the row's target. Any others are
    the attack's keys. `family` is the kind of edit that it makes.
    """
    checked_family(family)
    if kind not in ("keep", "flip"):
        raise InputError(f"An attack's kind is 'keep' or 'flip', not {kind!r}.")
    if not set(tasks) <= set(get_args(Task)):
        raise InputError(f"An attack's tasks are a list out of {', '.join(get_args(Task))}.")
    if function is not None and not callable(function):
        raise InputError(f"@attack takes its options by name: @attack(name={function!r}).")

    def declare(function: Function) -> Function:
        declared = Declaration(
            "attack", name, kind, family, english_only, tuple(checks), tuple(tasks)
        )
        setattr(function, _MARK, declared)
        return function

    return declare if function is None else declare(function)


def check(function: Function, /) -> Function:
    """Declares a function that returns a reason to reject a variant, or None, a check.

    It takes `(original, changed)`, two texts, or one `Variant`.
    """
    setattr(function, _MARK, Declaration("check"))
    return function


def declaration(function: object, role: Literal["attack", "check"]) -> Declaration:
    """A function without a decorator gets the defaults of the role that it is used in."""
    found: Declaration = getattr(function, _MARK, Declaration(role))
    if found.role != role:
        raise InputError(f"'{name_of(function)}' is declared with @{found.role}, not @{role}.")
    return found


def name_of(thing: object) -> str:
    declared = getattr(getattr(thing, _MARK, thing), "name", None)
    return str(declared or getattr(thing, "__name__", type(thing).__name__))


def family_of(thing: object) -> Family:
    """Of a function, a class or an instance."""
    family = getattr(getattr(thing, _MARK, thing), "family", "other")
    # A plugin may have a key of this name, with a meaning of its own.
    is_key = "family" in getattr(thing, "__dataclass_fields__", ())
    return "other" if is_key and family not in get_args(Family) else checked_family(family)


def checked_family(family: Any) -> Family:
    if family not in get_args(Family):
        known = ", ".join(get_args(Family))
        raise InputError(f"An attack's family is one of {known}; not {family!r}.")
    return cast(Family, family)


def tasks_of(thing: object) -> tuple[Task, ...]:
    return tuple(getattr(getattr(thing, _MARK, thing), "tasks", get_args(Task)))


def function_keys(function: Callable[..., object]) -> dict[str, AttackKey]:
    """Its parameters after the text, but for those that the run supplies."""
    rest = list(keys_of(function).items())[1:]
    return {name: key for name, key in rest if name not in _SUPPLIED}


@dataclass(kw_only=True)
class FunctionAttack(EditAttack):
    """Finds the edits in what a user's function returns."""

    function: Callable[..., object]
    declared: Declaration
    settings: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._supplied = _SUPPLIED.intersection(list(keys_of(self.function))[1:])

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        return self.declared.kind

    @property
    def family(self) -> Family:  # type: ignore[override]
        return self.declared.family

    @property
    def english_only(self) -> bool:  # type: ignore[override]
        return self.declared.english_only

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        supplied = {name: rng if name == "rng" else text.target for name in self._supplied}
        changed = self.function(text.text, **supplied, **self.settings)
        if changed is None:
            return ()
        if not isinstance(changed, str):
            raise TypeError(f"it returned {type(changed).__name__}, not a text or None")
        if not changed.strip():
            raise NotApplicable("nothing would be left of the text")
        edits = edits_between(text.text, changed)
        if self.kind == "flip":
            return edits
        # A word changed for a word can be left out without harm to the other edits. Any other
        # edit that the passage refuses declines the row.
        return [edit for edit in edits if text.accepts(edit) or not _one_for_one(edit, text.text)]


def _one_for_one(edit: Edit, text: str) -> bool:
    return len(text[edit.start : edit.end].split()) == len(edit.new.split()) == 1


@dataclass(frozen=True)
class TextCheck:
    """Gives a function of two texts the sides of a variant that changed."""

    function: Callable[[str, str], object]

    def __call__(self, variant: Variant) -> object:
        for texts in variant.changed_texts():
            reason = self.function(*texts)
            if reason is not None:
                return reason
        return None
