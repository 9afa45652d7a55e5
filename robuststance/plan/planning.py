"""From what was asked for, or from a baseline, to the one spec of a run."""

from __future__ import annotations

import logging
from dataclasses import replace
from functools import partial

from robuststance.attacks.plugins.functions import name_of
from robuststance.attacks.registry import applies_to_any, plan_attacks
from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.core import InputError, ModelInfo, Task
from robuststance.criterion import Criterion
from robuststance.data.labels import LabelMap, find_opposites
from robuststance.plan.baseline import as_in_baseline
from robuststance.plan.code import attack_code
from robuststance.plan.criteria import make_criterion, resolved
from robuststance.plan.options import AttackOptions, listed
from robuststance.plan.plan import REPEATED_LOOKS_Z, Plan
from robuststance.plan.replay import Replay, of_baseline, of_variants
from robuststance.plan.request import Request
from robuststance.plan.task import infer_task
from robuststance.plan.test_set import TestSet
from robuststance.spec import RunSpec
from robuststance.text.language import load_language

log = logging.getLogger("robuststance")


def specify(
    test: TestSet, request: Request, labels: LabelMap | None = None, model: ModelInfo | None = None
) -> Plan:
    """`labels` matches the data's labels to those of the `model`, where there is one."""
    options, dataset, baseline = request.attack, test.dataset, request.baseline
    spec, replay = _asked_for(test, request, labels), Replay()
    if model:
        spec = replace(spec, model=model.name, model_settings=model.settings)
    if options.variants is not None:
        plan = Plan(replace(spec, checks=(), draws=1, correctness=("none",)))
        replay = of_variants(options.variants, test, spec.opposites)
    elif baseline:
        same_data = baseline.record["fingerprints"]["data"] == dataset.fingerprint
        plan = as_in_baseline(spec, baseline.spec, options, same_data=same_data)
        replay = of_baseline(baseline, dataset, [planned.name for planned in plan.attacks])
    else:
        plan = _with_attacks(spec, test, request)
    plan = replay.added_to(plan)
    if options.variants is not None or baseline:
        _note_replacement(plan.spec, request)
    if baseline and baseline.spec.within:
        plan = replace(plan, least_rows=baseline.record["data"]["rows"])
    if options.judge is not None and plan.attacks:
        plan = _with_judge(plan, options.judge, request.model)
    if request.gate:
        request.gate.check_attacks(plan.spec.attacks)
    return plan


def _asked_for(test: TestSet, request: Request, labels: LabelMap | None) -> RunSpec:
    """The spec that the options and the data give, as yet without attacks."""
    options, run, dataset, scope = request.attack, request.run, test.dataset, test.scope
    stored = request.baseline.spec if request.baseline else None
    labels = labels or LabelMap({}, tuple(filter(None, dataset.labels)), None, dataset.multi_label)
    task = stored.task if stored else _task(test, options, labels)
    spec = RunSpec(
        task=task,
        language=scope.language,
        other_languages=scope.other_languages,
        mixed=scope.mixed,
        checks=tuple(c if isinstance(c, str) else name_of(c) for c in listed(options.checks)),
        window=scope.window,
        protect=scope.protect,
        seed=options.seed,
        draws=options.draws,
        opposites=_opposites(test, options, labels, task),
        criterion=make_criterion(run, dataset, labels, stored.criterion if stored else Criterion()),
        only=resolved("--only", listed(run.only), labels),
        within=request.within,
        interval_z=REPEATED_LOOKS_Z if request.within else None,
        by=tuple(test.by),
        partial=run.partial,
        made_by=attack_code(),
        variants_by=attack_code(),
    )
    if dataset.labelled and spec.only and not set(spec.only) & set(dataset.labels):
        raise InputError(f"--only: no row of {dataset.name} has the label '{spec.only[0]}'.")
    return spec


def _task(test: TestSet, options: AttackOptions, labels: LabelMap) -> Task:
    if options.task:
        log.info("Task: %s.", options.task)
        return options.task
    task, reason = infer_task(test.dataset, test.scope, labels.model_labels or ())
    if task == "other":
        log.info(
            "Task: other, as %s tells which it is. Name it with --task "
            "stance|sentiment|intent|moderation|topic to get the attacks that suit it.",
            reason,
        )
    else:
        log.info("Task: %s, by %s. Change it with --task.", task, reason)
    return task


def _with_attacks(spec: RunSpec, test: TestSet, request: Request) -> Plan:
    options = request.attack
    suite, specs = options.suite, listed(options.attacks)
    if options.attacks is not None and not specs and suite is None:
        raise InputError(
            "`attacks` is empty. Name an attack, or leave it out for the default suite."
        )
    name = str(suite) if suite else None if specs else "default"
    if test.generated:
        # The cases are themselves the negations, paraphrases and citations.
        suite, specs = None, list(dict.fromkeys(["swap-order", *specs]))
    attacks = plan_attacks(
        suite,
        specs,
        checks=listed(options.checks),
        training=request.training,
        task=spec.task,
        keep=request.gate.file.attacks if request.gate else (),
        languages=spec.languages,
        applies=partial(applies_to_any, test.dataset.examples, spec),
    )
    if not attacks:
        raise InputError(
            f"No attack of the suite '{name}' suits the task {spec.task} in the language "
            f"{load_language(spec.language).name}. Choose another with --suite, or correct --task "
            "or --language."
        )
    warnings = []
    flipping = [planned.name for planned in attacks if planned.kind == "flip"]
    if flipping and not spec.opposites:
        attacks = [planned for planned in attacks if planned.kind == "keep"]
        reason = "no two labels are known to be opposites. Name them with --opposite A:B."
        reason = reason if _flips(test) else "flipping a label needs one gold label for each row."
        warnings.append(f"Skipped {', '.join(flipping)}: {reason}")
        if not attacks:
            raise InputError(f"{warnings[0]} No other attack is left to run.")
    return Plan(replace(spec, suite=name), tuple(attacks), warnings=tuple(warnings))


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


def _note_replacement(spec: RunSpec, request: Request) -> None:
    """A limit would seem to hold for an attack that was asked for and never ran."""
    options = request.attack
    if not (options.suite or options.attacks):
        return
    flag = "--baseline" if options.variants is None else "--variants"
    log.info("Replaying the variants of %s, in place of --suite and -a.", flag)
    if not (request.gate and request.gate.has_limits):
        return
    suite = None if str(options.suite) == spec.suite else options.suite
    if not (suite or options.attacks):
        return
    asked = plan_attacks(suite, listed(options.attacks), task=spec.task, languages=spec.languages)
    lacking = [one.name for one in asked if one.name not in spec.attacks]
    if lacking:
        raise InputError(
            f"{flag} has no variants of {lacking[0]}, so the gate would pass without testing it. "
            f"Make them anew with that attack, or test it in a run without {flag}."
        )


def _with_judge(plan: Plan, model: object, subject: ModelOptions) -> Plan:
    from robuststance.checks.nli import NliJudge

    shared = ModelOptions(
        device=subject.device,
        precision=subject.precision,
        cache=subject.cache,
        trust_remote_code=subject.trust_remote_code,
    )
    classifier = load_classifier(model, shared)
    spec = plan.spec.vouched_for_by(f"judge:{classifier.info.name}")
    return replace(plan, spec=spec, judge=NliJudge(classifier))
