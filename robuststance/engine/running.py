"""Opening a model for a test set, and running a plan: here, or on Dask workers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from robuststance.classifiers import load_classifier
from robuststance.core import Classifier, Example, InputError, ModelInfo, Progress, Row, Shape
from robuststance.data.labels import LabelMap, match_labels
from robuststance.engine import cluster
from robuststance.engine.ahead import Helpers
from robuststance.engine.job import Job, make_shards, run_here
from robuststance.engine.predicting import Predictor, learn_unmatched
from robuststance.engine.reach import find_reach
from robuststance.engine.recording import with_forecast
from robuststance.engine.signals import stopping_gently
from robuststance.engine.stopping import LOOK_GROWTH
from robuststance.plan.languages import language_to_read
from robuststance.plan.options import RunOptions, label_overrides
from robuststance.plan.plan import Plan
from robuststance.plan.request import Request
from robuststance.plan.test_set import TestSet, input_shape


@dataclass(frozen=True)
class MatchedModel:
    """A classifier, with what it is given of each row and which of its labels are the data's."""

    classifier: Classifier
    shape: Shape
    labels: LabelMap
    timeout: float

    @property
    def info(self) -> ModelInfo:
        info = self.classifier.info
        return replace(info, settings={**info.settings, "input": self.shape})


def open_model(classifier: object, test: TestSet, request: Request) -> MatchedModel:
    dataset = test.dataset
    options = replace(request.model, language=language_to_read(test.scope))
    known = filter(None, [*dataset.labels, *dataset.other_labels])
    model = load_classifier(classifier, options.for_data(known, dataset.multi_label))
    if model.info.remote and (request.run.workers or request.run.scheduler):
        raise InputError(
            "An endpoint gains nothing from Dask workers. Raise --concurrency instead."
        )
    overrides = label_overrides(request.run.label_map)
    labels = match_labels(dataset, model.info.labels, overrides, multi_label=model.info.multi_label)
    shape = input_shape(dataset, model.info)
    learn_unmatched(model, shape, dataset, labels)
    return MatchedModel(model, shape, labels, model.options.timeout)


@contextmanager
def running(
    plan: Plan, test: TestSet, model: MatchedModel, options: RunOptions, progress: Progress
) -> Iterator[Iterator[list[Row]]]:
    """The rows with their predictions, a shard at a time. Any processes end with the block."""
    examples, stops_early = test.dataset.examples, bool(plan.spec.within)
    shards = partial(make_shards, examples, plan.replayed)
    if stops_early:
        shards = partial(shards, growth=LOOK_GROWTH)
    else:
        progress = with_forecast(progress)
    plan = replace(plan, replayed={})  # Each shard carries its own part to a worker.
    job = Job(plan, Predictor(model.classifier, model.shape, model.labels, plan.spec.criterion))
    if options.workers or options.scheduler:
        plan.prepare(examples)
        job.predictor.reach = find_reach(examples, job.predictor)
        with (
            stopping_gently(),
            cluster.connect(options.workers, options.scheduler, model.timeout) as workers,
        ):
            # Where a run stops must not depend on the number of workers.
            parts = shards() if stops_early else shards(workers.shard_rows(len(examples)))
            yield workers.run(job, parts, len(examples), progress)
        return
    with stopping_gently(), Helpers(plan, examples) as helpers:
        plan.prepare(examples)
        ready = helpers.made_ahead(shards())
        # What a run that stops early will cost is not known beforehand.
        if model.info.remote and not stops_early:
            ready = iter(job.announce(ready))
        job.predictor.reach = find_reach(examples, job.predictor)
        yield run_here(job, ready, len(examples), progress)


def perturbed(plan: Plan, examples: Sequence[Example], progress: Progress) -> Iterator[Row]:
    """The rows of a prepared plan, without predictions."""
    done, shards = 0, make_shards(examples, plan.replayed)
    with Helpers(replace(plan, replayed={}), examples) as helpers:
        for shard in helpers.made_ahead(shards):
            yield from shard.with_variants(plan).rows
            done += len(shard.examples)
            progress("Perturbing", done, len(examples))
