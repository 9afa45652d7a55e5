"""Holding a run to a gate's floors and ceilings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from robuststance.core import InputError
from robuststance.gate.file import EVERY, SEARCH_FIGURES, Limit, RowGroup
from robuststance.results.run import Run
from robuststance.results.schema import RuleResult, RunRecord
from robuststance.results.stats.figures import CURVES, accuracy_within
from robuststance.results.stats.metrics import SIGNED, Scorer, Values, number
from robuststance.results.stats.outcomes import Grouping
from robuststance.results.stats.tally import RATES, FigurePath, tally, total
from robuststance.spec import AttackSpec
from robuststance.validation import unknown

_GROUPS_NAMED = 5
_GroupFigures = tuple[int, Values, int]
"""A group's rows, and its place in some values."""


class LimitChecker:
    def __init__(self, run: Run) -> None:
        self._run, self._summary = run, run.record
        self._groups: dict[tuple[str, ...], dict[str, _GroupFigures]] = {}

    @cached_property
    def _values(self) -> Values:
        return self._run.scorer.values(total(self._run.outcomes).items())

    def check(self, limit: Limit) -> Iterator[RuleResult]:
        if limit.path[:2] != ("attacks", EVERY):
            yield self._check(limit)
            return
        attacks = self._run.spec.attacks
        names = [name for name, attack in attacks.items() if is_about(limit.path[2], attack)]
        if not names:
            yield RuleResult(_name(limit), False, f"No attack of the run has {limit.path[2]}.")
        for name in names:
            yield self._check(replace(limit, path=("attacks", name, *limit.path[2:])))

    def _check(self, limit: Limit) -> RuleResult:
        if limit.rows is not None:
            return self._check_groups(limit, limit.rows)
        value = _as_tested(limit, self._value(_source(limit.path)))
        figure = _figure(limit.path)
        if value is None:
            return RuleResult(
                _name(limit), False, f"{figure} is undefined: {_why(limit.path, self._summary)}."
            )
        passed = _holds(limit, value)
        message = f"{figure} is {_show(value, limit)}, {_side(limit, passed)}."
        return RuleResult(_name(limit), passed, message, value)

    def _value(self, path: FigurePath) -> float | None:
        if path[-2] in CURVES:
            name, curve, budget = path[1], path[-2], int(path[-1])
            search = self._run.spec.attacks[name].search
            has_curve = curve in self._summary["attacks"][name].get("search", ())
            if not has_curve or budget > getattr(search, CURVES[curve].budget):
                return None
            return accuracy_within(self._run.outcomes, name, curve, budget)
        if path[0] == "audit":
            audit = self._summary["audit"]
            return audit["resilience"][path[-1]] if audit else None
        return number(self._values[path][0]) if path in self._values else None

    def _check_groups(self, limit: Limit, rows: RowGroup) -> RuleResult:
        if rows.table not in self._groups:
            self._groups[rows.table] = dict(self._figures_by_group(rows.table))
        groups, path = self._groups[rows.table], _source(limit.path)
        if rows.name not in (EVERY, *groups):
            raise unknown(rows.table[-1].removesuffix("s"), rows.name, groups)
        idle = self._with_nothing_to_measure(rows.table, path) if rows.name == EVERY else ()
        values = {
            name: _as_tested(limit, number(found[path][index])) if path in found else None
            for name, (size, found, index) in groups.items()
            if rows.name in (EVERY, name) and size >= rows.min_rows and name not in idle
        }
        if not values:
            lack = f"No group with {rows.min_rows:,} rows or more has any for this figure."
            return RuleResult(_name(limit), False, lack)

        def slack(name: str) -> float:
            value = values[name]
            return -np.inf if value is None else value if limit.bound == "min" else -value

        worst_first = sorted(values, key=slack)
        failed = [name for name in worst_first if not _holds(limit, values[name])]
        named = failed[:_GROUPS_NAMED] or worst_first[:1]
        listed = ", ".join(f"{_show(values[name], limit)} for '{name}'" for name in named)
        verdict = f"{len(failed):,} of {len(values):,} fail" if failed else "worst of all"
        among = f" ({verdict})" if rows.name == EVERY else ""
        message = f"{_figure(limit.path)} is {listed}{among}; {_bound(limit)}."
        return RuleResult(_name(limit), not failed, message, values[worst_first[0]])

    def _figures_by_group(self, table: tuple[str, ...]) -> Iterator[tuple[str, _GroupFigures]]:
        outcomes = self._run.outcomes
        if table == ("labels",) and outcomes.members is not None:
            for label, size in outcomes.counts.items():
                decisions = outcomes.of_label(label)
                yield label, (size, Scorer.of(decisions).values(total(decisions).items()), 0)
            return
        grouping = self._grouping(table)
        values = self._run.scorer.values(tally(outcomes, grouping.codes, len(grouping.names)))
        for code, size in enumerate(np.bincount(grouping.codes).tolist()):
            if size:
                yield grouping.names[code], (size, values, code)

    def _grouping(self, table: tuple[str, ...]) -> Grouping:
        outcomes = self._run.outcomes
        if table[0] == "by" and table[1] not in outcomes.by:
            raise unknown("--by column", table[1], outcomes.by)
        named = {"labels": outcomes.by_label, "targets": outcomes.target}
        grouping = outcomes.by[table[1]] if table[0] == "by" else named[table[0]]
        if grouping is None:
            raise InputError("there are limits for targets, but the data has no target.")
        return grouping

    def _with_nothing_to_measure(self, table: tuple[str, ...], path: FigurePath) -> set[str]:
        """By the rows' own labels, so that no model can get a group left out by failing it."""
        outcomes = self._run.outcomes
        if path[0] == "clean" or (table == ("labels",) and outcomes.members is not None):
            return set()
        concerned, grouping = outcomes.aimed, self._grouping(table)
        if path[-1] in ("evasion_rate", "overblock_rate") and outcomes.criterion.positive:
            positive = outcomes.catches[outcomes.examples["gold"]]
            concerned = concerned & (positive == (path[-1] == "evasion_rate"))
        present = {grouping.names[code] for code in np.unique(grouping.codes[concerned])}
        return set(grouping.names) - present


