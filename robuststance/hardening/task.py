"""`harden`: checks what it is given, trains, and compares."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from robuststance.api import evaluate
from robuststance.classifiers.checkpoint import Checkpoint, find_checkpoint
from robuststance.classifiers.head import read_head
from robuststance.classifiers.reference import find_reference
from robuststance.classifiers.startup import import_transformers
from robuststance.core import Dataset, Example, InputError, ModelInfo, Progress, Search
from robuststance.data.labels import LabelMap, find_opposites, match_labels
from robuststance.data.overlap import count_seen
from robuststance.files import StrPath, write_text
from robuststance.hardening.effect import attack_groups, changes, verdict
from robuststance.hardening.families import FamilyMaker, anchors_of
from robuststance.hardening.settings import TRAINING_ATTACKS, HardenSettings
from robuststance.loading import is_reference
from robuststance.options import AttackOptions, label_overrides, listed, refuse_unknown
from robuststance.planning import Plan, TestSet, input_shape, make_plan
from robuststance.results.run import Run
from robuststance.training.inputs import Splits, read_sets

if TYPE_CHECKING:
    from robuststance.training.job import Job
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
    text: str | None = None,
    target: str | None = None,
    target_text: str | None = None,
    second: str | None = None,
    label: str | None = None,
    labels: str | Mapping[Any, Any] | None = None,
    attacks: object = None,
    suite: StrPath | None = None,
    opposite: Any = (),
    protect: str | Sequence[str] = (),
    checks: object = None,
    window: int = 64,
    progress: Progress | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Trains `model` further on variants of `train` into the folder `out`, or resumes there.

    The options are the flags of `robuststance harden`. Returns what `comparison/hardening.json`
    holds: the `changes` on `dev`, `got_worse` and a `verdict`.
    """
    checkpoint, info = _classifier(model)
    chosen = _settings(checkpoint, settings, has_dev=dev is not None, dev_rows=dev_rows)
    columns = {"text": text, "target": target, "second": second, "label": label}
    sets = read_sets({"train": train, "dev": dev}, {**columns, "target_text": target_text})
    if "dev" in sets:
        sets["dev"] = sample(sets["dev"], dev_rows, chosen.seed)
    maps = _match(sets, info, label_overrides(labels))
    splits = _splits(sets, maps, info, with_dev=chosen.keep == "best")

    shared: dict[str, Any] = {"opposite": opposite, "protect": protect, "window": window}
    shared |= {"checks": checks, "seed": chosen.seed}
    specs = list(TRAINING_ATTACKS) if attacks is None and suite is None else attacks
    options = AttackOptions(attacks=specs, suite=suite, **shared)
    plan = _training_plan(sets["train"], options, maps["train"])
    to_model = maps["train"].to_model
    maker = FamilyMaker(plan.perturber, splits.shape, to_model, chosen.positives, chosen.negatives)
    anchors = anchors_of(sets["train"], to_model)
    if not any(map(maker.has_variant, anchors)):
        raise InputError(
            f"No attack makes a valid variant of any row of {sets['train'].name}. "
            "`robuststance perturb` shows the reasons; choose other attacks with -a."
        )
    sources = {"model": checkpoint.fingerprint, "checks": len(listed(checks)), **plan.settings()}
    chosen = replace(chosen, sources={**sources, "attacks": list(plan.attacks)})

    # The other processes of a distributed launch only train.
    if "dev" not in sets or os.environ.get("RANK", "0") != "0":
        _train(splits, chosen, maker, anchors, out, progress)
        return _report(0, {}, [], "Nothing was compared: give --dev to learn whether it helped.")

    flips = find_opposites(sets["dev"].labels, maps["dev"], options.opposite_pairs)
    trained = [
        one
        for one in plan.perturber.plans
        if (chosen.positives if one.kind == "keep" else chosen.negatives)
    ]
    groups = attack_groups(trained, flips=bool(flips))

    @cache
    def run_of(name: str) -> Run:
        log.info("Attacking %s on %d dev rows.", name, len(sets["dev"].examples))
        return evaluate(
            name,
            sets["dev"],
            [attack for group in groups.values() for attack in group],
            label_map=maps["dev"].to_model,
            trust_remote_code=chosen.trust_remote_code,
            progress=progress or (lambda stage, done, total: None),
            **shared,
        )

    # Measured first, so that a broken model or mismatched labels show before the long part.
    _train(splits, chosen, maker, anchors, out, progress, first=partial(run_of, chosen.base))
    return _compare(run_of(chosen.base), run_of(os.fspath(out)), sets["dev"], groups, Path(out))


