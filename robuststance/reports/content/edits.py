"""Which edits turn right answers wrong most often."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from heapq import nlargest

from robuststance.core import Row
from robuststance.reports.highlight import sides, word_edits
from robuststance.results.stats.intervals import wilson

_MOST_TRACKED = 200_000
_LONGEST_EDIT = 80
_REPLACEMENTS_SHOWN = 3
_SHOWN, _AN_ATTACK, _MOST_WORDS = 15, 5, 5


@dataclass(slots=True)
class BreakingEdit:
    """Typos rarely repeat, so edits count by the words they replace, or else by what they add."""

    attack: str
    old: str
    replaces_a_word: bool
    new: list[str] = field(default_factory=list)
    """The first few that broke a row."""
    broken: int = 0
    tried: int = 0


class EditCounts:
    """Counts over the valid, label-keeping variants of rows that the model had right."""

    def __init__(self) -> None:
        self.exact = True
        """False once rare edits had to be forgotten to bound the memory."""
        self._edits: dict[tuple[str, str, str], BreakingEdit] = {}

    def add(self, row: Row, *, broke: bool) -> None:
        changes = {
            (row["attack"], old.casefold(), "" if old else new.casefold()): (old, new, is_word)
            for old, new, is_word in _changes(row)
        }
        for key, (old, new, is_word) in changes.items():
            if (edit := self._edits.get(key)) is None:
                edit = self._edits[key] = BreakingEdit(row["attack"], old, is_word)
            edit.tried += 1
            if broke:
                edit.broken += 1
                if len(edit.new) < _REPLACEMENTS_SHOWN and new not in edit.new:
                    edit.new.append(new)
        if len(self._edits) > _MOST_TRACKED:
            self.exact = False
            common = nlargest(
                _MOST_TRACKED // 2, self._edits.items(), lambda e: (e[1].broken, e[1].tried)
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

    def worst_words(self) -> list[tuple[str, int, int]]:
        """Those whose edit most surely breaks a row, with the rows broken and those tried."""
        broken, tried = Counter[str](), Counter[str]()
        for (_, word, _), edit in self._edits.items():
            if edit.replaces_a_word:
                broken[word] += edit.broken
                tried[word] += edit.tried
        found = [(word, broken[word], tried[word]) for word in +broken]
        lowest = {counts: wilson(*counts)[0] for counts in {each[1:] for each in found}}
        return nlargest(_MOST_WORDS, found, lambda each: lowest[each[1:]])


def _harm(edit: BreakingEdit) -> tuple[int, int]:
    return edit.broken, -edit.tried


def _changes(row: Row) -> list[tuple[str, str, bool]]:
    """The old text, the new, and whether the old is one whole word that is gone."""
    worded, cased = [], []
    for side in sides(row):
        text = row[side] or ""
        for edit in word_edits(row, side):
            old, new = text[edit.start : edit.end], edit.new
            is_word = old.isalpha() and text[edit.start - 1 : edit.start] not in ("'", "’")
            # A template that lowers the first letter after it is not an edit of each first word.
            if old.casefold() == new.casefold():
                cased.append((_cut(old), _cut(new), False))
            else:
                worded.append((_cut(old), _cut(new), is_word))
    return worded or cased


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_EDIT else f"{text[:_LONGEST_EDIT]}…"
