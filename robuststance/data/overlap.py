"""How much of a test set was seen in training."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace

from robuststance.core import Dataset, Example


def text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _keys(example: Example) -> list[str]:
    return [text_key(text) for text in (example.text, example.second) if text is not None]


def _verdicts(test: Dataset, train: Dataset) -> Iterator[str]:
    known = {key for example in train.examples for key in _keys(example)}
    for example in test.examples:
        found = [key in known for key in _keys(example)]
        yield "seen" if all(found) else "partly seen" if any(found) else "unseen"


def count_seen(test: Dataset, train: Dataset) -> int:
    """The test rows whose text, or both of whose texts, occur anywhere in `train`."""
    return sum(verdict == "seen" for verdict in _verdicts(test, train))


def mark_seen(test: Dataset, train: Dataset) -> Dataset:
    """Adds `meta["seen"]`: "seen", "unseen" or, for a pair with one known text, "partly seen"."""
    shared: dict[tuple[int, str], Mapping[str, str]] = {}
    examples = []
    for example, verdict in zip(test.examples, _verdicts(test, train), strict=True):
        meta = shared.setdefault((id(example.meta), verdict), {**example.meta, "seen": verdict})
        examples.append(replace(example, meta=meta))
    return replace(test, examples=examples)
