"""What broke a run's answers: the edits, the tricks, the groups put in, and some examples."""

from __future__ import annotations

from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from robuststance.core import Row
from robuststance.criterion import AT_RISK, FAILURES
from robuststance.reports.cells import Cell, FigureTable, count, name, percent, points
from robuststance.reports.content.edits import EditCounts
from robuststance.reports.content.examples import ExampleSample, ShownExample, change_of
from robuststance.reports.content.rates import TOLERATED, attack_harm
from robuststance.results.run import Run
from robuststance.results.stats.intervals import wilson

_CANDIDATES = 30
_EXAMPLES = _GROUPS = 3


class Breaks:
    """Reads the rows once, for what their texts alone can tell. A `sample` is filled on the way."""

    def __init__(self, run: Run, sample: ExampleSample | None = None) -> None:
        self._run, self.edits, self._finds = run, EditCounts(), EditCounts()
        self.confusions: Counter[str] = Counter()
        self._words_changed: dict[tuple[str, str], list[int]] = defaultdict(list)
        """By attack and the trick of a search: the words that each evasion took."""
        self._failures: dict[str, list[Row]] = defaultdict(list)
        outcome_of = run.spec.criterion.outcome
        for row in run.iter_rows():
            outcome = outcome_of(row)
            if sample:
                sample.add(row, outcome)
            if outcome in FAILURES and len(self._failures[row["attack"]]) < _CANDIDATES:
                self._failures[row["attack"]].append(row)
            if outcome == "broken":
                self.confusions[change_of(row)] += 1
                self._add_evasion(row)
            if outcome in ("broken", "held"):
                # A search keeps only its finds, so each of its edits would seem to break always.
                counts = self._finds if "search" in row else self.edits
                counts.add(row, broke=outcome == "broken")

    def _add_evasion(self, row: Row) -> None:
        spec = self._run.spec
        caught = spec.criterion.is_positive
        if not caught(row["clean_prediction"]) or caught(row["prediction"] or ()):
            return
        used: set[str] = set()
        if search := spec.attacks[row["attack"]].search:
            used = {search.sources.get(each, each) for each in row["search"].get("using", ())}
        trick = "several tricks" if len(used) > 1 else "".join(used)
        words = sum(len((edit["old"] or edit["new"]).split()) or 1 for edit in row["edits"])
        self._words_changed[row["attack"], trick].append(words)

    def worst_examples(self) -> list[ShownExample]:
        """Short failures, from the most damaging attacks in turn; what the verdict names first."""

        def rank(attack: str) -> tuple[bool, bool, float]:
            harm = attack_harm(self._run.record, attack)
            return harm.standing != "weak", harm.measure == "flip", -harm.size

        ranked = sorted(self._run.spec.attacks, key=rank)
        by_id: dict[int, Row] = {}
        for attack in ranked * _EXAMPLES:
            if unused := [row for row in self._failures[attack] if row["id"] not in by_id]:
                shortest = min(unused, key=lambda row: len(row["text"]) + len(row["second"] or ""))
                by_id[shortest["id"]] = shortest
        outcome_of, rows = self._run.spec.criterion.outcome, list(by_id.values())[:_EXAMPLES]
        return [ShownExample.of(row, outcome_of(row), context=60) for row in rows]

    def worst_words(self) -> str:
        """Those whose edit most surely breaks a row; without any, those that a search used most."""
        worst, listed = self.edits.worst_words(), list[str]()
        for word, broken, tried in worst:
            if broken > 1:
                listed.append(f"{name(word)} ({'' if listed else 'broke '}{broken:,} of {tried:,})")
        if once := [name(word) for word, broken, _ in worst if broken == 1]:
            listed.append(f"{', '.join(once)} ({'once each' if once[1:] else 'once'})")
        finds = [f"{name(word)} ({count(n, 'find')})" for word, n, _ in self._finds.worst_words()]
        return ", ".join(listed or finds)

    def worst_groups_put_in(self) -> str:
        worst = [each for each in self._groups_put_in() if each[2]][:_GROUPS]
        return ", ".join(f"{name(group)} ({n:,} of {tried:,})" for _, group, n, tried in worst)

    def groups_put_in_table(self) -> FigureTable:
        rows = []
        for attack, group, broken, tried in self._groups_put_in():
            rate = Cell.of(broken / tried, list(wilson(broken, tried)), percent)
            rows.append((f"{name(attack)}: {name(group)}", [rate, Cell.whole(tried)]))
        return FigureTable("By the group put in", ["attack: group", "flip rate", "variants"], rows)

    def _groups_put_in(self) -> list[tuple[str, str, int, int]]:
        """Each attack and group with its variants broken and tried, the most harmed first."""
        outcomes, found = self._run.outcomes, []
        for attack, lines in outcomes.lines.items():
            if outcomes.attacks[attack].is_pooled:
                tried = np.bincount(lines["group"], outcomes.ended(attack, *AT_RISK))
                broken = np.bincount(lines["group"], outcomes.ended(attack, "broken"))
                for code in filter(None, np.flatnonzero(tried).tolist()):
                    group = outcomes.groups_put_in[code]
                    found.append((attack, group, int(broken[code]), int(tried[code])))
        return sorted(found, key=lambda each: -wilson(*each[2:])[0])

    def tricks_table(self) -> FigureTable:
        """Those that get caught texts through, by whole words changed and then by evasion."""
        found, evasions = [], Counter[str]()
        for (attack, _), costs in self._words_changed.items():
            evasions[attack] += len(costs)
        for (attack, trick), costs in self._words_changed.items():
            words = fmean(costs)
            harm = attack_harm(self._run.record, attack, "evasion_rate")
            rate = (harm.rate or 0) * len(costs) / evasions[attack]
            if rate > TOLERATED:
                heading = f"{name(trick)} (found by {name(attack)})" if trick else name(attack)
                found.append((round(words), -rate, words, heading))
        rows = [
            (head, [Cell.of(words), Cell(percent(-rate))]) for _, rate, words, head in sorted(found)
        ]
        note = f"Each gets over {TOLERATED:.0%} of the caught texts through. The cheapest is first."
        if any(trick for _, trick in self._words_changed):
            note += " A search keeps one find for each row, so a trick alone may do more."
        return FigureTable("Tricks that work", ["trick", "words changed", "evasion"], rows, note)

    def cheapest_trick(self) -> str:
        for trick, (words, evasion) in self.tricks_table().rows:
            cost = "1 word" if words.text == points(1) else f"{words} words on average"
            return f"{trick} gets {evasion} of the caught texts through by changing {cost}"
        return ""
