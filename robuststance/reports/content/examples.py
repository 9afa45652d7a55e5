"""Rows as examples to show, picked while streaming so that a run of any size fits in memory."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from random import Random

from robuststance.core import NO_ANSWER, Row
from robuststance.criterion import FAILURES, Outcome
from robuststance.reports.cells import Tone, label_name, name
from robuststance.reports.highlight import Excerpt, excerpt

OUTCOMES: dict[Outcome, Tone] = {
    "broken": "bad",
    "missed": "bad",
    "held": "good",
    "followed": "good",
    "fixed": "unsure",
    "already-wrong": "neutral",
    "rejected": "neutral",
    "not-applicable": "neutral",
}
_FAILURE_WEIGHT = 4


@dataclass(frozen=True)
class ShownExample:
    """One example. All but `attack` is safe to show."""

    id: int
    attack: str
    outcome: Outcome
    answers: str
    excerpt: Excerpt
    no_answer: bool = False

    @classmethod
    def of(cls, row: Row, outcome: Outcome, context: int) -> ShownExample:
        no_answer = NO_ANSWER in (row.get("prediction"), row.get("clean_prediction"))
        shown = excerpt(row, context)
        return cls(row["id"], row["attack"], outcome, _answers(row, outcome), shown, no_answer)


def change_of(row: Row) -> str:
    """From the answer on the original to that on the variant."""
    before, after = row.get("clean_prediction"), row.get("prediction")
    if isinstance(before, list) and isinstance(after, list):
        lost = [f"lost {name(label)}" for label in before if label not in after]
        return " and ".join([*lost, *(f"gained {name(x)}" for x in after if x not in before)])
    return f"{label_name(before)} → {label_name(after)}"


def _answers(row: Row, outcome: Outcome) -> str:
    before, after = label_name(row.get("clean_prediction")), row.get("prediction")
    label = "" if row["label"] == "" else f"label {label_name(row['label'])}, "
    if outcome == "broken":
        answers = change_of(row)
    elif after is None or (after == row.get("clean_prediction") and row["kind"] == "keep"):
        answers = f"{label}answered {before}"
    else:
        expected = label_name(row["expected"])
        answers = f"expected {expected}, answered {label_name(after)} (before: {before})"
    why = row["reason"] or row.get("cause")
    return f"{answers}; {name(why)}" if why else answers


class ExampleSample:
    """A seeded random sample within each attack and outcome, so that rare outcomes show too."""

    def __init__(self, *, size: int, attacks: int, seed: int, context: int) -> None:
        self.totals: Counter[str] = Counter()
        """All the rows seen, by outcome."""
        self._size, self._context = size, context
        self._capacity = -(-size // max(attacks, 1))
        self._rng = Random(seed)
        self._seen: Counter[tuple[str, str]] = Counter()
        self._kept: dict[tuple[str, str], list[ShownExample]] = defaultdict(list)

    def add(self, row: Row, outcome: Outcome) -> None:
        stratum = row["attack"], outcome
        self.totals[outcome] += 1
        self._seen[stratum] += 1
        kept = self._kept[stratum]
        if len(kept) < self._capacity:
            kept.append(ShownExample.of(row, outcome, self._context))
        elif (place := self._rng.randrange(self._seen[stratum])) < self._capacity:
            kept[place] = ShownExample.of(row, outcome, self._context)

    def examples(self) -> list[ShownExample]:
        """In an order in which every prefix is a fair sample, with more failures than others."""
        turns = [
            (turn / (_FAILURE_WEIGHT if found in FAILURES else 1), example)
            for (_, found), kept in self._kept.items()
            for turn, example in enumerate(self._rng.sample(kept, len(kept)))
        ]
        turns.sort(key=lambda entry: entry[0])
        return [example for _, example in turns[: self._size]]
