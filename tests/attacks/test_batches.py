"""Attacks and checks that call a model get many rows at once."""

from dataclasses import dataclass, field

from robuststance.attacks.base import BatchAttack
from robuststance.core import Edit, Example, NotApplicable
from robuststance.engine.perturbing import variant_rows
from robuststance.plan.plan import Plan
from robuststance.spec import AttackPlan, AttackSpec


@dataclass
class NoShortTexts:
    sizes: list = field(default_factory=list)

    def reasons(self, variants):
        self.sizes.append(len(variants))
        return ["short" if len(variant.text) < 9 else None for variant in variants]


@dataclass(kw_only=True)
class Prefix(BatchAttack):
    name = "prefix"
    english_only = True

    judge: NoShortTexts = field(default_factory=NoShortTexts)
    sizes: list = field(default_factory=list)

    @property
    def checks(self):
        return [lambda variant: "a ban" if "ban" in variant.text else None, self.judge]

    def edit_batch(self, texts, rngs):
        self.sizes.append(len(texts))
        return [NotApplicable("asks") if "?" in t.text else [Edit(0, 1, "So: ")] for t in texts]


def test_a_batch_is_proposed_and_checked_together_and_only_the_rejected_are_drawn_again():
    texts = ["A fair tax", "A tax", "A ban", "A tax?", "Das ist nicht gut", "#tax is fair"]
    attack = Prefix()
    plan = Plan(attacks=(AttackPlan("prefix", attack, AttackSpec(tries=2)),))
    rows = variant_rows(plan, [Example(id, text, "pro") for id, text in enumerate(texts)])
    assert [row["reason"] for row in rows[:5]] == [None, "short", "a ban", "asks", "not English"]
    assert "protected" in rows[5]["reason"]
    assert (attack.sizes, attack.judge.sizes) == ([5, 2], [2, 1])
