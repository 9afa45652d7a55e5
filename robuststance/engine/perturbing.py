"""Propose, check and draw again: from examples to rows with variants. No model is involved."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from robuststance.core import (
    Attack,
    AttackPlan,
    Example,
    Judge,
    NotApplicable,
    Row,
    Scope,
    Search,
    Variant,
)
from robuststance.engine.rows import new_row, row_rng, set_variant


def first_objection(attack: Attack, variant: Variant) -> str | None:
    for check in attack.checks:
        if reason := check(variant):
            return reason
    return None


@dataclass(slots=True)
class _Draw:
    row: Row
    example: Example
    attack: Attack
    rng: Random
    tries: int

    def until_rules_pass(self, scope: Scope) -> Variant | None:
        """Leaves the last variant in the row, and returns it if the attack's checks accept it."""
        while self.tries:
            self.tries -= 1
            try:
                edits = self.attack.propose(self.example, scope, self.rng)
                variant = Variant.of(self.example, edits, self.attack.kind)
                if (variant.text, variant.second) == (self.example.text, self.example.second):
                    raise NotApplicable("the text is unchanged")
            except NotApplicable as declined:
                if self.row["variant"] is None:
                    self.row["reason"] = str(declined)
                return None
            reason = first_objection(self.attack, variant)
            set_variant(self.row, variant, "rejected" if reason else "valid", reason)
            if reason is None:
                return variant
        return None


@dataclass(frozen=True)
class Perturber:
    """Its plans have been prepared on the whole test set; it can then take any part of it."""

    plans: Sequence[AttackPlan]
    scope: Scope = field(default_factory=Scope)
    seed: int = 0
    draws: int = 1
    opposites: Mapping[str, str] = field(default_factory=dict)
    judge: Judge | None = None

    def prepare(self, examples: Sequence[Example]) -> None:
        for plan in self.plans:
            for attack in plan.attack.sources if isinstance(plan.attack, Search) else [plan.attack]:
                attack.prepare(examples, self.scope)

    def rows(self, examples: Sequence[Example]) -> list[Row]:
        """A row for each example, attack and draw. Searches need a model, and are left out."""
        rows: list[Row] = []
        unjudged: list[tuple[_Draw, Variant]] = []
        for example in examples:
            for plan in self.plans:
                if isinstance(plan.attack, Search):
                    continue
                for number in range(self.draws):
                    rows.append(row := self._blank(example, plan, number))
                    if row["expected"] is None:
                        row["reason"] = "the label has no opposite"
                        continue
                    rng = row_rng(self.seed, plan.name, number, example)
                    draw = _Draw(row, example, plan.attack, rng, plan.tries)
                    if (variant := draw.until_rules_pass(self.scope)) and self.judge:
                        unjudged.append((draw, variant))
        if self.judge:
            self._ask(self.judge, unjudged)
        lenient = {plan.name for plan in self.plans if plan.scores_rejected}
        for row in rows:
            if row["status"] == "rejected" and row["attack"] in lenient:
                row["scored"] = True
        return rows

    def _blank(self, example: Example, plan: AttackPlan, draw: int) -> Row:
        row = new_row(example, plan.name, plan.kind, draw)
        if plan.kind == "flip":
            row["expected"] = self.opposites.get(example.label)
        if not plan.in_partial:
            row["in_partial"] = False
        return row

    def _ask(self, judge: Judge, waiting: list[tuple[_Draw, Variant]]) -> None:
        while waiting:
            reasons = judge.reasons([variant for _, variant in waiting])
            refused = [(draw, why) for (draw, _), why in zip(waiting, reasons, strict=True) if why]
            waiting = []
            for draw, reason in refused:
                draw.row["status"], draw.row["reason"] = "rejected", reason
                if variant := draw.until_rules_pass(self.scope):
                    waiting.append((draw, variant))
