"""Adds a statement that is always true."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.banks import BankAttack, can_be_embedded, has_clear_end
from robuststance.attacks.base import EditAttack
from robuststance.attacks.reading import Reading
from robuststance.attacks.spans import Passage
from robuststance.attacks.templates import Template
from robuststance.checks.template_fit import clean_joins, keeps_wording
from robuststance.core import Check, Edit, NotApplicable

PAPER_PREFIX = "false is not true and "


class _BankedTautology(BankAttack):
    name: ClassVar[str] = "tautology"

    def require(self, text: Reading) -> None:
        """A truism can stand beside any text."""

    def suits(self, template: Template, text: Reading) -> bool:
        if template.after:
            return has_clear_end(text)
        return not template.embeds or can_be_embedded(text)


@dataclass(kw_only=True)
class Tautology(EditAttack):
    """Adds a statement that is always true (Rajendran & Trabelsi, 2023)."""

    name: ClassVar[str] = "tautology"
    english_only: ClassVar[bool] = True

    bank: Literal["paper", "all", "seen", "unseen", "training"] = "paper"
    """`paper` puts `false is not true and ` before the unchanged text."""

    @property
    def checks(self) -> Sequence[Check]:
        return keeps_wording, clean_joins

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if self.bank == "paper":
            return _paper_edits(text)
        return _BankedTautology(bank=self.bank).edit(text, rng)

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        if self.bank == "paper":
            return [_paper_edits(text)]
        return _BankedTautology(bank=self.bank).moves(text, rng)


def _paper_edits(text: Passage) -> list[Edit]:
    if not any(character.isalpha() for character in text.text[: text.window_end]):
        raise NotApplicable("no words")
    return [Edit(0, 0, PAPER_PREFIX)]
