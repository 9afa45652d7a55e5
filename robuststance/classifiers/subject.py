"""What each kind of classifier implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from robuststance.core import Mode, ModelInfo, ModelInput, Prediction

Answers = Iterable[tuple[int, Prediction]]
"""Predictions, each with the position of its input."""


class Subject(ABC):
    info: ModelInfo

    @abstractmethod
    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        """Answers every input once, in any order, handing over each group as it is done."""

    def announce(self, count: int) -> None:  # noqa: B027
        """Learns how many inputs are to come; only a subject that costs money cares."""


def fields_of(item: ModelInput) -> tuple[str, ...]:
    return (item,) if isinstance(item, str) else item
