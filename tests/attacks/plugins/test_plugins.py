import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import dataclass
from random import Random

import pytest
from attack_support import attack_of, objection, variant_of
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from robuststance import Edit, EditAttack, WordAttack, attack, check
from robuststance.attacks.registry import plan_attacks
from robuststance.cli.main import main
from robuststance.core import Example, InputError, ModelError, Scope, apply_edits
from robuststance.text.diff import edits_between

EXAMPLE = ROOT / "examples" / "plugin"


@attack
def shout(text):
    return text.upper()


@attack(name="deny", kind="flip", english_only=True)
def denial(text, target, rng):
    return f"{rng.choice(['Not so'])} about {target}: {text}"


@check
def quiet(original, changed):
    return "too loud" if changed.isupper() else None


@dataclass(kw_only=True)
class Leet(WordAttack):
    name = "leet"

    digit: int = 3

    def rewrites(self, word):
        return [word.replace("e", str(self.digit))]


def test_a_decorated_function_is_an_attack_and_still_a_function():
    assert shout("a") == "A"
    variant = variant_of(attack_of(shout), "ban it, @ann")
    assert variant.edits == (Edit(0, 3, "BAN"), Edit(4, 6, "IT"))
    assert variant_of(attack_of(shout), "BAN") is None


def test_the_decorators_options():
    (plan,) = plan_attacks(None, [denial])
    assert (plan.name, plan.kind) == ("deny", "flip")
    assert variant_of(plan.attack, "It helps", target="tax").text == "Not so about tax: It helps"
    assert variant_of(plan.attack, "Das ist nicht gut") is None


def test_a_rewrite_that_would_lose_protected_text_declines_the_row():
    assert variant_of(attack_of(lambda text: "Something else entirely"), "ban #guns") is None


def test_a_function_stays_in_the_window():
    assert variant_of(attack_of(shout), "a b c", scope=Scope(window=2)).text == "A B c"
    assert not variant_of(attack_of(lambda text: text + " ok"), "a b c", scope=Scope(window=2))


def test_a_class_and_its_instances():
    plans = plan_attacks(None, [Leet, Leet(digit=8)])
    assert [plan.name for plan in plans] == ["leet", "leet:digit=8"]
    assert [variant_of(plan.attack, "never vote").text for plan in plans] == [
        "never vot3",
        "never vot8",
    ]


def test_checks_attach_to_one_attack_or_to_all():
    plans = plan_attacks(None, ["uppercase", "search:using=uppercase"], checks=[quiet])
    own = attack(checks=[quiet])(lambda text: text.upper())
    for checked in (plans[0].attack, plans[1].attack.sources[0], attack_of(own)):
        assert objection(checked, variant_of(checked, "ban it")) == "too loud"
        assert objection(checked, variant_of(checked, "ban it @ann")) is None
    by_key = attack_of("chat:check=same-negators,check=same-letters")
    assert objection(by_key, variant_of(by_key, "people vote")) == "letters changed"


def returning(edits):
    class Junk(EditAttack):
        def edit(self, text, rng):
            return edits

    return Junk


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (attack(name="Junk")(lambda text: 1 / 0), "ZeroDivisionError"),
        (attack(name="Junk")(lambda text: sys.exit(1)), "SystemExit"),
        (attack(name="Junk")(lambda text: [text]), "returned list"),
        (returning("text"), "list of Edit"),
        (returning([Edit(0, 1, None)]), "TypeError"),
        (returning([Edit(0, 3, "a"), Edit(1, 2, "b")]), "overlaps"),
        (returning([Edit(0, 99, "a")]), "overlaps another or the end"),
    ],
)
def test_a_failing_attack_is_named(plugin, message):
    failing = attack_of(plugin)
    for method in (failing.propose, failing.candidates):
        with pytest.raises(
            ModelError, match=f"attack 'Junk' failed on the row with id 7.*{message}"
        ):
            method(Example(7, "ban it", "favor"), Scope(), Random(0))


@pytest.mark.parametrize("answer", [True, False, "", 0.5])
def test_a_check_must_give_a_reason_or_none(answer):
    def vague(variant):
        return answer

    (plan,) = plan_attacks(None, ["uppercase"], checks=[vague])
    with pytest.raises(ModelError, match="check 'vague' failed"):
        objection(plan.attack, variant_of(plan.attack, "ban it"))


