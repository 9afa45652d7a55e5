import re
import tomllib
from random import Random

from support import ROOT

from robuststance.data import read_dataset
from robuststance.hardening.families import FamilyMaker, anchors_of
from robuststance.hardening.settings import TRAINING_ATTACKS
from robuststance.options import AttackOptions
from robuststance.planning import TestSet as Rows
from robuststance.planning import make_plan

TO_MODEL = {"favor": "PRO", "against": "CON"}


def families(rows, seed, attacks=TRAINING_ATTACKS):
    data = read_dataset(rows)
    plan = make_plan(Rows(data, ()), AttackOptions(attacks=attacks), training=True)
    maker, rng = FamilyMaker(plan.perturber, "target", TO_MODEL, 2, 1), Random(seed)
    return [maker.family(example, rng) for example in data.examples]


def test_positives_keep_the_label_and_negatives_flip_it(claims):
    for row, (anchor, positives, negatives) in zip(claims, families(claims, 0), strict=True):
        assert anchor == (("taxes", row["text"]), TO_MODEL[row["label"]])
        assert [member.label for member in positives] == [anchor.label] * 2
        assert {anchor.label, *(member.label for member in negatives)} == {"PRO", "CON"}
        for member in positives + negatives:
            assert member.input[0] == "taxes" and member.input[1] != row["text"]


def test_the_seed_decides_the_variants(claims):
    assert families(claims[:6], 0) == families(claims[:6], 0) != families(claims[:6], 1)


def test_reserved_templates_are_never_trained_on_even_if_asked_for(claims):
    names = ["tautology", "citation", "citation-negation"]
    drawn = families(claims * 3, 0, [f"{name}:bank=unseen" for name in names])
    texts = "\n".join(m.input[1] for one in drawn for m in one.positives + one.negatives)
    for name in names:
        bank = tomllib.loads((ROOT / "attacks" / "templates" / f"{name}.toml").read_text())
        found = {
            part: sum(max(re.split(r"\{text\}", line), key=len) in texts for line in bank[part])
            for part in ("seen", "unseen")
        }
        assert found["seen"] > 10 and found["unseen"] == 0


def test_only_a_same_side_model_gets_arguments_paired_with_themselves():
    pairs = [("Tolls work.", "Tolls fail.", "False"), ("Tolls work.", "Tolls help.", "True")]
    keys = "argument1", "argument2", "label"
    data = read_dataset([dict(zip(keys, pair, strict=True)) for pair in pairs])
    *rows, doubled = anchors_of(data, {"True": "same", "False": "different"})
    assert rows == list(data.examples)
    assert (doubled.text, doubled.second, doubled.label) == ("Tolls work.", "Tolls work.", "True")
    assert anchors_of(data, {"True": "entailment", "False": "neutral"}) == data.examples
