import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robuststance.core import NO_ANSWER, InputError
from robuststance.criterion import Criterion, parse_thresholds

LABELS = "a", "b", "c"
CRITERIA = [
    Criterion(),
    Criterion(positive=("a",)),
    Criterion(thresholds={"a": 0.2}),
    Criterion(thresholds={"a": 0.2, "b": 0.7}, positive=("a", "b")),
    Criterion(threshold=0.6),
    Criterion(threshold=0.6, positive=("b",)),
    Criterion(threshold=0.5, otherwise="none"),
    Criterion(multi_label=True, threshold=0.5, thresholds={"c": 0.1}),
    Criterion(multi_label=True, threshold=0.5, positive=("a", "c")),
]
# Distinct, and never on a threshold, so that no margin is 0.
scores = st.lists(st.integers(0, 99), min_size=3, max_size=3, unique=True).map(
    lambda drawn: {label: (n + 0.5) / 100 for label, n in zip(LABELS, drawn, strict=True)}
)


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        (Criterion(), "b"),
        (Criterion(thresholds={"a": 0.3}), "a"),
        (Criterion(thresholds={"b": 0.6}), "a"),
        (Criterion(threshold=0.6), NO_ANSWER),
        (Criterion(threshold=0.6, otherwise="none"), "none"),
        (Criterion(multi_label=True, threshold=0.3), ("a", "b")),
        (Criterion(multi_label=True, threshold=0.9, thresholds={"c": 0.1}), ("c",)),
    ],
)
def test_a_label_is_given_at_or_above_its_threshold(criterion, expected):
    assert criterion.answer("b", {"b": 0.5, "a": 0.3, "c": 0.2}) == expected


@pytest.mark.parametrize("criterion", CRITERIA)
@settings(max_examples=60, derandomize=True, deadline=None)
@given(before=scores, after=scores)
def test_the_margin_is_below_0_just_where_the_model_is_fooled(criterion, before, after):
    was, now = (criterion.answer(max(s, key=s.get), s) for s in (before, after))
    assert (criterion.margin(was, after) < 0) == criterion.is_fooled(was, now)


@pytest.mark.parametrize("text", ["2", "-0.1", "nan", "high", "a=0.1,a=0.2", "a=", ""])
def test_a_threshold_that_is_no_score_is_refused(text):
    with pytest.raises(InputError, match="from 0 to 1"):
        parse_thresholds(text)
