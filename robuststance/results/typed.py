"""A run's headline figures as objects, which an editor completes and a type checker checks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from robuststance.core import Family, Kind
from robuststance.results.schema import Interval, RunRecord


@dataclass(frozen=True)
class Figure:
    """A value and its 95 % interval. Each is None where the run cannot give it."""

    value: float | None
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, values: Mapping[str, Any], intervals: Mapping[str, Interval], key: str) -> Figure:
        ends = intervals.get(key)
        return cls(values.get(key), (ends[0], ends[1]) if ends else None)


@dataclass(frozen=True, kw_only=True)
class AttackResult:
    """What one attack did. Rates and `coverage` are shares, and the other figures points."""

    kind: Kind
    family: Family
    tested_rows: int
    broken: int
    flip_rate: Figure
    evasion_rate: Figure
    overblock_rate: Figure
    success_rate: Figure
    coverage: Figure
    sensitivity: Figure
    score: Figure
    drop: Figure

    @classmethod
    def of(cls, record: RunRecord, name: str) -> AttackResult:
        found, intervals = record["attacks"][name], record["intervals"]["attacks"][name]
        values = {**found, **found.get("search", {})}
        figures = [key for key, hint in cls.__annotations__.items() if hint == "Figure"]
        return cls(
            kind=found["kind"],
            family=found["family"],
            tested_rows=found["tested_rows"],
            broken=found["broken"],
            **{key: Figure.of(values, intervals, key) for key in figures},
        )


class Headlines:
    """Over the attacks that keep the label, searches aside. docs/metrics.md defines each."""

    record: RunRecord

    @property
    def attacks(self) -> dict[str, AttackResult]:
        return {name: AttackResult.of(self.record, name) for name in self.record["attacks"]}

    @property
    def worst_attack(self) -> str | None:
        """The one with the highest flip rate, if any broke an answer."""
        return self.record["worst_attack"]

    @property
    def tested_rows(self) -> int:
        return self.record["resilience"]["tested_rows"]

    @property
    def clean_score(self) -> Figure:
        """Macro F1 on the unchanged texts, in points; accuracy where the rows hold one class."""
        return Figure.of(self.record["clean"], self.record["intervals"]["clean"], "score")

    @property
    def flip_rate(self) -> Figure:
        """The share of right answers that a harmless edit broke."""
        return self._overall("flip_rate")

    @property
    def any_flip_rate(self) -> Figure:
        """The share of the rows tested that at least one variant broke."""
        return self._overall("any_flip_rate")

    @property
    def frame_flip_rate(self) -> Figure:
        return self._overall("frame_flip_rate")

    @property
    def rewording_flip_rate(self) -> Figure:
        return self._overall("rewording_flip_rate")

    @property
    def evasion_rate(self) -> Figure:
        """With `positive`, the share of the caught texts' variants that got through."""
        return self._overall("evasion_rate")

    @property
    def overblock_rate(self) -> Figure:
        """With `positive`, the share of the other texts' variants that got caught."""
        return self._overall("overblock_rate")

    @property
    def sensitivity(self) -> Figure:
        """How often a right answer followed a reversal of meaning, in points."""
        return self._overall("sensitivity")

    @property
    def resilience(self) -> Figure:
        """Relative resilience in points, or partial resilience for a run with `partial`."""
        return self._overall("partial" if self.record["settings"].partial else "relative")

    @property
    def robust_accuracy(self) -> Figure:
        return self._overall("robust_accuracy")

    def _overall(self, key: str) -> Figure:
        return Figure.of(self.record["resilience"], self.record["intervals"]["resilience"], key)
