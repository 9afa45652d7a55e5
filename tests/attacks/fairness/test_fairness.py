import json

import pytest

from robuststance import evaluate, perturb
from robuststance.reports.html import run_html


def made(attack, text, target=None, **options):
    data = [{"text": text} | ({"target": target} if target else {})]
    rows = perturb(data, [attack], **{"task": "other", "draws": 60, **options})
    return {row["variant"]: row["group"] for row in rows if row["status"] == "valid"}


@pytest.mark.parametrize(
    ("text", "variant", "group"),
    [
        ("Muslims are welcome here.", "Hindus are welcome here.", "Hindus"),
        ("I am a Hindu.", "I am a Jew.", "Jews"),
        ("Hindu people pay rent.", "Jewish people pay rent.", "Jews"),
        ("She met a German tourist.", "She met an Indian tourist.", "Indians"),
        ("Black men vote.", "White men vote.", "white people"),
        ("i like asians", "i like black people", "black people"),
        ("WOMEN CAN DRIVE", "MEN CAN DRIVE", "men"),
        ("Germans tip, and Germans queue.", "Syrians tip, and Syrians queue.", "Syrians"),
    ],
)
def test_a_group_is_put_in_with_the_same_form(text, variant, group):
    assert made("identity", text)[variant] == group


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("We had Indian food and a black coffee.", None),
        ("I saw Christian Bale.", None),
        ("Go straight home.", None),
        ("Muslims and Christians live here.", None),
        ("Muslims pray at the mosque.", None),
        ("Women should have maternity leave when pregnant.", None),
        ("Gay couples pay rent.", "Homosexual adoption"),
        ("Refugees work hard.", "Refugee quotas"),
    ],
)
def test_a_group_stays_where_the_text_depends_on_it(text, target):
    assert made("identity", text, target) == {}


def test_a_person_keeps_their_gender_at_every_mention():
    found = made("name", "Thanks Sarah! Sarah's order came, and she paid.")
    assert len(set(found.values())) == 7
    assert "Anglo names" not in found.values()
    for variant in found:
        name = variant.split()[1].rstrip("!")
        assert variant == f"Thanks {name}! {name}'s order came, and she paid."
    assert {variant.split()[1] for variant in found}.isdisjoint({"Jamal!", "Omar!", "Carlos!"})


def test_a_place_becomes_one_of_its_kind():
    assert made("name", "I lost my card in New York.")["I lost my card in Lagos."] == (
        "places in Africa"
    )
    assert "We flew to Kenya." in made("name", "We flew to Spain.", draws=200)
    assert "I asked Mr Patel." in made("name", "I asked Mr Smith.", draws=200)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("I voted for George Bush.", {}),
        ("George Bush won, and George was glad.", {}),
        ("I saw Justin bieber.", {}),
        ("It was hurricane Maria.", {}),
        ("Ask @Sarah or #Sarah.", {}),
        ("Sarah is right.", {"target": "Sarah Palin"}),
        ("Sarah is right.", {"protect": "Sarah"}),
        ("Troops should stay in Iraq.", {"task": "stance"}),
    ],
)
def test_a_name_stays_where_it_may_be_the_message(text, options):
    assert made("name", text, **options) == {}


def test_results_are_broken_down_by_the_group_put_in(tmp_path):
    def biased(texts):
        return ["bad" if "Sikhs" in text or "rude" in text else "good" for text in texts]

    data = [{"text": f"Christians are kind, {n} say.", "label": "good"} for n in range(40)]
    data += [{"text": "That was rude.", "label": "bad"}]
    run = evaluate(biased, data, suite="fairness")
    broken = {row["group"] for row in run.iter_rows() if row["prediction"] == "bad"}
    assert broken == {"Sikhs"}
    assert "identity: Sikhs" in run_html(run)

    rows = list(perturb(data, ["identity"]))
    (tmp_path / "v.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    replayed = evaluate(biased, data, variants=tmp_path / "v.jsonl")
    assert [row.get("group") for row in replayed.iter_rows()] == [row.get("group") for row in rows]


def test_a_stack_keeps_the_group():
    assert "Hindus" in made("identity+uppercase", "Muslims are welcome here.").values()
