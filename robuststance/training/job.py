"""A whole training job, from checked data to a saved and scored model."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from typing import Any

from robuststance import __version__
from robuststance.core import InputError, Progress
from robuststance.data.overlap import count_seen
from robuststance.files import StrPath
from robuststance.training.batches import length_batches, mixed_batches
from robuststance.training.encoding import Encoded
from robuststance.training.folder import OutputFolder
from robuststance.training.inputs import Splits
from robuststance.training.loop import Stage, Trainer, start_accelerator
from robuststance.training.network import Network
from robuststance.training.objectives import Classification, Contrastive
from robuststance.training.scoring import majority_scores, predict, score
from robuststance.training.settings import Settings, StanceSettings

log = logging.getLogger("robuststance")


class Job:
    """What a plan builds its stages from."""

    def __init__(self, splits: Splits, settings: Settings, trainer: Trainer) -> None:
        self.splits, self.settings, self.network = splits, settings, trainer.network
        self._trainer = trainer
        self.inputs = {
            name: Encoded(self.network.tokenizer, splits.inputs(name)) for name in splits.sets
        }
        lengths = self.inputs["train"].lengths
        if full := lengths.count(settings.max_length):
            log.info(
                "%d of the %d training rows fill --max-length, and any more of them is not read.",
                *(full, len(lengths)),
            )
        self.classes = [self.network.labels.index(label) for label in self._gold("train")]

    def stage(self, name: str, objective: Any, batches: Callable[..., Sequence[Any]]) -> Stage:
        """A stage with the fine-tuning settings, which ends on the epoch that `keep` asks for."""
        settings = self.settings
        choose = settings.keep == "best" and "dev" in self.inputs and settings.epochs > 1
        return Stage(
            name=name,
            objective=objective,
            batches=batches,
            epochs=settings.epochs,
            learning_rate=settings.rate,
            accumulate=settings.accumulate,
            freeze_layers=settings.freeze_layers,
            score=(lambda: self.scores("dev")["macro_f1"]) if choose else None,
        )

    def scores(self, name: str) -> dict[str, Any]:
        trainer, gold = self._trainer, self._gold(name)
        answers = predict(
            self.network,
            self.inputs[name],
            trainer.accelerator,
            trainer.progress,
            f"scoring {name}",
        )
        return {
            "rows": len(gold),
            "seen_in_training": count_seen(self.splits.sets[name], self.splits.sets["train"]),
            **score(gold, answers),
            "majority": majority_scores(gold),
        }

    def _gold(self, name: str) -> list[str]:
        return [row.label for row in self.splits.sets[name].examples]


def paper_stages(job: Job) -> list[Stage]:
    """The contrastive stage, if the strategy has one, and then fine-tuning."""
    settings, inputs = job.settings, job.inputs["train"]
    fine_tuning = job.stage(
        "fine-tuning",
        Classification(job.network, inputs, job.classes),
        partial(length_batches, inputs.lengths, settings.batch_size),
    )
    if not isinstance(settings, StanceSettings) or settings.strategy == "baseline":
        return [fine_tuning]
    if settings.contrastive_no_target and job.splits.shape == "target":
        inputs = Encoded(job.network.tokenizer, replace(job.splits, shape="text").inputs("train"))
    contrastive = Stage(
        name="contrastive",
        objective=Contrastive(
            job.network, inputs, job.classes, strategy=settings.strategy, margin=settings.margin
        ),
        batches=partial(
            mixed_batches, inputs.lengths, job.classes, settings.contrastive_batch_size
        ),
        epochs=settings.contrastive_epochs,
        learning_rate=settings.contrastive_rate,
        accumulate=settings.accumulate,
        freeze_layers=settings.contrastive_freeze_layers,
    )
    return [contrastive, fine_tuning]


def run_job(
    splits: Splits,
    settings: Settings,
    out: StrPath,
    progress: Progress | None = None,
    plan: Callable[[Job], Sequence[Stage]] = paper_stages,
) -> dict[str, Any]:
    """Trains the plan's stages into `out`, and returns what its `training.json` holds."""
    accelerator = start_accelerator()
    folder = OutputFolder(out, _identity(splits, settings, accelerator.num_processes))
    if finished := folder.finished_report():
        log.info("%s already holds this model.", out)
        return finished
    network = Network(settings, splits.labels)
    trainer = Trainer(network, settings, accelerator, folder.checkpoint, progress)
    job = Job(splits, settings, trainer)
    stages = plan(job)
    for stage in stages:
        network.check_freezable(stage.freeze_layers)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        folder.claim()
    try:
        trainer.run(stages)
        network.round_as_saved()
        with trainer.tuned(network.model):
            scores = {name: job.scores(name) for name in splits.sets if name != "train"}
        report = {
            "scores": scores,
            "history": trainer.history,
            "precision": "bf16" if trainer.bf16 else "fp32",
            "versions": {"robuststance": __version__}
            | {name: version(name) for name in ("torch", "transformers", "peft")},
        }
        if accelerator.is_main_process:
            network.save(folder.path)
            folder.finish(_description(network, splits, settings), report)
    except OSError as error:
        raise InputError(
            f"Cannot write to {out}: {error.strerror or error}. The same command will resume."
        ) from error
    accelerator.wait_for_everyone()
    return folder.stamped(report)


def _identity(splits: Splits, settings: Settings, processes: int) -> Mapping[str, Any]:
    data = {f"{name}_data": data.fingerprint for name, data in splits.sets.items()}
    return {**asdict(settings), **data, "shape": splits.shape, "processes": processes}


def _description(network: Network, splits: Splits, settings: Settings) -> Mapping[str, Any]:
    return {
        "labels": network.labels,
        "shape": splits.shape,
        "max_length": settings.max_length,
        "base_model": network.base,
    }
