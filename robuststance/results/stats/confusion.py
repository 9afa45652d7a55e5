"""Confusion matrices: a grid for a few labels, and only the non-zero cells for many."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from robuststance.results.schema import Confusion
from robuststance.results.stats.outcomes import Flags, Ints, Outcomes
from robuststance.results.stats.tally import scored

GRID_LABELS = 30


def cells(confusion: Confusion) -> Iterator[tuple[str, str, int]]:
    """The expected label, the answer and the count of each non-zero cell, however it is stored."""
    labels, grid = confusion["labels"], confusion.get("counts", [])
    listed = ([i, j, count] for i, row in enumerate(grid) for j, count in enumerate(row) if count)
    for expected, answered, count in confusion.get("cells", listed):
        yield labels[expected], labels[answered], count


def clean_confusion(outcomes: Outcomes, chosen: Flags | slice = slice(None)) -> Confusion:
    examples = outcomes.examples[chosen]
    return _confusion(outcomes, examples["gold"], examples["clean"])


def attack_confusion(outcomes: Outcomes, name: str) -> Confusion:
    lines = outcomes.lines[name]
    in_score = scored(lines, outcomes.attacks[name])
    if outcomes.attacks[name].kind == "flip":
        return _confusion(outcomes, lines["expected"][in_score], lines["prediction"][in_score])
    originals = outcomes.examples[lines["example"]]
    expected = np.where(in_score, lines["expected"], originals["gold"])
    answered = np.where(in_score, lines["prediction"], originals["clean"])
    return _confusion(outcomes, expected, answered)


def _confusion(outcomes: Outcomes, expected: Ints, answered: Ints) -> Confusion:
    """Over the labels that occur, so that many small groups of many classes stay small."""
    used, place = np.unique(np.concatenate([expected, answered]), return_inverse=True)
    labels, size = [str(outcomes.answers[code]) for code in used.tolist()], len(used)
    cell = place[: len(expected)] * size + place[len(expected) :]
    # One form for a whole run, so that a reader need not look at each matrix.
    if len(outcomes.answers) <= GRID_LABELS:
        grid = np.bincount(cell, minlength=size * size).reshape(size, size)
        return {"labels": labels, "counts": grid.tolist()}
    filled, counts = np.unique(cell, return_counts=True)
    return {"labels": labels, "cells": np.stack([*divmod(filled, size), counts], axis=1).tolist()}