def is_about(figure: str, attack: AttackSpec) -> bool:
    """Which attacks `*` stands for: one limit cannot suit typos, negation and a search alike."""
    if figure in SEARCH_FIGURES:
        return bool(attack.search)
    return attack.kind == "flip" if figure == "sensitivity" else attack.is_pooled


def _source(path: FigurePath) -> FigurePath:
    """Where the figure that a limit tests stands in run.json."""
    if path[0] == "attacks":
        return (*path[:2], "search", *path[2:]) if path[2] in SEARCH_FIGURES else path
    figure = SIGNED.get(path[-1], path[-1])
    return ("audit", "resilience", figure) if path[0] == "audit" else (path[0], figure)


def _as_tested(limit: Limit, value: float | None) -> float | None:
    """Resilience is tested as 100 less any loss, so that a gain never fails."""
    if value is None or limit.path[-1] not in SIGNED:
        return value
    return number(100 - max(0, value))


def _holds(limit: Limit, value: float | None) -> bool:
    if value is None:
        return False
    return value >= limit.value if limit.bound == "min" else value <= limit.value


def _name(limit: Limit) -> str:
    key = (*limit.rows.key, *limit.path) if limit.rows else limit.path
    return f"{'.'.join(key)} {'>=' if limit.bound == 'min' else '<='} {limit.value:.10g}"


def _figure(path: FigurePath) -> str:
    if path[0] == "attacks":
        return f"{'.'.join(path[2:])} under {path[1]}"
    figure = f"{path[1]} resilience" if path[1] in (*SIGNED, "thorne") else path[1]
    return {"clean": "clean ", "audit": "audited ", "resilience": ""}[path[0]] + figure


def _why(path: FigurePath, summary: RunRecord) -> str:
    if path[-1] in ("evasion_rate", "overblock_rate") and path[-1] not in summary["resilience"]:
        return "it needs --positive"
    if not summary["data"]["labelled"] and path[-1] not in (*RATES, "success_rate", "coverage"):
        return "it needs gold labels. Without them, set --max-flip-rate"
    if path[0] == "audit":
        return "it needs `robuststance audit` of this run"
    return "the run has no rows or valid variants that it could be measured on"


def _show(value: float | None, limit: Limit) -> str:
    """With enough digits to tell it from the limit."""
    if value is None:
        return "undefined"
    short = round(value, 3 if abs(value) < 1 else 2)
    return f"{short if _holds(limit, short) == _holds(limit, value) else value:.12g}"


def _bound(limit: Limit) -> str:
    return f"the {'floor' if limit.bound == 'min' else 'ceiling'} is {limit.value:.10g}"


def _side(limit: Limit, passed: bool) -> str:
    if passed:
        return f"and {_bound(limit)}"
    side = "below the floor" if limit.bound == "min" else "above the ceiling"
    return f"{side} of {limit.value:.10g}"
