"""A figure follows what an attack does, whatever it is called."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import ROOT

import robuststance
from robuststance import InputError, evaluate, load_run, perturb
from robuststance.attacks.catalogue import describe_attacks
from robuststance.attacks.registry import plan_attacks

REVIEWS = ROOT / "examples" / "reviews.csv"


def by_length(texts):
    return [("positive", "negative")[len(text) % 2] for text in texts]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_built_in_attack_declares_a_family():
    assert [one["name"] for one in describe_attacks() if one["family"] == "other"] == []


@pytest.mark.parametrize(
    ("spec", "family"),
    [
        ("paraphrase:frames=false", "rewording"),
        ("paraphrase:frames=true", "other"),
        ("swap:check=same-letters", "typo"),
        ("swap+drop", "typo"),
        ("swap+url", "other"),
        ("negation+swap", "reversal"),
        ("paraphrase-negation", "reversal"),
        ("search:using=swap", "search"),
    ],
)
def test_the_family_of_a_specification(spec, family):
    assert [plan.spec.family for plan in plan_attacks(None, [spec])] == [family]


def test_a_rate_follows_the_family_and_not_the_name():
    Path("suite.toml").write_text(
        """attacks = [
            { name = "paraphrase", use = "swap" },
            { name = "mine", use = "synonym" },
            { name = "opener", templates = ["Well, {text}"] },
            { name = "denial", templates = ["It is false that {text}"], flips = true },
        ]"""
    )
    evaluate(by_length, REVIEWS, suite="suite.toml", out="run")
    run = load_run("run")
    assert run.rewording_flip_rate == run.attacks["mine"].flip_rate != run.flip_rate
    assert run.frame_flip_rate == run.attacks["opener"].flip_rate
    families = {"paraphrase": "typo", "mine": "rewording", "opener": "frame", "denial": "reversal"}
    stored = json.loads(Path("run/run.json").read_text())["attacks"]
    assert {name: figures["family"] for name, figures in stored.items()} == families
    rows = map(json.loads, Path("run/rows.jsonl").read_text().splitlines())
    assert {(row["attack"], row["family"]) for row in rows} == set(families.items())


def test_a_plugin_declares_its_family():
    @robuststance.attack(family="frame")
    def thanks(text):
        return f"{text} Thanks."

    @dataclass(kw_only=True)
    class Threes(robuststance.WordAttack):
        name = "threes"
        family = "disguise"

        def rewrites(self, word):
            return [word.replace("e", "3")]

    @dataclass(kw_only=True)
    class Font(Threes):
        name = "font"
        family: str = "serif"

    run = evaluate(by_length, REVIEWS, [thanks, Threes, Font, lambda text: text.upper()])
    assert [one.family for one in run.attacks.values()] == ["frame", "disguise", "other", "other"]
    assert run.frame_flip_rate == run.attacks["thanks"].flip_rate
    with pytest.raises(InputError, match=r"one of typo, .*not 'frames'"):
        robuststance.attack(family="frames")


def replayed(*lines):
    Path("variants.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return evaluate(by_length, REVIEWS, variants="variants.jsonl")


def test_a_variant_file_keeps_its_families():
    run = replayed(*perturb(REVIEWS, ["synonym", "url"]))
    assert [one.family for one in run.attacks.values()] == ["rewording", "frame"]


def test_a_variant_from_another_tool_has_the_family_that_it_names():
    line = {"id": 0, "variant": "A film."}
    run = replayed(
        line | {"attack": "paraphrase"},
        line | {"attack": "a", "family": "Typo"},
        line | {"attack": "a", "id": 1},
        line | {"attack": "b", "family": "seq2seq"},
    )
    assert [one.family for one in run.attacks.values()] == ["other", "typo", "other"]
    with pytest.raises(InputError, match=r"line 2: 'a' has the family frame here and typo"):
        replayed(*(line | {"attack": "a", "family": name} for name in ("typo", "frame")))
