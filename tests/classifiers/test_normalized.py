import pickle

import pytest
from servers import serving
from subjects import keyword_odds
from support import REVIEWS

from robuststance import InputError, compare, evaluate, load_model
from robuststance.core import ModelInfo, Prediction


def test_compare_shows_what_the_defence_buys():
    plain, defended = (
        evaluate(keyword_odds, REVIEWS, ["leet", "styled"], limit=60, normalize=normalize)
        for normalize in (False, True)
    )
    rates = [run.summary()["resilience"]["flip_rate"] for run in (plain, defended)]
    assert rates[0] > 0.1 > 5 * rates[1]
    assert "keyword_odds + normalize" in str(compare([plain, defended]).summary())
    assert "normalize" not in str([plain.spec.model, plain.spec.model_settings])
    assert "'normalize': {'version': 1, 'language': 'en'}" in str(defended.summary()["settings"])


def test_a_loaded_model_keeps_its_defence_once_and_pickles_with_it():
    defended = load_model(keyword_odds, normalize=True)
    for model in (defended, load_model(defended), load_model(defended, normalize=True)):
        copy = pickle.loads(pickle.dumps(model))
        assert copy("a sup3rb film").label == "positive"
        assert copy.info.name == "keyword_odds + normalize"
    assert load_model(keyword_odds)("a sup3rb film").label == "negative"
    assert load_model(keyword_odds, normalize=True, name="guarded").info.name == "guarded"


class ReadsTwoWords:
    info = ModelInfo("short", ("a", "b"), fingerprint="f1")

    def predict(self, inputs, mode="usual"):
        self.asked = inputs
        return [Prediction("a", None, (len(" ".join(text.split()[:2])),)) for text in inputs]


def test_the_model_is_asked_once_for_each_plain_text_and_has_another_fingerprint():
    defended = load_model(inner := ReadsTwoWords(), normalize=True)
    texts = ["s t u p i d film indeed", "stup1d film indeed"]
    read = [text[: one.read[0]] for text, one in zip(texts, defended(texts), strict=True)]
    assert read == ["s t u p i d film", "stup1d film"]
    assert inner.asked == ["stupid film indeed"]
    assert defended.info.fingerprint not in (None, "f1")


def test_the_defence_is_added_to_a_given_name_and_keeps_the_request_count():
    with serving(lambda body: ["ok"] * len(body["inputs"])) as server:
        model = load_model(server.url, name="router", max_requests=1)
        model("a film")
        defended = load_model(model, normalize=True)
        assert defended.info.name == "router + normalize"
        with pytest.raises(InputError, match="needs 1 more requests, after the 1 already sent"):
            defended.announce({"usual": ["a sup3rb film"] * 40 + ["a superb film"]})
