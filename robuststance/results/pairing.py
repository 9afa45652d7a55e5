"""Pairing runs' rows by their content, so that a test set may grow, shrink or be reordered."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any, cast

from robuststance.core import Dataset, Row, as_answer
from robuststance.results.run import Run
from robuststance.results.schema import RunRecord
from robuststance.results.stats.recording import variant_digest

ENOUGH_SHARED = 30
_ANSWERS = "label", "expected", "clean_prediction", "prediction", "repeat_prediction"
Key = tuple[bytes, int]


class Unpaired(Exception):
    """Runs that put their models to different tests. The message completes "it was made on"."""

    def __init__(self, reason: str, position: int = 1) -> None:
        super().__init__(reason)
        self.position = position


def paired(runs: Sequence[Run]) -> list[Run]:
    """Each run on the rows that all share, with the same variants, under the first run's ids."""
    runs = [runs[0], *(_with_labels_of(runs[0], run) for run in runs[1:])]
    first, *others = summaries = [run.record for run in runs]
    for position, other in enumerate(others, 1):
        if reason := _other_test(other, first):
            raise Unpaired(reason, position)
    if len({summary["fingerprints"]["data"] for summary in summaries}) == 1:
        return list(runs)
    ids = [_ids(run, with_variants=True) for run in runs]
    shared = set(ids[0])
    for position, other in enumerate(others, 1):
        shared &= ids[position].keys()
        sizes = other["data"]["rows"], first["data"]["rows"]
        if not _enough(len(shared), *sizes):
            same_rows = _ids(runs[0]).keys() & _ids(runs[position]).keys()
            reason = _other_data(other, first["data"]["name"], sizes[1], len(same_rows))
            variants = f"other variants: only {len(shared):,} rows have the same in both runs"
            raise Unpaired(reason or variants, position)
    fingerprint = hashlib.sha256(repr(sorted(shared)).encode()).hexdigest()
    return [
        run.derived(_renumbered(run, {own[key]: ids[0][key] for key in shared}), data=fingerprint)
        for run, own in zip(runs, ids, strict=True)
    ]


def _with_labels_of(reference: Run, run: Run) -> Run:
    """Where one run has the numbers of the classes that the other names."""
    ours, theirs = run.outcomes.counts, reference.outcomes.counts
    numbered = [all(label.lstrip("-").isdigit() for label in labels) for labels in (ours, theirs)]
    if sum(numbered) != 1 or not all(r.outcomes.has_confusions for r in (run, reference)):
        return run
    own, wanted = _labels(run), _labels(reference)
    pairs = {(own[key], wanted[key]) for key in own.keys() & wanted.keys()}
    names = dict(pairs)
    if not len(pairs) == len(names) == len({*names.values()}):
        return run

    def renamed(row: Any) -> Any:
        return row | {key: names[row[key]] for key in _ANSWERS if row.get(key) in names}

    criterion = run.outcomes.criterion
    criterion = replace(criterion, positive=tuple(names.get(x, x) for x in criterion.positive))
    return run.derived(map(renamed, run.iter_rows()), replace(run.spec, criterion=criterion))


def _labels(run: Run) -> dict[Key, str]:
    rows = [next(lines) for _, lines in groupby(run.iter_rows(), itemgetter("id"))]
    keys = _numbered(_content(row["text"], row["target"], row["second"], "") for row in rows)
    return dict(zip(keys, (str(row["label"]) for row in rows), strict=True))


def other_data(run: Run, dataset: Dataset) -> str | None:
    """Why `run` shares too few rows with this data, if it does."""
    summary = run.record
    if summary["fingerprints"]["data"] == dataset.fingerprint:
        return None
    contents = (_content(e.text, e.target, e.second, e.label) for e in dataset.examples)
    shared = _ids(run).keys() & set(_numbered(contents))
    return _other_data(summary, dataset.name, len(dataset.examples), len(shared))


def other_attacks(run: RunRecord, names: Collection[str]) -> str | None:
    if sorted(names) == sorted(run["attacks"]):
        return None
    own, wanted = (", ".join(sorted(each)) for each in (run["attacks"], names))
    return f"other attacks: {own} rather than {wanted}"


def _enough(shared: int, *sizes: int) -> bool:
    return 2 * shared >= min(sizes) and (shared >= ENOUGH_SHARED or 2 * shared >= max(sizes))


def _other_data(run: RunRecord, name: str, rows: int, shared: int) -> str | None:
    data = run["data"]
    if _enough(shared, data["rows"], rows):
        return None
    return (
        f"other data: only {shared:,} of its {data['rows']:,} rows of {data['name']} have the "
        f"text, target and label of one of the {rows:,} rows of {name}"
    )


def _other_test(run: RunRecord, reference: RunRecord) -> str | None:
    if reason := other_attacks(run, reference["attacks"]):
        return reason
    same_data = run["fingerprints"]["data"] == reference["fingerprints"]["data"]

    def test(summary: RunRecord, name: str) -> tuple[object, ...]:
        attack, variants = summary["settings"].attacks[name], summary["fingerprints"]["variants"]
        return attack.kind, attack.search, same_data and variants.get(name)

    changed = [name for name in run["attacks"] if test(run, name) != test(reference, name)]
    return f"other variants or budgets of {', '.join(changed)}" if changed else None


def _ids(run: Run, *, with_variants: bool = False) -> dict[Key, int]:
    attacks, ids, contents = run.outcomes.attacks, [], []
    for number, group in groupby(run.iter_rows(), itemgetter("id")):
        row, *_ = rows = list(group)
        made = (line for line in rows if with_variants and line["status"] != "not_applicable")
        variants = sum(
            variant_digest(r, r["attack"]) for r in made if not attacks[r["attack"]].search
        )
        ids.append(number)
        contents.append(_content(row["text"], row["target"], row["second"], row["label"], variants))
    return dict(zip(_numbered(contents), ids, strict=True))


def _content(
    text: str, target: str | None, second: str | None, label: object, variants: int = 0
) -> bytes:
    content = ascii((text, target, second, as_answer(label), variants))
    return hashlib.blake2b(content.encode(), digest_size=16).digest()


def _numbered(contents: Iterable[bytes]) -> Iterator[Key]:
    """The second copy of a row pairs with the second."""
    seen: Counter[bytes] = Counter()
    for content in contents:
        seen[content] += 1
        yield content, seen[content]


def _renumbered(run: Run, ids: dict[int, int]) -> Iterator[Row]:
    return (cast(Row, {**row, "id": ids[row["id"]]}) for row in run.iter_rows() if row["id"] in ids)
