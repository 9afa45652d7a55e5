"""Runs that must not pass, and runs that must."""

import random

import numpy as np
import pytest
from run_support import SEARCH, attack_settings, balanced, make_run, search_line, wrong_at

from robuststance import InputError, check_gate, compare
from robuststance.gate.starter import starter_gate

GOLD = balanced(200)


def breaking(rows, gold=GOLD, **options):
    return make_run(gold, gold, {"swap": wrong_at(gold, rows)}, **options)


def failed(run, **rules):
    return {rule.name: rule.message for rule in check_gate(run, **rules).failures}


@pytest.mark.parametrize(
    ("limit", "passes"), [(0.05, True), ("5%", True), ("4.9 %", False), (0, False)]
)
def test_max_flip_rate(limit, passes):
    assert check_gate(breaking(range(10)), max_flip_rate=limit).passed is passes


@pytest.mark.parametrize("limit", [5, -0.1, "nan", "many", "101%"])
def test_a_flip_rate_that_is_no_share_is_refused(limit):
    with pytest.raises(InputError, match=r"0\.05.*5%"):
        check_gate(breaking([]), max_flip_rate=limit)


@pytest.mark.parametrize(
    ("rule", "fix"), [({"max_flip_rate": "1"}, "1% or 100%"), ({"min_resilience": 0.9}, "write 90")]
)
def test_a_limit_in_the_wrong_unit_is_refused_since_it_could_never_fail(rule, fix):
    with pytest.raises(InputError, match=fix):
        check_gate(breaking(range(100)), **rule)


def test_an_empty_gate_file_is_an_error_beside_other_rules_too(tmp_path):
    (tmp_path / "gate.toml").touch()
    with pytest.raises(InputError, match="is empty"):
        check_gate(breaking([]), gate=tmp_path / "gate.toml", min_resilience=50)


def test_fixed_rows_hide_nothing_from_the_flip_rate():
    cancelling = make_run(GOLD, wrong_at(GOLD, range(40)), {"swap": wrong_at(GOLD, range(40, 80))})
    assert not failed(cancelling, min_resilience=100)
    assert [*failed(cancelling, max_flip_rate=0.2)] == ["resilience.flip_rate <= 0.2"]


def test_no_coin_passes():
    gold = balanced(1000)
    for seed in range(10):
        rng = random.Random(seed)
        clean, attacked = (rng.choices(["pro", "con"], k=1000) for _ in range(2))
        run = make_run(gold, clean, {"swap": attacked})
        assert "beats chance" in failed(run, min_resilience=90)
        assert run.summary()["beats_chance"] is False


@pytest.mark.parametrize(("rows", "right"), [(20, 15), (50, 33), (100, 61)])
def test_the_luck_of_one_coin_in_fifty_does_not_pass(rows, right):
    gold = balanced(rows)
    clean = wrong_at(gold, range(rows - right))
    anew = wrong_at(clean, range(0, rows, 3))
    assert [*failed(make_run(gold, clean, {"swap": anew}), max_flip_rate=1)] == ["beats chance"]
    assert not failed(make_run(gold, clean, {"swap": clean}), max_flip_rate=0)


def test_a_faultless_model_passes_on_eight_rows():
    assert not failed(breaking(range(4), balanced(8)), max_flip_rate=0.5)


@pytest.mark.parametrize(("rows", "noticed"), [(200, 1), (2000, 40)])
def test_a_nearly_constant_model_does_not_pass(rows, noticed):
    gold = balanced(rows)
    clean = gold[: 2 * noticed] + ["pro"] * (rows - 2 * noticed)
    assert [*failed(make_run(gold, clean, {"swap": clean}), max_flip_rate=0)] == ["beats chance"]


