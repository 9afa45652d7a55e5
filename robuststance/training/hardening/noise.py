"""Random noise to train on, broader than any attack: in letters, and in how words are split."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from robuststance.attacks.base import EditAttack
from robuststance.checks.noise import same_negators
from robuststance.core import Check, Edit
from robuststance.text.passage import Passage

_SHORTEST_WORD = 3
_MARKS = ".,-_'*;/"
# No letter or space is lost, and no digit or foreign letter comes in: such noise is kept for tests.
SLIPS = ("insert", "replace", "swap", "case")


@dataclass(kw_only=True)
class CharacterNoise(EditAttack):
    """Words get a random slip: a letter or mark put in, or letters replaced, swapped or recased."""

    name = "character-noise"

    share: float = 0.25
    """Of the words, on average. Each text draws its own, so that light and heavy noise occur."""

    @property
    def checks(self) -> Sequence[Check]:
        return (same_negators,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        words = [
            word
            for word in text.words
            if len(word.text) >= _SHORTEST_WORD and not text.language.is_negator(word.text)
        ]
        count = max(round(rng.uniform(0, 2 * self.share) * len(words)), 1)
        # The text's own letters, so that this works in any alphabet.
        alphabet = sorted({letter for word in words for letter in word.text.lower()})
        chosen = sorted(rng.sample(words, min(count, len(words))))
        return [Edit(word.start, word.end, _slip(word.text, alphabet, rng)) for word in chosen]


def _slip(word: str, alphabet: Sequence[str], rng: Random) -> str:
    at, kind = rng.randrange(len(word) - 1), rng.choice(SLIPS)
    if kind == "swap":
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    if kind == "case":
        return "".join(rng.choice([letter, letter.swapcase()]) for letter in word)
    stray = rng.choice(_MARKS if rng.random() < 0.2 else alphabet)
    rest = word[at + 2 :] if kind == "replace" else word[at + 1 :]
    return word[: at + 1] + stray + rest


class SubwordDropout:
    """Splits tokens into shorter ones that spell the same, as an unknown word would be."""

    def __init__(self, tokenizer: Any, share: float) -> None:
        self._ids: dict[str, int] = tokenizer.get_vocab()
        special = set(tokenizer.all_special_ids)
        self._tokens = {id: token for token, id in self._ids.items() if id not in special}
        self._inner = "##" if "##s" in self._ids else ""  # How WordPiece marks a word's rest.
        self._share = share
        self._halves: dict[int, list[tuple[int, int]]] = {}

    def __call__(self, ids: Sequence[int], rng: Random) -> list[list[int]]:
        """The pieces of each token."""
        share = min(rng.uniform(0, 2 * self._share), 1)
        return [self._pieces(id, share, rng) for id in ids]

    def _pieces(self, id: int, share: float, rng: Random) -> list[int]:
        if rng.random() >= share or not (halves := self._halves_of(id)):
            return [id]
        return [piece for half in rng.choice(halves) for piece in self._pieces(half, share, rng)]

    def _halves_of(self, id: int) -> list[tuple[int, int]]:
        if id not in self._halves:
            token, ids = self._tokens.get(id, ""), self._ids
            cuts = ((token[:at], self._inner + token[at:]) for at in range(1, len(token)))
            self._halves[id] = [
                (ids[head], ids[rest])
                for head, rest in cuts
                if head in ids and rest in ids and head.strip("#▁Ġ")
            ]
        return self._halves[id]
