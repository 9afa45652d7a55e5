"""The search of a long text, which has too many words to try a few at a time."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from robuststance.engine.search.moves import Moves, Site
from robuststance.engine.search.prior import MovePrior
from robuststance.engine.search.strategy import Asking, QueryResult, RowSearch

_SWEEPING_SHARE = 0.6
"""Of the queries. The rest go to the usual search, among the words that seem to matter most."""
_HALVING_SHARE = 0.5
"""Of the queries, that may go to one variant while it changes more words than a find may."""
_KEPT_SITES = 40
_PROBE_SIZE = 3
_NOISE = 0.08
_CHANCE = 0.7


@dataclass
class LongSearch(RowSearch):
    """Changes many words at once, and halves a set that fools the model until few are left.

    A word's occurrences change together, since a filter knows it anywhere. Their harm is estimated
    for the word as a whole, so that a query's cost grows no faster than the text.
    """

    few_words: int = 4
    """The most that the usual search changes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        places: dict[tuple[str, str], list[Site]] = {}
        for side, number in self.space.single_words:
            word = side, self.space.words[side][number].text.lower()
            places.setdefault(word, []).append((side, number))
        self._places = list(places.values())
        self._word_at = {site: word for word, sites in enumerate(self._places) for site in sites}
        self._sizes = np.array(list(map(len, self._places)))
        prior = MovePrior(self.space)
        beliefs = np.array([prior.of_hiding(sites[0]) for sites in self._places]).reshape(-1, 2)
        self._means, self._spreads = beliefs[:, 0] * self._sizes, beliefs[:, 1] * self._sizes**0.5
        self._changed: list[NDArray[np.bool_]] = []
        self._harms: list[float] = []
        self._noise = np.random.default_rng(self.rng.getrandbits(64))
        sources = sorted(set(chain(*self.space.single_words.values())))
        self._sources = self.rng.sample(sources, len(sources))
        self._is_sweeping = True

    def run(self) -> Asking[None]:
        sweeps = math.ceil(_SWEEPING_SHARE * self.max_queries) if self._places else 0
        for turn in range(sweeps):
            if self.queries > sweeps or not self._can_ask():
                break
            moves = self._sweep(turn)
            if (yield from self._fools(moves)) and (moves := (yield from self._halve(moves))):
                found_at = self.found_at
                if (yield from self._confirm(moves)):
                    self.found_at = found_at
                    return
            self.found_at = None
        self._is_sweeping = False
        self._results.clear()  # The checks have not seen these variants.
        sites = chain.from_iterable(self._places[word] for word in self._ranked())
        self.space.leave_out(list(sites)[_KEPT_SITES:])
        self.max_words = min(self.max_words, self.few_words)
        yield from super().run()

    def _sweep(self, turn: int) -> Moves:
        """As many words as a find may have, and in turn a probe with more, or with all."""
        most = (self.max_words, math.inf, self.max_words, _PROBE_SIZE * self.max_words)[turn % 4]
        sites: list[Site] = []
        for word in self._ranked(_CHANCE if turn > 1 else 0):
            if len(sites) + len(self._places[word]) <= most:
                sites += self._places[word]
        # Only one trick may get past a filter, so each attack has its turn at all the words.
        is_favouring = turn > 1 and most == math.inf
        favoured = self._sources[turn // 4 % len(self._sources)] if is_favouring else None
        return tuple(self.space.draw_at(site, favoured) for site in sites)

    def _ranked(self, chance: float = 0) -> list[int]:
        """The words, by the harm that each occurrence may do. This is Bayesian regression too."""
        means = self._means + chance * self._spreads * self._noise.normal(size=len(self._means))
        if self._harms:
            changed = np.array(self._changed, dtype=float)
            shared = changed * self._spreads**2
            covariance = shared @ changed.T + _NOISE**2 * np.eye(len(changed))
            means += np.linalg.solve(covariance, self._harms - changed @ means) @ shared
        ranked: list[int] = np.argsort(-means.round(9) / self._sizes, kind="stable").tolist()
        return ranked

    def _halve(self, moves: Moves) -> Asking[Moves]:
        """Drops ever smaller runs of moves. Gives none if too many stay, or a check objects."""
        moves = tuple(move for move in moves if self.space.may_join(move, ()))
        if not (yield from self._fools(moves)):
            return ()
        patience = self.queries + _HALVING_SHARE * self.max_queries
        size = len(moves)
        while True:
            rank = {word: place for place, word in enumerate(self._ranked())}
            moves = tuple(sorted(moves, key=lambda move: rank[self._word_at[move.site]]))
            size, before = (min(size, len(moves)) + 1) // 2, len(moves)
            for start in reversed(range(0, len(moves), size)):
                if len(moves) <= self.max_words:
                    self.found_at = self.found_at or self.queries
                elif self.queries > patience:
                    return ()
                if not self._can_ask():
                    break
                if (yield from self._fools(fewer := moves[:start] + moves[start + size :])):
                    moves = fewer
            if not self._can_ask() or (size == 1 and len(moves) == before):
                break
        self.found_at = self.found_at or self.queries
        return self.space.accepted(moves) if len(moves) <= self.max_words else ()

    def _may_ask_about(self, moves: Moves) -> bool:
        """Checking every probe would take longer than all else, and none is reported."""
        return self._is_sweeping or super()._may_ask_about(moves)

    def _learn(self, moves: Moves, result: QueryResult) -> None:
        if not self._is_sweeping:
            super()._learn(moves, result)
        elif self.clean_margin is not None:
            self._changed.append(changed := np.zeros(len(self._places), dtype=bool))
            changed[[self._word_at[move.site] for move in moves]] = True
            self._harms.append(self._harm(result))
