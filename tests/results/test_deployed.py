"""The figures and the gate for several labels, no labels, thresholds and the direction of harm."""

import random

import numpy as np
import pytest
from pytest import approx
from run_support import SEARCH, balanced, make_run, search_line, wrong_at
from sklearn.metrics import f1_score

from robuststance import InputError, check_gate, compare, load_run
from robuststance.results.audit import Audit

GOLD = balanced(200)
TAGS = "card", "fee", "loan"


def failed(run, **rules):
    return {rule.name: rule.message for rule in check_gate(run, **rules).failures}


@pytest.fixture
def gate(tmp_path):
    def write(text):
        (tmp_path / "rules.toml").write_text(text)
        return tmp_path / "rules.toml"

    return write


def tagged(noise):
    rng = random.Random(0)

    def toggled(rows, share):
        return [tuple(t for t in TAGS if (t in row) != (rng.random() < share)) for row in rows]

    gold = toggled([()] * 200, 0.3)
    clean = toggled(gold, 0.05)
    attacked = toggled(clean, noise)
    answers = {"swap": [{"prediction": answer} for answer in attacked]}
    criterion = {"multi_label": True, "threshold": 0.5}
    run = make_run(gold, clean, answers, criterion=criterion)
    return run, *(
        np.array([[t in row for t in TAGS] for row in a]) for a in (gold, clean, attacked)
    )


def test_multi_label_figures_equal_scikit_learns_and_a_naive_count(tmp_path):
    run, gold, clean, attacked = tagged(0.1)
    run.save(tmp_path)
    summary = load_run(tmp_path).summary()
    assert (summary, summary["format"]) == (run.summary(), 3)
    for figures, answers in (summary["clean"], clean), (summary["attacks"]["swap"], attacked):
        for kind in "micro", "macro":
            assert figures[f"{kind}_f1"] == approx(100 * f1_score(gold, answers, average=kind))
        assert figures["accuracy"] == approx(100 * (gold == answers).all(axis=1).mean())
    right, still = (gold == clean).all(axis=1), (gold == attacked).all(axis=1)
    assert summary["resilience"]["flip_rate"] == approx((~still)[right].mean())
    assert [run.spec.criterion.outcome(row) == "broken" for row in run.iter_rows()] == list(
        right & ~still
    )

    fee = summary["breakdowns"]["label"]["groups"][1]
    gold, clean, attacked = gold[:, 1], clean[:, 1], attacked[:, 1]
    assert (fee["name"], fee["rows"]) == ("fee", gold.sum())
    assert fee["attacks"]["swap"]["score"] == approx(100 * f1_score(gold, attacked))
    assert fee["resilience"]["evasion_rate"] == approx((~attacked)[gold & clean].mean())
    assert fee["resilience"]["overblock_rate"] == approx(attacked[~gold & ~clean].mean())


def test_multi_label_runs_are_gated_compared_and_audited(gate, tmp_path):
    (steady, *_), (fragile, *_) = tagged(0.01), tagged(0.2)
    rules = gate('clean.micro_f1.min = 80\nlabels."*".resilience.evasion_rate.max = 0.1')
    assert not failed(steady, gate=rules, max_flip_rate=0.1, baseline=fragile)
    assert "3 of 3 fail" in next(iter(failed(fragile, gate=rules).values()))
    assert "no regression in resilience.flip_rate" in failed(fragile, baseline=steady)
    (pair,) = compare([fragile, steady]).summary()["pairs"]
    assert pair["first"] == "model (2)"
    assert pair["attacks"]["swap"]["micro_f1"]["significant"]
    fragile.save(tmp_path)
    audit = Audit(tmp_path)
    audit.record([(item, "same") for item in audit.sample(5)])
    assert load_run(tmp_path).summary()["audit"]["attacks"]["swap"]["valid"] == 5


@pytest.mark.parametrize("constant", [(), TAGS])
def test_giving_no_label_or_every_label_does_not_pass(constant):
    gold = [(TAGS[i % 3],) if i % 4 else () for i in range(100)]
    run = make_run(gold, [constant] * 100, {"swap": [{"prediction": constant}] * 100})
    assert "beats the majority class" in failed(run, max_flip_rate=0.1)


