"""Adds a statement that is always true."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.meaning.banks import BankAttack
from robuststance.attacks.templates import TextTemplate
from robuststance.core import Edit, NotApplicable
from robuststance.text.passage import Passage


@dataclass(kw_only=True)
class Tautology(BankAttack):
    """Adds a statement that is always true (Rajendran & Trabelsi, 2023)."""

    name: ClassVar[str] = "tautology"
    family = "frame"
    needs = ("templates/tautology",)
    tasks = ("stance", "same-side")

    bank: Literal["paper", "all", "seen", "unseen", "training"] = "paper"  # type: ignore[assignment]
    """`paper` puts `false is not true and ` before an English text, and is `all` elsewhere."""

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return self._as_in_paper(text) or super().edit(text, rng)

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        edits = self._as_in_paper(text)
        return [edits] if edits else super().moves(text, rng)

    @staticmethod
    def fits(template: TextTemplate, traits: frozenset[str]) -> bool:
        """A truism can stand beside any text that asks for nothing."""
        if template.after:
            return "clear-end" in traits
        return not template.embeds or "embeds" in traits

    def _as_in_paper(self, text: Passage) -> list[Edit]:
        table = text.language.table("templates/tautology")
        if self.bank != "paper" or "paper" not in table:
            return []
        if not any(character.isalpha() for character in text.text[: text.window_end]):
            raise NotApplicable("no words")
        return [Edit(0, 0, table["paper"])]
