"""What can be set about hardening. Each field is a keyword and a flag."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from robuststance.core import InputError, option
from robuststance.training.settings import TrainingSettings, flag, with_default, with_rate

ATTACK_OPTIONS = ("task", "suite", "attacks", "opposite", "protect", "checks", "window")
"""Those of `AttackOptions` that `harden` takes."""


@dataclass(frozen=True, kw_only=True)
class HardenSettings(TrainingSettings):
    """`base` is the classifier to harden. A batch holds `batch_size` rows and their variants."""

    whole_model_rate: ClassVar[float] = 2e-5

    base: str = ""
    epochs: int = with_default("epochs", 2)
    batch_size: int = with_default("batch_size", 8)
    learning_rate: float | None = with_rate(whole_model_rate)
    max_length: int = with_default("max_length", 512, shown="the model's, at most 512")
    keep: Literal["best", "last"] = with_default("keep", "last")
    epoch_rows: int | None = option(None, "Rows drawn for each epoch.", "N", least=1, shown="all")
    positives: int = option(2, "Variants of a row that keep its label.", "N", least=0)
    negatives: int = option(1, "Variants of a row that flip its label.", "N", least=0)
    noisy: int = option(0, "Copies of a row with random noise.", "N", least=0)
    character_noise: float = option(0.25, "The share of their words that get a slip.")
    subword_dropout: float = option(0.15, "The share of their tokens that are split.")
    normalize: bool = option(False, "Train, and compare, with `normalize` in front of the model.")
    consistency: float = option(1.0, "The consistency term's weight; 0 switches it off.")
    contrastive: float = option(0.5, "The contrastive term's weight; 0 switches it off.")
    margin: float = option(0.5, "The contrastive term's margin.")
    sources: Mapping[str, Any] = field(default_factory=dict)
    """Filled in by `harden`: the weights and attacks, without which a run must not be resumed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.positives + self.negatives + self.noisy:
            raise InputError("--positives, --negatives and --noisy are all 0: there is no variant.")
        for name in ("character_noise", "subword_dropout"):
            if not 0 <= (share := getattr(self, name)) <= 1:
                raise InputError(f"{flag(name)} is a share from 0 to 1, not {share}.")
        for name in ("consistency", "contrastive"):
            if not 0 <= (weight := getattr(self, name)) < math.inf:
                raise InputError(f"{flag(name)} is a weight of 0 or more, not {weight}.")
