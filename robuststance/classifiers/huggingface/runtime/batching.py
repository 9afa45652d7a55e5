"""Batches of like length under a budget of tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

Batched = TypeVar("Batched")

# A CPU is fastest while a batch's activations fit its caches; a GPU needs far more to be busy.
_CPU_TOKENS = 1024
_GPU_TOKENS = 8192


def in_batches(
    run: Callable[[list[Batched]], torch.Tensor],
    items: Sequence[Batched],
    lengths: Sequence[int],
    device: torch.device,
    *,
    equal_lengths: bool = False,
    most: int | None = None,
    budget: float | None = None,
) -> torch.Tensor:
    """The rows that `run` gives, in the order of `items`. Each batch comes shortest first."""
    budget = budget or (_CPU_TOKENS if device.type == "cpu" else _GPU_TOKENS)
    batches = list(_like_lengths(lengths, budget, equal_lengths, most))
    rows = torch.cat([_run_or_halve(run, [items[i] for i in batch]) for batch in batches])
    return rows[torch.tensor([index for batch in batches for index in batch]).argsort()]


def padded(rows: Sequence[list[int]], filler: int, device: torch.device) -> torch.Tensor:
    """Padded on the right, which leaves every real token at its position."""
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows], device=device)


def attention_mask(rows: Sequence[list[int]], device: torch.device) -> torch.Tensor:
    return padded([[1] * len(row) for row in rows], 0, device)


def same_logits(found: torch.Tensor, expected: torch.Tensor) -> bool:
    """Whether a faster way to run a model differs from the plain one by rounding alone."""
    return bool((found - expected).abs().max() <= 1e-4 * expected.abs().max())


def _like_lengths(
    lengths: Sequence[int], budget: float, equal: bool, most: int | None
) -> Iterator[list[int]]:
    """Positions in batches, shortest first, of at most `budget` padded tokens and `most` inputs."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        full = (len(batch) + 1) * lengths[index] > budget or len(batch) == most
        if batch and (full or (equal and lengths[index] != lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(index)
    yield batch


def _run_or_halve(
    run: Callable[[list[Batched]], torch.Tensor], batch: list[Batched]
) -> torch.Tensor:
    try:
        return run(batch).float().cpu()
    except torch.OutOfMemoryError:
        if len(batch) == 1:
            raise
    half = len(batch) // 2
    return torch.cat([_run_or_halve(run, batch[:half]), _run_or_halve(run, batch[half:])])