def unlabelled(clean, changed):
    answers = {"swap": wrong_at(clean, changed)}
    return make_run([""] * len(clean), clean, answers, criterion={"labelled": False})


def test_without_labels_the_flip_rate_is_against_the_models_own_answers(tmp_path):
    unlabelled(GOLD, range(0, 40, 2)).save(tmp_path)
    run = load_run(tmp_path)
    summary = run.summary()
    assert (summary["resilience"]["flip_rate"], summary["data"]["labels"]) == (0.1, {})
    by_answer = summary["breakdowns"]["label"]["groups"]
    assert [(g["name"], g["resilience"]["flip_rate"]) for g in by_answer] == [
        ("con", 0),
        ("pro", 0.2),
    ]
    for part in summary["clean"], summary["attacks"]["swap"], summary["resilience"]:
        needing_gold = {"score", "accuracy", "macro_f1", "drop", "relative", "robust_accuracy"}
        assert {part[key] for key in needing_gold & part.keys()} == {None}
    assert "flip rate 10.0%" in repr(run)
    result = check_gate(run, max_flip_rate=0.1)
    assert result.passed
    assert "Consistency is not accuracy" in result.notes[0]
    assert "--max-flip-rate" in failed(run, min_resilience=50)["resilience.relative >= 50"]


def test_without_labels_models_that_answer_differently_are_still_paired():
    old, new = unlabelled(GOLD, range(4)), unlabelled(GOLD[::-1], range(50))
    constant = unlabelled(["pro"] * 200, [])
    assert "no regression in resilience.flip_rate" in failed(new, baseline=old)
    assert [*failed(old, baseline=new)] == ["its clean answers stay"]
    assert "gives more than one answer" in failed(constant, baseline=old)
    assert list(compare([constant, new, old]).runs.values()) == [old, new, constant]


def test_the_two_directions_of_harm_by_attack_and_group(gate):
    clean = wrong_at(GOLD, range(180, 200))
    attacked = wrong_at(clean, [*range(0, 60, 2), *range(1, 18, 2), *range(180, 200)])
    columns = {"meta": [{"forum": "games" if i < 100 else "news"} for i in range(200)]}
    options = {"columns": columns, "by": ["forum"]}
    run = make_run(GOLD, clean, {"swap": attacked}, criterion={"positive": ["pro"]}, **options)
    summary = run.summary()
    games, news = summary["breakdowns"]["by"]["forum"]["groups"]
    for part, rates in (summary, (30 / 90, 9 / 90)), (games, (0.6, 0.18)), (news, (0, 0)):
        for figure, rate in zip(("evasion_rate", "overblock_rate"), rates, strict=True):
            low, high = part["intervals"]["attacks"]["swap"][figure]
            assert part["attacks"]["swap"][figure] == approx(rate)
            assert low <= rate < high
    rules = gate(
        'attacks."*".overblock_rate.max = 0.1\nby.forum."*".resilience.evasion_rate.max = 0.5'
    )
    assert [*failed(run, gate=rules)] == ["by.forum.*.resilience.evasion_rate <= 0.5"]
    plain = make_run(GOLD, clean, {"swap": clean}, **options)
    assert "needs --positive" in failed(plain, gate=rules)["attacks.swap.overblock_rate <= 0.1"]
    assert "no regression in attacks.swap.evasion_rate" in failed(run, baseline=plain)


