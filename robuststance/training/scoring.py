"""How well the learner under training does on a labelled set."""

from __future__ import annotations

import logging
import operator
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor

from robuststance.core import Answer, labels_in
from robuststance.data.wording import listing
from robuststance.results.stats import metrics
from robuststance.training.batches import length_batches
from robuststance.training.encoding import Tokenized
from robuststance.training.loop import Trainer

log = logging.getLogger("robuststance")

_CPU_BATCH_SIZE, _GPU_BATCH_SIZE = 32, 128


class SetScores(TypedDict):
    """In points. `binary_f1` is that of the class `same`, where there is one."""

    accuracy: float
    macro_f1: float
    binary_f1: float | None


def predict(trainer: Trainer, inputs: Tokenized, stage: str) -> Tensor:
    """The logits of each input, in fp32. Every process must call it, and each does a share."""
    learner, accelerator, device = trainer.learner, trainer.accelerator, trainer.accelerator.device
    learner.model.eval()
    size = _CPU_BATCH_SIZE if device.type == "cpu" else _GPU_BATCH_SIZE
    batches = length_batches(inputs.lengths, size, Random(0))
    own = batches[accelerator.process_index :: accelerator.num_processes]
    logits = torch.zeros(len(inputs.lengths), len(learner.labels), device=device)
    with torch.no_grad():
        for done, rows in enumerate(own, start=1):
            logits[rows] = learner.logits(inputs.batch(rows, device))
            if trainer.progress:
                trainer.progress(stage, done, len(own))
    return accelerator.reduce(logits, "sum").cpu()


def warn_of_collapse(gold: Sequence[Answer], answers: Sequence[Answer], name: str) -> None:
    """Collapsed: it gives all other answers together a tenth as often as it should, or less."""
    ((answer, count),) = Counter(answers).most_common(1)
    others = len(gold) - gold.count(answer)
    if others and len(answers) - count <= others / 10:
        log.warning(
            "THE MODEL HAS COLLAPSED TO ONE LABEL: it answers %s for %d of the %d %s rows, "
            "and that is the label of %d. Train longer, or with another --learning-rate or --base.",
            listing(labels_in(answer)) if answer else "with no label",
            *(count, len(gold), name, len(gold) - others),
        )


def score(gold: Sequence[Answer], predicted: Sequence[Answer]) -> SetScores:
    """A multi-label answer is right if its whole set is."""
    right = [set(labels_in(a)) & set(labels_in(b)) for a, b in zip(gold, predicted, strict=True)]
    tallies = [Counter(x for row in rows for x in labels_in(row)) for rows in (gold, predicted)]
    tallies.append(Counter(x for row in right for x in row))
    labels = sorted(tallies[0])
    counts = np.array([[[tally[label] for label in labels] for tally in tallies]], float)
    by_class = dict(zip(labels, map(metrics.number, metrics.class_f1(counts)[0]), strict=True))
    return {
        "accuracy": 100 * sum(map(operator.eq, gold, predicted)) / len(gold),
        "macro_f1": metrics.number(metrics.macro_f1(counts)[0]) or 0.0,
        "binary_f1": by_class.get("same"),
    }


def majority_scores(gold: Sequence[Answer]) -> SetScores:
    """What always giving the set's most frequent answer would score."""
    counts = Counter(gold)
    return score(gold, [max(sorted(counts), key=counts.__getitem__)] * len(gold))
