"""What tells apart two Python models that are cached under one name."""

from __future__ import annotations

import hashlib
import re
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

from robuststance.classifiers.cache.fingerprint import digest_of

_DEEPEST = 12
_WEIGHTS_OF_A_TENSOR = 64
_PLAIN = str, bytes, int, float, type(None), PurePath, Enum, type
_OF_A_MODEL = "__call__", "predict", "transform"

_first_seen: dict[int, str] = {}


def identity_of(model: Any) -> str:
    """Its code and the values that it holds. A pickle would differ from process to process."""
    if isinstance(model, MethodType):
        return digest_of(model.__name__, identity_of(model.__self__))
    if id(model) in _first_seen:
        return _first_seen[id(model)]
    identity = digest_of(_traits(model, _DEEPEST, ()))
    # A function may count its calls and stay the same, but an estimator may be fitted again.
    if not hasattr(model, "fit"):
        with suppress(TypeError):
            weakref.finalize(model, _first_seen.pop, id(model), None)
            _first_seen[id(model)] = identity
    return identity


def _traits(thing: Any, depth: int, holders: tuple[int, ...]) -> object:
    if isinstance(thing, _PLAIN):
        return repr(thing)
    parts = []
    if depth and id(thing) not in holders:
        with suppress(Exception):  # A user's object may refuse any question.
            parts = [_traits(x, depth - 1, (*holders, id(thing))) for x in _parts(thing)]
    is_unordered = isinstance(thing, set | frozenset)
    return type(thing).__qualname__, sorted(parts, key=str) if is_unordered else parts


def _parts(thing: Any) -> Iterable[object]:
    match thing:
        case list() | tuple() | set() | frozenset():
            return thing
        case Mapping():
            return sorted(thing.items(), key=lambda item: str(item[0]))
        case CodeType():
            return thing.co_code, thing.co_consts, thing.co_names
        case FunctionType():
            name = thing.__globals__.get("__file__"), thing.__qualname__
            held = [cell.cell_contents for cell in thing.__closure__ or ()]
            return name, thing.__code__, thing.__defaults__, thing.__kwdefaults__, held
        case MethodType():
            return thing.__func__, thing.__self__
        case partial():
            return thing.func, thing.args, thing.keywords
        case re.Pattern():
            return thing.pattern, thing.flags
    if hasattr(thing, "state_dict"):
        return [x.flatten()[:_WEIGHTS_OF_A_TENSOR].tolist() for x in thing.state_dict().values()]
    if hasattr(thing, "tobytes"):
        has_objects = thing.dtype.hasobject
        return [thing.tolist() if has_objects else hashlib.sha256(thing.tobytes()).digest()]
    # Loggers, connections and the like differ in each process, and decide no answer.
    if is_dataclass(thing) or any(hasattr(thing, name) for name in _OF_A_MODEL):
        methods = [getattr(type(thing), name, None) for name in _OF_A_MODEL]
        # scikit-learn keeps an address among its private attributes.
        held = [x for name, x in sorted(vars(thing).items()) if not name.endswith("_words_id")]
        return type(thing), methods, held
    return ()
