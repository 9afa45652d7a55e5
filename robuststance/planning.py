"""From options to what a run will do: its rows, the model's input and its attacks."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from robuststance.attacks.registry import plan_attacks
from robuststance.attacks.spans import protect_pattern
from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.core import (
    AttackPlan,
    AttackSettings,
    Dataset,
    InputError,
    Judge,
    ModelInfo,
    Scope,
    Search,
    Shape,
)
from robuststance.data import read_dataset
from robuststance.data.arguments import is_argument_table, read_arguments
from robuststance.data.labels import LabelMap, find_opposites
from robuststance.data.overlap import count_seen, mark_seen
from robuststance.engine.job import SHARD_ROWS, Shard, make_shards
from robuststance.engine.perturbing import Perturber
from robuststance.engine.replay import Line, Replay, replay
from robuststance.engine.rows import attack_settings
from robuststance.options import AttackOptions, DataOptions, listed
from robuststance.results.run import Run
from robuststance.variant_files import read_lines

log = logging.getLogger("robuststance")


@dataclass(frozen=True)
class TestSet:
    dataset: Dataset
    by: Sequence[str]
    generated: bool = False
    """Its rows are same-side cases, made from a table of arguments."""
    limited: bool = False


@dataclass(frozen=True)
class Plan:
    perturber: Perturber
    replayed: Replay
    suite: str | None
    correctness: Sequence[str]
    warnings: Sequence[str] = field(default_factory=tuple)

    @property
    def attacks(self) -> dict[str, AttackSettings]:
        planned = {plan.name: attack_settings(plan) for plan in self.perturber.plans}
        return {**self.replayed.attacks, **planned}

    def shards(self, dataset: Dataset, rows: int = SHARD_ROWS) -> Iterator[Shard]:
        return make_shards(dataset.examples, self.replayed.rows, rows)

    def settings(self) -> dict[str, Any]:
        perturber = self.perturber
        return {
            "suite": self.suite,
            "seed": perturber.seed,
            "draws": max(perturber.draws, self.replayed.draws),
            "window": perturber.scope.window,
            "protect": list(perturber.scope.protect),
            "opposites": dict(perturber.opposites),
            "correctness": list(self.correctness),
            "attacks": self.attacks,
        }


def read_test_set(
    data: object, options: DataOptions, attack: AttackOptions, *, labelled: bool = True
) -> TestSet:
    by = [str(column) for column in listed(options.by)]
    if isinstance(data, Iterator):
        data = list(data)
    generated = attack.suite == "s3c" and options.second is None and is_argument_table(data)
    if generated:
        from robuststance.attacks.same_side import same_side_cases

        arguments = read_arguments(
            data, text=options.text, target=options.target, label=options.label
        )
        scope = _scope(attack)
        dataset = same_side_cases(arguments, seed=attack.seed, scope=scope, limit=options.limit)
        if isinstance(data, str | Path):
            dataset = replace(dataset, name=str(data))
        log.info("Made %d same-side cases from the arguments.", len(dataset.examples))
        if unknown := [column for column in by if column not in dataset.examples[0].meta]:
            known = ", ".join(dataset.examples[0].meta)
            raise InputError(f"--by {unknown[0]}: cases made from arguments have only {known}.")
        by = list(dict.fromkeys(["type", *by]))
    else:
        dataset = read_dataset(
            data, **options.columns, keep=by, limit=options.limit, labelled=labelled
        )
    if options.train is not None:
        train = _read_training_set(options)
        seen, rows = count_seen(dataset, train), len(dataset.examples)
        log.info("%d of %d rows (%.1f %%) occur in %s.", seen, rows, 100 * seen / rows, train.name)
        dataset, by = mark_seen(dataset, train), [*by, "seen"]
    return TestSet(dataset, by, generated, limited=options.limit is not None)


def _read_training_set(options: DataOptions) -> Dataset:
    # Only its texts matter, and it may well lack the test set's target or labels.
    return read_dataset(options.train, text=options.text, second=options.second, labelled=False)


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


def make_plan(
    test: TestSet,
    options: AttackOptions,
    *,
    labels: LabelMap | None = None,
    baseline: Run | None = None,
    judge_options: ModelOptions | None = None,
    training: bool = False,
) -> Plan:
    dataset = test.dataset
    opposites = find_opposites(dataset.labels, labels, options.opposite_pairs)
    perturber = Perturber((), _scope(options), options.seed, options.draws, opposites)
    if options.variants is not None:
        _note_replacement(options, "--variants")
        replayed = replay(read_lines(options.variants), dataset, opposites, limited=test.limited)
        if not replayed.attacks:
            raise InputError(f"{options.variants} holds no variant of any row of {dataset.name}.")
        return Plan(replace(perturber, draws=1), replayed, None, ["none"])
    if baseline is not None:
        _note_replacement(options, "--baseline")
        plan = _baseline_plan(baseline, dataset)
    else:
        plan = _fresh_plan(test, options, perturber, training)
    if options.judge is not None and plan.perturber.plans:
        judge, source = _load_judge(options.judge, judge_options or ModelOptions())
        sources = list(dict.fromkeys([*plan.correctness, source]))
        plan = replace(plan, perturber=replace(plan.perturber, judge=judge), correctness=sources)
    plan.perturber.prepare(dataset.examples)
    return plan


def _fresh_plan(
    test: TestSet, options: AttackOptions, perturber: Perturber, training: bool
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
    plans = plan_attacks(suite, specs, checks=listed(options.checks), training=training)
    warnings = []
    flipping = [plan.name for plan in plans if plan.kind == "flip"]
    if flipping and not perturber.opposites:
        plans = [plan for plan in plans if plan.kind == "keep"]
        warnings.append(
            f"Skipped {', '.join(flipping)}: no two labels are known to be opposites. "
            "Name them with --opposite A:B."
        )
        if not plans:
            raise InputError(f"{warnings[0]} No other attack is left to run.")
    return Plan(replace(perturber, plans=plans), Replay({}, {}), name, ["rules"], warnings)


def _baseline_plan(baseline: Run, dataset: Dataset) -> Plan:
    """Its variants again. What a search found depends on the model, so searches are run anew."""
    settings: Mapping[str, Any] = baseline.summary()["settings"]
    stored = {name: attack for name, attack in settings["attacks"].items() if not attack["search"]}
    lines = (
        Line(f"The baseline, row {number}", row)
        for number, row in enumerate(baseline.iter_rows(), 1)
        if row["attack"] in stored
    )
    replayed = replace(replay(lines, dataset, settings["opposites"]), attacks=stored)
    searches = _searches([name for name in settings["attacks"] if name not in stored], settings)
    scope = Scope(settings["window"], tuple(settings["protect"]))
    perturber = Perturber(searches, scope, settings["seed"], opposites=settings["opposites"])
    return Plan(perturber, replayed, settings["suite"], settings["correctness"])


def _searches(names: Sequence[str], settings: Mapping[str, Any]) -> list[AttackPlan]:
    in_suite = plan_attacks(settings["suite"], []) if names and settings["suite"] else []
    known = {plan.name: plan for plan in in_suite if isinstance(plan.attack, Search)}
    return [known.get(name) or plan_attacks(None, [name])[0] for name in names]


def _note_replacement(options: AttackOptions, flag: str) -> None:
    if options.suite or options.attacks:
        log.info("Replaying the variants of %s, in place of --suite and -a.", flag)


def _scope(options: AttackOptions) -> Scope:
    return Scope(options.window, tuple(map(protect_pattern, listed(options.protect))))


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
