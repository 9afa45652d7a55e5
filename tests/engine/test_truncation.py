import pytest

from robuststance import evaluate
from robuststance.core import ModelInfo, Prediction

ROWS = [{"text": "You are a fool.", "label": "rude"}, {"text": "Good morning.", "label": "fine"}]


def label_of(text):
    return "rude" if "fool" in text else "fine"


class SaysWhatItRead:
    info = ModelInfo("short", ("rude", "fine"))

    def predict(self, inputs, mode="usual"):
        return [
            Prediction(label_of(text[:500]), None, (500,) if len(text) > 500 else None)
            for text in inputs
        ]


def reads_the_start(texts):
    return [label_of(text[:500]) for text in texts]


def reads_the_end(texts):
    return [label_of(text[-500:]) for text in texts]


def is_diluted(texts):
    shares = (text.count("fool") / len(text.split()) for text in texts)
    return [{"rude": 3 * share, "fine": 1 - 3 * share} for share in shares]


@pytest.mark.parametrize(
    ("model", "spec", "answer", "cause"),
    [
        (SaysWhatItRead(), "padding", "fine", "truncation"),
        (SaysWhatItRead(), "padding:where=after", "rude", None),
        (reads_the_start, "padding", "fine", "truncation"),
        (reads_the_end, "padding:where=after", "fine", "truncation"),
        (reads_the_end, "padding", "rude", None),
        (is_diluted, "padding", "fine", None),
    ],
)
def test_truncation_is_named_as_the_cause_only_where_it_is(model, spec, answer, cause):
    row = next(evaluate(model, ROWS, [spec]).iter_rows())
    assert (row["prediction"], row.get("cause"), row.get("truncated")) == (answer, cause, None)
