"""What the classifiers that run a transformers model in this process share."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import groupby
from typing import TYPE_CHECKING, Any

from robuststance.classifiers.checkpoint import Checkpoint
from robuststance.classifiers.fingerprint import digest_of
from robuststance.classifiers.in_memory import InMemory
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.startup import import_transformers
from robuststance.classifiers.subject import Answers, Subject, fields_of
from robuststance.core import (
    InputError,
    Mode,
    ModelError,
    ModelInfo,
    ModelInput,
    RobustStanceError,
    Shape,
)

if TYPE_CHECKING:
    from robuststance.classifiers.deciding import Decider

Origin = Checkpoint | InMemory

# About what a killed run loses: answers reach the cache after this much text.
_CHARACTERS_A_ROUND = 50_000


class LocalSubject(Subject):
    """A description until its first prediction, and again once it is pickled."""

    def __init__(
        self,
        origin: Origin,
        options: ModelOptions,
        labels: tuple[str, ...] | None,
        shape: Shape | None,
        settings: Mapping[str, object],
    ) -> None:
        _check_options(origin, options)
        self.origin = origin
        self.options = options
        self._decider: Decider | None = None
        self.info = ModelInfo(
            origin.name,
            labels,
            origin.fingerprint and digest_of(origin.fingerprint, labels, dict(settings)),
            shape,
            settings={
                **settings,
                "precision": options.precision,
                "device": options.device,
                "max_length": options.max_length or origin.record.get("max_length"),
                "trust_remote_code": options.trust_remote_code,
                "transformers": version("transformers"),
            },
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_decider": None}

    @abstractmethod
    def load(self, labels: tuple[str, ...]) -> Decider:
        """Imports torch and loads the weights."""

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        if self.info.labels is None:
            raise InputError(f"{self.info.name} needs labels to choose from: give --classes.")
        try:
            if self._decider is None:
                import_transformers()
                self._decider = self.load(self.info.labels)
            for indices in _rounds(inputs):
                items = [inputs[index] for index in indices]
                yield zip(indices, self._decider.predict(items, mode == "exact"), strict=True)
        except RobustStanceError:
            raise
        except Exception as error:
            raise ModelError(f"{self.info.name} failed: {type(error).__name__}: {error}") from error


def _rounds(inputs: Sequence[ModelInput]) -> Iterator[list[int]]:
    """Groups of inputs of like length, either all single texts or all pairs."""
    sizes = [(len(fields), sum(map(len, fields))) for fields in map(fields_of, inputs)]
    order = sorted(range(len(inputs)), key=sizes.__getitem__)
    for _, indices in groupby(order, key=lambda index: sizes[index][0]):
        group: list[int] = []
        characters = 0
        for index in indices:
            if characters > _CHARACTERS_A_ROUND:
                yield group
                group, characters = [], 0
            group.append(index)
            characters += sizes[index][1]
        yield group


def _check_options(origin: Origin, options: ModelOptions) -> None:
    if not re.fullmatch(r"auto|cpu|(cuda|mps|xpu)(:\d+)?", options.device):
        raise InputError(f"--device is auto, cpu, cuda, cuda:N or mps, not '{options.device}'.")
    positions = origin.config.get("max_position_embeddings")
    if options.max_length and isinstance(positions, int) and 0 < positions < options.max_length:
        raise InputError(f"--max-length is above the {positions} positions of {origin.name}.")
