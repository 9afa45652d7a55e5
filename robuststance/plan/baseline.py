"""A baseline's spec, taken over without running code that the command did not name."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from robuststance.attacks.registry import CHECKS, plan_attacks, shipped_planner
from robuststance.attacks.specs.planner import UnnamedCode
from robuststance.attacks.suites import built_in_suites
from robuststance.core import InputError
from robuststance.plan.languages import lacks_folder, named_scope
from robuststance.plan.options import AttackOptions, listed
from robuststance.plan.plan import Plan
from robuststance.spec import AttackPlan, RunSpec

log = logging.getLogger("robuststance")

INHERITED = ("seed", "draws", "only", "window", "fixed_counts", "protect")
"""Options that decide the variants, and are fields of the spec under their own names."""


def as_in_baseline(
    asked: RunSpec, stored: RunSpec, options: AttackOptions, *, same_data: bool
) -> Plan:
    """Its variants are replayed, so only searches are planned, and attacks for any new rows."""
    spec = replace(
        asked,
        suite=stored.suite,
        checks=stored.checks,
        correctness=tuple(source for source in stored.correctness if source != "audit"),
        opposites=stored.opposites,
        variants_by=stored.variants_by,
        **{name: getattr(stored, name) for name in INHERITED},
    )
    makes_variants = not same_data and "none" not in spec.correctness
    wanted = [name for name, attack in stored.attacks.items() if attack.search or makes_variants]
    given = dict(zip(asked.checks, listed(options.checks), strict=True))
    named = _named_attacks(spec, options, given) if wanted else {}
    attacks = []
    for name in wanted:
        try:
            if spec.judges and options.judge is None:
                raise InputError(f"Its variants were judged: add --judge {spec.judges[0]}.")
            if lacks_folder(stored, spec.language):
                raise InputError("It was made with a language folder: name it with --language.")
            attacks.append(named.get(name) or _stored_attack(name, stored, given))
        except InputError as error:
            if stored.attacks[name].search:
                raise InputError(
                    f"The baseline's search '{name}' must run again. {error}"
                ) from None
            log.warning("Rows that the baseline lacks get no variant from '%s'. %s", name, error)
    _note_ignored(asked, spec, options)
    return Plan(spec, tuple(attacks))


def _named_attacks(
    spec: RunSpec, options: AttackOptions, given: Mapping[str, Any]
) -> dict[str, AttackPlan]:
    """The command's own --suite and -a, which may hold code of the user's."""
    if not (options.suite or options.attacks):
        return {}
    try:
        checks = _checks(spec, given)
    except UnnamedCode:
        return {}
    specs = listed(options.attacks)
    found = plan_attacks(
        options.suite, specs, checks=checks, task=spec.task, languages=spec.languages
    )
    return {planned.name: planned for planned in found}


def _stored_attack(name: str, stored: RunSpec, given: Mapping[str, Any]) -> AttackPlan:
    try:
        planner = shipped_planner(stored.task, _checks(stored, given))
        return planner.again(name, stored.attacks[name])
    except UnnamedCode as error:
        if error.name in stored.checks:
            flags = f"--check {error.name}"
        elif stored.suite and stored.suite not in built_in_suites():
            flags = f"--suite {stored.suite}, and any -a that the baseline had"
        else:
            flags = f"-a {name!r}"
        raise InputError(
            f"It needs {error.name}, which runs only if the command names it: add {flags}."
        ) from None


def _checks(spec: RunSpec, given: Mapping[str, Any]) -> list[Any]:
    for name in spec.checks:
        if name not in given and name not in CHECKS:
            raise UnnamedCode(name)
    return [given.get(name, name) for name in spec.checks]


def _note_ignored(asked: RunSpec, spec: RunSpec, options: AttackOptions) -> None:
    differing = {
        f"--{name.replace('_', '-')}": getattr(asked, name) != getattr(spec, name)
        for name in INHERITED
        if getattr(asked, name) != getattr(RunSpec, name)
    }
    differing |= {
        "--opposite": bool(options.opposite) and asked.opposites != spec.opposites,
        "--task": options.task not in (None, spec.task),
        "--language": options.language is not None
        and named_scope(options).language != spec.language,
        "--check": not set(asked.checks) <= set(spec.checks),
    }
    if ignored := [flag for flag, differs in differing.items() if differs]:
        log.warning("Ignored %s: the baseline's own variants are replayed.", ", ".join(ignored))
