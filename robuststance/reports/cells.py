"""Figures as text, and the tables of them that the terminal, Markdown and HTML each lay out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from robuststance.reports.highlight import clip
from robuststance.results.schema import Confusion, Interval

UNDEFINED = "n/a"
_LONGEST_NAME = 120
_MOST_MISTAKES = 8

Format = Callable[[float | None], str]


def points(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.1f}"


def signed(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:+z.1f}"


def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:z.1%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name(text: str) -> str:
    """A user's name for something, safe to show and of bounded length."""
    return clip(text, _LONGEST_NAME)


class Cell(NamedTuple):
    text: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text


def cell(value: float | None, interval: Interval = None, show: Format = points) -> Cell:
    if value is None or interval is None:
        return Cell(show(value))
    return Cell(show(value), f"{show(interval[0])} to {show(interval[1])}")


def figure(
    figures: Mapping[str, object],
    intervals: Mapping[str, Interval],
    key: str,
    show: Format = points,
) -> Cell:
    value = figures.get(key)
    return cell(value if isinstance(value, int | float) else None, intervals.get(key), show)


@dataclass(frozen=True)
class Table:
    """Each row has a heading, and a cell for each column after the first. All is safe to show."""

    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Cell]]]
    note: str = ""


class Tile(NamedTuple):
    """A headline figure."""

    title: str
    value: Cell
    note: str = ""


@dataclass(frozen=True)
class Matrix:
    """How often each expected label (a row) got each answer (a column)."""

    title: str
    counts: Counter[tuple[str, str]]
    labels: Sequence[str]

    @classmethod
    def of(cls, title: str, confusions: Iterable[Confusion]) -> Matrix:
        counts: Counter[tuple[str, str]] = Counter()
        labels: dict[str, None] = {}
        for confusion in confusions:
            labels |= dict.fromkeys(confusion["labels"])
            for expected, row in zip(confusion["labels"], confusion["counts"], strict=True):
                answers = zip(confusion["labels"], row, strict=True)
                counts.update({(expected, answer): n for answer, n in answers if n})
        return cls(title, counts, list(labels))

    @property
    def totals(self) -> dict[str, int]:
        """By expected label, for those that occur."""
        sums = {row: sum(self.counts[row, label] for label in self.labels) for row in self.labels}
        return {label: total for label, total in sums.items() if total}

    def mistakes(self) -> Table:
        """Stands in for a matrix with too many labels to lay out."""
        wrong = [(pair, n) for pair, n in self.counts.most_common() if pair[0] != pair[1]]
        rows = [
            (f"{name(expected)} -> {name(answer)}", [Cell(f"{n:,}")])
            for (expected, answer), n in wrong[:_MOST_MISTAKES]
        ]
        right = sum(self.counts[label, label] for label in self.labels)
        rows.insert(0, ("right answers", [Cell(f"{right:,}")]))
        if others := sum(n for _, n in wrong[_MOST_MISTAKES:]):
            rows.append(("other mistakes", [Cell(f"{others:,}")]))
        return Table(self.title, ["expected -> answered", "count"], rows)
