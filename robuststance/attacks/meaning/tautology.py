"""Adds a statement that is always true."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.banks import BankAttack
from robuststance.attacks.templates import TextTemplate
from robuststance.checks.template_fit import clean_joins, keeps_wording
from robuststance.core import Check, Edit, NotApplicable
from robuststance.text.passage import Passage


class _BankedTautology(BankAttack):
    name: ClassVar[str] = "tautology"
    family = "frame"

    @staticmethod
    def fits(template: TextTemplate, traits: frozenset[str]) -> bool:
        """A truism can stand beside any text that asks for nothing."""
        if template.after:
            return "clear-end" in traits
        return not template.embeds or "embeds" in traits


@dataclass(kw_only=True)
class Tautology(EditAttack):
    """Adds a statement that is always true (Rajendran & Trabelsi, 2023)."""

    name: ClassVar[str] = "tautology"
    family = "frame"
    needs = ("templates/tautology",)
    tasks = ("stance", "same-side")

    bank: Literal["paper", "all", "seen", "unseen", "training"] = "paper"
    """`paper` puts `false is not true and ` before an English text, and is `all` elsewhere."""

    @property
    def checks(self) -> Sequence[Check]:
        return keeps_wording, clean_joins

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if self._as_in_paper(text):
            return _paper_edits(text)
        return self._banked.edit(text, rng)

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        if self._as_in_paper(text):
            return [_paper_edits(text)]
        return self._banked.moves(text, rng)

    def _as_in_paper(self, text: Passage) -> bool:
        return self.bank == "paper" and "paper" in text.language.table("templates/tautology")

    @property
    def _banked(self) -> BankAttack:
        return _BankedTautology(bank="all" if self.bank == "paper" else self.bank)


def _paper_edits(text: Passage) -> list[Edit]:
    if not any(character.isalpha() for character in text.text[: text.window_end]):
        raise NotApplicable("no words")
    return [Edit(0, 0, text.language.table("templates/tautology")["paper"])]
