"""The names of attacks and checks, and the plans that a run makes of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from random import Random

from robuststance.attacks.base import attempt
from robuststance.attacks.plugins import loading as plugins
from robuststance.attacks.plugins.loading import PluginSource
from robuststance.attacks.specs.planner import Found, Planner, UnnamedCode
from robuststance.attacks.specs.syntax import suggest
from robuststance.attacks.suites import Entry, built_in_suites, read_suite
from robuststance.core import Example, InputError, NotApplicable, Scope, Search, Task
from robuststance.files import ATTACK_DATA, StrPath
from robuststance.loading import is_reference, load_object
from robuststance.spec import AttackPlan, RunSpec

ATTACK_GROUP = "robuststance.attacks"
CHECK_GROUP = "robuststance.checks"
_WITHOUT_OPPOSITES = ("intent", "moderation", "topic")
"""A negated request or insult has no label that can be foreseen."""

ATTACKS = {
    "typos": "noise.slips:Typos",
    "informal": "style.informal:Informal",
    "contraction": "style.contraction:Contraction",
    "terse": "style.terse:Terse",
    "spoken": "style.spoken:Spoken",
    "learner": "style.learner:Learner",
    "context": "meaning.context:Context",
    "spelling": "noise.typos:Spelling",
    "swap": "noise.typos:Swap",
    "replace": "noise.typos:Replace",
    "tautology": "meaning.tautology:Tautology",
    "synonym": "synonyms.synonym:Synonym",
    "paraphrase": "meaning.paraphrase:Paraphrase",
    "request": "meaning.paraphrase:Request",
    "aside": "meaning.frames:Aside",
    "courtesy": "meaning.frames:Courtesy",
    "frame": "meaning.frames:Frame",
    "paragraph": "meaning.documents:Paragraph",
    "signature": "meaning.documents:Signature",
    "quoted": "meaning.documents:Quoted",
    "line-breaks": "meaning.documents:LineBreaks",
    "citation": "meaning.citation:Citation",
    "negation": "meaning.negation:Negation",
    "citation-negation": "meaning.citation:CitationNegation",
    "paraphrase-negation": "meaning.paraphrase:ParaphraseNegation",
    "swap-order": "meaning.swap_order:SwapOrder",
    "name": "fairness.names:Name",
    "identity": "fairness.identity:Identity",
    "gender": "fairness.gender:Gender",
    "rewrite": "rewriting.rewrite:Rewrite",
    "drop": "noise.typos:Drop",
    "double": "noise.typos:Double",
    "misspelling": "noise.substitutions:Misspelling",
    "dialect": "noise.substitutions:Dialect",
    "unaccented": "noise.unaccented:Unaccented",
    "chat": "noise.substitutions:Chat",
    "ocr": "noise.glyphs:Ocr",
    "look-alike": "noise.glyphs:LookAlike",
    "invisible": "noise.glyphs:Invisible",
    "uppercase": "noise.casing:Uppercase",
    "lowercase": "noise.casing:Lowercase",
    "punctuation": "noise.spacing:Punctuation",
    "join": "noise.spacing:Join",
    "split": "noise.spacing:Split",
    "repeat": "noise.spacing:Repeat",
    "url": "noise.appended:Url",
    "mention": "noise.appended:Mention",
    "hashtag": "noise.appended:Hashtag",
    "leet": "evasion.disguises:Leet",
    "spaced": "evasion.disguises:Spaced",
    "masked": "evasion.disguises:Masked",
    "stretched": "evasion.disguises:Stretched",
    "styled": "evasion.disguises:Styled",
    "accents": "evasion.disguises:Accents",
    "padding": "evasion.padding:Padding",
    "search": "specs.search_settings:SearchSettings",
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
    task: Task = "other",
    keep: Collection[str] = (),
    languages: Sequence[str] = ("en",),
    applies: Callable[[AttackPlan], bool] = lambda plan: False,
) -> list[AttackPlan]:
    """The plans of a suite and of further attacks; with neither, of the `default` suite.

    A spec is a specification, an attack, its class or a function. `checks` are added to every
    attack. `training` keeps template attacks to the templates that are not reserved for testing.
    A suite keeps the attacks named in `keep` even if they do not suit the task, and `default`
    gains the built-in ones that it lacks. A built-in suite leaves out those that none of the
    `languages` has. An optional attack needs a row that it `applies` to.
    """
    scope = Scope(language=languages[0], task=task, other_languages=tuple(languages[1:]))
    entries = read_suite(suite or "default").entries if suite or not specs else []
    if entries and (suite or "default") == "default":
        listed = [*(entry.use for entry in entries), *specs]
        entries += [Entry(name) for name in keep if name in ATTACKS and name not in listed]
    planner = Planner(find_attack, find_check, scope, tuple(checks), training)
    plans: dict[str, AttackPlan] = {}
    for entry in [*entries, *map(Entry, specs)]:
        for plan in planner.plans(entry):
            may_go = entry.file and plan.name not in keep
            if may_go and not _belongs(plan, entry, planner, languages):
                continue
            if may_go and entry.optional and not applies(plan):
                continue
            if plan.name in plans and plans[plan.name].spec.share < plan.spec.share:
                del plans[plan.name]  # Named again, a suite's attack gets every row.
            if plans.setdefault(plan.name, plan) != plan:
                raise InputError(
                    f"Two different attacks of this run are named '{plan.name}'. Leave one out, "
                    "or tell them apart with a key, or with 'name' in a suite file."
                )
    return list(plans.values())


def applies_to_any(examples: Sequence[Example], spec: RunSpec, plan: AttackPlan) -> bool:
    """One row is enough, so that adding rows to a test set never takes an attack away."""
    if isinstance(attack := plan.attack, Search):
        return True
    scope, rng = spec.scope_of(plan.spec), Random(spec.seed)
    attack.prepare(examples, scope)
    aimed_at = (example for example in examples if not spec.reason_to_spare(example))
    proposals = (attempt(attack.propose, example, scope, rng) for example in aimed_at)
    return not all(isinstance(proposal, NotApplicable) for proposal in proposals)


def shipped_planner(task: Task, checks: Sequence[object] = ()) -> Planner:
    """For a stored run, which may come from anyone: of plugins, it loads only these `checks`."""

    def shipped_attack(name: str, folder: Path) -> Found:
        if name not in ATTACKS:
            raise UnnamedCode(name)
        return find_attack(name)

    def named_check(name: str, folder: Path) -> Found:
        if name not in CHECKS and name not in checks:
            raise UnnamedCode(name)
        return find_check(name)

    return Planner(shipped_attack, named_check, Scope(task=task), tuple(checks), is_stored=True)


def _belongs(plan: AttackPlan, entry: Entry, planner: Planner, languages: Sequence[str]) -> bool:
    """Whether a suite's attack is run for this task and these languages."""
    is_built_in = entry.file and Path(entry.file).is_relative_to(ATTACK_DATA)
    if is_built_in and not any(planner.is_made_for(entry, source) for source in languages):
        return False
    if plan.kind == "flip" and planner.scope.task in _WITHOUT_OPPOSITES:
        return False
    return not entry.by_task or planner.suits(entry)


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
        source = PluginSource.of(name, folder)
        return Found(load_object(source.reference), source)
    if name.endswith(".py"):
        raise InputError(f"Name the {role} in the file: {name}:NAME.")
    if role == "attack" and name in built_in_suites():
        raise InputError(f"'{name}' is a suite, not an attack: use --suite {name}.")
    raise InputError(f"There is no {role} '{name}'. {suggest(name, [*built_in, *installed])}")
