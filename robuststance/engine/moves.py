"""The moves open to a search on one example, grouped by the place that they change."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, takewhile, zip_longest
from operator import eq, itemgetter
from random import Random

from robuststance.core import Attack, Edit, Example, Scope, Side, Variant
from robuststance.engine.perturbing import first_objection

Site = tuple[Side, int]
"""A word's number in its text, or `FRAME` for what is put around the text."""
FRAME = -1
_SIDES: tuple[Side, ...] = ("text", "second")
_WORD = re.compile(r"\w+(?:['’]\w+)*")


@dataclass(frozen=True, slots=True, eq=False)
class Move:
    edits: tuple[Edit, ...]
    source: int
    site: Site
    words: int
    """What it takes from the budget: the words it edits, or one for a template."""

    def clashes(self, other: Move) -> bool:
        return self.site == other.site or any(
            a.side == b.side and a.start < b.end and b.start < a.end
            for a in self.edits
            for b in other.edits
        )


Moves = tuple[Move, ...]


def words_in(moves: Moves) -> int:
    return sum(move.words for move in moves)


class MoveSpace:
    def __init__(
        self, example: Example, sources: Sequence[Attack], scope: Scope, rng: Random
    ) -> None:
        self.example = example
        self._sources = sources
        self._rng = rng
        # Hyphens and slashes make more words than the window counts, but not without end.
        self._words = {
            side: [
                word.span() for word in islice(_WORD.finditer(example.side(side)), 8 * scope.window)
            ]
            for side in _SIDES
        }
        by_site: dict[Site, dict[int, list[Move]]] = {}
        for number, source in enumerate(sources):
            for edits in source.candidates(example, scope, rng):
                move = self._move(tuple(edits), number)
                by_site.setdefault(move.site, {}).setdefault(number, []).append(move)
        self._untried = {site: self._valid([*found.values()]) for site, found in by_site.items()}
        self._met: dict[Site, list[Move]] = {site: [] for site in by_site}

    @property
    def sites(self) -> list[Site]:
        return list(self._met)

    def word_length(self, site: Site) -> int:
        side, number = site
        return sum(end - start for start, end in self._words[side][number : number + 1])

    def next_move(self, site: Site) -> Move | None:
        """A valid move at the site that has not been handed out before."""
        if move := next(self._untried[site], None):
            self._met[site].append(move)
        return move

    def any_move(self, site: Site) -> Move | None:
        """A new move, or once there are none, an earlier one."""
        met = self._met[site]
        return self.next_move(site) or (self._rng.choice(met) if met else None)

    def variant(self, moves: Moves) -> Variant | None:
        """The moves together, unless they clash or an attack objects to its share of them."""
        if any(a.clashes(b) for a, b in combinations(moves, 2)):
            return None
        # A frame's insertion comes before a typo in the first word.
        moves = tuple(sorted(moves, key=lambda move: move.site))
        for number in {move.source for move in moves}:
            edits = [edit for move in moves if move.source == number for edit in move.edits]
            if first_objection(self._sources[number], Variant.of(self.example, edits)):
                return None
        return Variant.of(self.example, [edit for move in moves for edit in move.edits])

    def _valid(self, by_source: list[list[Move]]) -> Iterator[Move]:
        """The attacks take turns, so one with few moves is heard; checks run only on demand."""
        self._rng.shuffle(by_source)
        for moves in by_source:
            self._rng.shuffle(moves)
            moves.sort(key=self._letters_kept)
        for turn in zip_longest(*by_source):
            yield from (move for move in turn if move and self.variant((move,)))

    def _letters_kept(self, move: Move) -> int:
        """At the word's start. A subword model still knows a word by its first piece."""
        edit = move.edits[-1]
        old = self.example.side(edit.side)[edit.start : edit.end]
        return 0 if move.site[1] == FRAME else sum(takewhile(bool, map(eq, old, edit.new)))

    def _move(self, edits: tuple[Edit, ...], source: int) -> Move:
        side = edits[-1].side
        text = self.example.side(side)
        if any(_adds_a_frame(edit, text) for edit in edits):
            return Move(edits, source, (side, FRAME), 1)
        words = {
            number
            for edit in edits
            for number in range(
                self._word_at(side, edit.start),
                self._word_at(side, max(edit.start, edit.end - 1)) + 1,
            )
        }
        return Move(edits, source, (side, max(words)), len(words))

    def _word_at(self, side: Side, position: int) -> int:
        return max(bisect_right(self._words[side], position, key=itemgetter(0)) - 1, 0)


def _adds_a_frame(edit: Edit, text: str) -> bool:
    gained = len(edit.new.split()) - len(text[edit.start : edit.end].split())
    at_an_end = not text[: edit.start].strip() or not text[edit.end :].strip()
    return gained >= 2 or (gained == 1 and edit.start == edit.end and at_an_end and " " in edit.new)
