import pytest
from report_support import full_run, plain_run, searched
from run_support import attack_settings, balanced, make_run, wrong_at

from robuststance.reports.content.verdict import run_verdict


def verdict(run):
    return run_verdict(run)


def test_a_good_model_that_holds_is_robust():
    found = verdict(plain_run())
    assert (found.tone, found.title) == ("good", "Robust to the attacks tested")


@pytest.mark.parametrize("answer", ["pro", "con"])
def test_a_constant_model_is_never_robust(answer):
    gold = ["pro"] * 180 + ["con"] * 20
    run = make_run(gold, [answer] * 200, {"typo": [answer] * 200})
    assert run.summary()["resilience"]["relative"] == 100
    assert verdict(run).tone == "bad"
    assert verdict(run).title == "No better than always giving the most common label"


def test_a_steady_coin_is_not_robust_although_it_beats_the_majority():
    run = plain_run(400, wrong=200)
    assert run.summary()["clean"]["score"] > run.summary()["clean"]["majority_score"]
    assert verdict(run).title == "No verdict: its clean score is too close to guessing"


def test_a_nearly_constant_model_is_not_robust():
    answers = ["pro", "con"] * 5 + ["pro"] * 390
    assert verdict(make_run(balanced(400), answers, {"typo": answers})).tone == "unsure"


def test_data_with_one_label_gets_no_verdict():
    same = ["pro"] * 200
    assert "one label" in verdict(make_run(same, same, {"typo": same})).title


def test_fixed_rows_do_not_hide_broken_ones():
    gold = balanced(200)
    run = make_run(gold, wrong_at(gold, range(40)), {"typo": wrong_at(gold, range(40, 80))})
    assert run.summary()["resilience"]["relative"] == 100
    assert verdict(run).title == "Not robust: harmless edits change its answers"
    assert "typo (25.0%)" in verdict(run).reason


def test_a_few_rows_that_all_held_prove_nothing():
    assert "too few rows" in verdict(plain_run(30, wrong=0)).title


def test_a_flip_rate_within_the_noise_is_only_probable():
    assert verdict(plain_run(broken=12)).title.startswith("Probably not robust")


def test_an_attack_that_changed_nothing_is_no_evidence():
    gold = balanced(200)
    found = verdict(make_run(gold, gold, {"typo": [None] * 200}))
    assert found.title == "No verdict: no attack tested a right answer"
    assert "Not tested: typo." in found.reason


def test_a_model_blind_to_negation_is_not_robust():
    gold = balanced(200)
    run = make_run(
        gold, gold, {"typo": gold, "not": gold}, attacks={"not": attack_settings("flip")}
    )
    assert verdict(run).title == "Not robust: it misses reversals of meaning"


def test_self_disagreement_is_not_blamed_on_the_attack():
    gold = balanced(200)
    noisy = wrong_at(gold, range(40))
    answers = [{"prediction": answer, "repeat_prediction": answer} for answer in noisy]
    found = verdict(make_run(gold, gold, {"typo": answers}))
    assert found.title == "Not stable: it changes its answer on the same text"


def test_a_search_alone_gives_a_verdict():
    gold = balanced(200)
    answers = {"search": [searched(i, label) for i, label in enumerate(gold)]}
    attacks = {"search": attack_settings(search={"queries": 100, "words": 4})}
    found = verdict(make_run(gold, wrong_at(gold, range(20)), answers, attacks=attacks))
    assert found.reason == "In the worst case it falls to search (50.0%)."


def test_each_kind_of_weakness_is_named():
    reason = verdict(full_run()).reason
    for weakness in "swap:words=2 (22.2%)", "search (50.0%)":
        assert weakness in reason
    assert "tautology" not in reason


def test_a_rare_class_that_breaks_is_not_lost_in_the_average():
    gold = ["pro"] * 5 + ["con"] * 495
    found = verdict(make_run(gold, gold, {"typo": wrong_at(gold, range(4))}))
    assert found.title == "Not robust: the answers of some classes break"
    assert "the label is pro (80.0% under typo)" in found.reason


def test_one_broken_row_does_not_condemn_its_tiny_group():
    gold = balanced(600)
    columns = {"target": [f"claim {i // 2}" for i in range(600)]}
    run = make_run(gold, gold, {"typo": wrong_at(gold, range(0, 600, 100))}, columns=columns)
    assert verdict(run).tone == "good"


def test_many_small_weaknesses_are_not_called_robust():
    gold = balanced(600)
    answers = {f"typo{k}": wrong_at(gold, range(12 * k, 12 * k + 12)) for k in range(8)}
    found = verdict(make_run(gold, gold, answers))
    assert (found.tone, "16.0% of the rows" in found.reason) == ("unsure", True)
