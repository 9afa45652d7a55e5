"""Train, dev and test pairs for same side stance classification."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal, TypedDict

from robuststance.core import Dataset, Example, InputError
from robuststance.data.files.writing import write_records
from robuststance.data.pairs.arguments import read_arguments, read_debates
from robuststance.data.pairs.debates import Pair, from_arguments, from_pairs
from robuststance.data.pairs.overlap import count_seen, text_keys
from robuststance.data.pairs.splits import SPLITS, SplitSettings
from robuststance.data.wording import listing
from robuststance.files import StrPath, atomic_text

log = logging.getLogger("robuststance")

PARTS = ("train", "dev", "test")
_COLUMNS = {
    "text": "argument1",
    "second": "argument2",
    "label": "is_same_side",
    "topic": "topic",
    "debate": "debate",
}


class PartStatistics(TypedDict):
    cases: int
    same_side: float
    unique_arguments: int
    debates: int
    topics: int
    overlap: float | None
    """The share of pairs whose arguments both occur in train; None for train itself."""


@dataclass(frozen=True)
class PairSplit:
    """Pairs labelled `True` (same side) or `False`, with `debate` and `topic` in their `meta`."""

    train: Dataset
    dev: Dataset
    test: Dataset

    @property
    def parts(self) -> dict[str, Dataset]:
        return dict(zip(PARTS, (self.train, self.dev, self.test), strict=True))

    def statistics(self) -> dict[str, PartStatistics]:
        statistics: dict[str, PartStatistics] = {}
        for name, part in self.parts.items():
            cases = len(part.examples)
            statistics[name] = {
                "cases": cases,
                "same_side": part.labels.get("True", 0) / cases,
                "unique_arguments": len(text_keys(part)),
                "debates": len({row.meta["debate"] for row in part.examples}),
                "topics": len({row.meta["topic"] for row in part.examples}),
                "overlap": None if name == "train" else count_seen(part, self.train) / cases,
            }
        return statistics

    def save(self, folder: StrPath, format: Literal["csv", "jsonl"] = "csv") -> None:
        """Writes train.csv, dev.csv and test.csv; none is replaced until all are written."""
        with ExitStack() as files:
            for name, part in self.parts.items():
                stream = files.enter_context(atomic_text(path := Path(folder, f"{name}.{format}")))
                rows = (
                    (row.text, row.second, row.label, row.meta["topic"], row.meta["debate"])
                    for row in part.examples
                )
                records = (dict(zip(_COLUMNS.values(), row, strict=True)) for row in rows)
                write_records(stream, path, records, "Give --format jsonl instead.")
                stream.flush()


def make_pairs(
    arguments: object,
    split: str = "disjoint-within",
    *,
    seed: int = 0,
    max_pairs: int = 1000,
    test_share: float = 0.1,
    **columns: str | int | None,
) -> PairSplit:
    """Pairs the arguments of each debate, and divides the pairs by `split`.

    `arguments` is a table of arguments, or of pairs to divide anew, in any form that `evaluate`
    reads. `columns` name its `debate`, `topic`, `text`, `second` and `stance`, where they are not
    found. A debate gives at most `max_pairs` pairs to a part. Dev is as large as test.
    """
    if split not in SPLITS:
        raise InputError(f"There is no split {split!r}. Choose one of {listing(SPLITS)}.")
    if max_pairs < 1:
        raise InputError(f"--max-pairs must be at least 1, not {max_pairs}.")
    if not 0 < test_share < 0.5:
        raise InputError(f"--test-share must lie between 0 and 0.5, not {test_share}.")
    table = read_debates(arguments, **columns)
    debates = from_pairs(table) if table.shape == "pair" else from_arguments(read_arguments(table))
    if not debates:
        raise InputError(
            f"In {table.name}, no debate has two different arguments. Name the column that groups "
            "them with --debate."
        )
    if capped := sum(debate.size > max_pairs for debate in debates):
        log.info(
            "%d of %d debates have more than %d pairs and are sampled; --max-pairs sets that.",
            capped,
            len(debates),
            max_pairs,
        )
    parts = SPLITS[split](debates, SplitSettings(Random(seed), max_pairs, test_share))
    for name in PARTS:
        if not parts[name]:
            raise InputError(
                f"The {split} split of {table.name} leaves no pair for {name}: there are too few "
                "different arguments. Add more, or choose another --split."
            )
        if len({pair.same for pair in parts[name]}) == 1:
            log.warning("All %s pairs have the same label.", name)
    return PairSplit(*(_as_dataset(f"{name} pairs", parts[name]) for name in PARTS))


def _as_dataset(name: str, pairs: Sequence[Pair]) -> Dataset:
    debates = {pair.debate for pair in pairs}
    metas = {debate: {"debate": debate.name, "topic": debate.topic} for debate in debates}
    examples = [
        Example(index, debate.texts[first], str(same), None, debate.texts[second], metas[debate])
        for index, (debate, first, second, same) in enumerate(pairs)
    ]
    return Dataset(name, examples, _COLUMNS)
