import json

import pytest
from run_support import SEARCH, attack_settings, balanced, make_run, search_line, wrong_at

from robuststance.core import InputError
from robuststance.results.comparison import compare

GOLD = balanced(200)


def model(name, broken, wrong=()):
    answers = {"swap": [*wrong_at(GOLD, broken)[:150], *[{"status": "rejected"}] * 50]}
    return make_run(GOLD, wrong_at(GOLD, wrong), answers, model=name)


def test_ranks_differences_potency_and_disagreements():
    weak, strong = model("weak", range(6, 50)), model("strong", range(10), wrong=[0, 1])
    comparison = compare([weak, strong])
    summary = comparison.summary()
    assert [(m["name"], m["rank"]) for m in summary["models"]] == [("strong", 1), ("weak", 2)]
    assert list(comparison.runs.items()) == [("strong", strong), ("weak", weak)]
    (pair,) = summary["pairs"]
    difference = pair["resilience"]["thorne"]
    assert (difference["value"], difference["significant"]) == (17, True)
    assert 9 < difference["interval"][0] < 17 < difference["interval"][1] < 25
    assert (pair["clean"]["score"]["value"], pair["clean"]["score"]["significant"]) == (-1, False)
    assert summary["attacks"]["swap"]["potency"] == 0.75 * (22 + 5) / 2
    assert (pair["only_first_holds"], pair["only_second_holds"]) == ({"swap": 40}, {"swap": 4})
    lost = [(row["lost_by"], row["id"]) for row in comparison.iter_disagreements()]
    assert lost == [("strong", i) for i in range(2, 6)] + [("weak", i) for i in range(10, 50)]
    assert len(pair["examples"]) == 4 + 5
    json.dumps(summary, allow_nan=False)


def test_equal_runs_tie_and_are_told_apart(tmp_path):
    runs = [model("m", range(40)), model("m", range(40))]
    summary = compare(runs).summary()
    assert [(m["name"], m["rank"]) for m in summary["models"]] == [("m (1)", 1), ("m (2)", 1)]
    assert summary["pairs"][0]["resilience"]["thorne"]["interval"] == [0, 0]
    runs[0].save(tmp_path / "old")
    runs[1].save(tmp_path / "new")
    assert "m (old), m (new)" in repr(compare([tmp_path / "old", tmp_path / "new"]))


def test_a_constant_model_does_not_win():
    constant = make_run(GOLD, ["pro"] * 200, {"swap": ["pro"] * 200}, model="constant")
    real = make_run(GOLD, GOLD, {"swap": wrong_at(GOLD, range(40))}, model="real")
    summary = compare([constant, real]).summary()
    assert summary["models"][0]["name"] == "real"
    assert summary["warnings"][0].startswith("constant: The clean macro F1")


def test_without_resilience_sensitivity_or_a_search_ranks():
    flip, negated = {"negation": attack_settings("flip")}, wrong_at(GOLD, range(200))
    runs = [make_run(GOLD, GOLD, {"negation": a}, attacks=flip) for a in (GOLD, negated)]
    assert compare(runs).summary()["models"][0]["name"] == "model (2)"
    held = [search_line("held")] * 200
    fooled = [search_line("fooled", 9, 5, 1, "con"), *held[1:]]
    summary = compare(
        make_run(GOLD, GOLD, {"search": a}, attacks=SEARCH) for a in (fooled, held)
    ).summary()
    assert summary["ranked_by"] == "attacks.search.score"
    assert summary["pairs"][0]["only_first_holds"] == {"search": 1}


def test_one_run_or_other_variants_are_refused():
    with pytest.raises(InputError, match="two runs"):
        compare([model("a", [])])
    with pytest.raises(InputError, match="other variants or budgets of swap"):
        compare([model("a", []), make_run(GOLD, GOLD, {"swap": GOLD})])
