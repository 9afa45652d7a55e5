"""What can be set about a training run. Imports nothing heavy."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, get_args

from robuststance.core import InputError

Mining = Literal["random", "random2", "hard", "hard-easy"]
STRATEGIES = ("baseline", *get_args(Mining))
PRECISIONS = ("auto", "fp32", "bf16")
KEEP = ("best", "last")
LORA_LEARNING_RATE = 5e-4
"""An adapter starts from zero, and hardly moves at the rates that suit a whole model."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Fine-tuning. The defaults are the stance paper's."""

    base: str = "distilbert/distilroberta-base"
    lora: bool = False
    lora_rank: int = 8
    epochs: int = 4
    batch_size: int = 16
    accumulate: int = 1
    learning_rate: float | None = None
    freeze_layers: int = 0
    dropout: float | None = None
    max_length: int = 100
    keep: str = "best"
    seed: int = 0
    precision: str = "auto"
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        self._at_least(1, "lora_rank", "epochs", "batch_size", "accumulate")
        self._at_least(0, "freeze_layers")
        self._at_least(8, "max_length")
        self._positive("learning_rate")
        self._one_of("keep", KEEP)
        self._one_of("precision", PRECISIONS)
        if self.dropout is not None and not 0 <= self.dropout < 1:
            raise InputError(f"--dropout must be at least 0 and below 1, not {self.dropout}.")

    @property
    def rate(self) -> float:
        return self._rate(self.learning_rate)

    def _rate(self, given: float | None, whole_model: float = 5e-5) -> float:
        return given or (LORA_LEARNING_RATE if self.lora else whole_model)

    def _at_least(self, least: int, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise InputError(f"{flag(name)} must be a whole number from {least}, not {value}.")

    def _positive(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{flag(name)} must be above 0, not {value}.")

    def _one_of(self, name: str, choices: tuple[str, ...]) -> None:
        if (value := getattr(self, name)) not in choices:
            raise InputError(f"{flag(name)} must be one of {', '.join(choices)}, not '{value}'.")


@dataclass(frozen=True, kw_only=True)
class StanceSettings(Settings):
    """Adds the contrastive stage, which every strategy but `baseline` runs first."""

    strategy: str = "baseline"
    contrastive_epochs: int = 20
    contrastive_batch_size: int = 8
    contrastive_learning_rate: float | None = None
    contrastive_freeze_layers: int = 0
    contrastive_no_target: bool = False
    margin: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("strategy", STRATEGIES)
        self._at_least(1, "contrastive_epochs")
        self._at_least(3, "contrastive_batch_size")
        self._at_least(0, "contrastive_freeze_layers")
        self._positive("contrastive_learning_rate", "margin")

    @property
    def contrastive_rate(self) -> float:
        return self._rate(self.contrastive_learning_rate)


@dataclass(frozen=True, kw_only=True)
class S3CSettings(Settings):
    """The defaults are those of the same-side paper's second experiment."""

    base: str = "albert/albert-base-v2"
    epochs: int = 5
    max_length: int = 128

    @property
    def rate(self) -> float:
        return self._rate(self.learning_rate, whole_model=5e-6)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
