"""An attack's keys, and their values read from a specification or a suite file."""

from __future__ import annotations

import dataclasses
import inspect
import math
import re
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from robuststance.attacks.specs.syntax import suggest
from robuststance.core import InputError

REQUIRED = inspect.Parameter.empty
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SEVERITY = re.compile(r"(?P<count>[0-9]{1,9})|(?P<share>0?\.[0-9]+)|(?P<percent>[0-9]*\.?[0-9]+)%")


class AttackKey(NamedTuple):
    type: Any
    default: object


def keys_of(maker: Callable[..., object]) -> dict[str, AttackKey]:
    """The keyword parameters of a class or function, with their types and defaults."""
    try:
        hints = get_type_hints(maker)
    except (NameError, TypeError):
        hints = {}
    try:
        parameters = inspect.signature(maker).parameters
    except ValueError:  # Some functions written in C do not tell.
        return {}
    return {
        name: AttackKey(hints.get(name, type(parameter.default)), parameter.default)
        for name, parameter in parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def changed_settings(attack: object) -> dict[str, object]:
    """The plain fields of a dataclass instance that differ from their defaults."""
    if isinstance(attack, type) or not dataclasses.is_dataclass(attack):
        return {}
    values = ((field, getattr(attack, field.name, None)) for field in dataclasses.fields(attack))
    return {
        field.name: value
        for field, value in values
        if field.init and isinstance(value, str | int | float) and value != field.default
    }


def read_settings(
    attack: str, keys: Mapping[str, AttackKey], given: Mapping[str, object]
) -> dict[str, Any]:
    """The given values as their keys' types."""
    values = {}
    for name, value in given.items():
        if name not in keys:
            raise InputError(f"'{attack}' has no key '{name}'. {suggest(name, [*keys, 'check'])}")
        try:
            values[name] = severity(value) if name == "words" else _convert(value, keys[name].type)
            if name == "words" and keys[name].type is int and isinstance(values[name], float):
                raise ValueError("a count, not a share")
        except ValueError as expected:
            raise InputError(f"'{attack}': {name} must be {expected}; got '{value}'.") from None
    for name, key in keys.items():
        if key.default is REQUIRED and name not in values:
            raise InputError(f"'{attack}' needs the key '{name}': write {attack}:{name}=VALUE.")
    return values


def severity(value: object) -> float:
    """An int for a count of words, a float for a share of them."""
    if found := _SEVERITY.fullmatch(str(value).strip()):
        if found["count"] and int(found["count"]) > 0:
            return int(found["count"])
        share = float(found["share"] or 0) or float(found["percent"] or 0) / 100
        if 0 < share <= 1:
            return share
    raise ValueError("a count (2), a share (0.2 or 20%) or a sweep of either (1/2/4)")


def _convert(value: object, kind: Any) -> object:
    """Raises ValueError with what was expected."""
    options, text = get_args(kind), str(value).strip()
    if get_origin(kind) is Literal:
        for option in options:
            if str(option).lower() == text.lower():
                return option
        raise ValueError("one of " + ", ".join(map(str, options)))
    if get_origin(kind) in (Union, UnionType):
        return _convert_union(value, options)
    if (get_origin(kind) or kind) in (tuple, list):
        items = value if isinstance(value, list) else text.split("/")
        converted = [_convert(item, options[0] if options else str) for item in items]
        return (get_origin(kind) or kind)(converted)
    if kind is bool:
        if text.lower() not in _BOOLEANS:
            raise ValueError("true or false")
        return _BOOLEANS[text.lower()]
    if kind in (int, float):
        return _number(text, kind)
    return value


def _convert_union(value: object, options: tuple[Any, ...]) -> object:
    if NoneType in options and value == "none":
        return None
    expected = []
    for option in options:
        try:
            if option is not NoneType:
                return _convert(value, option)
        except ValueError as error:
            expected.append(str(error))
    raise ValueError(" or ".join(expected))


def _number(text: str, kind: type[float]) -> float:
    try:
        if math.isfinite(number := kind(text)):
            return number
    except (ValueError, OverflowError):
        pass
    raise ValueError("a whole number" if kind is int else "a number")
