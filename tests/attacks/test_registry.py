import json

import pytest
from attack_support import attack_of, objection, variant_of
from click.testing import CliRunner

from robuststance import perturb
from robuststance.attacks.registry import ATTACKS, find_attack, plan_attacks
from robuststance.attacks.suites import built_in_suites
from robuststance.cli.main import main
from robuststance.core import InputError, Search

PAPER = ["spelling", "tautology", "synonym"]
MEANING = ["paraphrase", "citation", "negation", "citation-negation", "paraphrase-negation"]
DEFAULT = ["typos", "informal", "tautology", "synonym", "paraphrase", "context", *MEANING[1:]]
CLAIM = "Schools should teach children about climate change."


def names(suite, *specs):
    return [plan.name for plan in plan_attacks(suite, specs, task="stance")]


@pytest.fixture
def suite_file(tmp_path):
    def write(text, name="suite.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_the_suites():
    assert names("paper") == PAPER
    assert names("meaning") == MEANING
    assert names(None) == names("default") == DEFAULT
    assert names("people") == [*DEFAULT, "spoken", "learner", "rewrite"]
    assert names("s3c") == [*PAPER, *MEANING, "swap-order"]
    assert all(names(suite) for suite in built_in_suites())


def test_attacks_replace_the_default_suite_and_add_to_a_named_one():
    assert names(None, "swap", "swap") == ["swap"]
    assert names("paper", "swap:words=3") == [*PAPER, "swap:words=3"]
    assert names("default", "typos") == DEFAULT
    with pytest.raises(InputError, match=r"Two different attacks .* 'spelling'"):
        names("paper", "spelling")


def test_the_default_suite_gains_an_attack_that_a_gate_names():
    plans = plan_attacks(None, task="stance", keep=["spelling", "typos", "unknown"])
    assert [plan.name for plan in plans] == [*DEFAULT, "spelling"]
    assert [plan.name for plan in plan_attacks(None, ["swap"], keep=["spelling"])] == ["swap"]


def test_a_suite_gives_an_attack_a_share_of_the_rows_unless_it_is_named():
    data = [{"text": f"Where is parcel {number}?"} for number in range(200)]

    def reached(*attacks, **options):
        rows = perturb(data, attacks or None, task="intent", suite="default", **options)
        return {row["id"] for row in rows if row["attack"] == "courtesy" and row["variant"]}

    assert 60 < len(reached()) < 100
    assert reached() == reached(draws=2) != reached(seed=1)
    assert len(reached("courtesy")) == 200


def test_the_paper_suite_draws_once_and_scores_every_variant():
    plans = plan_attacks("paper")
    assert {(plan.spec.tries, plan.spec.scores_rejected) for plan in plans} == {(1, True)}
    assert [plan.spec.in_partial for plan in plans] == [True, True, False]
    assert [check.__name__ for check in plans[0].attack.checks] == ["same_grade"]
    assert {(plan.spec.tries, plan.spec.scores_rejected) for plan in plan_attacks(None)} == {
        (5, False)
    }


def test_each_built_in_attack_knows_its_name():
    assert all(find_attack(name).thing.name == name for name in ATTACKS if name != "search")


def test_training_keeps_to_the_seen_templates():
    specs = ["tautology", "citation:bank=unseen", "search"]
    plans = plan_attacks(None, specs, training=True, task="stance")
    attacks = [plans[0].attack, plans[1].attack, *plans[2].attack.sources]
    assert [attack.bank for attack in attacks if hasattr(attack, "bank")] == ["training"] * 5
    assert plan_attacks(None, ["tautology:bank=paper"], training=True)[0].attack.bank == "paper"


@pytest.mark.parametrize(
    ("spec", "sweep", "levels"),
    [
        ("swap:words=1/2", "swap", {"swap:words=1": 1, "swap:words=2": 2}),
        ("swap:words=0.1/100%", "swap", {"swap:words=0.1": 0.1, "swap:words=100%": 1.0}),
        (
            "replace:words=1/3,keyboard=azerty+url",
            "replace:keyboard=azerty+url",
            {f"replace:words={n},keyboard=azerty+url": n for n in (1, 3)},
        ),
    ],
)
def test_a_sweep(spec, sweep, levels):
    plans = plan_attacks(None, [spec])
    assert {plan.name: plan.spec.severity for plan in plans} == levels
    assert {plan.spec.sweep for plan in plans} == {sweep}
    assert [plan.attack for plan in plans] == [attack_of(name) for name in levels]


def test_a_stack_edits_the_original_and_each_part_checks_its_own_edits():
    attack = attack_of("swap+tautology")
    variants = [variant_of(attack, CLAIM, seed) for seed in range(20)]
    for variant in variants:
        prefix, typo = variant.edits
        assert (prefix.start, prefix.end, prefix.new) == (0, 0, "false is not true and ")
        assert sorted(typo.new) == sorted(variant.old(typo))
    reasons = {objection(attack, variant) for variant in variants}
    assert reasons == {None, "the reading grade rose"}


def test_a_stack_flips_if_one_part_does():
    attack = attack_of("uppercase+swap+negation")
    variant = variant_of(attack, CLAIM)
    assert attack.kind == "flip"
    assert "not" in variant.text.lower() or "n't" in variant.text.lower()
    assert variant_of(attack, "Wow.") is None


def test_a_search():
    search = attack_of("search:queries=50,words=2,using=swap/tautology:bank=all")
    names = "swap", "tautology:bank=all"
    assert search == Search(tuple(map(attack_of, names)), names, 50, 2)
    (plan,) = plan_attacks("worst-case")
    assert (plan.name, plan.attack.queries, plan.attack.words) == ("search", 100, 4)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("speling", "no attack 'speling'. Did you mean 'spelling'"),
        ("noise", "--suite noise"),
        ("", "lacks an attack's name"),
        ("swap+", "lacks an attack's name"),
        ("swap:3", "key=value"),
        ("swap:word=2", "no key 'word'. Did you mean 'words'"),
        ("swap:words=1,words=2", "twice"),
        *((f"swap:words={bad}", "a count") for bad in "0 -1 1.5 1.0 0% 150% nan x 1/".split()),
        ("swap:words=1/20%", "mixes counts and shares"),
        ("swap:words=1/2+drop:words=1/2", "two sweeps"),
        ("replace:keyboard=dvorak", "one of auto, qwerty, qwertz, azerty"),
        ("swap:check=same-grad", "Did you mean 'same-grade'"),
        ("negation+citation-negation", "flips the label twice"),
        ("search+swap", "cannot be stacked"),
        ("search:using=negation", "keep the label"),
        ("search:using=search", "cannot use 'search'"),
        ("search:queries=0", "at least one query"),
        ("search:queries=many", "a whole number"),
        ("search:words=20%", "a count, not a share"),
        ("mine.py", "mine.py:NAME"),
        ("missing.py:shout", "no such file"),
        (None, "not an attack"),
        (42, "not an attack"),
    ],
)
def test_a_bad_specification(spec, message):
    with pytest.raises(InputError, match=message):
        plan_attacks(None, [spec])


