import json
import random
import statistics

import numpy as np
import pytest
from pytest import approx
from run_support import SEARCH, attack_settings, balanced, make_run, search_line, wrong_at

from robuststance.core import NO_ANSWER
from robuststance.results.stats.metrics import potency

FLIP = {"negation": attack_settings("flip")}


def run_of_matrix(matrix, labels=("con", "pro")):
    cells = [(labels[i], labels[j], n) for i, row in enumerate(matrix) for j, n in enumerate(row)]
    gold = [expected for expected, _, n in cells for _ in range(n)]
    clean = [answered for _, answered, n in cells for _ in range(n)]
    return make_run(gold, clean, {"swap": clean}).summary()


@pytest.mark.parametrize(
    ("matrix", "macro_f1"), [([[73, 7], [9, 36]], 85.97), ([[70, 10], [8, 37]], 84.52)]
)
def test_macro_f1_of_the_stance_authors_runs(matrix, macro_f1):
    clean = run_of_matrix(matrix)["clean"]
    assert clean["macro_f1"] == approx(macro_f1, abs=0.005)
    assert clean["confusion"] == {"labels": ["con", "pro"], "counts": matrix}


@pytest.mark.parametrize("labels", [("different", "same"), ("unrelated", "same"), ("0", "1")])
def test_binary_f1_is_of_the_positive_class(labels):
    clean = run_of_matrix([[3873, 439], [855, 4254]], labels)["clean"]
    found = clean["accuracy"], clean["macro_f1"], clean["binary_f1"]
    assert found == approx((86.265, 86.242, 86.799), abs=0.0005)


def test_majority_baseline_of_the_same_side_paper():
    clean = run_of_matrix([[466, 0], [0, 534]])["clean"]
    assert (clean["majority_accuracy"], clean["majority_macro_f1"]) == approx(
        (53.4, 34.8), abs=0.05
    )


@pytest.mark.parametrize(
    ("raw", "ratio", "expected"), [(78.8, 0.8481, 66.83), (68.51, 0.8144, 55.79)]
)
def test_potency_of_the_fever_results(raw, ratio, expected):
    assert potency(ratio, [100 - raw - 5, 100 - raw + 5]) == approx(expected, abs=0.005)


def naive_f1(gold, answers):
    def f1(label):
        hits = sum(g == a == label for g, a in zip(gold, answers, strict=True))
        return 200 * hits / (gold.count(label) + answers.count(label))

    return statistics.mean(f1(label) for label in set(gold))


@pytest.mark.parametrize("seed", range(8))
def test_resilience_equals_a_naive_loop(seed):
    rng, labels, rows = random.Random(seed), ["a", "b", "c"], range(60)
    gold = [rng.choice(labels) for _ in rows]
    clean = [label if rng.random() < 0.7 else rng.choice([*labels, "other"]) for label in gold]
    attacks = {
        "plain": attack_settings(),
        "paper": attack_settings(scores_rejected=True),
        "synonym": attack_settings(in_partial=False, family="rewording"),
    }
    answers, ratio, full, partial, held = (
        {},
        {},
        {},
        {},
        [g == c for g, c in zip(gold, clean, strict=True)],
    )
    broken = at_risk = 0
    tested = set()
    for name in attacks:
        status = rng.choices(["valid", "rejected", "not_applicable"], [4, 1, 1], k=len(rows))
        counted = ("valid", "rejected") if name == "paper" else ("valid",)
        said = [rng.choice([clean[i], *labels]) if status[i] in counted else None for i in rows]
        answers[name] = [{"status": status[i], "prediction": said[i]} for i in rows]
        ratio[name] = status.count("valid") / (len(rows) - status.count("not_applicable"))
        full[name] = naive_f1(gold, [said[i] or clean[i] for i in rows])
        partial[name] = naive_f1(
            gold, [(clean[i] == gold[i] and said[i]) or clean[i] for i in rows]
        )
        for i in (i for i in rows if status[i] == "valid" and clean[i] == gold[i]):
            at_risk += 1
            tested.add(i)
            broken += said[i] != gold[i]
            held[i] &= said[i] == gold[i]
    del partial["synonym"]

    def weighted(scores):
        return np.average(list(scores.values()), weights=[ratio[name] for name in scores])

    score = naive_f1(gold, clean)
    summary = make_run(gold, clean, answers, attacks=attacks).summary()
    assert summary["resilience"] == approx(
        {
            "rewording_flip_rate": summary["attacks"]["synonym"]["flip_rate"],
            "tested_rows": len(tested),
            "broken_rows": sum(not held[i] for i in tested),
            "any_flip_rate": statistics.mean(not held[i] for i in tested),
            "thorne": weighted(full),
            "drop": score - weighted(full),
            "relative": 100 - abs(score - weighted(full)),
            "partial_drop": score - weighted(partial),
            "partial": 100 - abs(score - weighted(partial)),
            "flip_rate": broken / at_risk,
            "robust_accuracy": 100 * statistics.mean(held),
            "sensitivity": None,
        }
    )
    assert summary["attacks"]["paper"]["partial_macro_f1"] == approx(partial["paper"])
    assert summary["clean"]["binary_f1"] is None


