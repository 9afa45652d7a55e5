"""Holding a stored document to its model. msgspec decides; this says where, in a user's words."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec
from msgspec.inspect import type_info

from robuststance.core import InputError, did_you_mean

T = TypeVar("T")

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    tuple: "a list",
    NoneType: "null",
}
_MARKS = Required, NotRequired
_NAMES_LISTED = 30


def validated(document: object, model: type[T], *, strict: bool = True) -> T:
    """Raises an `InputError` that names the faulty key; the caller adds the file.

    `msgspec.Meta(description=...)` on a type says what a value of it must be.
    """
    try:
        return msgspec.convert(document, model, strict=strict)
    except (msgspec.ValidationError, UnicodeError):
        raise _fault(document, model, (), strict) from None


def bounded(low: float, high: float = math.inf, advice: str = "") -> Any:
    """The type of a finite number in a range."""
    allowed = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    words: dict[str, Any] = {"description": f"a number {allowed}", "extra": {"advice": advice}}
    return Annotated[float, msgspec.Meta(ge=low, le=min(high, 1e300), **words)]


def check_format(name: object, found: object, newest: int) -> None:
    if not isinstance(found, int | float) or isinstance(found, bool) or found < 1 or found % 1:
        raise InputError(f"{name} has no valid `format` number; this version writes {newest}.")
    if found > newest:
        raise InputError(
            f"{name} has format {found}, newer than this version reads ({newest}). "
            "Upgrade robuststance."
        )


def unknown(what: str, name: str, known: Collection[str]) -> InputError:
    if suggestion := did_you_mean(name, known):
        return InputError(f"unknown {what} '{name}'.{suggestion}")
    options = sorted(known)
    listed = ", ".join(options[:_NAMES_LISTED]) + (", ..." if options[_NAMES_LISTED:] else "")
    return InputError(f"unknown {what} '{name}'. Known: {listed or 'none'}.")


def _fault(value: Any, model: Any, place: tuple[str, ...], strict: bool) -> InputError:
    """msgspec's own message hides a table's keys, so follow the parts that it refuses."""
    name = f"'{'.'.join(place)}'" if place else "it"
    for option in _options(model):
        for key, part, kind in _parts(value, option):
            try:
                msgspec.convert(part, kind, strict=strict)
            except (msgspec.ValidationError, UnicodeError):
                return _fault(part, kind, (*place, str(key)), strict)
        if isinstance(value, dict) and (fields := _fields(option)):
            if missing := sorted(_required(option) - value.keys()):
                return InputError(f"{name} lacks {', '.join(missing)}.")
            if others := [key for key in value if key not in fields]:
                return unknown(f"key in {name}:" if place else "key", others[0], fields)
    extra = get_args(model)[1].extra if get_origin(model) is Annotated else None
    advice = (extra or {}).get("advice", "")
    return InputError(f"{name} must be {_described(model)}, not {value!r:.80}. {advice}".rstrip())


def _options(model: Any) -> Iterator[Any]:
    if get_origin(model) is Annotated:
        yield from _options(get_args(model)[0])
    elif get_origin(model) in (Union, UnionType):
        yield from (option for member in get_args(model) for option in _options(member))
    else:
        yield model


def _fields(model: Any) -> dict[str, Any]:
    if not isinstance(model, type):
        return {}
    hints = get_type_hints(model, include_extras=True)
    return {key: get_args(t)[0] if get_origin(t) in _MARKS else t for key, t in hints.items()}


def _required(model: Any) -> set[str]:
    return {field.name for field in getattr(type_info(model), "fields", ()) if field.required}


def _parts(value: Any, model: Any) -> Iterator[tuple[object, object, Any]]:
    arguments = get_args(model)
    if isinstance(value, list) and get_origin(model) in (list, tuple):
        yield from ((index, item, arguments[0]) for index, item in enumerate(value))
    elif isinstance(value, dict) and get_origin(model) in (dict, Mapping):
        yield from ((key, item, arguments[-1]) for key, item in value.items())
    elif isinstance(value, dict):
        yield from ((key, value[key], kind) for key, kind in _fields(model).items() if key in value)


def _described(model: Any) -> str:
    origin, arguments = get_origin(model), get_args(model)
    if origin is Annotated:
        return str(arguments[1].description or _described(arguments[0]))
    if origin in (Union, UnionType):
        return " or ".join(_described(member) for member in arguments)
    if origin is Literal:
        return f"one of {', '.join(arguments)}"
    return _KINDS.get(origin or model, "a table")
