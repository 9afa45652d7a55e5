"""A whole training job, from checked data to a saved and scored model."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from importlib.metadata import version
from typing import Any

from torch import Tensor

from robuststance import __version__
from robuststance.core import Answer, InputError, Progress
from robuststance.data.pairs.overlap import count_seen
from robuststance.files import StrPath
from robuststance.training.batches import length_batches, mixed_batches
from robuststance.training.encoding import Tokenized
from robuststance.training.folder import OutputFolder
from robuststance.training.inputs import Splits, sample
from robuststance.training.learner import Learner
from robuststance.training.loop import Stage, Trainer, start_accelerator
from robuststance.training.objectives import Classification, Contrastive
from robuststance.training.scoring import majority_scores, predict, score, warn_of_collapse
from robuststance.training.settings import StanceSettings, TrainingSettings

log = logging.getLogger("robuststance")

_COLLAPSE_ROWS = 300


class TrainingJob:
    """What a plan builds its stages from."""

    def __init__(self, splits: Splits, settings: TrainingSettings, trainer: Trainer) -> None:
        self.splits, self.settings, self.learner = splits, settings, trainer.learner
        self._trainer = trainer
        self.inputs = {
            name: Tokenized(self.learner.tokenizer, splits.inputs(name)) for name in splits.sets
        }
        lengths = self.inputs["train"].lengths
        if full := lengths.count(settings.max_length):
            log.info(
                "%d of the %d training rows fill --max-length, and any more of them is not read.",
                *(full, len(lengths)),
            )
        orders = 2 if splits.symmetric else 1
        self.targets = self.learner.targets(self._gold("train") * orders)

    def stage(self, name: str, objective: Any, batches: Callable[..., Sequence[Any]]) -> Stage:
        """A stage with the fine-tuning settings, which ends on the epoch that `keep` asks for."""
        settings = self.settings
        choose = settings.keep == "best" and "dev" in self.inputs and settings.epochs > 1
        return Stage(
            name=name,
            objective=objective,
            batches=batches,
            epochs=settings.epochs,
            learning_rate=settings.rate(settings.learning_rate),
            accumulate=settings.accumulate,
            freeze_layers=settings.freeze_layers,
            score=self._dev_score if choose else None,
        )

    def final_scores(self) -> dict[str, Any]:
        """Of each set but the training set. Warns if the model has collapsed to one label."""
        answers = {name: self._answers(name) for name in self.inputs if name != "train"}
        checked = {name: (self._gold(name), given) for name, given in answers.items()}
        if not checked:
            drawn = sample(self.splits.sets["train"], _COLLAPSE_ROWS, 0)
            inputs = replace(self.splits, sets={"train": drawn}).inputs("train")
            given = self._answers("train", Tokenized(self.learner.tokenizer, inputs))
            checked["sampled training"] = [row.label for row in drawn.examples], given
        for name, (gold, given) in checked.items():
            warn_of_collapse(gold, given, name)
        return {name: self._scores(name, given) for name, given in answers.items()}

    def logits(self, name: str, inputs: Tokenized | None = None) -> Tensor:
        """For each row of a set, or of other `inputs` that are laid out as a set's."""
        logits = predict(self._trainer, inputs or self.inputs[name], f"scoring {name}")
        return logits.unflatten(0, (2, -1)).mean(0) if self.splits.symmetric else logits

    def _answers(self, name: str, inputs: Tokenized | None = None) -> list[Answer]:
        return self.learner.answers(self.logits(name, inputs))

    def _dev_score(self) -> float:
        return score(self._gold("dev"), self._answers("dev"))["macro_f1"]

    def _scores(self, name: str, answers: Sequence[Answer]) -> dict[str, Any]:
        gold = self._gold(name)
        return {
            "rows": len(gold),
            "seen_in_training": count_seen(self.splits.sets[name], self.splits.sets["train"]),
            **score(gold, answers),
            "majority": majority_scores(gold),
        }

    def _gold(self, name: str) -> list[Answer]:
        return [row.label for row in self.splits.sets[name].examples]


