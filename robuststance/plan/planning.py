"""From options, or from a baseline's stored settings, to the one plan of a run."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from robuststance.attacks.plugins.functions import name_of
from robuststance.attacks.registry import plan_attacks
from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.core import InputError, Judge, Scope, Task
from robuststance.data.labels import LabelMap, find_opposites
from robuststance.plan.baseline import as_in_baseline
from robuststance.plan.criteria import make_criterion, resolved
from robuststance.plan.languages import scope_in_language
from robuststance.plan.options import AttackOptions, RunOptions, listed
from robuststance.plan.plan import Plan
from robuststance.plan.task import infer_task
from robuststance.plan.test_set import TestSet
from robuststance.results.schema import RunSummary
from robuststance.text.language import load_language

log = logging.getLogger("robuststance")


def make_plan(
    test: TestSet,
    options: AttackOptions,
    run: RunOptions | None = None,
    *,
    labels: LabelMap | None = None,
    baseline: RunSummary | None = None,
    judge_options: ModelOptions | None = None,
    training: bool = False,
    scope: Scope | None = None,
    prepare: bool = True,
) -> Plan:
    """`training` spares the templates that are kept for tests. `scope` is `scope_in_language`'s."""
    run, dataset = run or RunOptions(), test.dataset
    stored = baseline["settings"] if baseline else None
    matched = labels or LabelMap({}, tuple(filter(None, dataset.labels)), None, dataset.multi_label)
    scope = scope or scope_in_language(dataset, options, stored)
    task = _task(test, options, scope, labels, stored)
    plan = Plan(
        checks=tuple(c if isinstance(c, str) else name_of(c) for c in listed(options.checks)),
        scope=replace(scope, task=task),
        seed=options.seed,
        draws=options.draws,
        opposites=_opposites(test, options, matched, task),
        criterion=make_criterion(run, dataset, matched, stored),
        only=resolved("--only", listed(run.only), matched),
        within=run.within,
        by=tuple(test.by),
        partial=run.partial,
    )
    if dataset.labelled and plan.only and not set(plan.only) & set(dataset.labels):
        raise InputError(f"--only: no row of {dataset.name} has the label '{plan.only[0]}'.")
    if options.variants is not None:
        _note_replacement(options, "--variants")
        return replace(plan, checks=(), draws=1, correctness=("none",))
    if baseline is not None:
        _note_replacement(options, "--baseline")
        same = baseline["fingerprints"]["data"] == dataset.fingerprint
        plan = as_in_baseline(plan, baseline["settings"], options, same_data=same)
    else:
        plan = _with_attacks(plan, test, options, run, training)
    if options.judge is not None and plan.attacks:
        judge, source = _load_judge(options.judge, judge_options or ModelOptions())
        sources = tuple(dict.fromkeys([*plan.correctness, source]))
        plan = replace(plan, judge=judge, correctness=sources)
    if prepare:
        plan.prepare(test.dataset.examples)
    return plan


def _task(
    test: TestSet,
    options: AttackOptions,
    scope: Scope,
    labels: LabelMap | None,
    baseline: Mapping[str, Any] | None,
) -> Task:
    if baseline is not None:
        # A run that stores no task took every text for a stance.
        return cast(Task, baseline.get("task", "stance"))
    if options.task:
        log.info("Task: %s.", options.task)
        return options.task
    task, reason = infer_task(test.dataset, scope, (labels and labels.model_labels) or ())
    if task == "other":
        log.info(
            "Task: other, as %s tells which it is. Name it with --task "
            "stance|sentiment|intent|moderation|topic to get the attacks that suit it.",
            reason,
        )
    else:
        log.info("Task: %s, by %s. Change it with --task.", task, reason)
    return task


def _with_attacks(
    plan: Plan, test: TestSet, options: AttackOptions, run: RunOptions, training: bool
) -> Plan:
    suite, specs = options.suite, listed(options.attacks)
    if options.attacks is not None and not specs and suite is None:
        raise InputError(
            "`attacks` is empty. Name an attack, or leave it out for the default suite."
        )
    name = str(suite) if suite else None if specs else "default"
    if test.generated:
        # The cases are themselves the negations, paraphrases and citations.
        suite, specs = None, list(dict.fromkeys(["swap-order", *specs]))
    task, checks = plan.scope.task, listed(options.checks)
    attacks = plan_attacks(
        suite,
        specs,
        checks=checks,
        training=training,
        task=task,
        keep=run.gated_attacks,
        languages=plan.languages,
    )
    if not attacks:
        language = load_language(plan.scope.language).name
        raise InputError(
            f"No attack of the suite '{name}' suits the task {task} in the language {language}. "
            "Choose another with --suite, or correct --task or --language."
        )
    warnings = []
    flipping = [planned.name for planned in attacks if planned.kind == "flip"]
    if flipping and not plan.opposites:
        attacks = [planned for planned in attacks if planned.kind == "keep"]
        reason = "no two labels are known to be opposites. Name them with --opposite A:B."
        reason = reason if _flips(test) else "flipping a label needs one gold label for each row."
        warnings.append(f"Skipped {', '.join(flipping)}: {reason}")
        if not attacks:
            raise InputError(f"{warnings[0]} No other attack is left to run.")
    return replace(plan, attacks=tuple(attacks), suite=name, warnings=tuple(warnings))


def _opposites(
    test: TestSet, options: AttackOptions, labels: LabelMap, task: Task
) -> dict[str, str]:
    if not _flips(test):
        return {}
    found = find_opposites(test.dataset.labels, labels, options.opposite_pairs)
    # Whichever of them is which, two sentiments are opposites.
    binary = set(labels.data_labels) == {"0", "1"} and len(labels.model_labels or "01") == 2
    return found or ({"0": "1", "1": "0"} if task == "sentiment" and binary else {})


def _flips(test: TestSet) -> bool:
    """Only a row's one gold label has an opposite."""
    return test.dataset.labelled and not test.dataset.multi_label


def _note_replacement(options: AttackOptions, flag: str) -> None:
    if options.suite or options.attacks:
        log.info("Replaying the variants of %s, in place of --suite and -a.", flag)


def _load_judge(model: object, subject: ModelOptions) -> tuple[Judge, str]:
    from robuststance.checks.nli import NliJudge

    shared = ModelOptions(
        device=subject.device,
        precision=subject.precision,
        cache=subject.cache,
        trust_remote_code=subject.trust_remote_code,
    )
    classifier = load_classifier(model, shared)
    return NliJudge(classifier), f"judge:{classifier.info.name}"
