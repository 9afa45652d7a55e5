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
    assert summary["pairs"][0]["resilience"]["thorne"]["significant"] is False
    runs[0].save(tmp_path / "old")
    runs[1].save(tmp_path / "new")
    assert "m (old), m (new)" in repr(compare([tmp_path / "old", tmp_path / "new"]))


@pytest.mark.parametrize(("lost", "clear"), [(26, True), (8, True), (4, False)])
def test_a_one_sided_lead_is_clear_however_many_attacks_dilute_it(lost, clear):
    harmless = {f"attack {number}": GOLD for number in range(7)}
    runs = [make_run(GOLD, GOLD, {"swap": wrong_at(GOLD, range(n)), **harmless}) for n in (0, lost)]
    found = compare(runs).summary()["pairs"][0]["resilience"]["flip_rate"]
    assert (found["significant"], found["interval"][1] < 0) == (clear, clear)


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
    assert summary["ranked_by"] == "attacks.search.search.success_rate"
    assert summary["pairs"][0]["only_first_holds"] == {"search": 1}


def test_one_run_or_other_variants_are_refused():
    with pytest.raises(InputError, match="two runs"):
        compare([model("a", [])])
    with pytest.raises(InputError, match="other variants or budgets of swap"):
        compare([model("a", []), make_run(GOLD, GOLD, {"swap": GOLD})])


def test_an_attack_that_changed_no_answer_did_no_damage_whatever_its_potency():
    def erring(rows):
        return make_run(GOLD, wrong_at(GOLD, rows), {"swap": wrong_at(GOLD, rows)})

    found = compare([erring(range(40)), erring(range(80))]).summary()["attacks"]["swap"]
    assert (found["potency"], found["damage"], found["flip_rate"]) == (30, 0, 0)
    harmed = compare([model("a", range(20)), model("b", range(40))]).summary()["attacks"]["swap"]
    assert harmed["damage"] == 0.75 * (10 + 20) / 2


def test_models_rank_by_harm_which_fixed_rows_do_not_cancel():
    def answering(name, clean, attacked):
        return make_run(GOLD, clean, {"swap": attacked}, model=name)

    nearly_constant = [*GOLD[:2], *["pro"] * 198]
    runs = [
        answering("flat", nearly_constant, nearly_constant),
        answering("cancelling", wrong_at(GOLD, range(40)), wrong_at(GOLD, range(40, 80))),
        answering("breaking", GOLD, wrong_at(GOLD, range(44))),
    ]
    assert list(compare(runs).runs) == ["breaking", "cancelling", "flat"]
