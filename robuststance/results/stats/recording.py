"""From a run's rows to its `Outcomes`."""

from __future__ import annotations

import hashlib
from array import array
from dataclasses import replace
from struct import Struct
from typing import Any

import numpy as np

from robuststance.core import Row, as_answer, labels_in
from robuststance.results.stats.clusters import ClusterRecorder
from robuststance.results.stats.outcomes import (
    ABSENT,
    EXAMPLE,
    LINE,
    SEARCH_LINE,
    SEARCH_OUTCOMES,
    STATUSES,
    Grouping,
    Outcomes,
    Z,
)
from robuststance.spec import RunSpec


def _packer(record: np.dtype[np.void]) -> Struct:
    return Struct("=" + "".join(record[name].char for name in record.names or ()))


_LINE, _SEARCH_LINE = _packer(LINE), _packer(SEARCH_LINE)


class _Codes(dict[Any, int]):
    def __missing__(self, name: Any) -> int:
        code = self[name] = len(self)
        return code


class _GroupRecorder:
    def __init__(self) -> None:
        self._names = _Codes()
        self._codes = array("i")

    def add(self, name: str) -> None:
        self._codes.append(self._names[name])

    def grouping(self) -> Grouping:
        return Grouping(list(self._names), np.array(self._codes, np.intc))


class OutcomeRecorder:
    """Takes rows example by example, and keeps a few bytes of each."""

    def __init__(self, spec: RunSpec) -> None:
        self._attacks, self._criterion = spec.attacks, spec.criterion
        self._z = spec.interval_z or Z
        self._groups_put_in = _Codes({"": 0})
        self._answers = _Codes()
        self._examples = array("i")
        self._lines = {name: bytearray() for name in self._attacks}
        self._digests = dict.fromkeys(self._attacks, 0)
        self._clusters = ClusterRecorder()
        self._target = _GroupRecorder()
        self._by = {key: _GroupRecorder() for key in spec.by}
        self._last_id: int | None = None
        self._position = self._gold = -1

    def add(self, row: Row) -> None:
        if row["id"] != self._last_id:
            self._add_example(row)
        # A spared row has variants if they were replayed, or made before its answer was known.
        name, spared = row["attack"], row.get("spared")
        line = [
            self._position,
            row["draw"],
            self._code(row["expected"]) if row["expected"] else self._gold,
            ABSENT if spared else self._code(row.get("prediction")),
            self._groups_put_in[row.get("group", "")],
            STATUSES["not_applicable" if spared else row["status"]],
            not spared and row.get("truncated", False),
            not spared and row.get("unread", False),
            row.get("cause") == "truncation",
        ]
        if self._attacks[name].search:
            found = row["search"]
            outcome = SEARCH_OUTCOMES[found["outcome"]]
            line += outcome, found["queries"], found["found_at"] or 0, found["words"] or 0
            self._lines[name] += _SEARCH_LINE.pack(*line)
            return
        self._lines[name] += _LINE.pack(*line)
        if row["status"] != "not_applicable":
            self._digests[name] += variant_digest(row, row["id"])

    def _code(self, answer: Any) -> int:
        return ABSENT if answer is None else self._answers[as_answer(answer)]

    def _add_example(self, row: Row) -> None:
        self._last_id = row["id"]
        self._position += 1
        clean = self._code(row["clean_prediction"])
        self._gold = self._code(self._criterion.gold(row["label"], row["clean_prediction"]))
        spared = row.get("spared", False)
        words = len(row["text"].split()) + len((row["second"] or "").split())
        repeat = self._code(row.get("repeat_prediction"))
        truncated = row.get("clean_truncated", False)
        self._examples.extend((row["id"], self._gold, clean, repeat, words, spared, truncated))
        self._clusters.add(row)
        self._target.add(row["target"] or "")
        for key, recorder in self._by.items():
            recorder.add(row["meta"].get(key, ""))

    def variant_fingerprints(self) -> dict[str, str]:
        """Searches have none: their variants depend on the model."""
        return {
            name: f"{digest % 2**128:032x}"
            for name, digest in self._digests.items()
            if not self._attacks[name].search
        }

    def outcomes(self, *, final: bool = False) -> Outcomes:
        """Of the rows so far. `final` frees them here, and so halves the memory that is needed."""
        examples = np.frombuffer(self._examples.tobytes(), EXAMPLE)
        lines = {}
        for name in self._attacks:
            recorded = self._lines.pop(name) if final else self._lines[name]
            every = np.frombuffer(recorded, SEARCH_LINE if self._attacks[name].search else LINE)
            lines[name] = every[np.lexsort((every["draw"], every["example"]))]
        seen, target = list(self._answers), self._target.grouping()
        found = Outcomes(
            seen,
            (),
            examples,
            lines,
            self._attacks,
            self._clusters.clusters(),
            target if any(target.names) else None,
            {key: recorder.grouping() for key, recorder in self._by.items()},
            list(self._groups_put_in),
            self._criterion,
            self._z,
        )
        # Sorted codes are the same in any two runs on these variants, whatever each answered.
        wanted = [examples["gold"], *(every["expected"] for every in lines.values())]
        expected = {seen[code] for codes in wanted for code in np.flatnonzero(np.bincount(codes))}
        answers = sorted(seen, key=lambda answer: (answer not in expected, [*labels_in(answer)]))
        place = {answer: code for code, answer in enumerate(answers)}
        classes = sorted({label for answer in expected for label in labels_in(answer)})
        recoded = found.recoded(answers, np.array([place[answer] for answer in seen]), copy=False)
        return replace(recoded, classes=classes)


def variant_digest(row: Row, place: object = "") -> int:
    """Summed over rows, so that their order does not matter."""
    second = row["second"] if row["variant_second"] is None else row["variant_second"]
    scored = row.get("prediction") is not None
    expected = as_answer(row["expected"] or row["label"])
    fields = f"{place} {row['draw']} {row['status']} {scored}\0{expected}"
    content = f"{fields}\0{row['variant']}\0{second}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=16).digest())
