"""A tuned training step against a stock fp32 one, on the same rows, in one run.

    python benchmarks/training_step.py TRAIN.csv [--rows 64] [--json]

Stock is what transformers and PEFT do when left alone: shuffled batches padded to their longest
row, the language-model head on every position, and the default AdamW. Both sides keep the model's
dropout and freeze no layer. Times are CPU seconds, and take in the optimizer's step.
"""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import torch

from robuststance.data import read_dataset
from robuststance.training.batches import length_batches, mixed_batches
from robuststance.training.encoding import Tokenized
from robuststance.training.inputs import Splits
from robuststance.training.learner import Learner
from robuststance.training.loop import Stage, Trainer, start_accelerator
from robuststance.training.objectives import Classification, Contrastive, mask_tokens, mean_pool
from robuststance.training.settings import StanceSettings
from robuststance.training.triplets import mined_loss

Batches = list[list[int]]
STRATEGY, MARGIN = "hard", 0.5


def stock_loss(
    learner: Learner, model: Any, inputs: Tokenized, classes: torch.Tensor, rows: list[int]
) -> torch.Tensor:
    batch = inputs.batch(rows, model.device)
    if model is learner.model:
        return model(**batch, labels=classes[rows]).loss
    original = batch["input_ids"]
    batch["input_ids"], chosen = mask_tokens(original, learner.tokenizer)
    output = model(**batch, labels=original.masked_fill(~chosen, -100), output_hidden_states=True)
    embeddings = mean_pool(output.hidden_states[-1], batch["attention_mask"])
    return output.loss + mined_loss(embeddings, classes[rows], STRATEGY, MARGIN)


def stock_seconds(model: Any, loss: Callable[[list[int]], torch.Tensor], batches: Batches) -> float:
    """For a step, leaving out the first, which allocates the optimizer's state."""
    optimizer = torch.optim.AdamW([p for p in model.train().parameters() if p.requires_grad], 5e-5)
    ends = []
    for rows in [batches[0], *batches]:
        loss(rows).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        ends.append(time.process_time())
    return (ends[-1] - ends[0]) / len(batches)


def tuned_seconds(trainer: Trainer, objective: torch.nn.Module, batches: Batches) -> float:
    ends = []
    trainer.progress = lambda *_: ends.append(time.process_time())
    again = [batches[0], *batches]
    trainer.run(
        [Stage(name="", objective=objective, batches=lambda _: again, epochs=1, learning_rate=5e-5)]
    )
    return (ends[-1] - ends[0]) / len(batches)


def measure(splits: Splits, settings: StanceSettings, stage: str, count: int) -> dict[str, Any]:
    learner = Learner(settings, splits.labels)
    trainer = Trainer(learner, settings, start_accelerator())
    inputs = Tokenized(learner.tokenizer, splits.inputs("train"))
    classes = [learner.labels.index(row.label) for row in splits.sets["train"].examples]
    if stage == "contrastive":
        objective = Contrastive(learner, inputs, classes, strategy=STRATEGY, margin=MARGIN)
        epoch = mixed_batches(inputs.lengths, classes, settings.contrastive_batch_size, Random(0))
    else:
        objective = Classification(learner, inputs, classes)
        epoch = length_batches(inputs.lengths, settings.batch_size, Random(0))
    # Batches from evenly spaced lengths stand for the epoch; stock gets their rows, shuffled.
    epoch.sort(key=lambda rows: inputs.lengths[rows[0]])
    steps = max(count // len(epoch[0]), 2)
    tuned = [epoch[(2 * step + 1) * len(epoch) // (2 * steps)] for step in range(steps)]
    rows = [row for batch in tuned for row in batch]
    Random(0).shuffle(rows)
    shuffled = [rows[step::steps] for step in range(steps)]
    targets = torch.tensor(classes, device=learner.model.device)
    loss = partial(stock_loss, learner, objective.model, inputs, targets)
    stock = stock_seconds(objective.model, loss, shuffled)
    ours = tuned_seconds(trainer, objective, tuned)
    return {
        "stage": stage,
        "weights": "LoRA" if settings.lora else "all",
        "precision": "bf16" if trainer.bf16 else "fp32",
        "stock_seconds": stock,
        "tuned_seconds": ours,
        "speed_up": stock / ours,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train")
    parser.add_argument("--base", default=StanceSettings.base)
    parser.add_argument("--rows", type=int, default=64, help="rows timed in each case")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    data = read_dataset(given.train)
    splits = Splits({"train": data}, data.shape, list(data.labels))
    results = [
        measure(splits, StanceSettings(base=given.base, lora=lora), stage, given.rows)
        for stage in ("contrastive", "fine-tuning")
        for lora in (False, True)
    ]
    if given.json:
        print(json.dumps(results, indent=2))
        return
    print("| Stage | Weights | Tuned precision | Stock, CPU s | Tuned, CPU s | Speed-up |")
    print("|---|---|---|--:|--:|--:|")
    for result in results:
        print("| {} | {} | {} | {:.2f} | {:.2f} | {:.2f} |".format(*result.values()))


if __name__ == "__main__":
    main()
