"""The Python interface: wires data, attacks, a classifier and the engine together."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

from robuststance.classifiers import Model, ModelOptions, load_classifier
from robuststance.core import InputError, Progress, Row
from robuststance.delivery import Delivery
from robuststance.engine.ahead import collecting_rarely
from robuststance.engine.predictions import read_predicted
from robuststance.engine.recording import record
from robuststance.engine.running import open_model, perturbed, running
from robuststance.files import StrPath
from robuststance.keywords import EvaluateKeywords, ModelKeywords, PerturbKeywords, ScoreKeywords
from robuststance.plan.options import label_overrides, refuse_unknown, take
from robuststance.plan.planning import specify
from robuststance.plan.request import Request
from robuststance.plan.test_set import read_test_set
from robuststance.results.run import Run
from robuststance.results.variant_files import training_records
from robuststance.spec import RunSpec

log = logging.getLogger("robuststance")


def _quietly(stage: str, done: int, total: int) -> None:
    pass


def evaluate(
    classifier: object,
    data: object,
    attacks: object = None,
    *,
    progress: Progress = _quietly,
    **options: Unpack[EvaluateKeywords],
) -> Run:
    """Attacks `classifier` on `data`. The keywords are the flags of `robuststance attack`.

    `labels` lists the classes of a function that returns rows of probabilities or, as a mapping,
    matches the data's labels to the model's. Raises `GateFailed` if a limit is not met.
    """
    refuse_unknown(options, EvaluateKeywords)
    keywords: dict[str, Any] = {**options, "attacks": attacks}
    if isinstance(keywords.get("labels"), Mapping | str):
        keywords["label_map"] = keywords.pop("labels")
    delivery = Delivery.of(keywords, model=classifier, data=data)
    request = Request.of(keywords, delivery.gate)

    with collecting_rarely(), delivery.keeping_a_partial_run():
        test = read_test_set(data, request)
        model = open_model(classifier, test, request)
        plan = specify(test, request, model.labels, model.info)
        with running(plan, test, model, request.run, progress) as rows:
            run = record(plan, rows, test.dataset, model.labels, model.info.fingerprint)
    return delivery.deliver(run)


@overload
def perturb(
    data: object,
    attacks: object = None,
    *,
    augment: Literal[False] = False,
    training: bool = False,
    progress: Progress = ...,
    **options: Unpack[PerturbKeywords],
) -> Iterator[Row]: ...
@overload
def perturb(
    data: object,
    attacks: object = None,
    *,
    augment: bool,
    training: bool = False,
    progress: Progress = ...,
    **options: Unpack[PerturbKeywords],
) -> Iterator[Mapping[str, Any]]: ...
def perturb(
    data: object,
    attacks: object = None,
    *,
    augment: bool = False,
    training: bool = False,
    progress: Progress = _quietly,
    **options: Unpack[PerturbKeywords],
) -> Iterator[Mapping[str, Any]]:
    """The rows of a run without its predictions.

    `training` spares the templates kept for tests. `augment` does too, and gives the rows of a
    training file instead: each example, then its valid variants with their labels.
    """
    refuse_unknown(options, PerturbKeywords)
    request = replace(Request.of({**options, "attacks": attacks}), training=training or augment)
    test = read_test_set(data, request, labelled=request.training)
    plan = specify(test, request)
    if plan.searches:
        raise InputError(f"'{plan.searches[0].name}' needs a model. Use `robuststance attack`.")
    for warning in plan.warnings:
        log.warning("%s", warning)
    plan.prepare(test.dataset.examples)
    rows = perturbed(plan, test.dataset.examples, progress)
    return training_records(rows) if augment else rows


def score(
    variants: StrPath,
    predictions: StrPath | None = None,
    *,
    name: str | None = None,
    labels: str | Mapping[Any, Any] | None = None,
    partial: bool = False,
    **options: Unpack[ScoreKeywords],
) -> Run:
    """A run from the file that `perturb` wrote and the predictions made for it elsewhere."""
    refuse_unknown(options, ScoreKeywords)
    delivery = Delivery.of(options, variants=variants, predictions=predictions)
    spec = RunSpec(model=name or str(predictions or variants), partial=partial)
    dataset, plan, matched = read_predicted(variants, predictions, label_overrides(labels), spec)
    return delivery.deliver(record(plan, plan.replayed.values(), dataset, matched))


def load_model(model: object, **options: Unpack[ModelKeywords]) -> Model:
    """A classifier from anything that `evaluate` takes, such as a reference model's name."""
    refuse_unknown(options, ModelKeywords)
    return load_classifier(model, take(ModelOptions, options))
