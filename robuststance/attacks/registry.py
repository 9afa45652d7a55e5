"""The names of attacks and checks, and the plans that a run makes of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from robuststance.attacks import plugins
from robuststance.attacks.planner import Found, Planner
from robuststance.attacks.plugins import Source
from robuststance.attacks.specs import suggest
from robuststance.attacks.suites import Entry, built_in_suites, read_suite
from robuststance.core import AttackPlan, InputError
from robuststance.files import StrPath
from robuststance.loading import is_reference, load_object

ATTACK_GROUP = "robuststance.attacks"
CHECK_GROUP = "robuststance.checks"

ATTACKS = {
    "spelling": "typos:Spelling",
    "swap": "typos:Swap",
    "replace": "typos:Replace",
    "tautology": "tautology:Tautology",
    "synonym": "synonym:Synonym",
    "paraphrase": "paraphrase:Paraphrase",
    "citation": "citation:Citation",
    "negation": "negation:Negation",
    "citation-negation": "citation:CitationNegation",
    "paraphrase-negation": "paraphrase:ParaphraseNegation",
    "swap-order": "swap_order:SwapOrder",
    "drop": "typos:Drop",
    "double": "typos:Double",
    "misspelling": "substitutions:Misspelling",
    "dialect": "substitutions:Dialect",
    "chat": "substitutions:Chat",
    "ocr": "glyphs:Ocr",
    "look-alike": "glyphs:LookAlike",
    "invisible": "glyphs:Invisible",
    "uppercase": "casing:Uppercase",
    "lowercase": "casing:Lowercase",
    "punctuation": "spacing:Punctuation",
    "join": "spacing:Join",
    "split": "spacing:Split",
    "repeat": "spacing:Repeat",
    "url": "appended:Url",
    "mention": "appended:Mention",
    "hashtag": "appended:Hashtag",
    "search": "search_settings:SearchSettings",
}
CHECKS = {
    "same-grade": "readability:same_grade",
    "grade-not-higher": "readability:grade_not_higher",
    "one-edit-a-word": "typos:one_edit_a_word",
    "not-another-word": "typos:not_another_word",
    "same-letters": "noise:same_letters",
    "same-negators": "noise:same_negators",
}


def plan_attacks(
    suite: StrPath | None,
    specs: Sequence[object] = (),
    *,
    training: bool = False,
    checks: Sequence[str | Callable[..., object]] = (),
) -> list[AttackPlan]:
    """The plans of a suite and of further attacks; with neither, of the `default` suite.

    A spec is a specification, an attack, its class or a function. `checks` are added to every
    attack. `training` keeps template attacks to the templates that are not reserved for testing.
    """
    specs = [specs] if isinstance(specs, str) else specs
    checks = [checks] if isinstance(checks, str) else checks
    entries = read_suite(suite or "default").entries if suite or not specs else []
    planner = Planner(find_attack, find_check, training, tuple(checks))
    plans: dict[str, AttackPlan] = {}
    for entry in [*entries, *map(Entry, specs)]:
        for plan in planner.plans(entry):
            if plans.setdefault(plan.name, plan) != plan:
                raise InputError(
                    f"Two different attacks of this run are named '{plan.name}'. Leave one out, "
                    "or tell them apart with a key, or with 'name' in a suite file."
                )
    return list(plans.values())


def find_attack(name: str, folder: Path = Path()) -> Found:
    """A built-in or installed attack, or a `FILE.py:NAME` relative to `folder`."""
    return _find(name, folder, "attack", ATTACKS, ATTACK_GROUP)


def find_check(name: str, folder: Path = Path()) -> Found:
    return _find(name, folder, "check", CHECKS, CHECK_GROUP)


def _find(name: str, folder: Path, role: str, built_in: Mapping[str, str], group: str) -> Found:
    installed = plugins.installed(group, built_in)
    if name in built_in:
        module, _, attribute = built_in[name].partition(":")
        return Found(getattr(import_module(f"robuststance.{role}s.{module}"), attribute))
    if name in installed:
        return Found(plugins.load_entry_point(installed[name]))
    head, colon, tail = name.partition(":")
    if colon and (head in built_in or head in installed):
        raise InputError(f"'{name}': write a setting as key=value, as in {head}:KEY={tail or 1}.")
    if is_reference(name):
        source = Source.of(name, folder)
        return Found(load_object(source.reference), source)
    if name.endswith(".py"):
        raise InputError(f"Name the {role} in the file: {name}:NAME.")
    if role == "attack" and name in built_in_suites():
        raise InputError(f"'{name}' is a suite, not an attack: use --suite {name}.")
    raise InputError(f"There is no {role} '{name}'. {suggest(name, [*built_in, *installed])}")
