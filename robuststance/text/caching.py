"""Caches of what is known about texts. They are emptied together, so long texts fill no memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import _lru_cache_wrapper, lru_cache
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_CHARACTERS = 500_000
_caches: list[_lru_cache_wrapper[Any]] = []
_characters = 0


def per_text(function: Callable[..., T]) -> _lru_cache_wrapper[T]:
    _caches.append(cached := lru_cache(maxsize=1024)(function))
    return cached


def make_room(text: str) -> None:
    """To be called for each text that may enter the caches."""
    global _characters
    _characters += len(text)
    if _characters > _MOST_CHARACTERS:
        _characters = 0
        for cached in _caches:
            cached.cache_clear()
