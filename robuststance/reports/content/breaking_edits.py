"""Which edits turn right answers wrong most often."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from heapq import nlargest

from robuststance.core import Row
from robuststance.reports.content.examples import outcome
from robuststance.reports.highlight import sides, word_edits

_MOST_TRACKED = 100_000
_LONGEST_EDIT = 80
_REPLACEMENTS_SHOWN = 3
_SHOWN, _AN_ATTACK = 15, 5


@dataclass(slots=True)
class BreakingEdit:
    """Typos rarely repeat, so edits count by the words they replace, or else by what they add."""

    attack: str
    old: str
    new: list[str] = field(default_factory=list)
    """The first few that broke a row."""
    broken: int = 0
    tried: int = 0


class BreakingEdits:
    """Counts over the valid, label-keeping variants of rows that the model had right."""

    def __init__(self) -> None:
        self.exact = True
        """False once rare edits had to be forgotten to bound the memory."""
        self._edits: dict[tuple[str, str, str], BreakingEdit] = {}

    @classmethod
    def of(cls, rows: Iterable[Row]) -> BreakingEdits:
        edits = cls()
        for row in rows:
            edits.add(row)
        return edits

    def add(self, row: Row) -> None:
        found = outcome(row)
        # A search keeps only its successes, so every edit of it would seem to break every time.
        if found not in ("broken", "held") or "search" in row:
            return
        changes = {
            (row["attack"], old.casefold(), "" if old else new.casefold()): (old, new)
            for old, new in _changes(row)
        }
        for key, (old, new) in changes.items():
            edit = self._edits.get(key) or self._edits.setdefault(key, BreakingEdit(key[0], old))
            edit.tried += 1
            if found == "broken":
                edit.broken += 1
                if len(edit.new) < _REPLACEMENTS_SHOWN and new not in edit.new:
                    edit.new.append(new)
        if len(self._edits) > _MOST_TRACKED:
            self._forget_rare()

    def _forget_rare(self) -> None:
        self.exact = False
        common = nlargest(
            _MOST_TRACKED // 2, self._edits.items(), lambda item: (item[1].broken, item[1].tried)
        )
        self._edits = dict(common)

    def most_common(self) -> list[BreakingEdit]:
        """A few for each attack, so that the strongest does not crowd out the others."""
        by_attack = defaultdict(list)
        for edit in self._edits.values():
            if edit.broken:
                by_attack[edit.attack].append(edit)
        leading = (
            edit for found in by_attack.values() for edit in nlargest(_AN_ATTACK, found, _harm)
        )
        return nlargest(_SHOWN, leading, _harm)


def _harm(edit: BreakingEdit) -> tuple[int, int]:
    return edit.broken, -edit.tried


def _changes(row: Row) -> Iterator[tuple[str, str]]:
    changes = [
        ((row[side] or "")[edit.start : edit.end], edit.new)
        for side in sides(row)
        for edit in word_edits(row, side)
    ]
    # A template that lowers the first letter after it is not many edits, one for each first word.
    worded = [(old, new) for old, new in changes if old.casefold() != new.casefold()]
    for old, new in worded or changes:
        yield _cut(old), _cut(new)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_EDIT else f"{text[:_LONGEST_EDIT]}…"
