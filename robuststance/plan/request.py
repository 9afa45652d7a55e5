"""What a caller asked for, from which a run's spec is built."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from robuststance.classifiers import ModelOptions
from robuststance.gate.checking import Gate
from robuststance.plan.options import AttackOptions, DataOptions, RunOptions, take
from robuststance.results.run import Run


@dataclass(frozen=True, kw_only=True)
class Request:
    data: DataOptions = field(default_factory=DataOptions)
    attack: AttackOptions = field(default_factory=AttackOptions)
    run: RunOptions = field(default_factory=RunOptions)
    model: ModelOptions = field(default_factory=ModelOptions)
    gate: Gate | None = None
    training: bool = False
    """The variants are for training, so the templates that are kept for tests are spared."""

    @classmethod
    def of(cls, keywords: Mapping[str, Any], gate: Gate | None = None) -> Request:
        return cls(
            data=take(DataOptions, keywords),
            attack=take(AttackOptions, keywords),
            run=take(RunOptions, keywords),
            model=take(ModelOptions, keywords),
            gate=gate,
        )

    @property
    def baseline(self) -> Run | None:
        return self.gate.baseline if self.gate else None

    @property
    def within(self) -> float | None:
        return self.run.within or (self.baseline.spec.within if self.baseline else None)
