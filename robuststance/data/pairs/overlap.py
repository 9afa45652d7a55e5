"""How much of a test set was seen in training."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace

from robuststance.core import Dataset, Example


def text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _texts(example: Example) -> tuple[str, ...]:
    return (example.text,) if example.second is None else (example.text, example.second)


def _keys_by_text(dataset: Dataset) -> dict[str, str]:
    texts = {text for example in dataset.examples for text in _texts(example)}
    return {text: text_key(text) for text in texts}


def text_keys(dataset: Dataset) -> set[str]:
    """The distinct texts, both of a pair included."""
    return set(_keys_by_text(dataset).values())


def _verdicts(test: Dataset, train: Dataset) -> Iterator[str]:
    known, keys = text_keys(train), _keys_by_text(test)
    for example in test.examples:
        found = [keys[text] in known for text in _texts(example)]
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
