"""Figures as text, and the tables of them that the terminal, Markdown and HTML each lay out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from robuststance.reports.highlight import clip
from robuststance.results.schema import Confusion, Interval
from robuststance.results.stats import confusion

UNDEFINED = "n/a"
_LONGEST_NAME = 120
_MOST_MISTAKES = 8
_MOST_LISTED = 3

Format = Callable[[float | None], str]
Tone = Literal["good", "bad", "unsure", "neutral"]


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


def label_name(label: str | Sequence[str] | None) -> str:
    """A label, or the set of labels that a multi-label model answered."""
    return name(label) if isinstance(label, str) else f"{{{name(', '.join(label or ()))}}}"


def listing(items: Sequence[str]) -> str:
    shown = list(items if len(items) <= _MOST_LISTED + 1 else items[:_MOST_LISTED])
    if len(items) > len(shown):
        shown.append(f"{len(items) - len(shown)} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


class Cell(NamedTuple):
    text: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text

    @classmethod
    def of(cls, value: float | None, interval: Interval = None, show: Format = points) -> Cell:
        if value is None or interval is None:
            return cls(show(value))
        return cls(show(value), f"{show(interval[0])} to {show(interval[1])}")

    @classmethod
    def whole(cls, number: int) -> Cell:
        return cls(f"{number:,}")

    @classmethod
    def at(cls, figures: Mapping[str, Any], intervals: Mapping[str, Interval], key: str) -> Cell:
        show = percent if key.endswith("_rate") else points
        return cls.of(figures.get(key), intervals.get(key), show)


@dataclass(frozen=True)
class FigureTable:
    """Each row has a heading, and a cell for each column after the first. All is safe to show."""

    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Cell]]]
    note: str = ""

    @classmethod
    def of(
        cls, title: str, about: str, rows: Iterable[tuple[str, Mapping[str, Cell]]], note: str = ""
    ) -> FigureTable:
        """From cells by column. A column without one defined figure is left out."""
        rows = list(rows)
        defined = {key for _, cells in rows for key in cells if cells[key].text != UNDEFINED}
        columns = list({key: None for _, cells in rows for key in cells if key in defined})
        filled = [(head, [cells.get(key, Cell("")) for key in columns]) for head, cells in rows]
        return cls(title, [about, *columns], filled if columns else [], note)

    def head(self, most: int) -> FigureTable:
        if len(self.rows) <= most:
            return self
        note = f"The first {most} of {len(self.rows):,}. {self.note}".strip()
        return replace(self, rows=self.rows[:most], note=note)


class Headline(NamedTuple):
    title: str
    value: Cell
    note: str = ""
    tone: Tone = "neutral"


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
        for stored in confusions:
            labels |= dict.fromkeys(stored["labels"])
            counts.update({(row, column): n for row, column, n in confusion.cells(stored)})
        return cls(title, counts, list(labels))

    @property
    def totals(self) -> dict[str, int]:
        """By expected label, for those that occur."""
        sums = {row: sum(self.counts[row, label] for label in self.labels) for row in self.labels}
        return {label: total for label, total in sums.items() if total}

    def mistakes(self) -> FigureTable:
        """Stands in for a matrix with too many labels to lay out."""
        wrong = [(pair, n) for pair, n in self.counts.most_common() if pair[0] != pair[1]]
        rows = [
            (f"{name(expected)} → {name(answer)}", [Cell.whole(n)])
            for (expected, answer), n in wrong[:_MOST_MISTAKES]
        ]
        right = sum(self.counts[label, label] for label in self.labels)
        rows.insert(0, ("right answers", [Cell.whole(right)]))
        if others := sum(n for _, n in wrong[_MOST_MISTAKES:]):
            rows.append(("other mistakes", [Cell.whole(others)]))
        return FigureTable(self.title, ["expected → answered", "count"], rows)
