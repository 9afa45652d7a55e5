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


class Unsettled(Prediction):
    """An answer that a later run should ask for again, and that is therefore never cached."""

    __slots__ = ()


class Subject(ABC):
    info: ModelInfo

    @abstractmethod
    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        """Answers every input once, in any order, handing over each group as it is done."""

    def announce(self, count: int) -> None:  # noqa: B027
        """Learns how many inputs are to come; only a subject that costs money cares."""

    def recall(self, predictions: Iterable[Prediction]) -> None:  # noqa: B027
        """Learns which of its answers came from the cache."""


def encodable(text: str) -> str:
    """Tokenizers and JSON encoders reject half a surrogate pair, as a cut-off emoji leaves."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def fields_of(item: ModelInput) -> tuple[str, ...]:
    return (item,) if isinstance(item, str) else item
