"""`harden`: checks what it is given, trains, and compares."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from robuststance import migrate
from robuststance.api import evaluate
from robuststance.classifiers.huggingface.checkpoint import Checkpoint, find_checkpoint
from robuststance.classifiers.huggingface.head import read_head
from robuststance.classifiers.huggingface.startup import import_transformers
from robuststance.classifiers.reference import find_reference
from robuststance.core import Dataset, Example, InputError, ModelInfo, Progress
from robuststance.data.labels import LabelMap, find_opposites, match_labels
from robuststance.files import StrPath, write_text
from robuststance.keywords import HardenKeywords
from robuststance.loading import is_reference
from robuststance.plan.options import (
    AttackOptions,
    ColumnOptions,
    label_overrides,
    refuse_unknown,
    take,
)
from robuststance.plan.plan import Plan
from robuststance.plan.planning import specify
from robuststance.plan.request import Request
from robuststance.plan.test_set import TestSet, input_shape
from robuststance.results.run import Run
from robuststance.training.folder import recorded_job
from robuststance.training.hardening.augmenting import Augmenter, anchors_of
from robuststance.training.hardening.effect import attack_groups, changes, verdict
from robuststance.training.hardening.settings import (
    ATTACK_OPTIONS,
    HardenSettings,
)
from robuststance.training.inputs import Splits, in_model_labels, read_sets, sample, warn_of_overlap

if TYPE_CHECKING:
    from robuststance.training.job import TrainingJob
    from robuststance.training.loop import Stage

log = logging.getLogger("robuststance")

FORMAT = 1


def harden(
    model: StrPath,
    train: object,
    *,
    out: StrPath,
    dev: object = None,
    dev_rows: int | None = None,
    labels: str | Mapping[Any, Any] | None = None,
    progress: Progress | None = None,
    **options: Unpack[HardenKeywords],
) -> dict[str, Any]:
    """Trains `model` further on variants of `train` into the folder `out`, or resumes there.

    The options are the flags of `robuststance harden`. Returns what `comparison/hardening.json`
    holds: the `changes` on `dev`, `got_worse` and a `verdict`.
    """
    refuse_unknown(options, HardenKeywords)
    checkpoint = _checkpoint(model)
    chosen = _settings(checkpoint, options, has_dev=dev is not None, dev_rows=dev_rows)
    sets = read_sets({"train": train, "dev": dev}, take(ColumnOptions, options))
    info = _described(checkpoint, sets["train"].multi_label)
    if "dev" in sets:
        sets["dev"] = sample(sets["dev"], dev_rows, chosen.seed)
    maps = _match(sets, info, label_overrides(labels))
    splits = _splits(sets, maps, info, with_dev=chosen.keep == "best")
    splits = replace(splits, symmetric=bool(checkpoint.record.get("symmetric")))

    given = {name: value for name, value in options.items() if name in ATTACK_OPTIONS}
    shared = migrate.hardening_options(recorded_job(out), {**given, "seed": chosen.seed})
    suite, attacks = shared.pop("suite", None), shared.pop("attacks", None)
    suite = "hardening" if attacks is None and suite is None else suite
    attack = AttackOptions(attacks=attacks, suite=suite, **shared)
    plan = _training_plan(sets["train"], attack, maps["train"])
    shared["task"], to_model = plan.spec.task, maps["train"].to_model
    augmenter = Augmenter(plan, splits.shape, maps["train"], chosen, splits.symmetric)
    anchors = anchors_of(sets["train"], to_model)
    if not any(map(augmenter.has_variant, anchors)):
        raise InputError(
            f"No attack makes a valid variant of any row of {sets['train'].name}. "
            "`robuststance perturb` shows the reasons; choose other attacks with -a."
        )
    # As the folder of an interrupted run records them, so that it resumes.
    kept = "suite", "seed", "draws", "window", "protect", "opposites", "correctness"
    sources: dict[str, Any] = {"model": checkpoint.fingerprint, "checks": len(plan.spec.checks)}
    sources |= {key: getattr(plan.spec, key) for key in kept}
    chosen = replace(chosen, sources={**sources, "attacks": list(plan.spec.attacks)})

    # The other processes of a distributed launch only train.
    if "dev" not in sets or os.environ.get("RANK", "0") != "0":
        _train(splits, chosen, augmenter, anchors, out, progress)
        return _report(0, {}, [], "Nothing was compared: give --dev to learn whether it helped.")

    flips = find_opposites(sets["dev"].labels, maps["dev"], attack.opposite_pairs)
    trained = [
        one
        for one in plan.attacks
        if (chosen.positives if one.kind == "keep" else chosen.negatives)
    ]
    groups = attack_groups(trained, plan.spec.task, flips=bool(flips))

    @cache
    def run_of(name: str, normalize: bool = False) -> Run:
        log.info("Attacking %s on %d dev rows.", name, len(sets["dev"].examples))
        return evaluate(
            name,
            sets["dev"],
            [spec for group in groups.values() for spec in group],
            normalize=normalize,
            multi_label=sets["dev"].multi_label,
            label_map=maps["dev"].to_model,
            trust_remote_code=chosen.trust_remote_code,
            progress=progress or (lambda stage, done, total: None),
            **shared,
        )

    # Measured first, so that a broken model or mismatched labels show before the long part.
    _train(splits, chosen, augmenter, anchors, out, progress, first=partial(run_of, chosen.base))
    after = run_of(os.fspath(out), chosen.normalize)
    return _compare(run_of(chosen.base), after, sets["dev"], groups, Path(out))


def _checkpoint(model: object) -> Checkpoint:
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    if name is None or is_reference(name):
        raise InputError(
            "Only a Hugging Face classifier can be hardened: give its folder, its hub id or a "
            "reference model's name. For any other, `robuststance perturb --augment` writes a "
            "training file."
        )
    return find_checkpoint(name, find_reference(name), None)


def _described(checkpoint: Checkpoint, multi_label: bool) -> ModelInfo:
    name, head = checkpoint.name, read_head(checkpoint, None, multi_label)
    if head.outputs != len(head.labels):
        raise InputError(
            f"{name} has a single output, and hardening needs one for each label. "
            "Train it yourself on the file that `robuststance perturb --augment` writes."
        )
    shape = checkpoint.record.get("shape")
    return ModelInfo(name, head.labels, shape=shape, multi_label=head.multi_label)


def _settings(
    checkpoint: Checkpoint, given: Mapping[str, Any], *, has_dev: bool, dev_rows: int | None
) -> HardenSettings:
    length = checkpoint.record.get("max_length")
    if not length:
        positions = checkpoint.config.get("max_position_embeddings") or 0
        length = min(positions, 512) if positions > 0 else 512
    settings = take(HardenSettings, {"max_length": length, **given, "base": checkpoint.name})
    if dev_rows is not None and dev_rows < 1:
        raise InputError(f"--dev-rows must be at least 1, not {dev_rows}.")
    if not has_dev and (dev_rows or settings.keep == "best"):
        raise InputError(f"{'--dev-rows' if dev_rows else '--keep best'} needs --dev.")
    return settings


def _match(
    sets: Mapping[str, Dataset], model: ModelInfo, overrides: Mapping[str, str]
) -> dict[str, LabelMap]:
    match = partial(match_labels, model_labels=model.labels, multi_label=model.multi_label)
    maps = {"train": match(sets["train"], overrides=overrides)}
    if dev := sets.get("dev"):
        known = {data: name for data, name in maps["train"].to_model.items() if data in dev.labels}
        maps["dev"] = match(dev, overrides=known)
        warn_of_overlap("dev", dev, sets["train"])
    return maps


def _splits(
    sets: Mapping[str, Dataset], maps: Mapping[str, LabelMap], model: ModelInfo, *, with_dev: bool
) -> Splits:
    shapes = {name: input_shape(data, model) for name, data in sets.items()}
    if len(set(shapes.values())) > 1:
        raise InputError(
            f"{sets['train'].name} and {sets['dev'].name} give the model different fields "
            f"({shapes['train']} and {shapes['dev']}). Give both the same columns."
        )
    scored = [name for name in sets if with_dev or name == "train"]
    renamed = {name: in_model_labels(sets[name], maps[name]) for name in scored}
    # With all of the model's labels, so that its head is kept where the data lacks a class.
    return Splits(renamed, shapes["train"], model.labels or (), model.multi_label)


def _training_plan(train: Dataset, options: AttackOptions, labels: LabelMap) -> Plan:
    request = Request(attack=options, training=True)
    plan = specify(TestSet.whole(train, request), request, labels)
    if searches := plan.searches:
        raise InputError(
            f"Hardening cannot train on the search '{searches[0].name}'. Leave it out."
        )
    plan.prepare(train.examples)
    for warning in plan.warnings:
        log.warning("%s", warning)
    return plan


def _train(
    splits: Splits,
    settings: HardenSettings,
    augmenter: Augmenter,
    anchors: Sequence[Example],
    out: StrPath,
    progress: Progress | None,
    first: Callable[[], object] | None = None,
) -> None:
    """`first` is called once the folder is known to be free, unless it holds the finished model."""
    import_transformers()
    from robuststance.training.hardening.objective import Hardening, epoch_batches, kept_scores
    from robuststance.training.job import run_job

    def stages(job: TrainingJob) -> list[Stage]:
        if first:
            first()
        kept = kept_scores(job) if splits.multi_label else None
        batches = partial(epoch_batches, job.learner, augmenter, anchors, kept=kept)
        return [job.stage("hardening", Hardening(job.learner, settings), batches)]

    run_job(splits, settings, out, progress, stages)


def _compare(
    before: Run, after: Run, dev: Dataset, groups: Mapping[str, Sequence[str]], out: Path
) -> dict[str, Any]:
    folder = out / "comparison"
    before.save(folder / "before")
    after.save(folder / "after")
    found = changes(before, after, groups)
    report = _report(len(dev.examples), groups, found, verdict(found))
    write_text(folder / "hardening.json", json.dumps(report, indent=2) + "\n")
    return report


def _report(
    rows: int, groups: Mapping[str, Sequence[str]], found: Sequence[Any], words: str
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "dev_rows": rows,
        "groups": groups,
        "changes": found,
        "got_worse": any(change["outcome"] == "worse" for change in found) if found else None,
        "verdict": words,
    }
