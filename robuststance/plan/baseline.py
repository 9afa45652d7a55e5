"""A baseline's stored plan, made anew without running code that the command did not name."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from robuststance.attacks.registry import CHECKS, UnnamedCode, plan_attacks, plan_stored
from robuststance.core import AttackPlan, InputError
from robuststance.plan.languages import lacks_folder
from robuststance.plan.options import AttackOptions, listed
from robuststance.plan.plan import INHERITED, Plan

log = logging.getLogger("robuststance")


def as_in_baseline(
    plan: Plan, stored: Mapping[str, Any], options: AttackOptions, *, same_data: bool
) -> Plan:
    """Its variants are replayed, so only searches are planned, and attacks for any new rows."""
    asked = plan
    plan = replace(
        plan,
        suite=stored["suite"],
        checks=tuple(stored.get("checks", plan.checks)),
        correctness=tuple(source for source in stored["correctness"] if source != "audit"),
        scope=replace(plan.scope, window=stored["window"], protect=tuple(stored["protect"])),
        opposites=stored["opposites"],
        **{name: _frozen(stored.get(name, getattr(Plan, name))) for name in INHERITED},
    )
    makes_variants = not same_data and "none" not in plan.correctness
    wanted = {
        name: kept for name, kept in stored["attacks"].items() if kept["search"] or makes_variants
    }
    given = dict(zip(asked.checks, listed(options.checks), strict=True))
    named = _named_attacks(plan, options, given) if wanted else {}
    attacks = []
    for name, kept in wanted.items():
        try:
            _require_judge(plan, options)
            if lacks_folder(stored, plan.scope):
                raise InputError("It was made with a language folder: name it with --language.")
            attacks.append(named.get(name) or _stored_attack(name, plan, given))
        except InputError as error:
            if kept["search"]:
                raise InputError(
                    f"The baseline's search '{name}' must run again. {error}"
                ) from None
            log.warning("Rows that the baseline lacks get no variant from '%s'. %s", name, error)
    _note_ignored(asked, plan, options)
    return replace(plan, attacks=tuple(attacks))


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _named_attacks(
    plan: Plan, options: AttackOptions, given: Mapping[str, Any]
) -> dict[str, AttackPlan]:
    """The command's own --suite and -a, which may hold code of the user's."""
    if not (options.suite or options.attacks):
        return {}
    try:
        checks = _checks(plan, given)
    except UnnamedCode:
        return {}
    found = plan_attacks(
        options.suite,
        listed(options.attacks),
        checks=checks,
        task=plan.scope.task,
        languages=plan.languages,
    )
    return {planned.name: planned for planned in found}


def _stored_attack(name: str, plan: Plan, given: Mapping[str, Any]) -> AttackPlan:
    try:
        return plan_stored(name, plan.suite, _checks(plan, given), plan.scope.task, named=given)
    except UnnamedCode as error:
        flags = f"--suite {plan.suite}" if error.in_suite else f"-a {name!r}"
        flags = f"--check {error.name}" if error.name in plan.checks else flags
        raise InputError(
            f"It needs {error.name}, which runs only if the command names it: add {flags}."
        ) from None


def _checks(plan: Plan, given: Mapping[str, Any]) -> list[Any]:
    for name in plan.checks:
        if name not in given and name not in CHECKS:
            raise UnnamedCode(name)
    return [given.get(name, name) for name in plan.checks]


def _require_judge(plan: Plan, options: AttackOptions) -> None:
    for source in plan.correctness:
        if source.startswith("judge:") and options.judge is None:
            raise InputError(f"Its variants were judged: add --judge {source.partition(':')[2]}.")


def _note_ignored(asked: Plan, plan: Plan, options: AttackOptions) -> None:
    usual = AttackOptions()
    differing = {
        f"--{name.replace('_', '-')}": getattr(asked, name) != getattr(plan, name)
        for name in INHERITED
        if getattr(asked, name) != getattr(Plan, name)
    }
    differing |= {
        "--window": options.window not in (usual.window, plan.scope.window),
        "--protect": asked.scope.protect not in ((), plan.scope.protect),
        "--opposite": bool(options.opposite) and asked.opposites != plan.opposites,
        "--task": options.task not in (None, plan.scope.task),
        "--language": options.language is not None
        and options.scope.language != plan.scope.language,
        "--check": not set(asked.checks) <= set(plan.checks),
    }
    if ignored := [flag for flag, differs in differing.items() if differs]:
        log.warning("Ignored %s: the baseline's own variants are replayed.", ", ".join(ignored))
