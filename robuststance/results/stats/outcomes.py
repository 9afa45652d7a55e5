"""A run's rows as compact arrays, without their texts: all that the figures need."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from statistics import NormalDist
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from robuststance.core import Answer, Kind, SearchEnd, Status, labels_in
from robuststance.criterion import OF_A_SEARCH, Criterion, Outcome, variant_outcome
from robuststance.results.stats.clusters import Clusters
from robuststance.spec import AttackSpec

Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]

LEVEL = 0.95
Z = NormalDist().inv_cdf((1 + LEVEL) / 2)
ABSENT = -1
STATUSES: dict[str, int] = {name: code for code, name in enumerate(get_args(Status))}
SEARCH_OUTCOMES: dict[str, int] = {name: code for code, name in enumerate(get_args(SearchEnd))}
_OUTCOMES: dict[str, int] = {name: code for code, name in enumerate(get_args(Outcome))}


_SMALL = "status", "cut", "unread", "pushed_out"


def _record(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int8 if name in _SMALL else np.intc) for name in names])


_LINE = "example", "draw", "expected", "prediction", "group", *_SMALL
LINE = _record(*_LINE)
SEARCH_LINE = _record(*_LINE, "outcome", "queries", "found_at", "words")
EXAMPLE = _record("id", "gold", "clean", "repeat", "words", "spared", "truncated")
"""`--only` spares the examples of other labels."""


@cache
def _outcome_table(kind: Kind) -> list[int]:
    """For each case of `variant_outcome`, in the order of its arguments."""
    cases = product(get_args(Status), (False, True), (False, True), (False, True))
    return [_OUTCOMES[variant_outcome(kind, *case)] for case in cases]


@dataclass(frozen=True)
class Grouping:
    """A value for each example, as an index into `names`."""

    names: Sequence[str]
    codes: Ints


@dataclass(frozen=True)
class Outcomes:
    """The arrays hold indices into `answers`. Without labels, `gold` is the clean answer."""

    answers: Sequence[Answer]
    classes: Sequence[str]
    """The labels that are expected somewhere. Single labels open `answers` in this order."""
    examples: NDArray[np.void]
    lines: dict[str, NDArray[np.void]]
    """Each attack's, in order of example and draw; `example` is a position in `examples`."""
    attacks: Mapping[str, AttackSpec]
    clusters: Clusters
    target: Grouping | None = None
    by: dict[str, Grouping] = field(default_factory=dict)
    groups_put_in: Sequence[str] = ("",)
    """The names behind a line's `group`; the first is that of a line with none."""
    criterion: Criterion = field(default_factory=Criterion)
    z: float = Z
    """How many standard errors an interval reaches; more where a run could stop early."""

    @property
    def labelled(self) -> bool:
        return self.criterion.labelled

    @property
    def has_confusions(self) -> bool:
        return self.labelled and self.members is None

    @cached_property
    def members(self) -> Flags | None:
        """For multi-label rows, whether each answer holds each class."""
        if all(isinstance(answer, str) for answer in self.answers):
            return None
        rows = [[label in labels_in(one) for label in self.classes] for one in (*self.answers, ())]
        return np.array(rows, bool)

    @cached_property
    def right(self) -> Flags:
        return np.asarray(self.examples["gold"] == self.examples["clean"])

    @cached_property
    def catches(self) -> Flags:
        """Whether each answer is a positive one."""
        return self._of_answers(self.criterion.is_positive)

    @property
    def aimed(self) -> Flags:
        return np.asarray(self.examples["spared"] == 0)

    @cached_property
    def counts(self) -> dict[str, int]:
        """The rows of each label."""
        found: Counter[str] = Counter()
        for answer, rows in zip(self.answers, np.bincount(self.examples["gold"]), strict=False):
            found.update(dict.fromkeys(labels_in(answer), int(rows)))
        return dict(sorted((+found).items()))

    @property
    def by_label(self) -> Grouping:
        return Grouping([str(answer) for answer in self.answers], self.examples["gold"])

    def ended(self, attack: str, *outcomes: Outcome) -> Flags:
        """Which of an attack's lines had one of these outcomes, as the criterion defines them."""
        wanted = np.zeros(len(_OUTCOMES), bool)
        wanted[[_OUTCOMES[outcome] for outcome in outcomes]] = True
        spec, lines = self.attacks[attack], self.lines[attack]
        if spec.search:
            of_ends = [_OUTCOMES[OF_A_SEARCH[end]] for end in get_args(SearchEnd)]
            return np.asarray(wanted[of_ends][lines["outcome"]])
        is_right = lines["expected"] == lines["prediction"]
        case = 4 * lines["status"] + 2 * self.right[lines["example"]] + is_right
        return np.asarray(wanted[_outcome_table(spec.kind)][2 * case + lines["unread"]])

    def code(self, label: str | None) -> int:
        """A code that nothing has, where the label never occurs."""
        return self.answers.index(label) if label in self.answers else len(self.answers)

    def subset(self, chosen: Flags) -> Outcomes:
        position = np.cumsum(chosen) - 1
        lines = {name: every[chosen[every["example"]]] for name, every in self.lines.items()}
        for kept in lines.values():
            kept["example"] = position[kept["example"]]
        return replace(
            self,
            examples=self.examples[chosen],
            lines=lines,
            clusters=self.clusters.subset(chosen),
            target=None,
            by={},
        )

    def of_label(self, label: str) -> Outcomes:
        """Multi-label rows as the one decision whether to give this label."""
        given = self.has_label(label).astype(np.intc)
        criterion = replace(self.criterion, positive=(label,))
        found = replace(self.recoded([(), (label,)], given), classes=[label], criterion=criterion)
        for name, lines in found.lines.items():
            if self.attacks[name].search:
                is_right = lines["expected"] == lines["prediction"]
                elsewhere = (lines["outcome"] == SEARCH_OUTCOMES["fooled"]) & is_right
                lines["outcome"][elsewhere] = SEARCH_OUTCOMES["held"]
        return found

    def recoded(self, answers: Sequence[Answer], codes: Ints, *, copy: bool = True) -> Outcomes:
        """`codes` gives the place in `answers` of each of the present answers."""
        codes = np.append(codes[: len(self.answers)], ABSENT)
        examples = self.examples.copy()
        lines = {name: every.copy() if copy else every for name, every in self.lines.items()}
        for key in "gold", "clean", "repeat":
            examples[key] = codes[examples[key]]
        for every in lines.values():
            for key in "expected", "prediction":
                every[key] = codes[every[key]]
        return replace(self, answers=answers, examples=examples, lines=lines)

    def has_label(self, label: str) -> Flags:
        """Whether each answer holds it."""
        return self._of_answers(lambda answer: label in labels_in(answer))

    def _of_answers(self, holds: Callable[[Answer], bool]) -> Flags:
        """The last entry stands for `ABSENT`."""
        return np.array([*map(holds, self.answers), False])
