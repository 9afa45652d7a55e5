"""The shipped weights load by name, and answer the model-written sample better than chance."""

import csv
import json
import tomllib
from itertools import combinations

import pytest
from support import ROOT, STANCE

import robuststance

FOLDERS = sorted(path.parent for path in (ROOT / "models").glob("*/robuststance.json"))


def sample():
    with STANCE.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_model_is_small_has_a_card_and_was_trained_by_its_recipe(folder):
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 3_000_000
    assert "CC BY-SA 4.0" in (folder / "README.md").read_text(encoding="utf-8")
    recipe = tomllib.loads((folder / "recipe.toml").read_text(encoding="utf-8"))
    steps = [recipe[step] for step in ("harden", "train") if step in recipe]
    for flags, name in zip(
        steps, ("training.json", "training-before-hardening.json"), strict=False
    ):
        job = json.loads((folder / name).read_text(encoding="utf-8"))["job"]
        flags.pop("labels", None)
        # A setting that an earlier version did not have was off.
        assert {flag: job.get(flag.replace("-", "_"), 0) for flag in flags} == flags


@pytest.mark.parametrize("name", [f.name for f in FOLDERS if f.name.startswith("stance")])
def test_a_stance_model_beats_chance(name):
    rows = sample()
    answers = robuststance.load_model(name)([(row["target"], row["text"]) for row in rows])
    right = sum(answer.label == row["label"] for answer, row in zip(answers, rows, strict=True))
    assert right > 0.7 * len(rows)


@pytest.mark.parametrize("name", [f.name for f in FOLDERS if f.name.startswith("s3c")])
def test_a_same_side_model_beats_chance(name):
    pairs = [(a, b) for a, b in combinations(sample(), 2) if a["target"] == b["target"]][::7]
    answers = robuststance.load_model(name)([(a["text"], b["text"]) for a, b in pairs])
    gold = ["same" if a["label"] == b["label"] else "different" for a, b in pairs]
    right = sum(answer.label == label for answer, label in zip(answers, gold, strict=True))
    assert right > 0.6 * len(pairs)


def test_the_general_model_follows_a_claim_that_is_negated_reversed_or_a_topic():
    text = "Animals suffer all their lives in cramped cages."
    wanted = {
        "Zoos should be closed": "favor",
        "Zoos should not be closed": "against",
        "Zoos should stay open": "against",
        "zoos": "against",
    }
    answers = robuststance.load_model("stance-general")([(claim, text) for claim in wanted])
    assert [answer.label for answer in answers] == list(wanted.values())


def test_the_hardened_same_side_model_reads_a_negation_in_either_order():
    claim, denial = "Homework helps pupils learn.", "Homework does not help pupils learn."
    pairs = [(claim, denial), (denial, claim), (claim, "Pupils learn more with homework.")]
    answers = robuststance.load_model("s3c-hardened")(pairs)
    assert [answer.label for answer in answers] == ["different", "different", "same"]


@pytest.mark.parametrize("names", [("favor", "against"), ("Pro", "Con"), ("1", "0")])
def test_the_usual_label_names_match(names):
    rows = [{**row, "label": names[row["label"] == "against"]} for row in sample()[::7]]
    summary = robuststance.evaluate("stance-hard", rows, ["swap"]).summary()
    assert summary["settings"]["labels"] == dict(zip(names, ("favor", "against"), strict=True))
