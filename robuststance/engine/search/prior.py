"""What a search expects of each move before it has asked the model anything.

Harm is in units of what it takes to change the model's answer. The numbers were chosen on rows
that the benchmarks do not report, and results change little with them.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import chain
from string import punctuation
from typing import NamedTuple

from robuststance.engine.search.moves import FRAME, Move, MoveSpace, Site
from robuststance.text.language import load_language
from robuststance.text.valence import ratings

# A word weighs its strength of feeling, plus up to this much for its length.
_LENGTH_WEIGHT = 0.25
_LONG_WORD = 7
_UNRATED = 0.0, 0.35
_LEANING_HARM = 0.8
_HARM_OF_HIDING_ALL = 1.3
_LEAST_SPREAD = 0.06
_SPREAD = 0.25
_SOURCE_SPREAD = 0.4
_OWN_SPREAD = 1.0
_FRAME_HARM, _FRAME_SPREAD = 0.1, 0.2
# The model still knows a synonym, so it takes only this share of the word's effect away.
_REWORDING = 0.3


class Term(NamedTuple):
    """One part of a move's harm: `weight` times an unknown, which moves with this `key` share."""

    key: Hashable
    weight: float
    mean: float
    spread: float


class MovePrior:
    def __init__(self, space: MoveSpace) -> None:
        self._language = load_language(space.language)
        self._ratings = ratings(self._language)
        self._words = {side: [word.text for word in words] for side, words in space.words.items()}
        every = list(chain(*self._words.values()))
        self._total = sum(map(self._weight, every)) + 0.5
        leaning = sum(valence * abs(valence) for valence in map(self._valence, every))
        self._leaning = max(-1, min(1, leaning))

    def terms(self, move: Move) -> list[Term]:
        side, number = move.site
        added = [word.strip(punctuation) for edit in move.edits for word in edit.new.split()]
        if number == FRAME:
            return [
                Term((FRAME, move.source), 1, _FRAME_HARM, _FRAME_SPREAD),
                self._lost_valence(-sum(map(self._valence, added))),
                Term(move, 1, 0, _FRAME_SPREAD),
            ]
        word = self._words[side][number]
        weight = self._weight(word)
        spread = self._spread(weight)
        is_reworded = all(map(self._language.is_word, added))
        hidden = _REWORDING if is_reworded else 1
        kept_valence = sum(map(self._valence, added)) if is_reworded else 0
        return [
            Term(move.site, hidden, _HARM_OF_HIDING_ALL * weight / self._total, spread),
            self._lost_valence(self._valence(word) - kept_valence),
            Term(move.source, spread, 0, _SOURCE_SPREAD),
            Term(move, spread, 0, _OWN_SPREAD),
        ]

    def of_hiding(self, site: Site) -> tuple[float, float]:
        """The mean and spread of the harm of hiding a word, by whatever move."""
        word = self._words[site[0]][site[1]]
        weight, lost = self._weight(word), self._lost_valence(self._valence(word))
        mean = _HARM_OF_HIDING_ALL * weight / self._total + lost.weight * lost.mean
        return mean, self._spread(weight)

    def _spread(self, weight: float) -> float:
        return float(_LEAST_SPREAD + _SPREAD * weight / self._total**0.5)

    def _lost_valence(self, valence: float) -> Term:
        """The way that the text leans is a first guess at what holds the model's answer up."""
        return Term("valence", valence / self._total, _LEANING_HARM * self._leaning, 1)

    def _valence(self, word: str) -> float:
        return self._ratings.get(word.lower(), _UNRATED)[0]

    def _weight(self, word: str) -> float:
        strength = self._ratings.get(word.lower(), _UNRATED)[1]
        return strength + _LENGTH_WEIGHT * min(len(word) / _LONG_WORD, 1)
