"""The one training loop: stages of steps on any number of processes, which resume after a kill."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn

from robuststance.classifiers.huggingface.runtime.precision import has_fast_bf16
from robuststance.core import ModelError, Progress
from robuststance.training.fast_paths import frozen_linears
from robuststance.training.learner import Learner
from robuststance.training.settings import TrainingSettings

log = logging.getLogger("robuststance")

CHECKPOINT_SECONDS = 120.0
# Past this many weights, writing a checkpoint can take as long as a small data set's epoch.
_WEIGHTS_SAVED_EVERY_EPOCH = 10_000_000
_WARM_UP_SHARE = 0.06


@dataclass(frozen=True, kw_only=True)
class Stage:
    """Some epochs of one objective, with an optimizer and a learning-rate schedule of their own."""

    name: str
    objective: nn.Module
    """Called with a batch, returns its loss. It holds the learner's model as a submodule."""
    batches: Callable[[Random], Sequence[Any]]
    """An epoch's batches, of whatever type the objective takes; as many in every epoch."""
    epochs: int
    learning_rate: float
    accumulate: int = 1
    freeze_layers: int = 0
    score: Callable[[], float] | None = None
    """If given, the stage ends with the weights of the epoch that scored highest."""


def start_accelerator() -> Accelerator:
    # A stage leaves parts of the model unused, such as the pooler in the contrastive one.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    # Without `cpu`, accelerate lets the processes of a CPU launch each train alone.
    cpu = not torch.accelerator.is_available()
    return Accelerator(cpu=cpu, mixed_precision="no", kwargs_handlers=[unused])