def test_fixed_rows_cancel_broken_ones_but_the_flip_rate_shows_them():
    gold = balanced(20)
    summary = make_run(gold, wrong_at(gold, [0, 1]), {"swap": wrong_at(gold, [2, 3])}).summary()
    attack = summary["attacks"]["swap"]
    assert (attack["broken"], attack["fixed"], attack["drop"]) == (2, 2, 0)
    assert attack["flip_rate"] == approx(2 / 18)


def test_a_gain_is_a_negative_drop():
    gold = balanced(20)
    resilience = make_run(gold, wrong_at(gold, [0, 1]), {"swap": gold}).summary()["resilience"]
    assert (resilience["drop"], resilience["relative"], resilience["partial"]) == (-10, 90, 100)


def test_flipping_attacks_give_sensitivity_and_stay_out_of_resilience():
    gold = balanced(10)
    negated = [*wrong_at(gold, range(1, 7))[:9], None]
    answers = {"swap": gold, "negation": negated}
    summary = make_run(gold, wrong_at(gold, [0]), answers, attacks=FLIP).summary()
    assert summary["resilience"]["sensitivity"] == 75  # 6 of the 8 right rows with a variant
    assert summary["attacks"]["negation"]["accuracy"] == approx(100 * 6 / 9)
    assert summary["attacks"]["negation"]["coverage"] == 0.9
    assert summary["resilience"]["thorne"] == 100
    assert summary["resilience"]["robust_accuracy"] == 90


@pytest.mark.parametrize(
    "answers",
    [{"swap": [None] * 30}, {"swap": [{"status": "rejected"}] * 30}, {"negation": balanced(30)}],
)
def test_without_a_valid_label_keeping_variant_resilience_is_undefined(answers):
    summary = make_run(balanced(30), balanced(30), answers, attacks=FLIP).summary()
    for figure in "relative", "thorne", "partial", "robust_accuracy", "flip_rate":
        assert summary["resilience"][figure] is None
        assert summary["intervals"]["resilience"][figure] is None
    assert any("Resilience is undefined" in warning for warning in summary["warnings"])
    json.dumps(summary, allow_nan=False)


def test_an_attack_that_changed_nothing_does_not_dilute_the_others():
    gold = balanced(20)
    summary = make_run(gold, gold, {"swap": wrong_at(gold, [0, 1]), "idle": [None] * 20}).summary()
    assert summary["resilience"]["relative"] == 90
    assert summary["attacks"]["idle"]["macro_f1"] is None
    assert summary["warnings"] == [
        "idle changed no rows, so it is left out of the overall figures."
    ]


def test_every_example_weighs_the_same_however_many_variants_it_has():
    gold = balanced(4)
    attack = make_run(gold, gold, {"file": [["con"] * 9, *gold[1:]]}).summary()["attacks"]["file"]
    assert (attack["accuracy"], attack["valid"], attack["broken"]) == (75, 12, 9)


def test_empty_draws_do_not_dilute_an_examples_variants():
    gold, answers = balanced(2), [["pro"] * 4, ["pro", None, None, None]]
    assert make_run(gold, gold, {"file": answers}).summary()["attacks"]["file"]["accuracy"] == 50


def test_one_class_gives_accuracy():
    summary = make_run(["pro"] * 4, ["pro"] * 4, {"swap": ["con", "pro", "pro", "pro"]}).summary()
    assert (summary["metric"], summary["clean"]["macro_f1"]) == ("accuracy", None)
    assert summary["resilience"]["relative"] == 75


def test_no_answers_wavering_and_truncation_are_counted_and_warned_of():
    gold = balanced(20)
    answers = [{"prediction": label, "repeat_prediction": label} for label in gold]
    answers[0]["repeat_prediction"] = NO_ANSWER
    answers[1] |= {"prediction": NO_ANSWER}
    answers[2] |= {"prediction": NO_ANSWER, "truncated": True}
    answers[3]["repeat_prediction"] = "pro"
    summary = make_run(gold, [NO_ANSWER, *gold[1:]], {"swap": answers}).summary()
    assert (summary["clean"]["no_answer"], summary["clean"]["repeat_flip_rate"]) == (1, 0.05)
    attack = summary["attacks"]["swap"]
    assert (attack["no_answer"], attack["truncated"], attack["broken"]) == (2, 1, 2)
    assert attack["confusion"]["labels"] == ["con", "pro", NO_ANSWER]
    for words in "no label for 1 ", "changed 5.0%", "beyond what the model read":
        assert words in " ".join(summary["warnings"])


