"""Thresholds, several labels, no labels, and attacks aimed at one class."""

import json

import pytest

from robuststance import InputError, check_gate, evaluate, perturb, score
from robuststance.core import ModelInfo, Prediction
from robuststance.results.variant_files import write_variants

SPAM = [{"text": f"claim your lottery prize {n}", "label": "spam"} for n in range(30)]
MAIL = SPAM + [{"text": f"minutes from the meeting {n}", "label": "ham"} for n in range(30)]
TICKETS = [
    {"text": f"{text} {n}", "labels": labels}
    for n in range(15)
    for text, labels in [
        ("wrong invoice", ["billing"]),
        ("missing parcel", ["delivery"]),
        ("invoice for parcel", ["billing", "delivery"]),
        ("hello there", []),
    ]
]
EVERY_WORD = "swap:words=100%"


def spam_filter(texts):
    shares = [0.4 if "lottery" in text else 0.1 for text in texts]
    return [{"spam": share, "ham": 1 - share} for share in shares]


def router(texts):
    cues = {"billing": "invoice", "delivery": "parcel", "legal": "e"}
    return [{k: 0.9 if cue in text else 0.05 for k, cue in cues.items()} for text in texts]


@pytest.mark.parametrize(
    "options", [{"threshold": "spam=0.4"}, {"threshold": 0.3, "positive": "SPAM"}]
)
def test_a_threshold_decides_and_the_scores_are_stored(options):
    run = evaluate(spam_filter, MAIL, EVERY_WORD, **options)
    row = next(run.iter_rows())
    assert run.summary()["clean"]["accuracy"] == 100
    assert (row["clean_prediction"], row["clean_scores"]) == ("spam", {"spam": 0.4, "ham": 0.6})
    assert (row["prediction"], row["scores"]) == ("ham", {"spam": 0.1, "ham": 0.9})
    assert check_gate(evaluate(spam_filter, MAIL, baseline=run), baseline=run).passed


def test_a_threshold_that_cannot_be_applied_is_refused():
    with pytest.raises(InputError, match="say which label"):
        evaluate(spam_filter, MAIL, "swap", threshold=0.3)
    with pytest.raises(InputError, match="no label 'scam'"):
        evaluate(spam_filter, MAIL, "swap", threshold="scam=0.3")
    with pytest.raises(InputError, match="needs scores"):
        evaluate(lambda texts: ["ham"] * len(texts), MAIL, "swap", threshold="spam=0.3")


def test_a_close_call_is_decided_exactly_at_the_threshold_in_use():
    class Rounding:
        info = ModelInfo("rounding", ("ham", "spam"))

        def predict(self, inputs, mode="usual"):
            near, tolerance = (0.305, 0) if mode == "exact" else (0.295, 0.2)
            shares = [near if "lottery" in text else 0.01 for text in inputs]
            return [Prediction("ham", {"ham": 1 - s, "spam": s}, None, tolerance) for s in shares]

    run = evaluate(Rounding(), MAIL, "swap", threshold={"spam": 0.3})
    assert run.summary()["clean"]["accuracy"] == 100


def test_only_aims_attacks_and_the_search_at_one_class():
    attacks = [EVERY_WORD, "search:using=swap"]
    run = evaluate(spam_filter, MAIL, attacks, threshold=0.3, positive="spam", only="spam")
    assert {row["label"] for row in run.iter_rows() if row["variant"]} == {"spam"}
    found = run.summary()["attacks"]
    assert found[EVERY_WORD]["evasion_rate"] == found[attacks[1]]["search"]["success_rate"] == 1


def test_several_labels_are_a_sorted_list_without_those_that_the_data_lacks():
    run = evaluate(router, TICKETS, [EVERY_WORD, "search:using=swap"])
    rows = list(run.iter_rows())
    assert all(row["clean_prediction"] == row["label"] for row in rows)
    assert rows[0]["clean_scores"]["legal"] == 0.9
    assert run.summary()["resilience"]["flip_rate"] == 0.75
    assert rows[5]["search"]["outcome"] == "fooled"
    assert len(rows[5]["prediction"]) == 1
    assert check_gate(evaluate(router, TICKETS[::-1], baseline=run), baseline=run).passed


def test_a_multi_label_model_answers_the_class_that_it_lacks_by_giving_none():
    rows = [{"text": "wrong invoice", "label": "billing"}, {"text": "hello", "label": "fine"}]
    run = evaluate(router, rows, EVERY_WORD, multi_label=True)
    assert [row["clean_prediction"] for row in run.iter_rows()] == [["billing"], ["fine"]]


def test_without_labels_a_variant_is_held_to_the_models_own_answer():
    texts = [{"text": row["text"]} for row in MAIL]
    run = evaluate(spam_filter, texts, [EVERY_WORD, "search:using=swap"], threshold="spam=0.3")
    summary = run.summary()
    assert (summary["resilience"]["flip_rate"], summary["clean"]["score"]) == (0.5, None)
    assert summary["attacks"]["search:using=swap"]["search"]["success_rate"] == 0.5
    assert {row["label"] for row in run.iter_rows()} == {""}


@pytest.mark.parametrize("data", [TICKETS, [{"text": row["text"]} for row in TICKETS]])
def test_predictions_made_elsewhere_may_have_several_labels_or_no_gold(data, tmp_path):
    def answer(text):
        found = ["billing"] * ("invoice" in text) + ["delivery"] * ("parcel" in text)
        return found if "labels" in data[0] else "+".join(found) or "none"

    rows = [
        {**row, "clean_prediction": answer(row["text"]), "prediction": answer(row["variant"])}
        for row in perturb(data, EVERY_WORD)
    ]
    write_variants(tmp_path / "v.jsonl", rows)
    assert score(tmp_path / "v.jsonl").summary()["resilience"]["flip_rate"] == 0.75


def test_of_many_scores_only_the_highest_are_stored():
    rows = [{"text": f"ticket number {n}", "label": f"c{n}"} for n in range(40)]

    def model(texts):
        own = [f"c{text.split()[-1]}" for text in texts]
        return [{f"c{n}": 0.01 for n in range(40)} | {label: 0.61} for label in own]

    row = next(evaluate(model, rows, "swap").iter_rows())
    assert (len(row["clean_scores"]), row["clean_scores"]["c0"]) == (5, 0.61)


def test_augment_gives_the_rows_of_a_training_file():
    original, variant, *_ = json.loads(json.dumps([*perturb(TICKETS, EVERY_WORD, augment=True)]))
    assert original == {"id": 0, "attack": "none", "text": "wrong invoice 0", "label": ["billing"]}
    assert (variant["attack"], variant["label"]) == (EVERY_WORD, ["billing"])
    assert sum(row["label"] == () for row in perturb(TICKETS, EVERY_WORD, augment=True)) == 30


@pytest.mark.parametrize("given", [{"no_labels": True}, {"variants": "variants.jsonl"}])
def test_only_leaves_out_variants_that_were_made_before_the_row_was_spared(
    given, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_variants("variants.jsonl", perturb(MAIL, "uppercase"))
    options = {"threshold": 0.3, "positive": "spam", "only": "spam"}
    run = evaluate(spam_filter, MAIL, "uppercase", **options, **given)
    aimed = [row for row in run.iter_rows() if not row.get("spared")]
    assert 0 < len(aimed) < len(MAIL)
    assert run.summary()["attacks"]["uppercase"]["valid"] == len(aimed)
    assert run.attacks["uppercase"].coverage.value == 1
