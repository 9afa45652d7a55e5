import pickle
import re
import subprocess
import sys
from asyncio import CancelledError
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from support import REVIEWS

from robuststance import evaluate
from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.cli.main import main
from robuststance.core import InputError, ModelError, Prediction

NAMED = ModelOptions(labels=("con", "pro"))


def answering(answer, options=ModelOptions()):  # noqa: B008
    return load_classifier(lambda texts: [answer] * len(texts), options)


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("pro", "pro"),
        (1, "1"),
        (1.0, "1"),
        (True, "True"),
        (np.int64(0), "0"),
        (np.str_("pro"), "pro"),
        ({"con": 0.1, "pro": 0.9}, "pro"),
        ({"pro": 0.9, "con": 0.1}, "pro"),
        ({"pro": 0.5, "con": 0.5}, "con"),
        ({np.int64(1): np.float32(0.9), np.int64(0): np.float32(0.1)}, "1"),
        ([0.2, 0.8], "LABEL_1"),
        ({"label": "pro", "score": 0.7}, "pro"),
        ([{"label": "con", "score": 0.3}, {"label": "pro", "score": 0.7}], "pro"),
        (Prediction("pro"), "pro"),
    ],
)
def test_answers_that_are_understood(answer, label):
    assert answering(answer)("a text").label == label


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ([0.5, float("nan")], "NaN"),
        ({"pro": float("nan")}, "NaN"),
        (float("nan"), "NaN"),
        (1.7, "sigmoid"),
        (["pro"], "--multi-label"),
        (None, "no label"),
        ("neutral", "none of its labels: con, pro"),
        ({"neutral": 1}, "none of its labels"),
        ([0.2, 0.3, 0.5], "each of its 2 labels"),
        ([-2.0, 3.0], "softmax"),
        (("pro", 0.9), "not a probability"),
        ({}, "names no label"),
    ],
)
def test_answers_that_are_refused(answer, reason):
    with pytest.raises(ModelError, match=f"'a text'.*{reason}"):
        answering(answer, NAMED)("a text")


@pytest.mark.parametrize("returned", [["pro"], "no", None, {"a": 1, "b": 0}])
def test_one_answer_for_each_input(returned):
    with pytest.raises(ModelError, match="one answer for each"):
        load_classifier(lambda texts: returned)(["a", "b"])


def test_arrays_frames_and_generators():
    import pandas as pd

    expected = [Prediction("pro", {"con": 0.25, "pro": 0.75})]
    for returned in (
        np.array([[0.25, 0.75]]),
        pd.DataFrame({"pro": [0.75], "con": [0.25]}),
        iter([np.array([0.25, 0.75])]),
    ):
        assert load_classifier(lambda texts, rows=returned: rows, NAMED)(["a"]) == expected


@pytest.mark.parametrize("error", [KeyError("boom"), SystemExit("boom"), CancelledError("boom")])
def test_a_function_that_fails(error):
    def broken(texts):
        raise error

    with pytest.raises(ModelError, match=r"broken failed on a list of 1 tuples.*boom"):
        load_classifier(broken)("a", target="b")


def test_a_function_gets_its_own_list_of_tuples():
    inputs = [("tax", "a"), ("war", "b")]
    model = load_classifier(lambda items: [items.pop(0)[0] for _ in range(2)])
    assert [p.label for p in model.predict(inputs)] == ["tax", "war"]
    assert len(inputs) == 2


def chance(text):
    return 0.9 if "good" in text else 0.0 if "awful" in text else 0.1


def ranked(text):
    labels = ["positive", "negative"][:: 1 if chance(text) > 0.5 else -1]
    return {"sequence": text, "labels": labels, "scores": [0.9, 0.1]}


@pytest.mark.parametrize("batch_size", [1, None])
@pytest.mark.parametrize(
    ("function", "classes"),
    [
        (lambda texts: [{"positive": chance(text)} for text in texts], None),
        (lambda texts: [{"NEGATIVE": 1 - chance(text)} for text in texts], None),
        (lambda texts: {"positive": list(map(chance, texts))}, None),
        (lambda texts: np.array([[chance(text)] for text in texts]), None),
        (lambda texts: [[chance(text)] for text in texts], ["negative", "positive"]),
        (lambda texts: list(map(chance, texts)), None),
        (lambda texts: np.float32(list(map(chance, texts))), ["negative", "positive"]),
        (lambda texts: list(map(ranked, texts)) if len(texts) > 1 else ranked(texts[0]), None),
    ],
)
def test_the_answers_of_common_libraries_score_100(function, classes, batch_size):
    rows = [
        {"text": f"It was {word} today", "label": "positive" if word == "good" else "negative"}
        for word in ("good", "bad", "awful")
    ]
    run = evaluate(function, rows, ["url"], labels=classes, batch_size=batch_size)
    assert run.summary()["clean"]["accuracy"] == 100


