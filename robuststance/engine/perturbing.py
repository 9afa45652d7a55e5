"""Propose, check and draw again: from examples to rows with variants. No model is involved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from robuststance.checks import objections
from robuststance.core import Attack, Example, NotApplicable, Row, Scope, Search, Variant
from robuststance.plan.plan import Plan
from robuststance.results.rows import new_row, row_rng, set_variant
from robuststance.spec import AttackPlan
from robuststance.text.mixtures import variant_in

_BATCH_ROWS, _BATCH_CHARACTERS = 128, 100_000
"""Enough for an attack or check that calls a model, and few enough that analyses stay cached."""


class _Draw(NamedTuple):
    row: Row
    example: Example
    rng: Random


def variant_rows(plan: Plan, examples: Sequence[Example]) -> list[Row]:
    """A row for each example, attack and draw. Searches need a model, and are left out."""
    parts = batches(examples, _BATCH_ROWS, _BATCH_CHARACTERS)
    return [row for part in parts for row in _batch_rows(plan, examples[part])]


def batches(examples: Sequence[Example], rows: int, characters: int) -> Iterator[slice]:
    """Each ends when it has reached either number."""
    start = size = 0
    for end, example in enumerate(examples, 1):
        size += len(example.text) + len(example.second or "")
        if end - start == rows or size >= characters or end == len(examples):
            yield slice(start, end)
            start, size = end, 0


def _batch_rows(plan: Plan, examples: Sequence[Example]) -> list[Row]:
    by_example: list[list[Row]] = [[] for _ in examples]
    for planned in plan.attacks:
        if isinstance(planned.attack, Search):
            continue
        draws = []
        for example, rows in zip(examples, by_example, strict=True):
            for number in range(plan.spec.draws):
                rows.append(row := _blank(example, planned, number, plan.spec.opposites))
                if spared := plan.spec.reason_to_spare(example):
                    row["reason"] = spared
                elif row["expected"] is None:
                    row["reason"] = "the label has no opposite"
                elif not _is_in_share(example, planned, plan.spec.seed):
                    row["reason"] = "not in the share of rows that the suite gives this attack"
                else:
                    rng = row_rng(plan.spec.seed, planned.name, number, example)
                    draws.append(_Draw(row, example, rng))
        rejected, scope = draws, plan.spec.scope_of(planned.spec)
        for _ in range(planned.spec.tries):
            rejected = _try(plan, planned.attack, scope, rejected) if rejected else []
        for draw in draws:
            if planned.spec.scores_rejected and draw.row["status"] == "rejected":
                draw.row["scored"] = True
    return [row for rows in by_example for row in rows]


def _is_in_share(example: Example, planned: AttackPlan, seed: int) -> bool:
    share = planned.spec.share
    return share == 1 or row_rng(seed, f"share of {planned.name}", 0, example).random() < share


def _try(plan: Plan, attack: Attack, scope: Scope, draws: list[_Draw]) -> list[_Draw]:
    """Leaves a new variant in each row that the attack takes, and returns the rejected ones."""
    examples, rngs = [draw.example for draw in draws], [draw.rng for draw in draws]
    made: list[tuple[_Draw, Variant]] = []
    for draw, edits in zip(draws, attack.propose_batch(examples, scope, rngs), strict=True):
        if not isinstance(edits, NotApplicable):
            variant = variant_in(scope, draw.example, edits, attack.kind)
            if (variant.text, variant.second) != (draw.example.text, draw.example.second):
                made.append((draw, variant))
                continue
            edits = NotApplicable("the text is unchanged")
        if draw.row["variant"] is None:
            draw.row["reason"] = str(edits)
    checks = [*attack.checks, plan.judge] if plan.judge else attack.checks
    reasons = objections(checks, [variant for _, variant in made])
    for (draw, variant), reason in zip(made, reasons, strict=True):
        set_variant(draw.row, variant, "rejected" if reason else "valid", reason)
    return [draw for draw, _ in made if draw.row["status"] == "rejected"]


def _blank(example: Example, planned: AttackPlan, draw: int, opposites: Mapping[str, str]) -> Row:
    row = new_row(example, planned.name, planned.spec, draw)
    if planned.kind == "flip":
        row["expected"] = opposites.get(str(example.label))
    return row
