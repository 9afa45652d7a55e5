"""The two kinds of model that can be trained."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from robuststance.classifiers.huggingface.startup import import_transformers
from robuststance.core import InputError, Progress
from robuststance.data.labels import match_labels
from robuststance.files import StrPath
from robuststance.keywords import S3CKeywords, StanceKeywords
from robuststance.plan.options import ColumnOptions, label_overrides, refuse_unknown, take
from robuststance.training.inputs import Splits, make_splits, read_sets
from robuststance.training.settings import S3CSettings, StanceSettings, TrainingSettings


def train_stance(
    train: Any,
    *,
    out: StrPath,
    dev: Any = None,
    test: Any = None,
    labels: str | Mapping[Any, Any] | None = None,
    no_target: bool = False,
    topic: str | None = None,
    topic_column: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[StanceKeywords],
) -> dict[str, Any]:
    """Trains a classifier into the folder `out`, or resumes there; returns its `training.json`.

    The sets are anything that `evaluate` reads. `labels` gives the data's labels new names.
    `options` are the other flags of `robuststance train stance`.
    """
    refuse_unknown(options, StanceKeywords)
    chosen = take(StanceSettings, options)
    sources = {"train": train, "dev": dev, "test": test}
    sets = read_sets(sources, take(ColumnOptions, options), topic, topic_column)
    if sets["train"].multi_label and chosen.strategy != "baseline":
        raise InputError("The contrastive stage needs one label a row. Leave out --strategy.")
    shape = "text" if no_target and sets["train"].shape == "target" else sets["train"].shape
    return _run(make_splits(sets, label_overrides(labels), shape), chosen, out, progress)


def train_s3c(
    train: Any,
    *,
    out: StrPath,
    dev: Any = None,
    test: Any = None,
    labels: str | Mapping[Any, Any] | None = None,
    progress: Progress | None = None,
    **options: Unpack[S3CKeywords],
) -> dict[str, Any]:
    """As `train_stance`, for pairs of arguments. The model's labels are `different` and `same`."""
    refuse_unknown(options, S3CKeywords)
    chosen = take(S3CSettings, options)
    sets = read_sets({"train": train, "dev": dev, "test": test}, take(ColumnOptions, options))
    if sets["train"].shape != "pair":
        raise InputError(
            f"{sets['train'].name} does not hold pairs of texts. Name their columns with --text "
            "and --second, or make pairs from a table of arguments with `robuststance pairs`."
        )
    if sets["train"].multi_label:
        raise InputError(f"A pair has one label, and {sets['train'].name} has lists of them.")
    names = match_labels(sets["train"], ("different", "same"), label_overrides(labels)).to_model
    splits = replace(make_splits(sets, names, "pair"), symmetric=chosen.symmetric)
    return _run(splits, chosen, out, progress)


def _run(
    splits: Splits, settings: TrainingSettings, out: StrPath, progress: Progress | None
) -> dict[str, Any]:
    import_transformers()
    from robuststance.training.job import run_job

    return run_job(splits, settings, out, progress)
