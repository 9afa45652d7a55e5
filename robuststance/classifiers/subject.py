"""What each kind of classifier implements."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.options import ModelOptions
from robuststance.core import Mode, ModelInfo, ModelInput, Prediction

_SURROGATE = re.compile("[\ud800-\udfff]")

Answers = Iterable[tuple[int, Prediction]]
"""Predictions, each with the position of its input."""


class Source(NamedTuple):
    """What the user gave as the model."""

    given: Any
    """A path, a URL or a name as a string, or else an object."""
    name: str | None
    """`FILE.py:NAME`, where the object came from there."""
    options: ModelOptions
    store: Store | None
    """Remembers the hashes of large files, unless the cache is off."""


class Incomplete(Prediction):
    """From a reply that was cut off or filtered. It is never cached, so a later run asks again."""

    __slots__ = ()


class Subject(ABC):
    """A model of one kind. It streams, so that an interrupted run keeps the answers so far."""

    info: ModelInfo
    identity: object = None
    """What tells it from other models with the same settings. Only its hash is ever stored."""
    gave_a_label = False
    """In this run or, as the cache shows, in an earlier one."""

    @abstractmethod
    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        """Answers every input once, in any order, handing over each group as it is done."""


def encodable(text: str) -> str:
    """Tokenizers and JSON encoders reject half a surrogate pair, as a cut-off emoji leaves."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def fields_of(item: ModelInput) -> tuple[str, ...]:
    return (item,) if isinstance(item, str) else item
