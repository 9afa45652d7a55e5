"""The rows that a run tests, and what the model is given of each."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from robuststance.core import Dataset, InputError, ModelInfo, Shape
from robuststance.data import read_dataset
from robuststance.data.pairs.arguments import is_argument_table, read_arguments
from robuststance.data.pairs.overlap import count_seen, mark_seen
from robuststance.plan.options import AttackOptions, DataOptions, listed

log = logging.getLogger("robuststance")


@dataclass(frozen=True)
class TestSet:
    dataset: Dataset
    by: Sequence[str]
    generated: bool = False
    """Its rows are same-side cases, made from a table of arguments."""
    limited: bool = False


def read_test_set(
    data: object,
    options: DataOptions,
    attack: AttackOptions,
    *,
    labelled: bool | None = True,
    classes: Collection[str] = (),
) -> TestSet:
    """`labelled` is as for `read_dataset`. `classes` are labels that the user has named."""
    by = [str(column) for column in listed(options.by)]
    if isinstance(data, Iterator):
        data = list(data)
    generated = attack.suite == "s3c" and options.second is None
    reading: dict[str, Any] = {"split": options.split, "label_file": options.label_file}
    chosen: dict[str, Any] = {"limit": options.limit, "sample": options.sample, "seed": attack.seed}
    generated = generated and is_argument_table(data, **reading, **options.file_format)
    if generated:
        from robuststance.attacks.meaning.same_side import same_side_cases

        arguments = read_arguments(
            data,
            text=options.text,
            target=options.target,
            label=options.label,
            **reading,
            **options.file_format,
        )
        scope = attack.scope
        dataset = same_side_cases(arguments, seed=attack.seed, scope=scope, limit=options.limit)
        dataset = read_dataset(dataset, **chosen, no_labels=options.no_labels)
        if isinstance(data, str | Path):
            dataset = replace(dataset, name=str(data))
        log.info("Made %d same-side cases from the arguments.", len(dataset.examples))
        if unknown := [column for column in by if column not in dataset.examples[0].meta]:
            known = ", ".join(dataset.examples[0].meta)
            raise InputError(f"--by {unknown[0]}: cases made from arguments have only {known}.")
        by = list(dict.fromkeys(["type", *by]))
    else:
        reading |= options.columns | {"keep_label": [*listed(options.keep_label), *classes]}
        dataset = read_dataset(
            data, **reading, **chosen, keep=by, labelled=labelled, no_labels=options.no_labels
        )
    if options.train is not None:
        train = _read_training_set(options)
        seen, rows = count_seen(dataset, train), len(dataset.examples)
        log.info("%d of %d rows (%.1f %%) occur in %s.", seen, rows, 100 * seen / rows, train.name)
        dataset, by = mark_seen(dataset, train), [*by, "seen"]
    return TestSet(dataset, by, generated, limited=bool(options.limit or options.sample))


def labelled_as(test: TestSet, stored: Collection[str]) -> TestSet:
    """A baseline of 0.1.0 has the numbers of a Parquet file's classes, and not their names."""
    data = test.dataset
    numbers = {name: str(number) for name, number in data.label_numbers.items()}
    if data.multi_label or not stored or not set(stored) <= {*numbers.values()} - {*numbers}:
        return test
    log.warning("The baseline has the classes' numbers. Save a new one to match them by name.")
    examples = [replace(x, label=numbers.get(str(x.label), x.label)) for x in data.examples]
    others = [numbers.get(label, label) for label in data.other_labels]
    return replace(
        test, dataset=replace(data, examples=examples, other_labels=others, label_numbers={})
    )


def _read_training_set(options: DataOptions) -> Dataset:
    # Only its texts matter, and it may well lack the test set's target or labels.
    return read_dataset(
        options.train,
        text=options.text,
        second=options.second,
        no_labels=True,
        **options.file_format,
    )


def input_shape(dataset: Dataset, model: ModelInfo) -> Shape:
    """What the model is given of each row."""
    found, takes = dataset.shape, model.shape
    if takes == "pair" and found != "pair":
        raise InputError(
            f"{model.name} takes two texts, but {dataset.name} has one. Name the other with "
            "--second COL or, for a table of arguments, use --suite s3c."
        )
    if takes == "target" and found != "target":
        raise InputError(
            f"{model.name} needs a target, but none was found in {dataset.name}. Give one for all "
            "rows with --target-text TEXT, or name its column with --target COL."
        )
    if takes == "text" and found == "pair":
        raise InputError(
            f"{model.name} takes one text, but {dataset.name} holds pairs. Choose with --text COL."
        )
    if found != "target" or takes == "target" or (takes is None and dataset.target_named):
        return found
    column = dataset.columns.get("target", "COL")
    advice = "It takes none." if takes else f"To change that, add --target {column!r}."
    if model.settings.get("kind") in ("zero-shot", "prompt", "endpoint"):
        advice = "To change that, put {target} in the template."
    log.info("The target only groups the results; the model is not given it. %s", advice)
    return "text"
