"""Correctness checks: each gives a reason to reject a variant, or None."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from robuststance.core import Check, Side, Variant

_CONTEXT = 80


def edited_part(variant: Variant, side: Side) -> tuple[str, str]:
    """Before and after, with some context. A search checks many a single edit of a long text."""
    before, after = variant.original.side(side), variant.side(side)
    edits = [edit for edit in variant.edits if edit.side == side]
    start = max(0, min(edit.start for edit in edits) - _CONTEXT)
    skipped = max(0, len(before) - max(edit.end for edit in edits) - _CONTEXT)
    return before[start : len(before) - skipped], after[start : len(after) - skipped]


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
