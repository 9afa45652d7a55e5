"""The Python interface: wires data, attacks, a classifier and the engine together."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from robuststance.classifiers import Model, ModelOptions, load_classifier
from robuststance.core import Dataset, InputError, ModelInfo, Progress, Row
from robuststance.data.labels import match_labels
from robuststance.data.sampling import stratified_order
from robuststance.engine import cluster
from robuststance.engine.ahead import Helpers, collecting_rarely
from robuststance.engine.job import Job, make_shards, run_here
from robuststance.engine.predicting import Predictor, learn_unmatched
from robuststance.engine.predictions import read_predicted
from robuststance.engine.recording import record, with_forecast
from robuststance.engine.replay import Replay, given_variants
from robuststance.engine.stopping import LOOK_GROWTH, StoppingRule, rows_to_draw
from robuststance.files import StrPath
from robuststance.gate.checking import validate_gate
from robuststance.plan.languages import language_to_read, scope_in_language
from robuststance.plan.options import (
    AttackOptions,
    DataOptions,
    RunOptions,
    label_overrides,
    refuse_unknown,
    take,
)
from robuststance.plan.plan import Plan
from robuststance.plan.planning import make_plan
from robuststance.plan.test_set import TestSet, input_shape, labelled_as, read_test_set
from robuststance.results.run import Run, as_run
from robuststance.results.variant_files import training_records

log = logging.getLogger("robuststance")


def _quietly(stage: str, done: int, total: int) -> None:
    pass


@collecting_rarely()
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
    overrides = label_overrides(run.label_map)
    baseline = None if run.baseline is None else as_run(run.baseline)
    if baseline and run.within is None:
        run = replace(run, within=baseline.summary()["settings"].get("within"))
    test = _test_set(data, take(DataOptions, options), attack, run.within, overrides)
    if baseline:
        test = labelled_as(test, baseline.summary()["data"]["labels"])
    dataset, model_options = test.dataset, take(ModelOptions, options)
    if baseline:
        validate_gate(baseline=baseline, dataset=dataset)
    stored = baseline.summary() if baseline else None
    scope = scope_in_language(dataset, attack, stored["settings"] if stored else None)
    model_options = replace(model_options, language=language_to_read(scope))
    known = filter(None, [*dataset.labels, *dataset.other_labels])
    model = load_classifier(classifier, model_options.for_data(known, dataset.multi_label))
    if model.info.remote and (run.workers or run.scheduler):
        raise InputError(
            "An endpoint gains nothing from Dask workers. Raise --concurrency instead."
        )
    labels = match_labels(dataset, model.info.labels, overrides, multi_label=model.info.multi_label)
    shape = input_shape(dataset, model.info)
    learn_unmatched(model, shape, dataset, labels)
    plan = make_plan(
        test,
        attack,
        run,
        labels=labels,
        baseline=stored,
        judge_options=model_options,
        scope=scope,
        prepare=False,
    )
    replayed = given_variants(plan, test, attack.variants, baseline)
    settings = replayed.settings(plan)
    if run.on_planned:
        run.on_planned(list(settings["attacks"]))
    job = Job(plan, Predictor(model, shape, labels, plan.criterion), list(settings["attacks"]))
    info = replace(model.info, settings={**model.info.settings, "input": shape})
    rule, shards = None, partial(make_shards, dataset.examples, replayed.rows)
    if plan.within:
        # A baseline that stopped early is compared on all of its rows.
        least = stored["data"]["rows"] if stored and stored["settings"].get("within") else 0
        rule, shards = StoppingRule(plan.within, least), partial(shards, growth=LOOK_GROWTH)
    else:
        progress = with_forecast(progress)
    total = len(dataset.examples)
    with ExitStack() as stack:
        if run.workers or run.scheduler:
            plan.prepare(dataset.examples)
            workers = stack.enter_context(cluster.connect(run.workers, run.scheduler))
            # Where a run stops must not depend on the number of workers.
            parts = shards() if rule else shards(workers.shard_rows(total))
            done = workers.run(job, parts, total, progress)
        else:
            helpers = stack.enter_context(Helpers(plan, dataset.examples))
            plan.prepare(dataset.examples)
            ready = helpers.made_ahead(shards())
            # What a run that stops early will cost is not known beforehand.
            announces = model.info.remote and not rule
            done = run_here(job, job.announce(ready) if announces else ready, total, progress)
        return record(done, dataset, settings, info, labels, plan.warnings, rule)


def _test_set(
    data: object,
    options: DataOptions,
    attack: AttackOptions,
    within: float | None,
    classes: Collection[str],
) -> TestSet:
    if within and not options.sample:
        options = replace(options, sample=rows_to_draw(within))
    test = read_test_set(data, options, attack, labelled=None, classes=classes)
    if not within:
        return test
    ordered = stratified_order(test.dataset.examples, attack.seed)
    return replace(test, dataset=replace(test.dataset, examples=ordered))


def perturb(
    data: object,
    attacks: object = None,
    *,
    suite: StrPath | None = None,
    seed: int = 0,
    augment: bool = False,
    training: bool = False,
    only: str | Sequence[str] = (),
    progress: Progress = _quietly,
    **options: Any,
) -> Iterator[Any]:
    """The rows of a run without its predictions.

    `training` spares the templates kept for tests. `augment` does too, and gives the rows of a
    training file instead: each example, then its valid variants with their labels.
    """
    training = training or augment
    options |= {"attacks": attacks, "suite": suite, "seed": seed}
    refuse_unknown(options, DataOptions, AttackOptions)
    attack = take(AttackOptions, options)
    test = read_test_set(data, take(DataOptions, options), attack, labelled=training)
    plan = make_plan(test, attack, RunOptions(only=only), training=training)
    if plan.searches:
        raise InputError(f"'{plan.searches[0].name}' needs a model. Use `robuststance attack`.")
    for warning in plan.warnings:
        log.warning("%s", warning)
    rows = _perturbed(test.dataset, plan, given_variants(plan, test, attack.variants), progress)
    return training_records(rows) if augment else rows


def _perturbed(dataset: Dataset, plan: Plan, replayed: Replay, progress: Progress) -> Iterator[Row]:
    done = 0
    shards = make_shards(dataset.examples, replayed.rows)
    with Helpers(plan, dataset.examples) as helpers:
        for shard in helpers.made_ahead(shards):
            yield from shard.with_variants(plan).rows
            done += len(shard.examples)
            progress("Perturbing", done, len(dataset.examples))


def score(
    variants: StrPath,
    predictions: StrPath | None = None,
    *,
    name: str | None = None,
    labels: str | Mapping[Any, Any] | None = None,
    partial: bool = False,
) -> Run:
    """A run from the file that `perturb` wrote and the predictions made for it elsewhere."""
    dataset, plan, replayed, matched = read_predicted(
        variants, predictions, label_overrides(labels)
    )
    settings = replayed.settings(replace(plan, partial=partial))
    info = ModelInfo(name or str(predictions or variants))
    return record(replayed.rows.values(), dataset, settings, info, matched)


def load_model(model: object, **options: Any) -> Model:
    """A classifier from anything that `evaluate` takes, such as a reference model's name."""
    refuse_unknown(options, ModelOptions)
    return load_classifier(model, take(ModelOptions, options))


def _with_label_map(options: dict[str, Any]) -> dict[str, Any]:
    if isinstance(options.get("labels"), Mapping | str):
        options["label_map"] = options.pop("labels")
    return options
