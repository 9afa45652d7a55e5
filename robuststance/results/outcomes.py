"""A run's rows as compact arrays, without their texts: all that the figures need."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robuststance.core import AttackSettings, Row
from robuststance.results.clusters import ClusterRecorder, Clusters

Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]

ABSENT = -1
STATUSES = {"valid": 0, "rejected": 1, "not_applicable": 2}
SEARCH_OUTCOMES = {"fooled": 0, "held": 1, "no_moves": 2, "already_wrong": 3}

LINE = np.dtype(
    [(name, np.intc) for name in ("example", "draw", "status", "expected", "prediction", "cut")]
)
SEARCH_LINE = np.dtype(
    LINE.descr + [(name, np.intc) for name in ("outcome", "queries", "found_at", "words")]
)
EXAMPLE = np.dtype([(name, np.intc) for name in ("id", "gold", "clean", "repeat", "words")])


@dataclass(frozen=True)
class Column:
    """A value for each example, as an index into `names`."""

    names: Sequence[str]
    codes: Ints


@dataclass(frozen=True)
class Outcomes:
    """Labels are indices into `labels`, whose first `classes` are each expected somewhere."""

    labels: list[str]
    classes: int
    examples: NDArray[np.void]
    lines: dict[str, NDArray[np.void]]
    """Each attack's, in order of example and draw; `example` is a position in `examples`."""
    attacks: Mapping[str, AttackSettings]
    clusters: Clusters
    target: Column | None
    by: dict[str, Column]

    @property
    def right(self) -> Flags:
        return np.asarray(self.examples["gold"] == self.examples["clean"])

    def code(self, label: str | None) -> int:
        """A code that nothing has, where the label never occurs."""
        return self.labels.index(label) if label in self.labels else len(self.labels)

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


class _Codes(dict[str, int]):
    def __missing__(self, name: str) -> int:
        code = self[name] = len(self)
        return code


class _ColumnRecorder:
    def __init__(self) -> None:
        self._names = _Codes()
        self._codes = array("i")

    def add(self, name: str) -> None:
        self._codes.append(self._names[name])

    def column(self) -> Column:
        return Column(list(self._names), np.frombuffer(self._codes, np.intc))


class OutcomeRecorder:
    """Takes rows example by example, and keeps a few bytes of each."""

    def __init__(self, attacks: Mapping[str, AttackSettings], by: Iterable[str]) -> None:
        self._attacks = attacks
        self._labels = _Codes()
        self._examples = array("i")
        self._lines = {name: array("i") for name in attacks}
        self._digests = dict.fromkeys(attacks, 0)
        self._clusters = ClusterRecorder()
        self._target = _ColumnRecorder()
        self._by = {key: _ColumnRecorder() for key in by}
        self._last_id: int | None = None
        self._position = -1

    def add(self, row: Row) -> None:
        if row["id"] != self._last_id:
            self._add_example(row)
        name, prediction = row["attack"], row.get("prediction")
        line = [
            self._position,
            row["draw"],
            STATUSES[row["status"]],
            self._labels[row["expected"] or row["label"]],
            ABSENT if prediction is None else self._labels[prediction],
            row.get("truncated", False),
        ]
        if self._attacks[name]["search"]:
            found = row["search"]
            outcome = SEARCH_OUTCOMES[found["outcome"]]
            line += outcome, found["queries"], found["found_at"] or 0, found["words"] or 0
        elif row["status"] != "not_applicable":
            self._digests[name] += _variant_digest(row)
        self._lines[name].extend(line)

    def _add_example(self, row: Row) -> None:
        self._last_id = row["id"]
        self._position += 1
        repeat = row.get("repeat_prediction")
        self._examples.extend(
            (
                row["id"],
                self._labels[row["label"]],
                self._labels[row["clean_prediction"]],
                ABSENT if repeat is None else self._labels[repeat],
                len(row["text"].split()) + len((row["second"] or "").split()),
            )
        )
        self._clusters.add(row)
        self._target.add(row["target"] or "")
        for key, column in self._by.items():
            column.add(row["meta"].get(key, ""))

    def variant_fingerprints(self) -> dict[str, str]:
        """Searches have none: their variants depend on the model."""
        return {
            name: f"{digest % 2**128:032x}"
            for name, digest in self._digests.items()
            if not self._attacks[name]["search"]
        }

    def outcomes(self) -> Outcomes:
        examples = np.frombuffer(self._examples, EXAMPLE).copy()
        lines = {}
        for name, recorded in self._lines.items():
            every = np.frombuffer(recorded, SEARCH_LINE if self._attacks[name]["search"] else LINE)
            lines[name] = every[np.lexsort((every["draw"], every["example"]))]

        # Sorted codes are the same in any two runs on these variants, whatever each answered.
        seen = list(self._labels)
        answers = [examples["gold"], *(every["expected"] for every in lines.values())]
        classes = {seen[code] for codes in answers for code in np.flatnonzero(np.bincount(codes))}
        labels = sorted(seen, key=lambda label: (label not in classes, label))
        place = {label: code for code, label in enumerate(labels)}
        recode = np.array([*(place[label] for label in seen), ABSENT], np.intc)
        for field in ("gold", "clean", "repeat"):
            examples[field] = recode[examples[field]]
        for every in lines.values():
            for field in ("expected", "prediction"):
                every[field] = recode[every[field]]

        target = self._target.column()
        return Outcomes(
            labels,
            len(classes),
            examples,
            lines,
            self._attacks,
            self._clusters.clusters(),
            target if any(target.names) else None,
            {key: column.column() for key, column in self._by.items()},
        )


def _variant_digest(row: Row) -> int:
    """Summed over an attack's rows, so that their order does not matter."""
    second = row["second"] if row["variant_second"] is None else row["variant_second"]
    expected = row["expected"] or row["label"]
    scored = row.get("prediction") is not None
    fields = f"{row['id']} {row['draw']} {row['status']} {scored}\0{expected}"
    content = f"{fields}\0{row['variant']}\0{second}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=16).digest())
