"""How one example is searched. It asks by yielding, so that all examples can share a batch."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from random import Random
from typing import NamedTuple, TypeVar

from robuststance.core import Variant
from robuststance.engine.moves import FRAME, Move, Moves, MoveSpace, Site, words_in


class Question(NamedTuple):
    variant: Variant
    confirms: bool = False


class Answer(NamedTuple):
    label: str
    fooled: bool
    margin: float
    """The right label's lead in log odds; the same for every input where there are only labels."""


T = TypeVar("T")
Asking = Generator[Question, Answer, T]

# Up to this many moves, every smaller combination is tried; above it, each is dropped in turn.
_EXHAUSTIVE = 4
_PROBING_SHARE = 0.4
# A probe that takes this share off the right label's lead stays in place under the next ones,
# or the next move at its site does, if that takes more.
_KEPT_HARM = 0.2
_IDLE_PROPOSALS = 200


def _reduction_cost(moves: int) -> int:
    exhaustive: int = 2 ** min(moves, _EXHAUSTIVE) - 2
    return exhaustive + (moves if moves > _EXHAUSTIVE else 0)


@dataclass
class Hunt:
    """Probes each place, builds on the most harmful ones, then varies the best set so far."""

    space: MoveSpace
    rng: Random
    max_queries: int
    max_words: int
    clean_margin: float | None
    queries: int = 1
    """The answer to the unchanged text is the first."""
    found_at: int | None = None
    found: Moves = ()
    label: str | None = None
    _answers: dict[frozenset[Move], Answer] = field(default_factory=dict)

    def run(self) -> Asking[None]:
        proposals = self._at_random() if self.clean_margin is None else self._guided()
        idle = 0
        for moves in proposals:
            before = self.queries
            # What a success would need is kept back, so that the budget covers all of it.
            affordable = self.queries + 2 + _reduction_cost(len(moves)) <= self.max_queries
            if affordable and (yield from self._fools(moves)):
                found_at = self.queries
                if (yield from self._confirm((yield from self._reduce(moves)))):
                    self.found_at = found_at
                    return
            idle = 0 if self.queries > before else idle + 1
            if idle > _IDLE_PROPOSALS:
                return

    def _fools(self, moves: Moves) -> Asking[bool]:
        key = frozenset(moves)
        if key not in self._answers:
            variant = self.space.variant(moves) if 0 < words_in(moves) <= self.max_words else None
            if variant is None:
                return False
            self.queries += 1
            self._answers[key] = yield Question(variant)
        return self._answers[key].fooled

    def _reduce(self, moves: Moves) -> Asking[Moves]:
        for weakest in reversed(moves):
            fewer = tuple(move for move in moves if move is not weakest)
            if len(moves) > _EXHAUSTIVE and (yield from self._fools(fewer)):
                moves = fewer
        sizes = range(1, len(moves)) if len(moves) <= _EXHAUSTIVE else ()
        for fewer in (subset for size in sizes for subset in combinations(moves, size)):
            if (yield from self._fools(fewer)):
                return fewer
        return moves

    def _confirm(self, moves: Moves) -> Asking[bool]:
        variant = self.space.variant(moves)
        assert variant is not None
        self.queries += 1
        answer = self._answers[frozenset(moves)] = yield Question(variant, confirms=True)
        if answer.fooled:
            self.found, self.label = moves, answer.label
        return answer.fooled

    def _margin(self, moves: Iterable[Move]) -> float:
        key = frozenset(moves)
        if not key:
            return self.clean_margin or 0.0
        return self._answers[key].margin if key in self._answers else float("inf")

    def _guided(self) -> Iterator[Moves]:
        """Each proposal has been answered, if it could be, by the time this resumes."""
        probes: dict[Site, Move] = {}
        harm: dict[Site, float] = {}
        best: Moves = ()
        for site in self._by_promise()[: max(2, int(self.max_queries * _PROBING_SHARE))]:
            base = self._with_room(best)
            if move := self.space.next_move(site):
                probes[site] = move
                yield (*base, move)
                harm[site] = self._margin(base) - self._margin((*base, move))
                if harm[site] > _KEPT_HARM * self._margin(base):
                    best = min(best, (*base, move), key=self._margin)
                    if rival := self.space.next_move(site):
                        yield (*base, rival)
                        best = min(best, (*base, rival), key=self._margin)
        ranked = sorted(probes, key=lambda site: -harm[site])
        for site in ranked:
            base = tuple(move for move in best if move.site != site)
            for move in filter(None, [probes[site], self.space.next_move(site)]):
                yield (*base, move)
                best = min(best, (*base, move), key=self._margin)
        yield from self._vary(best, ranked + [s for s in self.space.sites if s not in probes])

    def _with_room(self, moves: Moves) -> Moves:
        return moves if words_in(moves) < self.max_words else moves[:-1]

    def _by_promise(self) -> list[Site]:
        """Frames first, then long words, which tend to carry the meaning."""
        return sorted(self.space.sites, key=lambda s: (s[1] != FRAME, -self.space.word_length(s)))

    def _vary(self, best: Moves, ranked: list[Site]) -> Iterator[Moves]:
        weights = [1 / (rank + 2) for rank in range(len(ranked))]
        while ranked:
            held = [move.site for move in best]
            elsewhere = not held or self.rng.random() < 0.5
            site = self.rng.choices(ranked, weights)[0] if elsewhere else self.rng.choice(held)
            move = self.space.any_move(site)
            kept = [other for other in best if other.site != site]
            while move and kept and words_in((*kept, move)) > self.max_words:
                # Moves are in the order they were taken, so the last are the weakest.
                kept.pop(max(self.rng.randrange(len(kept)), self.rng.randrange(len(kept))))
            proposal = (*kept, move) if move else ()
            yield proposal
            best = min(best, proposal, key=self._margin)

    def _at_random(self) -> Iterator[Moves]:
        """With labels alone nothing guides the search, so it spends all its words each time."""
        sites = self.space.sites
        while sites:
            spare = self.max_queries - self.queries - 2
            most = min(self.max_words, len(sites))
            size = max((n for n in range(1, most + 1) if _reduction_cost(n) <= spare), default=1)
            if self.rng.random() < 0.2:
                # The full number may never pass the checks together.
                size = self.rng.randint(1, size)
            yield tuple(filter(None, map(self.space.any_move, self.rng.sample(sites, size))))
