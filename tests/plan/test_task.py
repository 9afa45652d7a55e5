import json
import logging

import pytest
from click.testing import CliRunner
from support import ROOT

from robuststance import InputError, attack, evaluate, perturb
from robuststance.attacks.registry import plan_attacks
from robuststance.cli.main import main
from robuststance.core import Scope
from robuststance.data import read_dataset
from robuststance.plan.task import infer_task

REVIEWS = ROOT / "examples" / "reviews.csv"
PLAIN = ["The bus leaves from the square.", "Rain fell all week.", "The shop has two floors."]
ASKING = ["how do i close my account", "play some jazz", "Where is my parcel?"]
STANCE_ATTACKS = [
    *("spelling", "tautology", "synonym", "paraphrase"),
    *("citation", "negation", "citation-negation", "paraphrase-negation"),
]


def guess(labels, texts=PLAIN, column="label", model_labels=(), **cells):
    rows = [
        {"text": f"{texts[number % len(texts)]} {'.' * (number // len(texts))}", column: label}
        | cells
        for number, label in enumerate(labels.split() * 6)
    ]
    second = {"second": "second"} if "second" in cells else {}
    data = read_dataset(rows, text="text", label=column, **second)
    return infer_task(data, Scope(), model_labels).task


def names(suite, task):
    return [plan.name for plan in plan_attacks(suite, task=task)]


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        ("FAVOR AGAINST NONE", "stance"),
        ("very_negative negative neutral positive", "sentiment"),
        ("not-offensive offensive", "moderation"),
        ("ham spam", "moderation"),
        ("World Sports Business Sci/Tech", "topic"),
        ("support billing sales", "other"),
        ("report_spam open_account close_account pay_bill", "other"),
        ("0 1", "other"),
        ("yes no", "other"),
    ],
)
def test_the_labels_names_tell_the_task_or_leave_it_open(labels, task):
    assert guess(labels) == task


def test_columns_texts_and_the_model_tell_it_where_the_labels_do_not():
    assert guess("0 1", column="is_toxic") == "moderation"
    assert guess("a b", column="Intent") == "intent"
    assert guess("0 1", target="Cars should be banned") == "stance"
    assert guess("0 1 2", ASKING) == guess("lost_parcel", ASKING) == "intent"
    assert guess("0 1", ASKING) == "other"
    assert guess("0 1", model_labels=["NEGATIVE", "POSITIVE"]) == "sentiment"
    assert guess("entailment neutral contradiction", second="It is wet.") == "inference"
    assert guess("same different", second="It is wet.") == "same-side"
    assert guess("0 1", second="It is wet.") == "other"


def test_numbered_labels_are_sentiment_only_if_they_follow_both_praise_and_blame():
    texts = ["A wonderful hotel.", "An awful hotel."]
    assert guess("1 0 1 0", texts) == "sentiment"
    assert guess("1 0 0 1", texts) == "other"


def test_the_default_suite_follows_the_task_and_the_papers_suites_do_not():
    assert set(names("default", "stance")) == {"typos", "informal", "context", *STANCE_ATTACKS[1:]}
    assert names("default", "other") == ["typos", "informal", "synonym", "paraphrase", "context"]
    assert {"request", "courtesy"} <= set(names("default", "intent"))
    assert names("paper", "intent") == ["spelling", "tautology", "synonym"]
    assert names("s3c", "other") == [*STANCE_ATTACKS, "swap-order"]


@pytest.mark.parametrize("task", ["intent", "topic", "moderation"])
def test_no_suite_flips_a_label_that_has_no_foreseeable_opposite(task):
    for suite in "default", "meaning":
        assert {plan.kind for plan in plan_attacks(suite, task=task)} == {"keep"}
    assert [plan.name for plan in plan_attacks(None, ["negation"], task=task)] == ["negation"]


def test_the_task_is_printed_and_stored_and_a_baseline_keeps_its_own(caplog):
    def model(texts):
        return ["positive"] * len(texts)

    with caplog.at_level(logging.INFO, "robuststance"):
        run = evaluate(model, REVIEWS, limit=4)
    assert "Task: sentiment, by its labels. Change it with --task." in caplog.messages
    assert run.summary()["settings"]["task"] == "sentiment"
    other = evaluate(model, REVIEWS, limit=4, task="other")
    assert (
        evaluate(model, REVIEWS, limit=4, baseline=other).summary()["settings"]["task"] == "other"
    )
    with pytest.raises(InputError, match="--task is one of stance"):
        perturb(REVIEWS, task="reviews")


def test_an_attack_that_the_gate_file_names_still_runs(tmp_path):
    (model := tmp_path / "model.py").write_text(
        "def predict(texts): return ['positive'] * len(texts)"
    )
    (gate := tmp_path / "gate.toml").write_text("[attacks.citation]\nflip_rate.max = 1\n")
    arguments = [
        f"{model}:predict",
        REVIEWS,
        "--limit",
        6,
        "--gate",
        gate,
        "--out",
        tmp_path / "run",
    ]
    CliRunner().invoke(main, ["attack", *map(str, arguments)])
    attacks = json.loads((tmp_path / "run" / "run.json").read_text())["attacks"]
    assert "citation" in attacks
    assert "tautology" not in attacks


def test_a_suite_file_can_choose_among_plugins_by_task(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from robuststance import attack\n"
        "@attack(tasks=['intent'])\ndef please(text): return text + ' please'\n"
    )
    (suite := tmp_path / "suite.toml").write_text(
        "by_task = true\nattacks = ['swap', 'mine.py:please']"
    )
    assert names(suite, "intent") == ["swap", "mine.py:please"]
    assert names(suite, "topic") == ["swap"]
    with pytest.raises(InputError, match="tasks are a list"):
        attack(tasks="intent")


@pytest.mark.parametrize(("task", "expected"), [("sentiment", {"0"}), ("stance", set())])
def test_two_numbered_sentiments_are_opposites(task, expected):
    rows = [{"text": "The film is good.", "label": 1}, {"text": "It is noon.", "label": 0}]
    made = perturb(rows, ["swap", "negation"], task=task)
    assert {r["expected"] for r in made if (r["kind"], r["id"]) == ("flip", 0)} == expected
