"""How well the network under training does on a labelled set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import TypedDict

import torch
from accelerate import Accelerator

from robuststance.core import Progress
from robuststance.training.batches import length_batches
from robuststance.training.encoding import Encoded
from robuststance.training.network import Network

_BATCH_SIZE = 32


class Scores(TypedDict):
    """In points. `binary_f1` is that of the class `same`, where there is one."""

    accuracy: float
    macro_f1: float
    binary_f1: float | None


def predict(
    network: Network,
    inputs: Encoded,
    accelerator: Accelerator,
    progress: Progress | None = None,
    stage: str = "scoring",
) -> list[str]:
    """A label for each input, in fp32. Every process must call it, and each does a share."""
    network.model.eval()
    batches = length_batches(inputs.lengths, _BATCH_SIZE, Random(0))
    own = batches[accelerator.process_index :: accelerator.num_processes]
    classes = torch.zeros(len(inputs.lengths), dtype=torch.long, device=accelerator.device)
    with torch.no_grad():
        for done, rows in enumerate(own, start=1):
            classes[rows] = network.logits(inputs.batch(rows, accelerator.device)).argmax(1)
            if progress:
                progress(stage, done, len(own))
    return [network.labels[index] for index in accelerator.reduce(classes, "sum").tolist()]


def score(gold: Sequence[str], predicted: Sequence[str]) -> Scores:
    right = Counter(label for label, answer in zip(gold, predicted, strict=True) if label == answer)
    sizes, answers = Counter(gold), Counter(predicted)
    f1 = {label: 200 * right[label] / (size + answers[label]) for label, size in sizes.items()}
    return {
        "accuracy": 100 * right.total() / len(gold),
        "macro_f1": sum(f1.values()) / len(f1),
        "binary_f1": f1.get("same"),
    }


def majority_scores(gold: Sequence[str]) -> Scores:
    """What always giving the set's most frequent label would score."""
    return score(gold, [max(sorted(set(gold)), key=gold.count)] * len(gold))
