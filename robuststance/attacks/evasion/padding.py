"""Harmless text around a message, which dilutes it or pushes it past what the model reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from robuststance.attacks.base import EditAttack
from robuststance.core import Edit, Example, NotApplicable, Scope, Side
from robuststance.text.passage import Passage

_BANK = "padding"


@dataclass(kw_only=True)
class Padding(EditAttack):
    """Harmless sentences go before or after the text; by default, more than 512 tokens of them."""

    name = "padding"
    family = "disguise"
    survives_normalize = True
    tasks = ("moderation",)
    needs = (_BANK,)

    length: int = 600
    """In words, at least: sentences stay whole."""
    where: Literal["before", "after", "either"] = "before"

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if not text.words:
            raise NotApplicable("no words")
        bank = text.language.table(_BANK)["sentences"]
        sentences: list[str] = []
        unused: list[str] = []
        length = 0
        while not sentences or length < self.length:
            unused = unused or rng.sample(bank, len(bank))
            sentences.append(unused.pop())
            length += len(sentences[-1].split())
        where = rng.choice(["before", "after"]) if self.where == "either" else self.where
        if where == "before":
            return [Edit(0, 0, " ".join(sentences) + "\n")]
        return [Edit(len(text.text), len(text.text), "\n" + " ".join(sentences))]

    def _passage(self, example: Example, side: Side, scope: Scope) -> Passage:
        # Going beyond what the model reads is this attack's purpose, so it has no window.
        return super()._passage(example, side, replace(scope, window=None))
