"""Correctness checks: each gives a reason to reject a variant, or None."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from robuststance.core import Check, Variant


def objections(checks: Iterable[Check], variants: Sequence[Variant]) -> list[str | None]:
    """Each variant's first reason to be rejected. A check sees only what passed those before it."""
    found: list[str | None] = [None] * len(variants)
    for check in checks:
        waiting = [index for index, reason in enumerate(found) if not reason]
        if not waiting:
            break
        batch = [variants[index] for index in waiting]
        reasons = map(check, batch) if callable(check) else check.reasons(batch)
        for index, reason in zip(waiting, reasons, strict=True):
            found[index] = reason
    return found
