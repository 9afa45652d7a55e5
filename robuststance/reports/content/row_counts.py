"""What only a run's rows can tell, counted in one pass over them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from robuststance.core import Row
from robuststance.reports.cells import Cell, FigureTable, cell, count, name, percent, points, whole
from robuststance.reports.content.examples import FAILURES, ShownExample, change_of, outcome
from robuststance.reports.content.harm import TOLERATED, attack_harm, positive_labels
from robuststance.reports.highlight import sides, widened_edits
from robuststance.results.schema import RunSummary
from robuststance.results.stats.intervals import wilson

_QUICK_LOOK, _CLOSE_LOOK = 8_000, 500_000
"""The lines that a summary reads: few for words and confusions, many for a table of figures."""
_FAIRNESS = {"name", "identity"}
_CANDIDATES = 30
_MOST_WORDS = 5
_MOST_WORDS_TRACKED = 200_000


@dataclass(slots=True)
class BrokenShare:
    broken: int = 0
    tried: int = 0

    def add(self, broke: bool) -> None:
        self.broken += broke
        self.tried += 1

    @property
    def at_least(self) -> float:
        return wilson(self.broken, self.tried)[0]

    @property
    def cell(self) -> Cell:
        return cell(self.broken / self.tried, list(wilson(self.broken, self.tried)), percent)


class RowCounts:
    """Over the valid, label-keeping variants of the rows that were right."""

    def __init__(self, summary: RunSummary) -> None:
        self.confusions: Counter[str] = Counter()
        self.groups_put_in: dict[tuple[str, str], BrokenShare] = defaultdict(BrokenShare)
        self.words_changed: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        """By attack and the trick of a search: how many evasions took each number of words."""
        self.scope = ""
        """Says so, if only the first rows were counted."""
        self._words: dict[str, BrokenShare] = defaultdict(BrokenShare)
        self._found_by_search: Counter[str] = Counter()
        self._positive = set(positive_labels(summary))
        attacks = summary["attacks"]
        failing = [attack for attack in attacks if attacks[attack]["flip_rate"]]
        failing.sort(key=lambda a: (attacks[a]["kind"] == "flip", -(attacks[a]["flip_rate"] or 0)))
        # What the verdict names must be among the few examples shown.
        failing.sort(key=lambda attack: attack_harm(summary, attack).standing != "weak")
        self._failures: dict[str, list[Row]] = {attack: [] for attack in failing}

    @classmethod
    def of(cls, summary: RunSummary, rows: Iterable[Row], lines: int = 0) -> RowCounts:
        """Stops after so many lines, once it has a failure to show."""
        fairness = _FAIRNESS & {attack.partition(":")[0] for attack in summary["attacks"]}
        lines = lines or (_CLOSE_LOOK if fairness or positive_labels(summary) else _QUICK_LOOK)
        counts, examples, last = cls(summary), 0, None
        for position, row in enumerate(rows):
            if row["id"] != last:
                if position >= lines and (not counts._failures or any(counts._failures.values())):
                    counts.scope = f"in the first {count(examples, 'row')}"
                    break
                examples, last = examples + 1, row["id"]
            counts.add(row)
        return counts

    def add(self, row: Row) -> None:
        found, attack = outcome(row), row["attack"]
        if found in FAILURES and len(kept := self._failures.get(attack, [])) < _CANDIDATES:
            kept.append(row)
        if found not in ("broken", "held"):
            return
        broke = found == "broken"
        if broke:
            self.confusions[change_of(row)] += 1
            self._add_evasion(row)
        if "search" in row:
            self._found_by_search.update(_edited_words(row) if broke else ())
            return
        for word in _edited_words(row):
            if word in self._words or len(self._words) < _MOST_WORDS_TRACKED:
                self._words[word].add(broke)
        if group := row.get("group"):
            self.groups_put_in[attack, group].add(broke)

    def _add_evasion(self, row: Row) -> None:
        def caught(answer: object) -> bool:
            return not self._positive.isdisjoint(answer if isinstance(answer, list) else [answer])

        if not caught(row.get("clean_prediction")) or caught(row.get("prediction")):
            return
        search = row.get("search")
        used = {attack.partition(":")[0] for attack in search.get("using", ())} if search else set()
        trick = "several tricks" if len(used) > 1 else "".join(used)
        words = sum(len((edit["old"] or edit["new"]).split()) or 1 for edit in row["edits"])
        self.words_changed[row["attack"], trick][words] += 1

    def worst_examples(self, limit: int = 3) -> list[ShownExample]:
        """Short failures, from the most damaging attacks in turn."""
        by_id: dict[int, Row] = {}
        for found in list(self._failures.values()) * limit:
            if unused := [row for row in found if row["id"] not in by_id]:
                shortest = min(unused, key=lambda row: len(row["text"]) + len(row["second"] or ""))
                by_id[shortest["id"]] = shortest
        return [ShownExample.of(row, context=60) for row in list(by_id.values())[:limit]]

    def worst_words(self) -> str:
        """Those whose edit most surely breaks a row; without any, those that a search used most."""
        broken = [entry for entry in self._words.items() if entry[1].broken]
        worst = sorted(broken, key=lambda entry: -entry[1].at_least)[:_MOST_WORDS]
        repeated = [(word, share) for word, share in worst if share.broken > 1]
        listed = [
            f"{name(word)} ({'' if place else 'broke '}{share.broken:,} of {share.tried:,})"
            for place, (word, share) in enumerate(repeated)
        ]
        if once := [name(word) for word, share in worst if share.broken == 1]:
            listed.append(f"{', '.join(once)} (once{' each' * (len(once) > 1)})")
        finds = self._found_by_search.most_common(_MOST_WORDS)
        return self._listed(listed or [f"{name(word)} ({count(n, 'find')})" for word, n in finds])

    def worst_groups_put_in(self) -> str:
        broken = [entry for entry in self.groups_put_in.items() if entry[1].broken]
        worst = sorted(broken, key=lambda entry: -entry[1].at_least)[:3]
        return self._listed([f"{name(g)} ({s.broken:,} of {s.tried:,})" for (_, g), s in worst])

    def _listed(self, items: list[str]) -> str:
        return ", ".join(filter(None, [*items, self.scope])) if items else ""

    def groups_put_in_table(self) -> FigureTable:
        ranked = sorted(self.groups_put_in.items(), key=lambda entry: -entry[1].at_least)
        rows = [
            (f"{name(attack)}: {name(group)}", [share.cell, whole(share.tried)])
            for (attack, group), share in ranked
        ]
        columns = ["attack: group", "flip rate", "variants"]
        return FigureTable("By the group put in", columns, rows, self.note)

    @property
    def note(self) -> str:
        return f"Counted {self.scope}." if self.scope else ""


def _edited_words(row: Row) -> list[str]:
    """Each once, and in order, so that ties come out the same every time."""
    words = []
    for side in sides(row):
        text = row[side] or ""
        for edit in widened_edits(row, side):
            old = text[edit.start : edit.end].casefold()
            after_apostrophe = text[edit.start - 1 : edit.start] in ("'", "’")
            if old.isalpha() and not after_apostrophe and old not in edit.new.casefold().split():
                words.append(old)
    return list(dict.fromkeys(words))


def tricks_table(summary: RunSummary, counts: RowCounts) -> FigureTable:
    """Those that get caught texts through, by whole words changed and then by evasion."""
    found = []
    for (attack, trick), by_words in counts.words_changed.items():
        finds = by_words.total()
        words = sum(number * times for number, times in by_words.items()) / finds
        all_finds = sum(n.total() for (a, _), n in counts.words_changed.items() if a == attack)
        rate = (attack_harm(summary, attack, "evasion_rate").rate or 0) * finds / all_finds
        if rate > TOLERATED:
            heading = f"{name(trick)} (found by {name(attack)})" if trick else name(attack)
            found.append((round(words), -rate, words, heading))
    rows = [(head, [cell(words), Cell(percent(-rate))]) for _, rate, words, head in sorted(found)]
    note = f"Each gets over {TOLERATED:.0%} of the caught texts through. The cheapest is first."
    note = f"{note} {counts.note}".strip()
    if any(trick for _, trick in counts.words_changed):
        note += " A search keeps one find for each row, so a trick alone may do more."
    return FigureTable("Tricks that work", ["trick", "words changed", "evasion"], rows, note)


def cheapest_trick(summary: RunSummary, counts: RowCounts) -> str:
    for trick, (words, evasion) in tricks_table(summary, counts).rows:
        cost = "1 word" if words.text == points(1) else f"{words} words on average"
        return f"{trick} gets {evasion} of the caught texts through by changing {cost}"
    return ""