def test_a_low_score_for_one_label_never_gives_that_label():
    with pytest.raises(ModelError, match="--classes OTHER,spam"):
        answering({"spam": 0.1})("a")
    assert answering({"spam": 0.1}, ModelOptions(labels=("ham", "spam")))("a").label == "ham"
    three = ModelOptions().for_data(["a", "b", "c"])
    assert answering({"a": 0.4}, three)("a").label == "a"
    for answer in ({"a": 0.1}, 0.7, [0.7]):
        with pytest.raises(ModelError, match="a score for each"):
            answering(answer, three)("a")


@pytest.mark.parametrize("answer", [[0.9, 0.9], [0, 0], {"con": 0.02, "pro": 0.02}])
def test_scores_that_are_no_distribution_are_warned_of_also_from_the_cache(answer, caplog):
    for _ in range(2):
        caplog.clear()
        answering(answer, replace(NAMED, cache_key="k"))(["a", "b"])
        assert ["--multi-label" in message for message in caplog.messages] == [True]
    caplog.clear()
    prediction = answering(answer, replace(NAMED, multi_label=True))("a")
    assert (len(prediction.probabilities), caplog.messages) == (2, [])


def test_the_best_few_of_many_labels_need_not_sum_to_one(caplog):
    answering({"a": 0.4, "b": 0.2}, ModelOptions().for_data("abcde"))("a")
    assert not caplog.messages


@pytest.mark.parametrize(
    ("answer", "scores"),
    [
        ({"pro", "con"}, {"con": 1, "pro": 1}),
        ([], {}),
        ("pro", {"pro": 1}),
        ([0, 1], {"con": 0, "pro": 1}),
        ({"pro": 0.1}, {"pro": 0.1}),
        ([{"label": "con", "score": 0.8}], {"con": 0.8}),
    ],
)
def test_multi_label_answers(answer, scores):
    assert answering(answer, replace(NAMED, multi_label=True))("a").probabilities == scores


def test_the_command_takes_the_advice_to_name_the_classes(tmp_path):
    (tmp_path / "m.py").write_text("def rows(texts): return [[0.9, 0.8] for text in texts]")
    command = ["attack", f"{tmp_path}/m.py:rows", str(REVIEWS), "-a", "url", "--multi-label"]
    refused = CliRunner().invoke(main, command)
    assert (refused.exit_code, "--classes" in refused.output) == (3, True)
    assert CliRunner().invoke(main, [*command, "--classes", "negative,positive"]).exit_code == 0


def test_the_best_of_two_labels_leaves_the_rest_to_the_other():
    two, best = ModelOptions().for_data(["ham", "spam"]), {"label": "spam", "score": 0.75}
    assert answering(best, two)("a").probabilities == {"spam": 0.75, "ham": 0.25}
    assert answering(best)("a").probabilities is None


def test_nonsense_is_asked_for_again_and_the_rest_is_not():
    rows = [{"text": "Good", "label": "pro"}, {"text": "Bad", "label": "con"}]
    answers, asked = {"Good": "pro", "Bad": "banana"}, []

    def model(texts):
        asked.extend(texts)
        return [answers.get(text, "pro") for text in texts]

    with pytest.raises(ModelError, match="banana") as caught:
        evaluate(model, rows, ["url"])
    answers["Bad"] = "con"
    key = re.search(r"--cache-key (\S+)", str(caught.value))[1]
    assert evaluate(model, rows, ["url"], cache_key=key).summary()["clean"]["accuracy"] == 100
    assert (asked.count("Good"), asked.count("Bad")) == (1, 2)


def test_a_function_that_fails_half_way_loses_no_answer():
    asked = []

    def flaky(texts):
        asked.append(texts)
        return ["pro"] * len(texts) if len(asked) != 2 else None

    with pytest.raises(ModelError, match="The 2 answers so far are kept") as caught:
        load_classifier(flaky, ModelOptions(batch_size=2))(list("abc"))
    key = re.search(r"--cache-key (\S+)", str(caught.value))[1]
    load_classifier(flaky, ModelOptions(cache_key=key))(list("abc"))
    assert asked == [["a", "b"], ["c"], ["c"]]


@pytest.mark.parametrize("thing", [42, dict, None])
def test_things_that_are_no_classifier(thing):
    with pytest.raises(InputError, match="class"):
        load_classifier(thing)


def test_a_file_travels_as_its_path_and_imports_nothing_heavy(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("predict = lambda texts: [len(text) for text in texts]")
    monkeypatch.chdir(tmp_path)
    script = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer)('abc').label)\n"
        "assert not {'torch', 'pandas', 'numpy', 'huggingface_hub'} & set(sys.modules)"
    )
    description = pickle.dumps(load_classifier("mine.py:predict"))
    output = subprocess.check_output([sys.executable, "-c", script], input=description, cwd="/")
    assert output.strip() == b"3"


def test_a_loaded_classifier_is_accepted_back_with_its_options():
    model = answering([0.1, 0.9], NAMED)
    assert load_classifier(model) is model
    uncached = load_classifier(model, ModelOptions(cache=False))
    assert (uncached("a").label, uncached.options.cache) == ("pro", False)


@pytest.mark.parametrize("inputs", [["a", None], ["a", ("b", "c", "d")], [3]])
def test_a_direct_call_checks_its_inputs(inputs):
    with pytest.raises(InputError, match="a text or a tuple of two"):
        answering("pro")(inputs)
