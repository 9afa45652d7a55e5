import re
import tomllib
from random import Random

from support import ROOT

from robuststance.data import read_dataset
from robuststance.data.labels import match_labels
from robuststance.plan.options import AttackOptions
from robuststance.plan.planning import specify
from robuststance.plan.request import Request
from robuststance.plan.test_set import TestSet as Rows
from robuststance.training.hardening.augmenting import Augmenter, anchors_of
from robuststance.training.hardening.settings import HardenSettings

TO_MODEL = {"favor": "PRO", "against": "CON"}


def groups(rows, seed, attacks=None, symmetric=False, **settings):
    data = read_dataset(rows)
    options = AttackOptions(attacks=attacks, suite=None if attacks else "hardening")
    request = Request(attack=options, training=True)
    plan, rng = specify(Rows.whole(data, request), request), Random(seed)
    plan.prepare(data.examples)
    labels = match_labels(data, ("PRO", "CON"))
    augmenter = Augmenter(plan, data.shape, labels, HardenSettings(**settings), symmetric)
    return [augmenter.augment(example, rng) for example in data.examples]


def test_positives_keep_the_label_and_negatives_flip_it(claims):
    for row, (anchor, positives, _, negatives) in zip(claims, groups(claims, 0), strict=True):
        assert anchor == (("taxes", row["text"]), TO_MODEL[row["label"]])
        assert [member.label for member in positives] == [anchor.label] * 2
        assert {anchor.label, *(member.label for member in negatives)} == {"PRO", "CON"}
        for member in positives + negatives:
            assert member.input[0] == "taxes" and member.input[1] != row["text"]


def test_noisy_copies_keep_the_label_the_negators_and_the_target(claims):
    rows = [{**row, "text": row["text"].replace(" h", " never h")} for row in claims]
    for anchor, _, noisy, _ in groups(rows, 0, noisy=3, character_noise=0.5):
        assert len(noisy) == 3 and {copy.label for copy in noisy} == {anchor.label}
        assert all(target == "taxes" and " never " in text for (target, text), _ in noisy)
        assert any(copy != anchor for copy in noisy)


def test_behind_normalize_the_model_is_shown_repaired_text():
    rows = [
        {"text": "The p0l1cy helps", "label": "favor"},
        {"text": "It harms", "label": "against"},
    ]
    assert groups(rows, 0, ["spelling"], normalize=True)[0].anchor.input == "The policy helps"


def test_a_symmetric_model_is_shown_both_orders():
    pairs = [{"text1": "Tolls work.", "text2": "Fees help.", "label": "favor"}] * 12
    shown = {row.anchor.input for row in groups(pairs, 0, ["spelling"], symmetric=True)}
    assert shown == {("Tolls work.", "Fees help."), ("Fees help.", "Tolls work.")}


def test_the_seed_decides_the_variants(claims):
    assert groups(claims[:6], 0) == groups(claims[:6], 0) != groups(claims[:6], 1)


def test_reserved_templates_are_never_trained_on_even_if_asked_for(claims):
    names = ["tautology", "citation", "citation-negation"]
    drawn = groups(claims * 6, 0, [f"{name}:bank=unseen" for name in names])
    texts = "\n".join(m.input[1] for one in drawn for m in one.positives + one.negatives)
    for name in names:
        bank = tomllib.loads((ROOT / "attacks" / "en" / "templates" / f"{name}.toml").read_text())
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
