"""Reading and checking the training, dev and test sets, before any model is loaded."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from robuststance.core import (
    Answer,
    Dataset,
    Example,
    InputError,
    ModelInput,
    Shape,
    labels_in,
    model_input,
)
from robuststance.data import read_dataset
from robuststance.data.labels import LabelMap, match_labels
from robuststance.data.pairs.overlap import count_seen, text_key
from robuststance.data.wording import listing
from robuststance.plan.options import ColumnOptions

log = logging.getLogger("robuststance")


@dataclass(frozen=True)
class Splits:
    """The sets by name (train, and dev and test if given), labelled with the model's names."""

    sets: Mapping[str, Dataset]
    shape: Shape
    labels: Sequence[str]
    """The model's. A set may lack some."""
    multi_label: bool = False
    symmetric: bool = False
    """The order of a pair's two texts does not matter."""

    def inputs(self, name: str) -> list[ModelInput]:
        """An input for each row and then, if symmetric, one for each in the other order."""
        rows = self.sets[name].examples
        inputs = [model_input(self.shape, row.text, row.target, row.second) for row in rows]
        if self.symmetric:
            inputs += [(row.second or "", row.text) for row in rows]
        return inputs


def read_sets(
    sources: Mapping[str, Any],
    options: ColumnOptions,
    topic: str | None = None,
    topic_column: str | None = None,
) -> dict[str, Dataset]:
    """Reads the sources that are not None, and keeps the rows of `topic`."""
    if topic_column and topic is None:
        raise InputError("--topic-column needs --topic, the value to keep.")
    keep = (topic_column,) if topic_column else ()
    sets = {
        name: read_dataset(source, keep=keep, **options.columns)
        for name, source in sources.items()
        if source is not None
    }
    if topic is None:
        return sets
    return {name: _of_topic(data, topic, topic_column) for name, data in sets.items()}


def sample(data: Dataset, rows: int | None, seed: int) -> Dataset:
    """At random, since a file's first rows tend to share a target or a label."""
    if rows is None or rows >= len(data.examples):
        return data
    drawn = Random(seed).sample(data.examples, rows)
    return replace(data, examples=sorted(drawn, key=lambda example: example.id))


def make_splits(sets: Mapping[str, Dataset], names: Mapping[str, str], shape: Shape) -> Splits:
    """`names` maps labels of the training set to the names that the model is to have for them."""
    train = sets["train"]
    if unknown := [label for label in names if label not in train.labels]:
        raise InputError(
            f"--labels names '{unknown[0]}', but {train.name} has {listing(train.labels)}."
        )
    names = {label: names.get(label, label) for label in train.labels}
    labels = sorted(set(names.values()))
    if len(labels) < 2 and not train.multi_label:
        raise InputError(f"{train.name} has one class, '{labels[0]}'. Training needs two or more.")
    if len(labels) == len(train.examples) > 2 and not train.multi_label:
        raise InputError(
            f"Every row of {train.name} has another label. Name the label column with --label."
        )
    renamed = {}
    for name, data in sets.items():
        _check_shape(data, shape)
        if data.multi_label != train.multi_label:
            raise InputError(
                f"Only one of {train.name} and {data.name} has rows with several labels. "
                "Read both that way with --multi-label."
            )
        known = {label: names[label] for label in data.labels if label in names}
        renamed[name] = in_model_labels(data, match_labels(data, labels, known))
        if name != "train":
            warn_of_overlap(name, data, train)
    return Splits(renamed, shape, labels, train.multi_label)


def model_answer(label: Answer, labels: LabelMap) -> Answer:
    if not labels.multi_label:
        return labels.to_model.get(str(label), label)
    # Beside a multi-label model, a class such as `clean` stands for no label.
    return tuple(sorted(labels.to_model[x] for x in labels_in(label) if x in labels.to_model))


def in_model_labels(data: Dataset, labels: LabelMap) -> Dataset:
    rows = [replace(row, label=model_answer(row.label, labels)) for row in data.examples]
    return replace(data, examples=rows)


def warn_of_overlap(name: str, data: Dataset, train: Dataset) -> None:
    if seen := count_seen(data, train):
        log.warning(
            "%d of the %d %s rows have a text that is also in the training set.",
            *(seen, len(data.examples), name),
        )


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
