"""What can be set about hardening. Imports nothing heavy."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from robuststance.core import InputError
from robuststance.training.settings import Settings, flag

# Each is drawn equally often among those of its kind. Citations that endorse are about as frequent
# as those that reject, or a model would read the label off the attribution. Stacks put typos into
# most variants at no further cost, and keep a template from being one string to learn by heart.
TRAINING_ATTACKS = (
    "spelling",
    "spelling:words=4",
    "synonym:vocabulary=all",
    "tautology",
    "tautology+spelling",
    "tautology:bank=paper+spelling",
    "paraphrase",
    "paraphrase+spelling",
    "citation",
    "citation+spelling",
    "citation+synonym:vocabulary=all",
    "negation",
    "paraphrase-negation",
    "citation-negation",
    "citation-negation+spelling",
)


@dataclass(frozen=True, kw_only=True)
class HardenSettings(Settings):
    """`base` is the classifier to harden. A batch holds `batch_size` rows and their variants."""

    epochs: int = 2
    batch_size: int = 8
    max_length: int = 512
    keep: str = "last"
    epoch_rows: int | None = None
    positives: int = 2
    negatives: int = 1
    consistency: float = 1.0
    contrastive: float = 0.5
    margin: float = 0.5
    sources: Mapping[str, Any] = field(default_factory=dict)
    """Filled in by `harden`: the weights and attacks, without which a run must not be resumed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._at_least(0, "positives", "negatives")
        self._positive("margin")
        if self.epoch_rows is not None:
            self._at_least(1, "epoch_rows")
        if not self.positives + self.negatives:
            raise InputError("--positives and --negatives are both 0, which leaves no variant.")
        for name in ("consistency", "contrastive"):
            if not 0 <= (weight := getattr(self, name)) < math.inf:
                raise InputError(f"{flag(name)} is a weight of 0 or more, not {weight}.")

    @property
    def rate(self) -> float:
        return self._rate(self.learning_rate, whole_model=2e-5)