def scored(threshold=0.5, *, search=False):
    """Positive rows score 0.505 to 1, the others 0 to 0.495; an edit takes 0.2 off."""
    clean = [round(i // 2 / 200 + (0 if i % 2 else 0.505), 3) for i in range(200)]

    def decided(answer, key, score):
        scores = {"pro": score, "con": 1 - score}
        return {answer: "pro" if score >= threshold else "con", key: scores}

    before = [decided("clean_prediction", "clean_scores", score) for score in clean]
    after = [decided("prediction", "scores", round(max(score - 0.2, 0), 3)) for score in clean]
    answers = {"swap": [one | other for one, other in zip(before, after, strict=True)]}
    if search:
        answers["search"] = [search_line("held") | one for one in before]
    criterion = {"positive": ["pro"], "thresholds": {"pro": threshold}}
    return make_run(GOLD, GOLD, answers, attacks=SEARCH, criterion=criterion)


def test_a_stored_run_at_another_threshold_equals_a_run_made_at_it(tmp_path):
    scored().save(tmp_path)
    found, wanted = load_run(tmp_path).rescored(0.3).summary(), scored(0.3).summary()
    for part in "clean", "attacks", "resilience", "intervals", "breakdowns":
        assert found[part] == wanted[part]
    assert failed(tmp_path, max_flip_rate=0.05)
    assert not failed(tmp_path, max_flip_rate=0.05, threshold="pro=0.3")


def test_a_search_is_left_out_at_another_threshold_and_cannot_pass_for_that(gate):
    run = scored(search=True)
    assert run.rescored(0.5) is run
    assert "search is left out" in run.rescored(0.45).summary()["warnings"][0]
    assert "own threshold" in check_gate(run, baseline=run, threshold=0.45).notes[1]
    with pytest.raises(InputError, match="cannot be scored anew"):
        check_gate(run, gate=gate("attacks.search.success_rate.max = 0.5"), threshold=0.45)


def test_a_threshold_needs_scores_and_a_known_label():
    with pytest.raises(InputError, match="holds only its answers"):
        make_run(GOLD, GOLD, {"swap": GOLD}).rescored("pro=0.3")
    with pytest.raises(InputError, match="Did you mean 'pro'"):
        scored().rescored(positive="proo")


def test_the_threshold_curve_and_its_operating_points():
    (curve,) = scored().threshold_curves()
    at = curve["thresholds"].index(0.4)
    shares = [curve[key][at] for key in ("recall", "false_alarms", "attacked_recall")]
    assert (curve["label"], curve["threshold"], shares) == ("pro", 0.5, [1, 0.2, 0.81])
    found = [(p["false_alarms"], p["attacked_recall"]) for p in curve["operating_points"]]
    assert found == [(0.01, 0.62), (0.05, 0.66)]
    assert curve["operating_points"][1]["threshold"] == 0.471
    assert make_run(GOLD, GOLD, {"swap": GOLD}).threshold_curves() == []


def test_rows_that_only_spares_count_against_neither_coverage_nor_a_search():
    searched = [search_line("held" if label == "pro" else "skipped") for label in GOLD]
    searched[0] = search_line("fooled", 9, 5, 1, "con")
    answers = {"swap": [label if label == "pro" else None for label in GOLD], "search": searched}
    run = make_run(GOLD, GOLD, answers, attacks=SEARCH, only=["pro"])
    attacks = run.summary()["attacks"]
    assert (attacks["swap"]["coverage"], attacks["search"]["search"]["success_rate"]) == (1, 0.01)
    assert not failed(run, min_resilience=99)


def test_scores_that_were_too_low_to_be_stored_are_not_taken_for_zero():
    gold = [(TAGS[i % 3],) for i in range(90)]
    kept = [{TAGS[i % 3]: 0.9, TAGS[(i + 1) % 3]: 0.015} for i in range(90)]
    answers = [
        {"prediction": answer, "clean_scores": scores, "scores": scores}
        for answer, scores in zip(gold, kept, strict=True)
    ]
    run = make_run(gold, gold, {"swap": answers}, criterion={"multi_label": True, "threshold": 0.5})
    assert run.threshold_curves()[0]["thresholds"][0] == 0.02
    assert run.rescored(0.02).summary()["clean"]["accuracy"] == 100
    with pytest.raises(InputError, match="2 highest scores, too few"):
        run.rescored(0.01)


def test_every_group_means_those_with_rows_of_that_direction(gate):
    def run(missed):
        clean = wrong_at(GOLD, missed)
        kinds = ["rare" if i == 0 else label for i, label in enumerate(GOLD)]
        columns = {"meta": [{"kind": kind} for kind in kinds]}
        settings = {"by": ["kind"], "criterion": {"positive": ["pro"]}}
        return make_run(GOLD, clean, {"swap": clean}, columns=columns, **settings)

    rules = gate('[by.kind."*".resilience]\nevasion_rate.max = 0\noverblock_rate.max = 0')
    assert not failed(run([]), gate=rules)
    (message,) = failed(run([0]), gate=rules).values()
    assert "undefined for 'rare' (1 of 2 fail)" in message
