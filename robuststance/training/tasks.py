"""The two kinds of model that can be trained."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from robuststance.classifiers.startup import import_transformers
from robuststance.core import InputError, Progress
from robuststance.data.labels import match_labels
from robuststance.files import StrPath
from robuststance.training.inputs import Splits, make_splits, read_sets
from robuststance.training.settings import S3CSettings, Settings, StanceSettings


def train_stance(
    train: Any,
    *,
    out: StrPath,
    dev: Any = None,
    test: Any = None,
    text: str | None = None,
    target: str | None = None,
    target_text: str | None = None,
    second: str | None = None,
    label: str | None = None,
    labels: Mapping[str, str] | None = None,
    no_target: bool = False,
    topic: str | None = None,
    topic_column: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Trains a classifier into the folder `out`, or resumes there; returns its `training.json`.

    The sets are anything that `evaluate` reads. `labels` gives the data's labels new names.
    `settings` are the fields of `StanceSettings`.
    """
    chosen = StanceSettings(**settings)
    columns = {"text": text, "target": target, "second": second, "label": label}
    sources = {"train": train, "dev": dev, "test": test}
    sets = read_sets(sources, {**columns, "target_text": target_text}, topic, topic_column)
    shape = "text" if no_target and sets["train"].shape == "target" else sets["train"].shape
    return _run(make_splits(sets, labels or {}, shape), chosen, out, progress)


def train_s3c(
    train: Any,
    *,
    out: StrPath,
    dev: Any = None,
    test: Any = None,
    text: str | None = None,
    second: str | None = None,
    label: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """As `train_stance`, for pairs of arguments. The model's labels are `different` and `same`.

    `settings` are the fields of `S3CSettings`.
    """
    chosen = S3CSettings(**settings)
    sources = {"train": train, "dev": dev, "test": test}
    sets = read_sets(sources, {"text": text, "second": second, "label": label})
    if sets["train"].shape != "pair":
        raise InputError(
            f"{sets['train'].name} does not hold pairs of texts. Name their columns with --text "
            "and --second, or make pairs from a table of arguments with `robuststance pairs`."
        )
    names = match_labels(sets["train"], ("different", "same"), labels or {}).to_model
    return _run(make_splits(sets, names, "pair"), chosen, out, progress)


def _run(
    splits: Splits, settings: Settings, out: StrPath, progress: Progress | None
) -> dict[str, Any]:
    import_transformers()
    from robuststance.training.job import run_job

    return run_job(splits, settings, out, progress)
