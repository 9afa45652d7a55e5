"""Adds a statement that is always true."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.base import EditAttack
from robuststance.attacks.spans import Passage
from robuststance.core import Edit

PAPER_PREFIX = "false is not true and "


@dataclass(kw_only=True)
class Tautology(EditAttack):
    """Adds a statement that is always true (Rajendran & Trabelsi, 2023)."""

    name: ClassVar[str] = "tautology"
    english_only: ClassVar[bool] = True

    bank: Literal["paper", "all", "seen", "unseen"] = "paper"

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return [Edit(0, 0, PAPER_PREFIX)] if text.words else []