def test_a_suite_file(suite_file):
    path = suite_file(
        """\ufeff
        include = ["paper"]
        tries = 2
        [[attacks]]
        use = "replace"
        name = "french"
        keyboard = "azerty"
        words = [1, 2]
        tries = 3
        [[attacks]]
        name = "denial"
        templates = ["It is false that {text}"]
        flips = true
        [[attacks]]
        use = "search"
        using = ["swap", { use = "replace", keyboard = "qwertz" }]
        """
    )
    plans = {plan.name: plan for plan in plan_attacks(path)}
    assert list(plans) == [*PAPER, "french:words=1", "french:words=2", "denial", "search"]
    assert [plan.spec.tries for plan in plans.values()] == [2, 2, 2, 3, 3, 2, 2]
    assert plans["french:words=2"].attack == attack_of("replace:keyboard=azerty,words=2")
    assert plans["denial"].kind == "flip"
    assert variant_of(plans["denial"].attack, "We agree.").text == "It is false that we agree."
    assert plans["search"].attack.sources[1].keyboard == "qwertz"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("attacks = [", "cannot be read as a TOML"),
        ("", "has no attacks"),
        ("format = 2\nnew_key = 1", "Upgrade robuststance"),
        ('format = "1"', "Write format = 1, unquoted"),
        ('attack = ["swap"]', "Did you mean 'attacks'"),
        ('attacks = "swap"', "must be a list"),
        ("attacks = [1]", "a specification or a table"),
        ('attacks = ["swp"]', "Did you mean 'swap'"),
        ('attacks = [{ name = "x" }]', "needs 'use'"),
        ('attacks = [{ use = "swap", tries = 0 }]', "at least 1"),
        ('attacks = [{ use = "swap", words = [] }]', "a count"),
        ('attacks = [{ use = "swap", words = true }]', "a count"),
        ('attacks = [{ use = "swap:words=1", words = 2 }]', "twice"),
        ('attacks = [{ use = "swap+drop", words = 2 }]', "in its specification"),
        ('attacks = [{ name = "x", templates = ["no slot"] }]', "no slot"),
        ('attacks = [{ name = "x", templates = "So {text}" }]', "must be a list"),
        ('include = ["suite.toml"]', "includes itself"),
        ('include = ["papr"]', "Did you mean 'paper'"),
    ],
)
def test_a_bad_suite_file_is_named(suite_file, text, message):
    with pytest.raises(InputError, match=rf"suite\.toml.*{message}"):
        plan_attacks(suite_file(text))


def test_an_unknown_suite():
    with pytest.raises(InputError, match="Did you mean 'noise'"):
        plan_attacks("nois")
    with pytest.raises(InputError, match="no such suite file"):
        plan_attacks("missing.toml")


def test_list():
    listed = json.loads(CliRunner().invoke(main, ["list", "--json"]).stdout)
    attacks = {attack["name"]: attack for attack in listed["attacks"]}
    assert list(listed) == ["attacks", "checks", "suites", "models"]
    assert list(attacks) == list(ATTACKS)
    assert all(item["description"] for items in listed.values() for item in items)
    assert attacks["negation"]["kind"] == "flip"
    assert attacks["uppercase"]["keys"] == {"side": "either", "words": "100%"}
    shown = CliRunner().invoke(main, ["list", "attacks"]).stdout
    assert "keyboard=auto" in shown
    assert "Suites" not in shown
    assert max(map(len, shown.splitlines())) <= 80


@pytest.mark.parametrize("spec", ["paraphrase:frames=true+negation", "negation+swap:words=100%"])
def test_a_stack_spares_the_word_that_a_negation_builds_on(spec):
    attack = attack_of(spec)
    variants = [variant_of(attack, "The state should help people.", seed) for seed in range(30)]
    texts = [variant.text for variant in variants if variant]
    assert texts
    assert all("should not" in text or "shouldn't" in text for text in texts)
