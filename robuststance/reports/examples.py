"""Rows as examples to show, picked while streaming so that a run of any size fits in memory."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from robuststance.core import NO_ANSWER, Row
from robuststance.reports.cells import name
from robuststance.reports.highlight import Excerpt, excerpt
from robuststance.reports.verdict import Tone
from robuststance.results.schema import RunSummary

OUTCOMES: dict[str, Tone] = {
    "broken": "bad",
    "missed": "bad",
    "held": "good",
    "followed": "good",
    "fixed": "unsure",
    "already-wrong": "neutral",
    "rejected": "neutral",
    "not-applicable": "neutral",
}
FAILURES = ("broken", "missed")

_FAILURE_WEIGHT = 4
_CANDIDATES = 30
_ROWS_SEARCHED = 20_000


def outcome(row: Row) -> str:
    if search := row.get("search"):
        named = {"fooled": "broken", "held": "held", "already_wrong": "already-wrong"}
        return named.get(search["outcome"], "not-applicable")
    if row["status"] != "valid":
        return row["status"].replace("_", "-")
    right = row.get("prediction") == row["expected"]
    if row.get("clean_prediction") != row["label"]:
        return "fixed" if right and row["kind"] == "keep" else "already-wrong"
    if row["kind"] == "flip":
        return "followed" if right else "missed"
    return "held" if right else "broken"


@dataclass(frozen=True)
class Shown:
    """One example. All but `attack` is safe to show."""

    id: int
    attack: str
    outcome: str
    answers: str
    excerpt: Excerpt
    unlabelled: bool = False

    @classmethod
    def of(cls, row: Row, context: int) -> Shown:
        unlabelled = NO_ANSWER in (row.get("prediction"), row.get("clean_prediction"))
        shown = excerpt(row, context)
        return cls(row["id"], row["attack"], outcome(row), _answers(row), shown, unlabelled)


def _answers(row: Row) -> str:
    before, after = name(row.get("clean_prediction", "")), row.get("prediction")
    if after is None:
        answers = f"label {name(row['label'])}, answered {before}"
    else:
        expected = name(row["expected"] or row["label"])
        answers = f"expected {expected}, answered {name(after)} (before: {before})"
    return f"{answers}; {name(row['reason'])}" if row["reason"] else answers


def worst_examples(summary: RunSummary, rows: Iterable[Row], limit: int = 3) -> list[Shown]:
    """Short failures, from the most damaging attacks in turn. Reads no more rows than it must."""
    attacks = summary["attacks"]
    failing = sorted(
        (attack for attack, figures in attacks.items() if figures["flip_rate"]),
        key=lambda attack: (
            attacks[attack]["kind"] == "flip",
            -(attacks[attack]["flip_rate"] or 0),
        ),
    )
    if not failing:
        return []
    candidates: dict[str, list[Row]] = {attack: [] for attack in failing}
    for position, row in enumerate(rows):
        found = candidates.get(row["attack"])
        if found is not None and len(found) < _CANDIDATES and outcome(row) in FAILURES:
            found.append(row)
        if position >= _ROWS_SEARCHED and any(candidates.values()):
            break
    by_id: dict[int, Row] = {}
    for found in list(candidates.values()) * limit:
        if unused := [row for row in found if row["id"] not in by_id]:
            shortest = min(unused, key=_length)
            by_id[shortest["id"]] = shortest
    return [Shown.of(row, context=60) for row in list(by_id.values())[:limit]]


def _length(row: Row) -> int:
    return len(row["text"]) + len(row["second"] or "")


class Sample:
    """A seeded random sample within each attack and outcome, so that rare outcomes show too."""

    def __init__(self, *, size: int, attacks: int, seed: int, context: int) -> None:
        self.totals: Counter[str] = Counter()
        """All the rows seen, by outcome."""
        self._size, self._context = size, context
        self._capacity = -(-size // max(attacks, 1))
        self._rng = Random(seed)
        self._seen: Counter[tuple[str, str]] = Counter()
        self._kept: dict[tuple[str, str], list[Shown]] = defaultdict(list)

    def add(self, row: Row) -> None:
        stratum = row["attack"], outcome(row)
        self.totals[stratum[1]] += 1
        self._seen[stratum] += 1
        kept = self._kept[stratum]
        if len(kept) < self._capacity:
            kept.append(Shown.of(row, self._context))
        elif (place := self._rng.randrange(self._seen[stratum])) < self._capacity:
            kept[place] = Shown.of(row, self._context)

    def examples(self) -> list[Shown]:
        """In an order in which every prefix is a fair sample, with more failures than others."""
        turns = [
            (turn / (_FAILURE_WEIGHT if found in FAILURES else 1), example)
            for (_, found), kept in self._kept.items()
            for turn, example in enumerate(self._rng.sample(kept, len(kept)))
        ]
        turns.sort(key=lambda entry: entry[0])
        return [example for _, example in turns[: self._size]]
