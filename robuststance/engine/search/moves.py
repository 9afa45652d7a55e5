"""The moves open to a search on one example, grouped by the place that they change."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, takewhile
from operator import attrgetter, eq
from random import Random

import regex

from robuststance.checks import objections
from robuststance.core import Edit, Example, Scope, Search, Side, Variant
from robuststance.text.mixtures import rules_for
from robuststance.text.words import Word

Site = tuple[Side, int]
"""A word's number in its text, or `FRAME` for what is put around the text."""
FRAME = -1
_SIDES: tuple[Side, ...] = ("text", "second")
_WORD_OR_NUMBER = regex.compile(r"\w+(?:['’]\w+)*")
_NEW_AT_A_WORD, _NEW_FRAMES = 2, 12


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
    """Checks run on demand, since most moves are never tried."""

    def __init__(self, example: Example, search: Search, scope: Scope, rng: Random) -> None:
        self.example = example
        self.language = rules_for(example.text, scope).source
        self.words = {side: _words(example.side(side)) for side in _SIDES}
        self.names = search.names
        self._sources = search.sources
        self._rng = rng
        self._rejected: dict[frozenset[Move], bool] = {}
        self._tried: list[Move] = []
        self._left_out: set[Site] = set()
        self._untried: dict[Site, dict[int, list[Move]]] = {}
        for number, source in enumerate(search.sources):
            moves = [self._move(tuple(e), number) for e in source.candidates(example, scope, rng)]
            rng.shuffle(moves)
            for move in sorted(moves, key=self._letters_kept):
                self._untried.setdefault(move.site, {}).setdefault(number, []).append(move)

    def open_moves(self) -> list[Move]:
        """Those that were tried, and a few new ones at each site."""
        moves = list(self._tried)
        for (side, number), by_source in self._untried.items():
            if (side, number) in self._left_out:
                continue
            if number == FRAME:
                new, most = list(chain(*by_source.values())), _NEW_FRAMES
            else:
                new, most = (
                    [untried[0] for untried in by_source.values() if untried],
                    _NEW_AT_A_WORD,
                )
            moves += self._rng.sample(new, most) if len(new) > most else new
        return moves

    @cached_property
    def single_words(self) -> dict[Site, dict[int, list[Move]]]:
        """The moves that change one word, and so can all be made together, by their source."""
        found: dict[Site, dict[int, list[Move]]] = {}
        for site, by_source in self._untried.items():
            for move in chain(*by_source.values()):
                if site[1] != FRAME and move.words == 1:
                    found.setdefault(site, {}).setdefault(move.source, []).append(move)
        return found

    def draw_at(self, site: Site, favoured: int | None) -> Move:
        """One of `single_words`, from the source with this number if it has one."""
        by_source = self.single_words[site]
        moves = None if favoured is None else by_source.get(favoured)
        return self._rng.choice(moves or self._rng.choice(list(by_source.values())))

    def leave_out(self, sites: Iterable[Site]) -> None:
        self._left_out.update(sites)

    def mark_tried(self, moves: Moves) -> None:
        self._tried += filter(self._take, moves)

    def may_join(self, move: Move, moves: Moves) -> bool:
        """A move that fails its attack's checks even alone is not offered again."""
        if any(map(move.clashes, moves)):
            return False
        if rejected := self._is_rejected(move.source, (move,)):
            self._take(move)
        return not rejected

    def passes(self, moves: Moves) -> bool:
        """Whether each attack accepts its share of the moves."""
        return self.accepted(moves) == moves

    def accepted(self, moves: Moves) -> Moves:
        """Without the shares of the attacks that do not."""
        rejected = {s for s in {move.source for move in moves} if self._is_rejected(s, moves)}
        return tuple(move for move in moves if move.source not in rejected)

    def variant(self, moves: Sequence[Move]) -> Variant:
        # A frame's insertion comes before a typo in the first word.
        edits = [edit for move in sorted(moves, key=attrgetter("site")) for edit in move.edits]
        return Variant.of(self.example, edits, language=self.language)

    def _is_rejected(self, source: int, moves: Moves) -> bool:
        share = [move for move in moves if move.source == source]
        if (key := frozenset(share)) not in self._rejected:
            (reason,) = objections(self._sources[source].checks, [self.variant(share)])
            self._rejected[key] = bool(reason)
        return self._rejected[key]

    def _take(self, move: Move) -> bool:
        """Whether the move was still untried."""
        untried = self._untried[move.site][move.source]
        if is_new := move in untried:
            untried.remove(move)
        return is_new

    def _letters_kept(self, move: Move) -> int:
        """At the word's start. A subword model still knows a word by its first piece."""
        edit = move.edits[-1]
        old = self.example.side(edit.side)[edit.start : edit.end]
        return 0 if move.site[1] == FRAME else sum(takewhile(bool, map(eq, old, edit.new)))

    def _move(self, edits: tuple[Edit, ...], source: int) -> Move:
        side = edits[-1].side
        text = self.example.side(side)
        if not self.words[side] or any(_adds_a_frame(edit, text) for edit in edits):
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
        return max(bisect_right(self.words[side], position, key=attrgetter("start")) - 1, 0)


def _words(text: str) -> list[Word]:
    return [Word(hit.start(), hit.end(), hit[0]) for hit in _WORD_OR_NUMBER.finditer(text)]


def _adds_a_frame(edit: Edit, text: str) -> bool:
    old = text[edit.start : edit.end]
    if edit.new.replace(" ", "") == old:
        return False
    gained = len(edit.new.split()) - len(old.split())
    if gained == 1 and edit.start == edit.end and " " in edit.new:
        return not text[: edit.start].strip() or not text[edit.end :].strip()
    return gained >= 2
