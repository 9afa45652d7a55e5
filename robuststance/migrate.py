"""Turns what earlier releases stored into what today's code reads. Nothing else knows of them."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypedDict

import msgspec

from robuststance.core import Family, InputError, Task
from robuststance.spec import AttackSpec
from robuststance.urls import by_host
from robuststance.validation import validated

log = logging.getLogger("robuststance")

_EARLY_WINDOW = 64
_RATES_BY_NAME = {
    "frame": ("tautology", "citation", "frame", "aside", "courtesy"),
    "rewording": ("paraphrase", "request", "synonym", "rewrite"),
}
"""Up to format 2, the names of the attacks behind `frame_flip_rate` and `rewording_flip_rate`."""


class _EarlySettings(TypedDict):
    suite: str | None
    task: Task
    attacks: dict[str, dict[str, Any]]


def run_summary(stored: dict[str, Any]) -> None:
    """Brings a run.json of format 1 or 2 to format 3. Opening it adds the figures that it lacks."""
    stored["settings"].setdefault("fixed_counts", True)
    _forget_url(stored["settings"])
    if stored["format"] >= 3:
        return
    stored["format"] = 3
    # The first release took every text for a stance.
    stored["settings"].setdefault("task", "stance")
    settings = validated(stored["settings"], _EarlySettings)
    if stored["settings"].get("only") and _has_variants_of_spared_rows(stored):
        _forget_attacks(stored)
    for name, attack in stored["settings"]["attacks"].items():
        sweep = attack.pop("family", None)
        spec = _attack(name, settings["suite"], settings["task"])
        if spec.parts and not _agrees(spec, attack):
            spec = AttackSpec(family=_family_by_name(name))
        made = msgspec.to_builtins(replace(spec, validity=None))
        if spec.search:
            attack["search"] = made["search"]
        attack |= made | attack | {"sweep": sweep}
        for family, names in _RATES_BY_NAME.items():
            by_name = name.partition(":")[0] in names and "+" not in name and "frames=" not in name
            if by_name != (attack["family"] == family):
                _forget(stored, f"{family}_flip_rate")
        if attack["search"]:
            attack["family"] = "search"
            # A find could count as fixing a label of a multi-label row too.
            for group in stored.get("breakdowns", {}).get("label", {}).get("groups", ()):
                group["attacks"].get(name, {}).pop("fixed", None)


def run_row(row: object) -> object:
    """Before format 3, a line of rows.jsonl had no `family`."""
    return {"family": "other"} | row if isinstance(row, dict) else row


def variant_family(line: Mapping[str, Any]) -> Family:
    """Of a variant without `family`. A line with `format` is one that `perturb` wrote."""
    return _family_by_name(line["attack"]) if "format" in line else "other"


def hardening_options(job: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """The attack options with which `job`, recorded in a hardened model's folder, goes on.

    The first release had no --noisy, took every text for a stance, and had other default attacks.
    Up to 0.2.0, there was a window unless another was given.
    """
    if options.get("window") is None and job.get("sources", {}).get("window") == _EARLY_WINDOW:
        options = {**options, "window": _EARLY_WINDOW}
    if "noisy" in job or "sources" not in job:
        return dict(options)
    kept = {**options, "task": options.get("task") or "stance"}
    chosen = options.get("attacks") is not None or options.get("suite") is not None
    if not chosen and not job["sources"].get("suite"):
        log.info("Keeping the attacks that version 0.1.0 chose for this folder.")
        kept["attacks"] = job["sources"].get("attacks")
    return kept


def _attack(name: str, suite: str | None, task: Task) -> AttackSpec:
    """Early runs hold an attack's name alone. Its keys are in the name, or in the run's suite."""
    from robuststance.attacks.registry import shipped_planner
    from robuststance.attacks.specs.planner import UnnamedCode
    from robuststance.attacks.suites import Entry, read_suite

    unknown = AttackSpec(family=_family_by_name(name))
    try:
        for entry in [*(read_suite(suite).entries if suite else ()), Entry(name)]:
            if (entry.name or str(entry.use)).partition(":")[0] == name.partition(":")[0]:
                for plan in shipped_planner(task).plans(entry):
                    if plan.name == name:
                        return plan.spec
    except UnnamedCode as refused:
        return replace(unknown, own_code=(refused.name,))
    except (InputError, OSError):
        pass  # Its suite file is not here, or it was replayed: then the name is all there is.
    return unknown


def _agrees(spec: AttackSpec, stored: Mapping[str, Any]) -> bool:
    """Whether it fits what the run holds of the attack, as it may not if its suite was edited."""
    budgets = spec.search and {"queries": spec.search.queries, "words": spec.search.words}
    return (spec.kind, budgets) == (stored.get("kind"), stored.get("search"))


@cache
def _family_by_name(name: str) -> Family:
    from robuststance.attacks.registry import ATTACKS, find_attack, shipped_planner
    from robuststance.attacks.suites import Entry

    with suppress(InputError):
        return shipped_planner("other").plans(Entry(name))[0].spec.family
    head = name.partition(":")[0]
    family: Family = find_attack(head).thing.family if head in ATTACKS else "other"
    return "other" if "+" in name else family


def _forget_url(settings: dict[str, Any]) -> None:
    """Up to 0.2.0 a server's path was stored, which must not reach a new report."""
    served = settings.get("model_settings")
    if isinstance(served, dict) and isinstance(url := served.get("url"), str):
        served["url"] = by_host(url)
        if isinstance(settings["model"], str):
            settings["model"] = by_host(settings["model"])


def _has_variants_of_spared_rows(stored: Mapping[str, Any]) -> bool:
    is_replayed = stored["settings"]["correctness"] in (["none"], ["none", "audit"])
    return is_replayed or stored["data"].get("labelled") is False


def _forget_attacks(stored: dict[str, Any]) -> None:
    """Their figures counted the variants of the rows that `--only` should have left out."""
    stored["attacks"] = {name: {} for name in stored["attacks"]}
    for key in "resilience", "worst_attack", "intervals", "breakdowns":
        stored.pop(key, None)
    if audit := stored["audit"]:
        for found in audit["attacks"].values():
            del found["correctness"], found["interval"]
        stored["audit"] = {"attacks": audit["attacks"]}


def _forget(part: object, figure: str) -> None:
    """Takes a figure out of a run, its groups and their intervals."""
    if isinstance(part, dict):
        if isinstance(overall := part.get("resilience"), dict):
            overall.pop(figure, None)
        part = list(part.values())
    if isinstance(part, list):
        for inner in part:
            _forget(inner, figure)
