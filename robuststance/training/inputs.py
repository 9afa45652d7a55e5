"""Reading and checking the training, dev and test sets, before any model is loaded."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from robuststance.core import Dataset, Example, InputError, ModelInput, Shape, model_input
from robuststance.data import read_dataset
from robuststance.data.labels import match_labels
from robuststance.data.overlap import count_seen, text_key
from robuststance.data.wording import listing

log = logging.getLogger("robuststance")


@dataclass(frozen=True)
class Splits:
    """The sets by name (train, and dev and test if given), labelled with the model's names."""

    sets: Mapping[str, Dataset]
    shape: Shape

    @property
    def labels(self) -> list[str]:
        return list(self.sets["train"].labels)

    def inputs(self, name: str) -> list[ModelInput]:
        rows = self.sets[name].examples
        return [model_input(self.shape, row.text, row.target, row.second) for row in rows]


def read_sets(
    sources: Mapping[str, Any],
    columns: Mapping[str, Any],
    topic: str | None = None,
    topic_column: str | None = None,
) -> dict[str, Dataset]:
    """Reads the sources that are not None, and keeps the rows of `topic`."""
    if topic_column and topic is None:
        raise InputError("--topic-column needs --topic, the value to keep.")
    keep = (topic_column,) if topic_column else ()
    sets = {
        name: read_dataset(source, keep=keep, **columns)
        for name, source in sources.items()
        if source is not None
    }
    if topic is None:
        return sets
    return {name: _of_topic(data, topic, topic_column) for name, data in sets.items()}


def make_splits(sets: Mapping[str, Dataset], names: Mapping[str, str], shape: Shape) -> Splits:
    """`names` maps labels of the training set to the names that the model is to have for them."""
    train = sets["train"]
    if unknown := [label for label in names if label not in train.labels]:
        raise InputError(
            f"--labels names '{unknown[0]}', but {train.name} has {listing(train.labels)}."
        )
    names = {label: names.get(label, label) for label in train.labels}
    labels = sorted(set(names.values()))
    if len(labels) < 2:
        raise InputError(f"{train.name} has one class, '{labels[0]}'. Training needs two or more.")
    if len(labels) == len(train.examples) > 2:
        raise InputError(
            f"Every row of {train.name} has another label. Name the label column with --label."
        )
    renamed = {}
    for name, data in sets.items():
        _check_shape(data, shape)
        known = {label: names[label] for label in data.labels if label in names}
        to_model = match_labels(data, labels, known).to_model
        rows = [replace(row, label=to_model[row.label]) for row in data.examples]
        renamed[name] = replace(data, examples=rows)
        if name != "train" and (seen := count_seen(data, train)):
            log.warning(
                "%d of the %d %s rows have a text that is also in the training set.",
                *(seen, len(rows), name),
            )
    return Splits(renamed, shape)


def _check_shape(data: Dataset, shape: Shape) -> None:
    if shape == "target" and data.shape != "target":
        raise InputError(
            f"The training set has a target and {data.name} has none. "
            "Give one with --target-text, or train without it: --no-target."
        )
    if (shape == "pair") != (data.shape == "pair"):
        raise InputError(
            f"{data.name} has no second text. Name the two columns with --text and --second."
            if shape == "pair"
            else f"{data.name} holds pairs of texts, and the training set does not."
        )


def _of_topic(data: Dataset, topic: str, column: str | None) -> Dataset:
    if column is None and data.shape != "target":
        raise InputError(
            f"{data.name} has no target to find '{topic}' in. Name a column with --topic-column."
        )

    def topic_of(row: Example) -> str:
        return row.meta[column] if column else row.target or ""

    rows = [row for row in data.examples if text_key(topic_of(row)) == text_key(topic)]
    if not rows:
        found = listing(sorted({topic_of(row) for row in data.examples}))
        raise InputError(f"{data.name} has no row on the topic '{topic}'. It has: {found}.")
    return replace(data, examples=rows)
