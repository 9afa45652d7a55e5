"""What can be set about a training run. Each field is a keyword and a flag."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, get_args, get_origin, get_type_hints

from robuststance.core import InputError, check_least, option

Strategy = Literal["baseline", "random", "random2", "hard", "hard-easy"]
STRATEGIES = get_args(Strategy)
# An adapter starts from zero, and hardly moves at the rates that suit a whole model.
_LORA_RATE = 5e-4
_CONTRASTIVE = "The contrastive stage"


def _rates(whole_model: float) -> str:
    return f"{whole_model:g}; {_LORA_RATE:g} with --lora"


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """Fine-tuning. The defaults are the stance paper's."""

    heading: ClassVar[str] = "Training"
    whole_model_rate: ClassVar[float] = 5e-5

    base: str = option(
        "distilbert/distilroberta-base", "A hub id or a folder to start from.", "MODEL"
    )
    lora: bool = option(False, "Train an adapter, not the whole model.")
    lora_rank: int = option(8, "The adapter's rank.", "N", least=1)
    epochs: int = option(4, "Passes over the training set.", "N", least=1)
    batch_size: int = option(16, "Rows in a batch, in each process.", "N", least=1)
    accumulate: int = option(1, "Batches in a step.", "N", least=1)
    learning_rate: float | None = option(None, "The peak rate.", shown=_rates(whole_model_rate))
    freeze_layers: int = option(0, "Leave this many of the lowest layers unchanged.", "N", least=0)
    dropout: float | None = option(None, "All dropout rates.", shown="the model's")
    max_length: int = option(100, "Tokens read of each input.", "N", least=8)
    keep: Literal["best", "last"] = option("best", "The best epoch on dev, or the last.")
    seed: int = option(0, "The same seed gives the same model.", "N")
    precision: Literal["auto", "fp32", "bf16"] = option("auto", "auto: bf16 where it is native.")
    trust_remote_code: bool = option(False, "Run the base model's own code.")

    def __post_init__(self) -> None:
        for name, hint in get_type_hints(type(self)).items():
            value, choices = getattr(self, name), get_args(hint)
            if hint is int and not isinstance(value, int):
                raise InputError(f"{flag(name)} must be a whole number, not {value}.")
            if get_origin(hint) is Literal and value not in choices:
                raise InputError(
                    f"{flag(name)} must be one of {', '.join(choices)}, not '{value}'."
                )
            positive = name.endswith(("learning_rate", "margin")) and value is not None
            if positive and not 0 < value < math.inf:
                raise InputError(f"{flag(name)} must be above 0, not {value}.")
        check_least(self)
        if self.dropout is not None and not 0 <= self.dropout < 1:
            raise InputError(f"--dropout must be at least 0 and below 1, not {self.dropout}.")

    def rate(self, given: float | None) -> float:
        return given or (_LORA_RATE if self.lora else self.whole_model_rate)


def with_default(name: str, default: Any, **changes: Any) -> Any:
    """An option of `TrainingSettings`, for a subclass that has another default."""
    declared = TrainingSettings.__dataclass_fields__[name].metadata["flag"]
    return field(default=default, metadata={"flag": replace(declared, **changes)})


def with_rate(whole_model: float) -> Any:
    return with_default("learning_rate", None, shown=_rates(whole_model))


@dataclass(frozen=True, kw_only=True)
class StanceSettings(TrainingSettings):
    """Adds the contrastive stage, which every strategy but `baseline` runs first."""

    strategy: Strategy = option("baseline", "How triplets are mined.", heading=_CONTRASTIVE)
    contrastive_epochs: int = option(
        20, "Passes in the contrastive stage.", "N", least=1, heading=_CONTRASTIVE
    )
    contrastive_batch_size: int = option(
        8, "Rows among which triplets are mined.", "N", least=3, heading=_CONTRASTIVE
    )
    contrastive_learning_rate: float | None = option(
        None, "That stage's peak rate.", shown=_rates(5e-5), heading=_CONTRASTIVE
    )
    contrastive_freeze_layers: int = option(
        0, "Layers left unchanged in that stage.", "N", least=0, heading=_CONTRASTIVE
    )
    contrastive_no_target: bool = option(
        False, "That stage reads the text alone.", heading=_CONTRASTIVE
    )
    margin: float = option(0.5, "The triplet loss's margin.", heading=_CONTRASTIVE)


@dataclass(frozen=True, kw_only=True)
class S3CSettings(TrainingSettings):
    """The defaults are those of the same-side paper's second experiment."""

    whole_model_rate: ClassVar[float] = 5e-6

    base: str = with_default("base", "albert/albert-base-v2")
    epochs: int = with_default("epochs", 5)
    learning_rate: float | None = with_rate(whole_model_rate)
    max_length: int = with_default("max_length", 128)
    symmetric: bool = option(False, "Train on both orders of a pair, and answer with their mean.")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