def test_a_weak_model_beats_chance_on_enough_rows():
    def weak(rows):
        gold = balanced(rows)
        clean = wrong_at(gold, range(rows * 46 // 100))
        return make_run(gold, clean, {"swap": clean})

    assert "more rows" in failed(weak(500), max_flip_rate=0.1)["beats chance"]
    assert not failed(weak(3000), max_flip_rate=0.1)


def test_a_pass_says_where_the_interval_reaches_past_the_limit():
    assert "reaches 9." in check_gate(breaking(range(10)), max_flip_rate=0.06).notes[0]
    assert check_gate(breaking(range(10)), max_flip_rate=0.2).notes == ()


def test_luck_on_a_few_texts_is_no_evidence_however_often_they_repeat():
    run = breaking([], columns={"text": [f"text {i % 4}" for i in range(200)]})
    assert "more rows" in failed(run, max_flip_rate=0)["beats chance"]


def test_a_good_model_beats_chance_with_a_rare_class_or_many_classes():
    for gold in ["pro"] * 3 + ["con"] * 297, [f"intent {i}" for i in range(100)]:
        assert not failed(make_run(gold, gold, {"swap": gold}), max_flip_rate=0)


def test_the_attacks_must_test_enough_rows():
    def testing(rows, **more):
        answers = {"swap": [*GOLD[:rows], *[None] * (200 - rows)], **more}
        return make_run(GOLD, GOLD, answers, attacks={"negation": attack_settings("flip")})

    rule = "enough rows were tested"
    assert "1 of 200 right answers, and 30 are" in failed(testing(1), min_resilience=95)[rule]
    assert rule in failed(testing(29), max_flip_rate=0.1)
    assert not failed(testing(30), max_flip_rate=0.1)
    assert "--max-flip-rate" in failed(testing(30), min_resilience=95)[rule]
    assert rule in failed(testing(1, negation=wrong_at(GOLD, range(200))), max_flip_rate=0.1)


@pytest.mark.parametrize("rows", [1, 35, 200])
def test_the_starting_file_sets_no_limit_that_its_run_fails(tmp_path, rows):
    answers = {
        "swap": [*GOLD[:rows], *[None] * (200 - rows)],
        "search": [search_line("held")] * 200,
    }
    run = make_run(GOLD, GOLD, answers, attacks=SEARCH)
    (tmp_path / "gate.toml").write_text(starter_gate(run.record))
    assert not failed(run, gate=tmp_path / "gate.toml")


def test_an_interrupted_run_neither_passes_nor_serves_as_a_baseline(tmp_path):
    breaking([], interrupted=True).save(tmp_path)
    assert [*failed(tmp_path, max_flip_rate=1)] == ["the run is whole"]
    with pytest.raises(InputError, match="interrupted"):
        check_gate(breaking([]), baseline=tmp_path)


@pytest.mark.parametrize(("rows", "lost", "topics"), [(1000, 230, 1), (600, 90, 2), (300, 60, 1)])
def test_a_large_loss_in_a_few_clusters_fails(rows, lost, topics):
    targets = [f"weak {i % topics}" if i < lost else f"topic {i % 35}" for i in range(rows)]
    old, new = (breaking(r, balanced(rows), columns={"target": targets}) for r in ([], range(lost)))
    assert new.summary()["intervals"]["unit"] == "target"
    assert "few rows or clusters" in failed(new, baseline=old)["no regression in resilience.drop"]
    assert not failed(old, baseline=new)


@pytest.mark.parametrize(
    ("rows", "rare", "lost"), [(500, 5, 4), (500, 5, 3), (200, 3, 2), (2000, 1, 1)]
)
def test_a_large_loss_in_a_rare_class_fails(rows, rare, lost):
    gold = ["pro"] * rare + ["con"] * (rows - rare)
    found = failed(breaking(range(lost), gold), baseline=breaking([], gold))
    assert "no regression in attacks.swap.drop" in found


def test_a_pass_states_the_smallest_regression_and_one_of_that_size_fails():
    old = breaking(range(10))
    compared, reach = check_gate(old, baseline=old).notes
    assert compared == "All 200 rows were compared with the baseline."
    points = float(reach.split(" points in the flip rate")[0].split()[-1])
    assert 2 < points < 6
    assert failed(breaking(range(10 + int(np.ceil(2 * points)))), baseline=old)
    assert not failed(breaking(range(10 + int(points))), baseline=old)


def of_texts(numbers, broken=(), other_variant=()):
    gold = [("pro", "con")[n % 2] for n in numbers]
    attacked = wrong_at(gold, (i for i, n in enumerate(numbers) if n in broken))
    answers = [
        {"prediction": answer, **({"variant": "else"} if n in other_variant else {})}
        for n, answer in zip(numbers, attacked, strict=True)
    ]
    return make_run(gold, gold, {"swap": answers}, columns={"text": [f"no. {n}" for n in numbers]})


@pytest.mark.parametrize(
    ("numbers", "said"),
    [
        (range(201), "200 shared rows"),
        (range(1500), "200 shared rows"),
        (range(60), "60 shared rows"),
        (range(199, -1, -1), "All 200 rows"),
        ([*range(150), *range(50)], "150 shared rows"),
    ],
)
def test_a_baseline_survives_a_changed_test_set(numbers, said):
    old = of_texts(range(200), broken=range(5))
    result = check_gate(of_texts(numbers, broken={*range(5), *range(239, 1500, 40)}), baseline=old)
    assert result.passed
    assert said in result.notes[0]
    assert failed(of_texts(numbers, broken=range(40)), baseline=old)


@pytest.mark.parametrize(("broken", "passes"), [((), True), (range(40), False)])
def test_rows_with_other_variants_count_as_new_rows(broken, passes):
    result = check_gate(of_texts(range(210), broken, range(40)), baseline=of_texts(range(200)))
    assert (result.passed, result.notes[0].split()[0]) == (passes, "160")


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"numbers": range(150, 350)}, "other data: only 50 of its 200 rows"),
        ({"numbers": range(12)}, "other data: only 12"),
        ({"numbers": range(201), "other_variant": range(150)}, "other variants: only 50"),
    ],
)
def test_too_few_shared_rows_are_an_error(new, message):
    with pytest.raises(InputError, match=message):
        check_gate(of_texts(**new), baseline=of_texts(range(200)))


def test_a_run_with_the_classes_numbers_pairs_with_one_that_has_their_names():
    def numbered(gold, attacked):
        gold, attacked = ([str(int(x == "con")) for x in each] for each in (gold, attacked))
        return make_run(gold, gold, {"swap": attacked})

    old = numbered(GOLD, wrong_at(GOLD, range(5)))
    assert not failed(breaking(range(5)), baseline=old)
    assert "no regression in resilience.flip_rate" in failed(breaking(range(40)), baseline=old)
    assert compare([old, breaking(range(9))]).summary()["pairs"][0]["only_first_holds"]["swap"] == 4
    relabelled = wrong_at(GOLD, range(10))
    with pytest.raises(InputError, match="other data"):
        check_gate(breaking([]), baseline=numbered(relabelled, relabelled))


def test_a_comparison_pairs_by_content_too():
    comparison = compare([of_texts(range(200)), of_texts(range(249, -1, -1), broken={3, 240})])
    summary = comparison.summary()
    assert summary["data"]["rows"] == 200
    assert "the 200 that they share" in summary["warnings"][0]
    assert [(row["id"], row["text"]) for row in comparison.iter_disagreements()] == [(3, "no. 3")]
