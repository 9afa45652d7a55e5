"""How one example is searched. It asks by yielding, so that all examples can share a batch."""

from __future__ import annotations

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple, TypeVar

from robuststance.core import Answer, Variant
from robuststance.engine.search.estimates import HarmEstimates
from robuststance.engine.search.moves import Move, Moves, MoveSpace, words_in
from robuststance.engine.search.prior import MovePrior


class Query(NamedTuple):
    variant: Variant
    confirms: bool = False


class QueryResult(NamedTuple):
    label: Answer
    fooled: bool
    margin: float
    """How far the scores are from fooling the model. Unused where there are only labels."""


T = TypeVar("T")
Asking = Generator[Query, QueryResult, T]

_IDLE_PROPOSALS = 30
# In standard deviations: how far an uncertain move gets the benefit of the doubt, and of chance.
_OPTIMISM, _OPTIMISM_WITH_LABELS = 0.6, 0.2
_CHANCE = 0.4
# A proposal stops growing at this share of the harm that seems to be needed.
_AMPLE, _AMPLE_WITH_LABELS = 1.3, 0.6
# A confident model's margin barely moves at first, so this power magnifies small changes.
_MAGNIFIED = 0.8
_LEAST_MARGIN = 1e-3
_PROBE_SIZE = 3
"""With labels alone, how many times the word budget a probe may change."""


@dataclass
class RowSearch:
    """Tries the moves that seem most harmful, learns from each answer, and reduces a find."""

    space: MoveSpace
    rng: Random
    max_queries: int
    max_words: int
    clean_margin: float | None
    queries: int = 1
    """The answer to the unchanged text is the first."""
    found_at: int | None = None
    found: Moves = ()
    label: Answer | None = None
    _results: dict[frozenset[Move], QueryResult] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._estimates = HarmEstimates(MovePrior(self.space).terms)

    def run(self) -> Asking[None]:
        idle = 0
        while idle < _IDLE_PROPOSALS and self._can_ask():
            before = self.queries
            moves = self._proposal(idle)
            if (yield from self._fools(moves)) and words_in(moves) <= self.max_words:
                found_at = self.queries
                if (yield from self._confirm((yield from self._reduce(moves)))):
                    self.found_at = found_at
                    return
            idle = 0 if self.queries > before else idle + 1

    def _can_ask(self) -> bool:
        """One query is kept back to confirm a find."""
        return self.queries + 1 < self.max_queries

    def _proposal(self, idle: int) -> Moves:
        """The moves that might harm most. Chance plays more part when proposals repeat."""
        has_scores = self.clean_margin is not None
        turn = self.queries + idle
        chance = _CHANCE * min(1, (turn - 1) / 3) * (1 + idle / 3)
        optimism = _OPTIMISM if has_scores else _OPTIMISM_WITH_LABELS
        harms = self._estimates.draw(self.space.open_moves(), self.rng, optimism, chance)
        ample = (_AMPLE if has_scores else _AMPLE_WITH_LABELS) * self._estimates.harm_needed()
        # A label that never changes teaches nothing. So two queries in three are probes that may
        # change more words than a find may, to learn which of them matter.
        is_probe = not has_scores and turn % 3 != 1
        least = 1 if has_scores else self.max_words
        most = self.max_words * (_PROBE_SIZE if is_probe else 1)
        moves: Moves = ()
        for move in sorted(harms, key=lambda move: -harms[move] / move.words):
            if words_in(moves) == most or (moves and harms[move] <= 0):
                break
            if words_in((*moves, move)) <= most and self.space.may_join(move, moves):
                moves = (*moves, move)
                if words_in(moves) >= least and self._estimates.harm(moves) > ample:
                    break
        while not self.space.passes(moves):
            moves = moves[:-1]
        return moves

    def _fools(self, moves: Moves) -> Asking[bool]:
        key = frozenset(moves)
        if key not in self._results:
            if not moves or not self._can_ask() or not self._may_ask_about(moves):
                return False
            self.queries += 1
            self._results[key] = yield Query(self.space.variant(moves))
            self._learn(moves, self._results[key])
        return self._results[key].fooled

    def _may_ask_about(self, moves: Moves) -> bool:
        return self.space.passes(moves)

    def _learn(self, moves: Moves, result: QueryResult) -> None:
        self.space.mark_tried(moves)
        if self.clean_margin is None:
            self._estimates.observe_label(moves, result.fooled)
        else:
            self._estimates.observe(moves, self._harm(result))

    def _harm(self, result: QueryResult) -> float:
        assert self.clean_margin is not None
        share = 1 - result.margin / min(max(self.clean_margin, _LEAST_MARGIN), 1 / _LEAST_MARGIN)
        share = min(max(share, -1), 1.5)
        return math.copysign(abs(share) ** _MAGNIFIED, share)

    def _reduce(self, moves: Moves) -> Asking[Moves]:
        """Drops moves, the least harmful first, until each one that is left is needed."""
        for weakest in sorted(moves, key=lambda move: self._estimates.harm([move])):
            fewer = tuple(move for move in moves if move is not weakest)
            if (yield from self._fools(fewer)):
                return (yield from self._reduce(fewer))
        return moves

    def _confirm(self, moves: Moves) -> Asking[bool]:
        self.queries += 1
        result = yield Query(self.space.variant(moves), confirms=True)
        if result.fooled:
            self.found, self.label = moves, result.label
        else:
            self._results[frozenset(moves)] = result
            self._learn(moves, result)
        return result.fooled
