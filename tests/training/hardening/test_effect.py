import pytest

import robuststance
from robuststance.attacks.registry import plan_attacks
from robuststance.data import read_dataset
from robuststance.training.hardening.effect import UNSEEN_NOISE, attack_groups, changes, verdict

GROUPS = {"seen templates": ["tautology"], "unseen attacks": ["uppercase"]}


def reader(broken_by):
    def classify(texts):
        right = [("helps" in text.lower()) != broken_by(text) for text in texts]
        return ["favor" if answer else "against" for answer in right]

    return classify


def effect(claims, before, after):
    data = read_dataset(claims)
    runs = [
        robuststance.evaluate(reader(broken_by), data, ["tautology", "uppercase"])
        for broken_by in (before, after)
    ]
    found = changes(*runs, GROUPS)
    return {change["group"]: change for change in found}, verdict(found)


def is_framed(text):
    return text.startswith("false")


def test_a_gain_on_seen_templates_does_not_hide_a_loss_elsewhere(claims):
    found, words = effect(claims, is_framed, str.isupper)
    assert [(c["before"], c["after"], c["outcome"]) for c in found.values()] == [
        (100, 100, "unclear"),
        (1, 0, "better"),
        (0, 1, "worse"),
    ]
    assert words.splitlines() == [
        "THE MODEL GOT WORSE: unseen attacks, flip rate (0.0 to 100.0).",
        "Better: seen templates, flip rate (100.0 to 0.0).",
        "No gain shows on unseen templates or unseen attacks.",
    ]


@pytest.mark.parametrize("sign", [1, -1])
def test_an_interval_is_of_after_less_before_whichever_model_wins(claims, sign):
    found, _ = effect(claims, *[lambda text: False, is_framed][::sign])
    low, high = found["seen templates"]["interval"]
    assert low <= sign <= high and min(sign * low, sign * high) > 0.5


def test_a_small_loss_is_named_as_doubtful(claims):
    _, words = effect(claims, lambda text: False, lambda text: text == claims[0]["text"])
    assert words.startswith("Perhaps worse, though it may be chance: clean, score (100.0 to 96.9)")
    assert words.endswith("Nothing got measurably better.")


def test_groups_follow_what_was_trained_on_under_any_name(tmp_path):
    suite = tmp_path / "mine.toml"
    suite.write_text('attacks = [{use = "citation+drop", name = "x", checks = ["same-negators"]}]')
    groups = attack_groups(plan_attacks(suite), "stance", flips=False)
    assert groups["seen templates"] == ["citation:bank=seen"]
    assert groups["unseen templates"] == ["citation:bank=unseen"]
    assert groups["other trained attacks"] == ["drop"]
    assert "spelling" in groups["unseen attacks"] and "negation" not in str(groups)


def test_only_attacks_that_suit_the_task_are_trained_on_or_compared():
    trained = plan_attacks("hardening", task="intent", training=True)
    groups = attack_groups(trained, "intent", flips=False)
    assert "courtesy:bank=unseen" in groups["unseen templates"]
    assert "citation" not in str([groups, [plan.name for plan in trained]])
    assert set(groups["unseen attacks"]) == set(UNSEEN_NOISE)