def test_a_check_is_not_an_attack():
    with pytest.raises(InputError, match="'quiet' is declared with @check"):
        attack_of(quiet)
    with pytest.raises(InputError, match="'shout' is declared with @attack"):
        plan_attacks(None, ["swap"], checks=[shout])


def test_plugins_in_a_file_reach_another_process(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "c++")
    source = folder / "robuststance_example.py"
    specs = [f"{source}:Stretch:length=4+url", f"search:using=swap/{source}:Stretch"]
    plans = plan_attacks(folder / "suite.toml", specs)
    script = (
        "import pickle, random, sys; from robuststance.core import *\n"
        "attack = pickle.load(sys.stdin.buffer)[-2].attack\n"
        "print(attack.propose(Example(0, 'so good', ''), Scope(), random.Random(0))[0].new)"
    )
    assert subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(plans)
    ).split() == [b"soooo"]
    signing = next(plan.attack for plan in plans if plan.name == "sign-off")
    assert variant_of(signing, "It is fine.").text.endswith(" on my tablet.")
    assert (
        objection(signing, variant_of(signing, "It is fine" + "!" * 280)) == "longer than a tweet"
    )


def test_the_example_package_installs_and_is_found(tmp_path, monkeypatch):
    # Building leaves files in the source folder, so a copy is built.
    source, site = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "site"
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *options, "--target", site, source]
    subprocess.run(pip, check=True, env={**os.environ, "PIP_NO_CACHE_DIR": "1"})
    monkeypatch.syspath_prepend(site)
    listed = json.loads(CliRunner().invoke(main, ["list", "--json"]).stdout)
    found = [item["name"] for item in listed["attacks"] + listed["checks"] if item["plugin"]]
    assert found == ["sign-off", "stretch", "fits-a-tweet"]
    data, out = tmp_path / "data.csv", tmp_path / "out.jsonl"
    data.write_text("text,label\nIt is so good.,positive\nThe plot is dull.,negative\n")
    arguments = ["-a", "stretch:check=fits-a-tweet", "--out", str(out)]
    assert CliRunner().invoke(main, ["perturb", str(data), *arguments]).exit_code == 0
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(row["variant"], row["reason"]) for row in rows] == [
        ("It is sooo good.", None),
        (None, "no intensifier"),
    ]
    with pytest.raises(InputError, match="Did you mean 'stretch'"):
        attack_of("strech")


@pytest.mark.parametrize(
    ("packages", "message"),
    [
        ({"one": "swap = a:b"}, "'swap' .* both robuststance itself and one"),
        ({"one": "mine = a:b", "two": "mine = c:d"}, "'mine' .* both (one and two|two and one)"),
        ({"one": "mine = absent_module:b"}, "'mine' of one failed to load: ModuleNotFoundError"),
        ({"one": "mine = math:pi"}, "'mine' is not an attack"),
    ],
)
def test_a_clash_or_a_broken_plugin_is_named(tmp_path, monkeypatch, packages, message):
    for name, line in packages.items():
        (folder := tmp_path / f"{name}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[robuststance.attacks]\n{line}\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=message):
        attack_of("mine")


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("Ban it.", "Ban it.", []),
        ("Ban it.", "Ban it. Now!", [Edit(7, 7, " Now!")]),
        ("Ban it.", "So, ban it!", [Edit(0, 0, "So, "), Edit(0, 3, "ban"), Edit(6, 7, "!")]),
        ("ban the (big) cars", "ban (large) cars", [Edit(4, 12, "(large")]),
    ],
)
def test_edits_are_small(old, new, edits):
    assert edits_between(old, new) == edits


def test_edits_stay_small_across_a_long_text():
    old = " ".join(f"the w{number}" for number in range(1000))
    edits = edits_between(old, old.replace("the ", ""))
    assert [old[edit.start : edit.end] for edit in edits] == ["the "] * 1000


texts = st.text() | st.lists(st.sampled_from(["a ", "b ", "B ", "c", "\n"]), max_size=300).map(
    "".join
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(texts, texts)
def test_the_edits_give_the_new_text(old, new):
    assert apply_edits(old, edits_between(old, new)) == new
