import pickle
import subprocess
import sys

import numpy as np
import pytest

from robuststance.classifiers import ModelOptions, load_classifier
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
        (float("nan"), "no label"),
        (0.7, r"\[1 - p, p\]"),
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


@pytest.mark.parametrize("error", [KeyError("boom"), SystemExit("boom")])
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


def test_estimators():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def fitted(last):
        return make_pipeline(CountVectorizer(), last).fit(["good", "bad"], [1, 0])

    estimator = fitted(LogisticRegression())
    for source in (estimator, estimator.predict_proba):
        prediction = load_classifier(source)("good")
        assert prediction.label == "1"
        assert prediction.probabilities["1"] == estimator.predict_proba(["good"])[0, 1]
    assert load_classifier(fitted(LinearSVC()), NAMED)("bad") == Prediction("con")
    with pytest.raises(InputError, match="orders its classes"):
        load_classifier(estimator, ModelOptions(labels=("1", "0")))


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
