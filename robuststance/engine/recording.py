"""Collecting the shards' rows into a run, until all are done, enough is known, or Ctrl-C."""

from __future__ import annotations

import logging
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from robuststance.core import Dataset, Progress, Row
from robuststance.data.assignment import better_assignment
from robuststance.data.labels import LabelMap
from robuststance.engine.signals import uninterrupted
from robuststance.engine.stopping import StoppingRule
from robuststance.plan.plan import Plan
from robuststance.results.run import Run, RunBuilder

log = logging.getLogger("robuststance")

_LONG_SECONDS = 120
_TIMED_SECONDS = 2


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM. `run` holds the rows that were finished, and never passes a gate."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


def record(
    plan: Plan,
    shards: Iterable[Sequence[Row]],
    dataset: Dataset,
    labels: LabelMap,
    model_fingerprint: str | None = None,
) -> Run:
    """The shards hold the dataset's examples in their order."""
    builder = RunBuilder(dataset, plan.spec, model_fingerprint=model_fingerprint)
    rule = StoppingRule(plan.spec.within, plan.least_rows) if plan.spec.within else None
    answers: Counter[tuple[Any, Any]] = Counter()
    interrupted = False
    try:
        for rows in shards:
            with uninterrupted():  # A shard is recorded whole.
                builder.add(rows)
                answers.update(
                    {r["id"]: (r["label"], r["clean_prediction"]) for r in rows}.values()
                )
            if rule and rule.is_met(builder.recorder.outcomes()):
                break
    except KeyboardInterrupt:
        if not answers:
            raise
        interrupted = True
    if answers.total() < len(dataset.examples):
        builder.dataset = replace(dataset, examples=dataset.examples[: answers.total()])
    # The labels of a model that declares none are known only now.
    builder.spec = replace(plan.spec, labels=dict(sorted(labels.to_model.items())))
    warnings = list(plan.warnings)
    if rule and not interrupted:
        warnings += rule.conclude()
    by_highest = dataset.labelled and not labels.multi_label
    if by_highest and (better := better_assignment(answers, labels)):
        warnings.append(
            "THE LABELS LOOK MISMATCHED: the model would score far better with "
            f"--labels {better}. If that is what they mean, run again with that flag."
        )
    run = builder.finish(warnings, interrupted=interrupted)
    for warning in run.record["warnings"]:
        log.warning("%s", warning)
    if interrupted:
        raise Interrupted(run)
    return run


def with_forecast(progress: Progress) -> Progress:
    """Says once, as soon as the pace is known, that the run will be long."""
    first: tuple[float, int] | None = None
    told = False

    def advance(stage: str, done: int, total: int) -> None:
        nonlocal first, told
        progress(stage, done, total)
        if told or not done:
            return
        # Timed from the first answers, since loading the model says nothing of the pace.
        first = first or (time.monotonic(), done)
        seconds, rows = time.monotonic() - first[0], done - first[1]
        if seconds > _TIMED_SECONDS and rows and seconds / rows * (total - done) > _LONG_SECONDS:
            told = True
            log.info(
                "This run will take about %d more minutes. --within 2 stops once the flip rate "
                "is known to ± 2 points, and Ctrl-C gives the figures so far.",
                round(seconds / rows * (total - done) / 60),
            )

    return advance