class Trainer:
    """Runs stages on a learner. Each batch seeds its own randomness, so that the result depends
    neither on where a run was interrupted nor on which process took the batch."""

    def __init__(
        self,
        learner: Learner,
        settings: TrainingSettings,
        accelerator: Accelerator,
        checkpoint: Path | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.learner, self.accelerator = learner, accelerator
        self._seed, self._checkpoint = settings.seed, checkpoint
        self.progress = progress if accelerator.is_main_process else None
        native = settings.precision == "auto" and has_fast_bf16(accelerator.device)
        self.bf16 = native or settings.precision == "bf16"
        self.history: list[dict[str, Any]] = []
        """A record for each finished epoch: stage, epoch, loss and, where there is one, score."""
        self._losses: list[float] = []
        self._best: tuple[float, dict[str, Tensor]] | None = None
        learner.model.to(accelerator.device)

    def run(self, stages: Sequence[Stage]) -> None:
        """Continues from the checkpoint, if there is one."""
        saved = None
        if self._checkpoint and self._checkpoint.exists():
            saved = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
            self.learner.set_weights(saved["weights"])
            self.history, self._losses = saved["history"], saved["losses"]
            self._best = saved["best"]
            stages = stages[[stage.name for stage in stages].index(saved["stage"]) :]
            log.info("Resuming the %s stage after step %d.", saved["stage"], saved["step"])
        if self.bf16 and self.accelerator.device.type == "cpu":
            # The fused kernel's backward pass is the slower one there.
            self.learner.model.set_attn_implementation("eager")
        # cuDNN's attention compiles a kernel for each new length, and batches have many.
        torch.backends.cuda.enable_cudnn_sdp(False)
        for stage in stages:
            self.learner.freeze(stage.freeze_layers)
            with self.fast_paths(stage.objective):
                self._run_stage(stage, saved)
            saved = None
            if self.accelerator.num_processes > 1:
                # Drops the stage's distributed wrapper, whose hooks would fire in the next stage.
                self.accelerator.free_memory()

    def fast_paths(self, module: nn.Module) -> AbstractContextManager[None]:
        return frozen_linears(module.to(self.accelerator.device))

    def _run_stage(self, stage: Stage, saved: dict[str, Any] | None) -> None:
        objective = self.accelerator.prepare_model(stage.objective)
        optimizer = _adamw(stage.objective, self.accelerator.device)
        done = 0
        if saved:
            stage.objective.load_state_dict(saved["objective"], strict=False)
            optimizer.load_state_dict(saved["optimizer"])
            done = saved["step"]
        learning = sum(w.numel() for w in stage.objective.parameters() if w.requires_grad)
        small = learning <= _WEIGHTS_SAVED_EVERY_EPOCH
        saved_at = time.monotonic()
        for epoch in range(stage.epochs):
            batches = stage.batches(Random(f"{self._seed} {stage.name} {epoch}"))
            width = stage.accumulate * self.accelerator.num_processes
            steps = math.ceil(len(batches) / width)
            total = steps * stage.epochs
            objective.train()
            for step in range(max(done - epoch * steps, 0), steps):
                for group in optimizer.param_groups:
                    group["lr"] = stage.learning_rate * _schedule(done, total)
                # The last step of an epoch is filled up from its first batches.
                places = range(step * width, (step + 1) * width)
                work = [(f"{epoch} {place}", batches[place % len(batches)]) for place in places]
                self._step(stage, objective, optimizer, work)
                done += 1
                if step == steps - 1:
                    self._end_epoch(stage, epoch)
                overdue = time.monotonic() - saved_at > CHECKPOINT_SECONDS
                if overdue or (small and step == steps - 1):
                    self._save(stage, optimizer, done)
                    saved_at = time.monotonic()
                if self.progress:
                    self.progress(stage.name, done, total)
        if self._best:
            self.learner.set_weights(self._best[1])
            self._best = None

    def _step(
        self,
        stage: Stage,
        objective: nn.Module,
        optimizer: torch.optim.Optimizer,
        work: Sequence[tuple[str, Any]],
    ) -> None:
        accelerator = self.accelerator
        own = work[accelerator.process_index :: accelerator.num_processes]
        total = torch.zeros((), device=accelerator.device)
        for number, (place, batch) in enumerate(own, start=1):
            torch.manual_seed(Random(f"{self._seed} {stage.name} {place}").getrandbits(63))
            with nullcontext() if number == len(own) else accelerator.no_sync(objective):
                with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=self.bf16):
                    loss = objective(batch) / len(own)
                accelerator.backward(loss)
            total += loss.detach()
        learning = [weight for group in optimizer.param_groups for weight in group["params"]]
        nn.utils.clip_grad_norm_(learning, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        # Read last, since reading waits for the GPU.
        self._losses.append(accelerator.reduce(total, "mean").item())
        if not math.isfinite(self._losses[-1]):
            raise ModelError(
                f"The loss of the {stage.name} stage became {self._losses[-1]}. "
                "Lower the learning rate, and train into a new --out."
            )

    def _end_epoch(self, stage: Stage, epoch: int) -> None:
        loss = sum(self._losses) / len(self._losses)
        self._losses = []
        record = {"stage": stage.name, "epoch": epoch + 1, "loss": loss}
        message = f"{stage.name}, epoch {epoch + 1} of {stage.epochs}: loss {loss:.4f}"
        if stage.score:
            record["score"] = score = stage.score()
            message += f", dev score {score:.2f}"
            if self._best is None or score > self._best[0]:
                self._best = score, self.learner.weights()
        self.history.append(record)
        if self.accelerator.is_main_process:
            log.info("%s", message)

    def _save(self, stage: Stage, optimizer: torch.optim.Optimizer, step: int) -> None:
        if self._checkpoint is None or not self.accelerator.is_main_process:
            return
        shared = {id(weight) for weight in self.learner.model.parameters()}
        state = {
            "stage": stage.name,
            "step": step,
            "weights": self.learner.weights(),
            "objective": {
                name: weight.detach()
                for name, weight in stage.objective.named_parameters()
                if weight.requires_grad and id(weight) not in shared
            },
            "optimizer": optimizer.state_dict(),
            "history": self.history,
            "losses": self._losses,
            "best": self._best,
        }
        draft = self._checkpoint.with_suffix(".tmp")
        with draft.open("wb") as stream:
            torch.save(state, stream)
        draft.replace(self._checkpoint)


def _adamw(objective: nn.Module, device: torch.device) -> torch.optim.AdamW:
    learning = [weight for weight in objective.parameters() if weight.requires_grad]
    groups = [
        {"params": [weight for weight in learning if weight.ndim > 1], "weight_decay": 0.1},
        {"params": [weight for weight in learning if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, eps=1e-6, fused=device.type in ("cpu", "cuda"))


def _schedule(step: int, total: int) -> float:
    """The share of the learning rate: up in a line, then down in a line."""
    warm_up = math.ceil(_WARM_UP_SHARE * total)
    return min((step + 1) / warm_up, (total - step) / max(total - warm_up, 1))
