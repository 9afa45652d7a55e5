"""The rows that a run tests, and what the model is given of each."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from robuststance.core import Dataset, InputError, ModelInfo, Scope, Shape
from robuststance.data import read_dataset
from robuststance.data.pairs.arguments import is_argument_table, read_arguments
from robuststance.data.pairs.overlap import count_seen, mark_seen
from robuststance.data.sampling import stratified_order
from robuststance.plan.languages import named_scope, scope_in_language
from robuststance.plan.options import DataOptions, label_overrides, listed
from robuststance.plan.plan import rows_to_draw
from robuststance.plan.request import Request

log = logging.getLogger("robuststance")


@dataclass(frozen=True)
class TestSet:
    dataset: Dataset
    scope: Scope
    """Its languages, and where edits may fall. The task is not yet known."""
    by: Sequence[str] = ()
    generated: bool = False
    """Its rows are same-side cases, made from a table of arguments."""
    limited: bool = False

    @classmethod
    def whole(cls, dataset: Dataset, request: Request) -> TestSet:
        baseline = request.baseline.spec if request.baseline else None
        return cls(dataset, scope_in_language(dataset, request.attack, baseline))


def read_test_set(data: object, request: Request, *, labelled: bool | None = None) -> TestSet:
    """`labelled` is as for `read_dataset`."""
    options, by = request.data, [str(column) for column in listed(request.data.by)]
    if request.within and not options.sample:
        options = replace(options, sample=rows_to_draw(request.within))
    if isinstance(data, Iterator):
        data = list(data)
    reading: dict[str, Any] = {"split": options.split, "label_file": options.label_file}
    chosen: dict[str, Any] = {
        "limit": options.limit,
        "sample": options.sample,
        "seed": request.attack.seed,
        "no_labels": options.no_labels,
    }
    generated = request.attack.suite == "s3c" and options.second is None
    generated = generated and is_argument_table(data, **reading, **options.file_format)
    if generated:
        dataset = read_dataset(_same_side_cases(data, request, reading), **chosen)
        if isinstance(data, str | Path):
            dataset = replace(dataset, name=str(data))
        log.info("Made %d same-side cases from the arguments.", len(dataset.examples))
        if unknown := [column for column in by if column not in dataset.examples[0].meta]:
            known = ", ".join(dataset.examples[0].meta)
            raise InputError(f"--by {unknown[0]}: cases made from arguments have only {known}.")
        by = list(dict.fromkeys(["type", *by]))
    else:
        classes = [*listed(options.keep_label), *label_overrides(request.run.label_map)]
        reading |= options.columns | {"keep_label": classes}
        dataset = read_dataset(data, **reading, **chosen, keep=by, labelled=labelled)
    if options.train is not None:
        train = _read_training_set(options)
        seen, rows = count_seen(dataset, train), len(dataset.examples)
        log.info("%d of %d rows (%.1f %%) occur in %s.", seen, rows, 100 * seen / rows, train.name)
        dataset, by = mark_seen(dataset, train), [*by, "seen"]
    if request.within:
        dataset = replace(dataset, examples=stratified_order(dataset.examples, request.attack.seed))
    if request.gate and request.baseline:
        dataset = _labelled_as(dataset, request.baseline.record["data"]["labels"])
        request.gate.check_data(dataset)
    limited = bool(options.limit or options.sample)
    return replace(TestSet.whole(dataset, request), by=by, generated=generated, limited=limited)


def _same_side_cases(data: object, request: Request, reading: dict[str, Any]) -> Dataset:
    from robuststance.attacks.meaning.same_side import same_side_cases

    options, scope = request.data, named_scope(request.attack)
    columns = {"text": options.text, "target": options.target, "label": options.label}
    arguments = read_arguments(data, **(reading | columns | options.file_format))
    return same_side_cases(arguments, seed=request.attack.seed, scope=scope, limit=options.limit)


def _labelled_as(data: Dataset, stored: Collection[str]) -> Dataset:
    """A baseline may have the numbers of the classes that this file also names."""
    numbers = {name: str(number) for name, number in data.label_numbers.items()}
    if data.multi_label or not stored or not set(stored) <= {*numbers.values()} - {*numbers}:
        return data
    log.warning("The baseline has the classes' numbers. Save a new one to match them by name.")
    examples = [replace(x, label=numbers.get(str(x.label), x.label)) for x in data.examples]
    others = [numbers.get(label, label) for label in data.other_labels]
    return replace(data, examples=examples, other_labels=others, label_numbers={})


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