def paper_stages(job: TrainingJob) -> list[Stage]:
    """The contrastive stage, if the strategy has one, and then fine-tuning."""
    settings, inputs = job.settings, job.inputs["train"]
    fine_tuning = job.stage(
        "fine-tuning",
        Classification(job.learner, inputs, job.targets),
        partial(length_batches, inputs.lengths, settings.batch_size),
    )
    if not isinstance(settings, StanceSettings) or settings.strategy == "baseline":
        return [fine_tuning]
    if settings.contrastive_no_target and job.splits.shape == "target":
        inputs = Tokenized(job.learner.tokenizer, replace(job.splits, shape="text").inputs("train"))
    classes = job.targets.tolist()
    contrastive = Stage(
        name="contrastive",
        objective=Contrastive(
            job.learner, inputs, classes, strategy=settings.strategy, margin=settings.margin
        ),
        batches=partial(mixed_batches, inputs.lengths, classes, settings.contrastive_batch_size),
        epochs=settings.contrastive_epochs,
        learning_rate=settings.rate(settings.contrastive_learning_rate),
        accumulate=settings.accumulate,
        freeze_layers=settings.contrastive_freeze_layers,
    )
    return [contrastive, fine_tuning]


def run_job(
    splits: Splits,
    settings: TrainingSettings,
    out: StrPath,
    progress: Progress | None = None,
    plan: Callable[[TrainingJob], Sequence[Stage]] = paper_stages,
) -> dict[str, Any]:
    """Trains the plan's stages into `out`, and returns what its `training.json` holds."""
    accelerator = start_accelerator()
    defaults = {field.name: field.default for field in fields(settings)}
    folder = OutputFolder(out, _identity(splits, settings, accelerator.num_processes), defaults)
    if finished := folder.finished_report():
        log.info("%s already holds this model.", out)
        return finished
    learner = Learner(settings, splits.labels, splits.multi_label)
    trainer = Trainer(learner, settings, accelerator, folder.checkpoint, progress)
    job = TrainingJob(splits, settings, trainer)
    stages = plan(job)
    for stage in stages:
        learner.check_freezable(stage.freeze_layers)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        folder.claim()
    try:
        trainer.run(stages)
        learner.round_as_saved()
        # A contrastive stage leaves the head untrained, so its answers would mean nothing.
        has_trained_head = not isinstance(stages[-1].objective, Contrastive)
        with trainer.fast_paths(learner.model):
            scores = job.final_scores() if has_trained_head else {}
        report = {
            "scores": scores,
            "history": trainer.history,
            "precision": "bf16" if trainer.bf16 else "fp32",
            "versions": {"robuststance": __version__}
            | {name: version(name) for name in ("torch", "transformers", "peft")},
        }
        if accelerator.is_main_process:
            learner.save(folder.path)
            folder.finish(_description(learner, splits, settings), report)
    except OSError as error:
        raise InputError(
            f"Cannot write to {out}: {error.strerror or error}. The same command will resume."
        ) from error
    accelerator.wait_for_everyone()
    return folder.stamped(report)


def _identity(splits: Splits, settings: TrainingSettings, processes: int) -> Mapping[str, Any]:
    data = {f"{name}_data": data.fingerprint for name, data in splits.sets.items()}
    return {**asdict(settings), **data, "shape": splits.shape, "processes": processes}


def _description(learner: Learner, splits: Splits, settings: TrainingSettings) -> Mapping[str, Any]:
    description = {
        "labels": learner.labels,
        "shape": splits.shape,
        "max_length": settings.max_length,
        "base_model": learner.checkpoint.base.path,
    }
    unusual = {key: True for key in ("multi_label", "symmetric") if getattr(splits, key)}
    return description | unusual | ({"segments": False} if learner.drops_segments else {})
