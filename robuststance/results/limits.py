"""Holding a run to a gate's floors and ceilings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from robuststance.core import AttackSettings, InputError
from robuststance.results.figures import CURVES, accuracy_within
from robuststance.results.gate_file import EVERY, SEARCH_FIGURES, Limit, Rows, unknown
from robuststance.results.metrics import SIGNED, FigurePath, Values, number
from robuststance.results.outcomes import Column
from robuststance.results.run import Run
from robuststance.results.schema import RuleResult
from robuststance.results.tally import is_summed, tally

_GROUPS_NAMED = 5


class LimitChecker:
    def __init__(self, run: Run) -> None:
        self._run, self._summary = run, run.summary()
        self._group_values: dict[str | None, Values] = {}

    def check(self, limit: Limit) -> Iterator[RuleResult]:
        if limit.path[:2] != ("attacks", EVERY):
            yield self._check(limit)
            return
        attacks = self._summary["settings"]["attacks"]
        names = [name for name, attack in attacks.items() if _is_about(limit.path[2], attack)]
        if not names:
            yield RuleResult(_name(limit), False, f"No attack of the run has {limit.path[2]}.")
        for name in names:
            yield self._check(replace(limit, path=("attacks", name, *limit.path[2:])))

    def _check(self, limit: Limit) -> RuleResult:
        if limit.rows is not None:
            return self._check_groups(limit, limit.rows)
        value = _as_tested(limit, self._stored(_source(limit.path)))
        figure = _figure(limit.path)
        if value is None:
            return RuleResult(_name(limit), False, f"{figure} is undefined: {_why(limit.path)}.")
        passed = _holds(limit, value)
        message = f"{figure} is {_show(value, limit)}, {_side(limit, passed)}."
        return RuleResult(_name(limit), passed, message, value)

    def _stored(self, path: FigurePath) -> float | None:
        if path[-2] in CURVES:
            name, curve, budget = path[1], path[-2], int(path[-1])
            search = self._summary["settings"]["attacks"][name]["search"]
            if not search or budget > search[CURVES[curve].budget]:
                return None
            return accuracy_within(self._run.outcomes.lines[name], curve, budget)
        found: object = self._summary
        for key in path:
            found = found.get(key) if isinstance(found, Mapping) else None
        return found if isinstance(found, int | float) else None

    def _check_groups(self, limit: Limit, rows: Rows) -> RuleResult:
        column = self._column(rows)
        if rows.by not in self._group_values:
            counts = tally(self._run.outcomes, column.codes, len(column.names))
            self._group_values[rows.by] = self._run.scorer.values(counts)
        found = self._group_values[rows.by].get(_source(limit.path))
        values = {
            name: None if found is None else _as_tested(limit, number(found[code]))
            for code, (name, size) in enumerate(
                zip(column.names, np.bincount(column.codes), strict=True)
            )
            if rows.name in (EVERY, name) and size >= rows.min_rows
        }
        if not values:
            return RuleResult(_name(limit), False, f"No group has {rows.min_rows:,} rows or more.")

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

    def _column(self, rows: Rows) -> Column:
        outcomes = self._run.outcomes
        if rows.by is not None and rows.by not in outcomes.by:
            raise unknown("--by column", rows.by, outcomes.by)
        column = outcomes.target if rows.by is None else outcomes.by[rows.by]
        if column is None:
            raise InputError("there are limits for targets, but the data has no target.")
        if rows.name != EVERY and rows.name not in column.names:
            raise unknown(rows.by or "target", rows.name, column.names)
        return column


def _is_about(figure: str, attack: AttackSettings) -> bool:
    """Which attacks `*` stands for: one limit cannot suit typos, negation and a search alike."""
    if figure in SEARCH_FIGURES:
        return bool(attack["search"])
    return attack["kind"] == "flip" if figure == "sensitivity" else is_summed(attack)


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


def _why(path: FigurePath) -> str:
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
