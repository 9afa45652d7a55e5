import csv
import json
import random
from collections import Counter

import pytest
from subjects import keywords
from support import REVIEWS, SST2_MODEL, STANCE

import robuststance
from robuststance import InputError, evaluate, perturb
from robuststance.attacks.base import BaseAttack
from robuststance.core import Edit, Example
from robuststance.engine.job import make_shards
from robuststance.engine.perturbing import variant_rows
from robuststance.plan.plan import Plan
from robuststance.spec import AttackPlan, AttackSpec


def records(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def recording(seen, answer="favor"):
    def classify(inputs):
        seen.extend(inputs)
        return [answer] * len(inputs)

    return classify


def test_every_public_name_can_be_imported():
    assert all(getattr(robuststance, name) for name in robuststance.__all__)


def test_predictions_are_those_of_the_classifier_on_each_text():
    rows = list(evaluate(keywords, REVIEWS, task="stance").iter_rows())
    assert len(rows) == 120 * 10
    for row in rows:
        assert [row["clean_prediction"]] == keywords([row["text"]])
        scored = keywords([row["variant"]]) if row["status"] == "valid" else [None]
        assert [row["prediction"]] == scored


def test_each_distinct_input_is_predicted_once():
    seen = []
    evaluate(recording(seen, "positive"), records(REVIEWS) * 3, suite="paper")
    assert len(seen) > 240
    assert set(Counter(seen).values()) == {1}


def test_variants_depend_on_the_text_and_not_on_its_position():
    def variants(data, seed):
        return {(r["text"], r["attack"]): r["variant"] for r in perturb(data, seed=seed)}

    rows = records(REVIEWS)
    shuffled = random.Random(1).sample(rows, len(rows))
    assert variants(rows, 0) == variants(shuffled, 0) != variants(rows, 1)


def test_draws_differ_and_the_first_is_that_of_a_single_draw():
    single = [row["variant"] for row in perturb(REVIEWS, ["swap"])]
    several = list(perturb(REVIEWS, ["swap"], draws=3))
    assert [row["variant"] for row in several if row["draw"] == 0] == single
    assert [row["variant"] for row in several if row["draw"] == 2] != single


def test_only_the_paper_suite_scores_rejected_variants():
    paper = evaluate(keywords, REVIEWS, suite="paper").iter_rows()
    rejected = [row for row in paper if row["status"] == "rejected"]
    assert rejected and all(row["prediction"] and row["reason"] for row in rejected)

    refuse = robuststance.check(lambda variant: "no")
    strict = list(evaluate(keywords, REVIEWS, ["swap"], checks=[refuse]).iter_rows())
    assert {(row["status"], row["prediction"]) for row in strict if row["variant"]} == {
        ("rejected", None)
    }


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({}, "Streets without traffic are safer for children."),
        ({"target": "target"}, ("Cars should be banned from city centres",)),
        ({"target_text": "Cars"}, ("Cars",)),
    ],
)
def test_the_model_gets_the_target_only_when_it_is_named(options, first):
    seen = []
    evaluate(recording(seen), STANCE, ["tautology"], limit=1, **options)
    text = "Streets without traffic are safer for children."
    assert seen[0] == (first if isinstance(first, str) else (*first, text))


def test_flipping_attacks_need_opposites():
    data = [{"text": "The film is good.", "label": 1}, {"text": "The film is bad.", "label": 0}]
    summary = evaluate(lambda texts: [1] * len(texts), data, task="stance").summary()
    assert "negation" not in summary["attacks"]
    assert any("--opposite" in warning for warning in summary["warnings"])
    with pytest.raises(InputError, match="--opposite"):
        perturb(data, ["negation"])
    assert [row["expected"] for row in perturb(data, ["negation"], opposite="0:1")] == ["0", "1"]


def test_a_label_without_an_opposite_is_not_applicable():
    data = [{"text": "Cars are safe.", "label": name} for name in ("FAVOR", "AGAINST", "NONE")]
    rows = list(perturb(data, ["negation"]))
    assert [(row["status"], row["expected"]) for row in rows] == [
        ("valid", "AGAINST"),
        ("valid", "FAVOR"),
        ("not_applicable", None),
    ]


def test_swapped_labels_are_named():
    truth = {row["text"]: row["label"] for row in records(REVIEWS)}
    other = {"positive": "negative", "negative": "positive"}

    def backwards(texts):
        return [other[truth.get(text, "positive")] for text in texts]

    (warning,) = (
        w for w in evaluate(backwards, REVIEWS, ["swap"]).summary()["warnings"] if "--labels" in w
    )
    assert "--labels negative=positive,positive=negative" in warning
    assert (
        evaluate(backwards, REVIEWS, ["swap"], labels=other).summary()["clean"]["accuracy"] == 100
    )


def test_seen_rows_are_scored_apart():
    run = evaluate(keywords, REVIEWS, ["swap"], train=records(REVIEWS)[:30])
    assert Counter(row["meta"]["seen"] for row in run.iter_rows()) == {"seen": 30, "unseen": 90}
    assert run.summary()["settings"]["by"] == ["seen"]


def test_a_mistyped_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean 'window'"):
        evaluate(keywords, REVIEWS, windw=3)


def test_edits_beyond_what_the_model_reads_are_counted(tmp_path):
    text = "a fine film " * 10
    variants = tmp_path / "variants.jsonl"
    lines = [
        {"id": 0, "attack": "early", "variant": "a fnie" + text[6:]},
        {"id": 0, "attack": "late", "variant": text[:-5] + "flim "},
    ]
    variants.write_text("".join(json.dumps(line) + "\n" for line in lines))
    run = evaluate(SST2_MODEL, [{"text": text, "label": 1}], variants=variants, max_length=12)
    assert [row.get("truncated", False) for row in run.iter_rows()] == [False, True]


def test_a_variant_that_the_judge_refuses_is_drawn_again():
    class Digit(BaseAttack):
        kind, checks = "keep", ()

        def propose(self, example, scope, rng):
            return [Edit(0, 0, str(rng.randrange(10)))]

    class Even:
        def reasons(self, variants):
            return ["odd" if int(variant.text[0]) % 2 else None for variant in variants]

    examples = [Example(number, f"text {number}", "a") for number in range(40)]
    once, often = (
        variant_rows(
            Plan(attacks=(AttackPlan("digit", Digit(), AttackSpec(tries=tries)),), judge=Even()),
            examples,
        )
        for tries in (1, 30)
    )
    assert {(row["status"], row["reason"]) for row in once} == {
        ("valid", None),
        ("rejected", "odd"),
    }
    assert all(row["status"] == "valid" and row["variant"][0] in "02468" for row in often)


def test_shards_hold_every_example_once():
    examples = [Example(number, "x" * 900_000, "a") for number in range(23)]
    shards = list(make_shards(examples, {}, rows=7))
    assert [example for shard in shards for example in shard.examples] == examples
    assert max(len(shard.examples) for shard in shards) == 5
