"""The template banks of a language, and the base class of the attacks that use them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from random import Random
from typing import Any, Literal

from robuststance.attacks.base import EditAttack
from robuststance.attacks.templates import TextTemplate, require_room
from robuststance.checks.template_fit import clean_joins, keeps_wording
from robuststance.core import Edit, NotApplicable
from robuststance.text.language import Language
from robuststance.text.passage import Passage
from robuststance.text.traits import meets

Bank = Literal["all", "seen", "unseen", "training"]
_BOTH = "seen", "unseen"


@cache
def load_bank(language: Language, name: str, bank: Bank) -> tuple[TextTemplate, ...]:
    """The templates at the top of the bank's file, which are for a claim."""
    found = _parsed(language.table(f"templates/{name}"), bank)
    if bank == "training" and language.has(further := f"templates/training/{name}"):
        found += map(TextTemplate.parse, language.table(further)["templates"])
    return tuple(found)


@dataclass(kw_only=True)
class BankAttack(EditAttack):
    """Applies a template that suits the text, from the bank that bears the attack's name."""

    checks = keeps_wording, clean_joins

    bank: Bank = "all"
    """`unseen` is reserved for testing. `training` is `seen` and many templates more."""

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        templates = self.suitable(text)
        shuffled = rng.sample(templates, len(templates))
        return next(filter(None, (template.blend(text) for template in shuffled)), [])

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        return [template.blend(text) for template in self.suitable(text)]

    def traits(self, text: Passage) -> frozenset[str]:
        return text.traits

    def suitable(self, text: Passage) -> Sequence[TextTemplate]:
        for_claims = load_bank(text.language, self.name, self.bank)
        require_room(text, for_claims)
        found = _suitable(self.name, self.fits, text.language, self.bank, self.traits(text))
        if not found:
            raise NotApplicable(f"no template fits a {text.kind} like this")
        return found

    @staticmethod
    def fits(template: TextTemplate, traits: frozenset[str]) -> bool:
        """Whether the template can take the text for a claim, at each end where it meets it."""
        # A post's fragment is more often a greeting or a reply than an opinion.
        stating = ["statement"] if "post" in traits else ["statement", "fragment"]
        if "claim" not in traits or (template.embeds and "embeds" not in traits):
            return False
        if not template.after:
            opens = any(f"opens-{kind}" in traits for kind in stating)
            return opens and "opens-with-conjunction" not in traits
        ends = any(f"ends-{kind}" in traits for kind in stating) and "clear-end" in traits
        return ends and (not template.continues or "continues" in traits)


@lru_cache(maxsize=4096)
def _suitable(
    name: str,
    fits: Callable[[TextTemplate, frozenset[str]], bool],
    language: Language,
    bank: Bank,
    traits: frozenset[str],
) -> list[TextTemplate]:
    table = language.table(f"templates/{name}")
    found = []
    if meets(traits, table):
        found = [template for template in load_bank(language, name, bank) if fits(template, traits)]
    for group in table.get("group", ()):
        if meets(traits, group):
            found += _parsed(group, bank)
    return found


def _parsed(table: Mapping[str, Any], bank: Bank) -> list[TextTemplate]:
    # Where a language has no wording from the paper, that bank of `tautology` is `all`.
    parts = {"all": _BOTH, "paper": _BOTH, "training": ("seen",)}.get(bank, (bank,))
    return [TextTemplate.parse(source) for part in parts for source in table.get(part, ())]
