"""English contractions, made or undone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.rewordings import all_edits, rewordings
from robuststance.attacks.meaning.rules import apart
from robuststance.checks.noise import same_negators
from robuststance.checks.template_fit import clean_joins
from robuststance.core import Edit
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage

_TABLE = "rewordings/contractions"


@dataclass(kw_only=True)
class Contraction(EditAttack):
    """Words are contracted, and contractions are written out: "do not" and "don't"."""

    name = "contraction"
    family = "style"
    needs = (ANALYSER,)
    checks = clean_joins, same_negators

    to: Literal["other", "short", "long"] = "other"

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return [edit for edits in apart(self.moves(text, rng)) for edit in edits]

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        ways = all_edits(rewordings(text, _TABLE), text)
        return [edits for edits in ways if self.to in ("other", _direction(edits))]


def _direction(edits: Sequence[Edit]) -> str:
    return "short" if any(mark in edit.new for edit in edits for mark in "'’") else "long"