def sample(data: Dataset, rows: int | None, seed: int) -> Dataset:
    """At random, since a file's first rows tend to share a target or a label."""
    if rows is None or rows >= len(data.examples):
        return data
    drawn = Random(seed).sample(data.examples, rows)
    return replace(data, examples=sorted(drawn, key=lambda example: example.id))


def _classifier(model: object) -> tuple[Checkpoint, ModelInfo]:
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    if name is None or is_reference(name):
        raise InputError(
            "Only a Hugging Face classifier can be hardened: give its folder, its hub id or a "
            "reference model's name. For any other, `robuststance perturb --augment` writes a "
            "training file."
        )
    checkpoint = find_checkpoint(name, find_reference(name), None)
    head = read_head(checkpoint, None)
    if head.outputs != len(head.labels):
        raise InputError(
            f"{name} has a single output, and hardening needs one for each label. "
            "Train it yourself on the file that `robuststance perturb --augment` writes."
        )
    return checkpoint, ModelInfo(name, head.labels, shape=checkpoint.record.get("shape"))


def _settings(
    checkpoint: Checkpoint, given: Mapping[str, Any], *, has_dev: bool, dev_rows: int | None
) -> HardenSettings:
    refuse_unknown(given, HardenSettings)
    length = checkpoint.record.get("max_length")
    if not length:
        positions = checkpoint.config.get("max_position_embeddings") or 0
        length = min(positions, 512) if positions > 0 else 512
    settings = HardenSettings(base=checkpoint.name, sources={}, **{"max_length": length, **given})
    if dev_rows is not None and dev_rows < 1:
        raise InputError(f"--dev-rows must be at least 1, not {dev_rows}.")
    if not has_dev and (dev_rows or settings.keep == "best"):
        raise InputError(f"{'--dev-rows' if dev_rows else '--keep best'} needs --dev.")
    return settings


def _match(
    sets: Mapping[str, Dataset], model: ModelInfo, overrides: Mapping[str, str]
) -> dict[str, LabelMap]:
    maps = {"train": match_labels(sets["train"], model.labels, overrides)}
    if dev := sets.get("dev"):
        known = {data: name for data, name in maps["train"].to_model.items() if data in dev.labels}
        maps["dev"] = match_labels(dev, model.labels, known)
        if seen := count_seen(dev, sets["train"]):
            log.warning(
                "%d of the %d dev rows have a text that is also in the training set.",
                *(seen, len(dev.examples)),
            )
    return maps


@dataclass(frozen=True)
class _HeadSplits(Splits):
    """With all of the model's labels, so that its head is kept where the data lacks a class."""

    head: Sequence[str]

    @property
    def labels(self) -> list[str]:
        return list(self.head)


def _splits(
    sets: Mapping[str, Dataset], maps: Mapping[str, LabelMap], model: ModelInfo, *, with_dev: bool
) -> Splits:
    shapes = {name: input_shape(data, model) for name, data in sets.items()}
    if len(set(shapes.values())) > 1:
        raise InputError(
            f"{sets['train'].name} and {sets['dev'].name} give the model different fields "
            f"({shapes['train']} and {shapes['dev']}). Give both the same columns."
        )
    renamed = {
        name: replace(
            data,
            examples=[replace(row, label=maps[name].to_model[row.label]) for row in data.examples],
        )
        for name, data in sets.items()
        if with_dev or name == "train"
    }
    return _HeadSplits(renamed, shapes["train"], model.labels or ())


def _training_plan(train: Dataset, options: AttackOptions, labels: LabelMap) -> Plan:
    plan = make_plan(TestSet(train, ()), options, labels=labels, training=True)
    for attack in plan.perturber.plans:
        if isinstance(attack.attack, Search):
            raise InputError(f"Hardening cannot train on the search '{attack.name}'. Leave it out.")
    for warning in plan.warnings:
        log.warning("%s", warning)
    return plan


def _train(
    splits: Splits,
    settings: HardenSettings,
    maker: FamilyMaker,
    anchors: Sequence[Example],
    out: StrPath,
    progress: Progress | None,
    first: Callable[[], object] | None = None,
) -> None:
    """`first` is called once the folder is known to be free, unless it holds the finished model."""
    import_transformers()
    from robuststance.hardening.objective import Hardening, epoch_batches
    from robuststance.training.job import run_job

    def stages(job: Job) -> list[Stage]:
        if first:
            first()
        batches = partial(epoch_batches, job.network, maker, anchors, settings)
        return [job.stage("hardening", Hardening(job.network, settings), batches)]

    run_job(splits, settings, out, progress, stages)


def _compare(
    before: Run, after: Run, dev: Dataset, groups: Mapping[str, Sequence[str]], out: Path
) -> dict[str, Any]:
    folder = out / "comparison"
    before.save(folder / "before")
    after.save(folder / "after")
    found = changes(before, after, dev, groups)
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
