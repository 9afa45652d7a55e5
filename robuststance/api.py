"""The Python interface: wires data, attacks, a classifier and the engine together."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from robuststance.classifiers import Model, ModelOptions, as_model, load_classifier
from robuststance.core import InputError, ModelInfo, Progress, Row, Search
from robuststance.data.assignment import better_assignment
from robuststance.data.labels import LabelMap, match_labels
from robuststance.engine import cluster
from robuststance.engine.job import Job, run_here
from robuststance.engine.predicting import Predictor
from robuststance.files import StrPath
from robuststance.options import (
    AttackOptions,
    DataOptions,
    RunOptions,
    label_overrides,
    refuse_unknown,
    take,
)
from robuststance.planning import Plan, TestSet, input_shape, make_plan, read_test_set
from robuststance.predictions import read_predicted
from robuststance.results.gate import validate_gate
from robuststance.results.run import Run, RunBuilder

log = logging.getLogger("robuststance")


def _quietly(stage: str, done: int, total: int) -> None:
    pass


def evaluate(
    classifier: object,
    data: object,
    attacks: object = None,
    *,
    suite: StrPath | None = None,
    seed: int = 0,
    progress: Progress = _quietly,
    **options: Any,
) -> Run:
    """Attacks `classifier` on `data`. `options` are the flags of `robuststance attack`.

    `labels` lists the classes of a function that returns rows of probabilities or, as a mapping,
    matches the data's labels to the model's.
    """
    options = _with_label_map({**options, "attacks": attacks, "suite": suite, "seed": seed})
    refuse_unknown(options, DataOptions, AttackOptions, RunOptions, ModelOptions)
    attack, run = take(AttackOptions, options), take(RunOptions, options)
    test = read_test_set(data, take(DataOptions, options), attack)
    dataset, model_options = test.dataset, take(ModelOptions, options)
    baseline = None
    if run.baseline is not None:
        baseline = validate_gate(baseline=run.baseline, dataset=dataset)
    model = load_classifier(classifier, model_options.with_default_labels(dataset.labels))
    if model.info.remote and (run.workers or run.scheduler):
        raise InputError(
            "An endpoint gains nothing from Dask workers. Raise --concurrency instead."
        )
    labels = match_labels(dataset, model.info.labels, label_overrides(run.label_map))
    predictor = Predictor(model, input_shape(dataset, model.info), labels.to_data)
    plan = make_plan(test, attack, labels=labels, baseline=baseline, judge_options=model_options)
    if run.on_planned:
        run.on_planned(list(plan.attacks))
    job = Job(plan.perturber, predictor, list(plan.attacks))
    if model.info.remote:
        job.announce(plan.shards(dataset))
    total = len(dataset.examples)
    with ExitStack() as stack:
        if run.workers or run.scheduler:
            workers = stack.enter_context(cluster.connect(run.workers, run.scheduler))
            done = workers.run(
                job, plan.shards(dataset, workers.shard_rows(total)), total, progress
            )
        else:
            done = run_here(job, plan.shards(dataset), total, progress)
        info = replace(model.info, settings={**model.info.settings, "input": predictor.shape})
        return _record(done, test, plan, info, labels, partial=run.partial)


def perturb(
    data: object,
    attacks: object = None,
    *,
    suite: StrPath | None = None,
    seed: int = 0,
    training: bool = False,
    progress: Progress = _quietly,
    **options: Any,
) -> Iterator[Row]:
    """The rows of a run without its predictions. `training` spares the templates kept for tests."""
    options |= {"attacks": attacks, "suite": suite, "seed": seed}
    refuse_unknown(options, DataOptions, AttackOptions)
    attack = take(AttackOptions, options)
    test = read_test_set(data, take(DataOptions, options), attack, labelled=training)
    plan = make_plan(test, attack, training=training)
    for attack_plan in plan.perturber.plans:
        if isinstance(attack_plan.attack, Search):
            raise InputError(f"'{attack_plan.name}' needs a model. Use `robuststance attack`.")
    for warning in plan.warnings:
        log.warning("%s", warning)
    return _perturbed(test, plan, progress)


def _perturbed(test: TestSet, plan: Plan, progress: Progress) -> Iterator[Row]:
    done = 0
    for shard in plan.shards(test.dataset):
        yield from (*shard.replayed, *plan.perturber.rows(shard.examples))
        done += len(shard.examples)
        progress("Perturbing", done, len(test.dataset.examples))


def score(
    variants: StrPath,
    predictions: StrPath | None = None,
    *,
    name: str | None = None,
    labels: str | Mapping[Any, Any] | None = None,
    partial: bool = False,
) -> Run:
    """A run from the file that `perturb` wrote and the predictions made for it elsewhere."""
    test, plan, label_map, rows = read_predicted(variants, predictions, label_overrides(labels))
    info = ModelInfo(name or str(predictions or variants))
    return _record([rows], test, plan, info, label_map, partial=partial)


def load_model(model: object, **options: Any) -> Model:
    """A classifier from anything that `evaluate` takes, such as a reference model's name."""
    refuse_unknown(options, ModelOptions)
    return as_model(model, take(ModelOptions, options))


def _with_label_map(options: dict[str, Any]) -> dict[str, Any]:
    if isinstance(options.get("labels"), Mapping | str):
        options["label_map"] = options.pop("labels")
    return options


def _record(
    shards: Iterable[list[Row]],
    test: TestSet,
    plan: Plan,
    model: ModelInfo,
    labels: LabelMap,
    *,
    partial: bool,
) -> Run:
    settings = {
        "model": model.name,
        "model_settings": dict(model.settings),
        "labels": dict(sorted(labels.to_model.items())),
        "partial": partial,
        "by": list(test.by),
        **plan.settings(),
    }
    builder = RunBuilder(test.dataset, settings, model_fingerprint=model.fingerprint)
    answers: Counter[tuple[str, str]] = Counter()
    for rows in shards:
        builder.add(rows)
        answers.update(
            {row["id"]: (row["label"], row["clean_prediction"]) for row in rows}.values()
        )
    warnings = list(plan.warnings)
    if better := better_assignment(answers, labels):
        warnings.append(
            "THE LABELS LOOK MISMATCHED: the model would score far better with "
            f"--labels {better}. If that is what they mean, run again with that flag."
        )
    run = builder.finish(warnings)
    for warning in run.summary()["warnings"]:
        log.warning("%s", warning)
    return run
