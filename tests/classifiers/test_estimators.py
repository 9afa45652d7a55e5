"""scikit-learn's estimators: in memory, and as skops, joblib and ONNX files."""

import joblib
import numpy as np
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from robuststance import InputError, evaluate, load_model

TEXTS = ["late parcel", "lost parcel", "wrong fee", "high fee", "new password", "old password"]
TOPICS = ["post", "post", "money", "money", "login", "login"]
SETS = np.array([[1, 0], [1, 1], [0, 1], [0, 1], [0, 0], [0, 0]])


def fitted(last, labels=TOPICS, **settings):
    return make_pipeline(TfidfVectorizer(**settings), last).fit(TEXTS, labels)


def rows(predictions):
    return np.array([list(prediction.probabilities.values()) for prediction in predictions])


def test_the_label_is_the_estimators_and_the_scores_its_probabilities():
    estimator = fitted(LogisticRegression(), [1, 1, 1, 0, 0, 0])
    for source in (estimator, estimator.predict_proba):
        predictions = load_model(source)(TEXTS)
        assert [p.label for p in predictions] == list(map(str, estimator.predict(TEXTS)))
        assert (rows(predictions) == estimator.predict_proba(TEXTS)).all()
    assert load_model(estimator, labels=["no", "yes"])(TEXTS[0]).label == "yes"
    with pytest.raises(InputError, match="orders its classes"):
        load_model(estimator, labels=("1", "0"))


@pytest.mark.parametrize("labels", [TOPICS, ["a", "a", "a", "b", "b", "b"]])
def test_margins_become_scores_in_their_order(labels):
    predictions = load_model(fitted(LinearSVC(), labels))(TEXTS)
    assert [p.label for p in predictions] == labels
    assert [max(p.probabilities, key=p.probabilities.get) for p in predictions] == labels
    assert rows(predictions).sum(axis=1) == pytest.approx(1)


def test_margins_between_pairs_of_classes_are_no_scores():
    prediction = load_model(fitted(SVC(decision_function_shape="ovo")))(TEXTS[0])
    assert (prediction.label, prediction.probabilities) == ("post", None)


def test_an_object_with_one_method_is_enough():
    class Decides:
        def predict(self, texts):
            return ["post"] * len(texts)

    class Scores:
        classes_ = ("short", "long")

        def decision_function(self, texts):
            return [len(text) - 3 for text in texts]

    assert load_model(Decides())("a").label == "post"
    assert [p.label for p in load_model(Scores())(["a", "abcdef"])] == ["short", "long"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "last",
    [
        OneVsRestClassifier(LogisticRegression(C=100)),
        OneVsRestClassifier(LinearSVC()),
        MultiOutputClassifier(LogisticRegression(C=100)),
        MultiOutputClassifier(LinearSVC()),
        RandomForestClassifier(5, random_state=0),
        MLPClassifier(8, solver="lbfgs", random_state=0),
    ],
    ids=repr,
)
def test_multi_label_estimators_are_recognised(last):
    estimator = fitted(last, SETS)
    model = load_model(estimator, labels=["post", "money"])
    assert model.info.multi_label
    assert ((rows(model(TEXTS)) >= 0.5) == estimator.predict(TEXTS)).all()


def test_the_advice_for_numbered_outputs_works():
    model = fitted(
        OneVsRestClassifier(LinearSVC()), np.eye(2, dtype=int)[np.arange(len(TEXTS)) % 2]
    )
    data = [{"text": text, "labels": [["even"], ["odd"]][n % 2]} for n, text in enumerate(TEXTS)]
    with pytest.raises(InputError, match="in its order with --classes"):
        evaluate(model, data, "swap", multi_label=True)
    run = evaluate(model, data, "swap", multi_label=True, labels=["even", "odd"])
    assert run.summary()["clean"]["score"] == 100


def test_the_advice_for_two_classes_and_a_multi_label_model_works():
    def model(texts):
        return [[float(TEXTS[0][:3] in text), 0.0] for text in texts]

    loaded = load_model(model, labels=["rude", "threat"], multi_label=True)
    data = [{"text": text, "label": int(TEXTS[0][:3] in text)} for text in TEXTS]
    with pytest.raises(InputError, match="as in --labels 1=rude"):
        evaluate(loaded, data, "swap")
    assert evaluate(loaded, data, "swap", labels="1=rude").summary()["clean"]["score"] == 100


def test_a_pickle_is_opened_only_with_trust(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    joblib.dump(Trap(), tmp_path / "trap.joblib")
    with pytest.raises(InputError, match="--trust-remote-code"):
        load_model(tmp_path / "trap.joblib")
    assert not (tmp_path / "ran").exists()
    joblib.dump(fitted(LinearSVC()), tmp_path / "model.joblib")
    model = load_model(tmp_path / "model.joblib", trust_remote_code=True)
    assert [p.label for p in model(TEXTS)] == TOPICS


def test_a_skops_file_needs_trust_only_for_unknown_code(tmp_path):
    from textwrap import dedent

    skops.io.dump(fitted(LogisticRegression()), tmp_path / "plain.skops")
    assert [p.label for p in load_model(tmp_path / "plain.skops")(TEXTS)] == TOPICS
    skops.io.dump(fitted(LogisticRegression(), preprocessor=dedent), tmp_path / "own.skops")
    with pytest.raises(InputError, match=r"textwrap\.dedent.*--trust-remote-code"):
        load_model(tmp_path / "own.skops")
    assert load_model(tmp_path / "own.skops", trust_remote_code=True)(TEXTS[0]).label == "post"


def test_files_that_hold_no_classifier(tmp_path):
    joblib.dump({"vectorizer": CountVectorizer()}, tmp_path / "parts.joblib")
    skops.io.dump(LogisticRegression().fit(SETS, TOPICS), tmp_path / "half.skops")
    for name in ("cut.skops", "cut.onnx"):
        (tmp_path / name).write_text("PK")
    reasons = {
        "parts.joblib": "holds a dict",
        "half.skops": "takes 2 numbers, not texts",
        "cut.skops": "cannot be loaded",
        "cut.onnx": "cannot be loaded",
        "absent.skops": "no such file",
        "absent.onnx": "no such file",
    }
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            load_model(tmp_path / name, trust_remote_code=True)


@pytest.mark.parametrize(
    ("last", "labels", "settings", "shape"),
    [
        (LogisticRegression(), TOPICS, {}, [None, 1]),
        (LogisticRegression(), [2, 2, 10, 10, 1, 1], {"zipmap": False}, [None]),
        (MultinomialNB(), TOPICS, {"zipmap": False}, [None, 1]),
        (LinearSVC(), TOPICS, {}, [1, 1]),
        (LinearSVC(), ["a", "a", "a", "b", "b", "b"], {}, [None, 1]),
    ],
)
def test_a_pipeline_converted_to_onnx_gives_its_own_answers(
    tmp_path, last, labels, settings, shape
):
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import StringTensorType

    # Lowering the case would need an English locale on the machine.
    estimator = fitted(last, labels, lowercase=False)
    types = [("text", StringTensorType(shape))]
    graph = to_onnx(estimator, initial_types=types, options={id(last): settings})
    (tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    found, expected = load_model(tmp_path)(TEXTS), load_model(estimator)(TEXTS)
    assert [p.label for p in found] == [p.label for p in expected]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-4)
