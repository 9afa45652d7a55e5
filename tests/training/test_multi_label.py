"""Training and hardening where a row has any number of labels."""

from random import Random

import pytest

import robuststance
from robuststance import InputError

WORDS = "good", "taxes", "zoos"


def tagged(count, seed):
    """Each row is labelled with those of the three words that it holds."""
    rng = Random(seed)
    found = ([word for word in WORDS if rng.random() < 0.5] for _ in range(count))
    return [{"text": " ".join(["the", "plan", *tags, "now"]), "labels": tags} for tags in found]


@pytest.fixture(scope="module")
def trained(tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    options = {"epochs": 24, "learning_rate": 5e-3, "dropout": 0.0, "keep": "last"}
    report = robuststance.train_stance(
        tagged(96, 0), test=tagged(24, 1), out=out, base=tiny(), **options
    )
    return out, report["scores"]["test"]


def test_a_model_learns_sets_of_labels_and_is_attacked_with_no_flag(trained):
    out, scores = trained
    assert (scores["accuracy"], scores["macro_f1"]) == (100, 100)
    assert scores["majority"]["accuracy"] < 50
    assert (
        robuststance.evaluate(out, tagged(24, 1), ["uppercase"]).summary()["clean"]["score"] == 100
    )


def test_hardening_compares_and_keeps_a_label_that_the_data_lacks(trained, tmp_path):
    rows = [{**row, "labels": [x for x in row["labels"] if x != "zoos"]} for row in tagged(64, 2)]
    report = robuststance.harden(
        trained[0],
        rows,
        dev=rows[:12],
        out=tmp_path,
        attacks="swap",
        learning_rate=1e-3,
        epochs=6,
        dropout=0,
    )
    assert report["changes"][0]["after"] == 100
    with_it, without = robuststance.load_model(tmp_path)(["the plan zoos now", "the plan now"])
    assert with_it.probabilities["zoos"] > 0.5 > without.probabilities["zoos"]


def test_one_label_a_row_hardens_a_multi_label_model(trained, tmp_path):
    rows = [
        {**row, "labels": "good" if "good" in row["labels"] else "other"} for row in tagged(24, 3)
    ]
    report = robuststance.harden(trained[0], rows, dev=rows, out=tmp_path, attacks="swap", epochs=1)
    assert report["changes"][0]["after"] == 100
    assert robuststance.load_model(tmp_path).info.multi_label


def test_what_needs_one_label_a_row_is_refused(tmp_path):
    rows = tagged(24, 0)
    with pytest.raises(InputError, match="Leave out --strategy"):
        robuststance.train_stance(rows, out=tmp_path, strategy="hard")
    single = [{"text": "the plan", "labels": word} for word in WORDS * 2]
    with pytest.raises(InputError, match="--multi-label"):
        robuststance.train_stance(rows, dev=single, out=tmp_path)