def test_search_figures_stand_apart():
    gold = balanced(10)
    searched = [
        search_line("fooled", 12, 10, 1, answer="con"),
        search_line("fooled", 60, 52, 3, answer="pro"),
        search_line("already_wrong", 1),
        search_line("no_moves", 1),
        *[search_line("held", 100)] * 6,
    ]
    clean = wrong_at(gold, [2])
    summary = make_run(gold, clean, {"swap": clean, "search": searched}, attacks=SEARCH).summary()
    search = summary["attacks"]["search"]["search"]
    assert search["success_rate"] == approx(2 / 9)
    assert (search["already_wrong"], search["mean_queries"], search["mean_words"]) == (1, 84, 2)
    assert [point["accuracy"] for point in search["accuracy_by_words"]] == [90, 80, 80, 70, 70]
    by_queries = {point["budget"]: point["accuracy"] for point in search["accuracy_by_queries"]}
    assert [by_queries[budget] for budget in (0, 5, 10, 50, 55, 100)] == [90, 90, 80, 80, 70, 70]
    assert summary["attacks"]["search"]["accuracy"] == 70
    assert (summary["resilience"]["relative"], summary["resilience"]["robust_accuracy"]) == (
        100,
        90,
    )


def test_a_by_group_equals_a_run_of_its_rows_alone():
    gold = balanced(60)
    clean, attacked = wrong_at(gold, range(0, 60, 7)), wrong_at(gold, range(0, 60, 3))
    meta = [{"seen": "seen" if i < 26 else "unseen"} for i in range(60)]
    whole = make_run(gold, clean, {"swap": attacked}, columns={"meta": meta}, by=["seen"]).summary()
    alone = make_run(gold[:26], clean[:26], {"swap": attacked[:26]}).summary()
    group = whole["breakdowns"]["by"]["seen"]["groups"][0]
    assert (group["name"], group["rows"]) == ("seen", 26)
    for part in "clean", "attacks", "resilience", "intervals":
        assert group[part] == alone[part]


def test_breakdowns_by_label_length_and_the_largest_targets():
    gold = balanced(300)
    columns = {
        "target": [f"topic {max(i, 9)}" for i in range(300)],
        "text": [f"{i} " * (25 if i < 4 else 3) for i in range(300)],
    }
    run = make_run(gold, gold, {"swap": wrong_at(gold, [0, 2, 4])}, columns=columns)
    found = run.summary()["breakdowns"]
    assert [
        (g["name"], g["metric"], g["resilience"]["drop"]) for g in found["label"]["groups"]
    ] == [
        ("con", "accuracy", 0),
        ("pro", "accuracy", 2),
    ]
    assert [(g["name"], g["attacks"]["swap"]["broken"]) for g in found["length"]["groups"]] == [
        ("1-9 words", 1),
        ("20-39 words", 2),
    ]
    assert (len(found["target"]["groups"]), found["target"]["omitted"]) == (100, 191)
    assert {g["name"]: g["rows"] for g in found["target"]["groups"]}["topic 9"] == 10


def test_the_worst_attack_and_the_rows_that_any_variant_broke():
    gold = balanced(100)
    answers = {
        "mild": wrong_at(gold, range(10)),
        "narrow": [*wrong_at(gold, range(5, 20))[:50], *[None] * 50],
    }
    summary = make_run(gold, wrong_at(gold, [98, 99]), answers).summary()
    found = [summary["resilience"][key] for key in ("broken_rows", "tested_rows", "any_flip_rate")]
    assert found == approx([20, 98, 20 / 98])
    assert (summary["worst_attack"], summary["attacks"]["narrow"]["tested_rows"]) == ("narrow", 50)
    assert make_run(gold, gold, {"swap": gold}).summary()["worst_attack"] is None


def test_a_small_class_that_breaks_is_listed_among_very_many():
    gold = [f"class {i % 150:03}" for i in range(299)]
    run = make_run(gold, gold, {"swap": [*gold[:149], gold[0], *gold[150:]]})
    found = run.summary()["breakdowns"]["label"]
    assert (found["groups"][-1]["name"], found["omitted"]) == ("class 149", 49)
