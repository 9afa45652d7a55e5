"""English as a learner writes it, with several errors at once."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from robuststance.attacks.base import EditAttack
from robuststance.attacks.style.habits import drawn_habits, singular
from robuststance.checks.noise import same_negators
from robuststance.core import Edit
from robuststance.text.english.vocabulary import ENGLISH, lemmas
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage

_TABLE = "style/learner"
_FEWEST_ERRORS = 2
_WORDS_PER_ERROR = 5
_SHORTEST_RESPELLED = 6
"""Letters. A shorter word, spelled by ear, is easily taken for another."""


@dataclass(kw_only=True)
class Learner(EditAttack):
    """A learner's errors, several at once: "Why my card don't work in the shops?"."""

    name = "learner"
    family = "style"
    needs = (ANALYSER,)
    checks = (same_negators,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        most = max(_FEWEST_ERRORS, int(text.length / _WORDS_PER_ERROR + rng.random()))
        errors = drawn_habits(text, _TABLE, rng, most, {"singular": singular, "by-ear": _by_ear})
        return sorted((edit for edits in errors for edit in edits), key=lambda edit: edit.start)


@lru_cache(maxsize=50_000)
def _by_ear(word: str) -> list[str]:
    """Spellings that sound like the word and are no other word. The dictionary has no names."""
    if len(word) < _SHORTEST_RESPELLED or not lemmas(word):
        return []
    listed = ENGLISH.table("noise/misspellings").get(word, "").split()
    sounds = ENGLISH.table(_TABLE)["by_ear"].items()
    found = listed or [re.sub(right, wrong, word, count=1) for right, wrong in sounds]
    return [new for new in found if not ENGLISH.is_word(new)]
