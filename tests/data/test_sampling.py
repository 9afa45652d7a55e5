from collections import Counter

import pandas as pd
import pytest

from robuststance import evaluate
from robuststance.core import InputError
from robuststance.data import read_dataset
from robuststance.data.sampling import stratified_order

SIZES = {"a": 600, "b": 300, "c": 98, "d": 1, "e": 1}
ROWS = [{"text": f"{x} number {n}", "label": x} for x, size in SIZES.items() for n in range(size)]


def texts(rows, **options):
    return {row.text for row in read_dataset(rows, **options).examples}


def test_a_sample_follows_the_labels_and_has_each(caplog):
    dataset = read_dataset(ROWS, sample=100)
    assert dataset.labels == {"a": 58, "b": 30, "c": 10, "d": 1, "e": 1}
    ids = [row.id for row in dataset.examples]
    assert ids == sorted(ids) and all(ROWS[row.id]["text"] == row.text for row in dataset.examples)
    assert read_dataset(ROWS, sample=5).labels == dict.fromkeys(SIZES, 1)
    assert not caplog.text
    assert len(read_dataset(ROWS, sample=5000).examples) == 1000
    assert read_dataset(read_dataset(ROWS), sample=100).examples == dataset.examples


def test_a_sample_depends_on_the_seed_and_not_on_the_order():
    drawn = texts(ROWS, sample=100)
    assert texts(ROWS[::-1], sample=100) == drawn
    assert len(texts(ROWS, sample=100, seed=1) & drawn) < 30
    grown = [{"text": f"new {n}", "label": "a"} for n in range(30)] + ROWS
    assert len(texts(grown, sample=100) & drawn) > 85


def test_copies_of_a_text_are_drawn_in_proportion():
    rows = [{"text": "hello" if n % 2 else f"text {n}"} for n in range(1000)]
    for seed in range(3):
        drawn = read_dataset(rows, sample=100, seed=seed, labelled=None).examples
        assert 35 < sum(row.text == "hello" for row in drawn) < 65


def test_a_sample_of_multi_label_rows_has_each_label():
    sets = [["a"]] * 80 + [["a", "b"]] * 10 + [["a", "c"], ["b", "d"], ["d", "e"], ["c"]] + [[]] * 6
    rows = [{"text": f"text {n}", "label": labels} for n, labels in enumerate(sets)]
    for seed in range(5):
        dataset = read_dataset(rows, sample=6, seed=seed)
        assert (len(dataset.examples), list(dataset.labels)) == (6, list("abcde"))


def test_a_limit_that_leaves_classes_out_warns_and_keeps_them_known(caplog):
    dataset = read_dataset(ROWS, limit=650)
    assert (dataset.labels, dataset.other_labels) == ({"a": 600, "b": 50}, ("c", "d", "e"))
    assert "--limit 650 tests only 2 of the 5 labels" in caplog.text and "--sample" in caplog.text
    assert read_dataset(ROWS, limit=900, sample=30).labels == {"a": 20, "b": 10}


def test_an_answer_that_is_a_class_beyond_the_limit_is_scored_as_wrong():
    summary = evaluate(lambda texts: ["c"] * len(texts), ROWS, "swap", limit=4).summary()
    assert summary["clean"]["accuracy"] == 0
    assert "The rows tested lack 4 of the file's labels." in summary["warnings"]


@pytest.mark.parametrize(
    ("index", "columns"),
    [
        (pd.Index(range(2000, 1000, -1)), ["index"]),
        (pd.date_range("2024-01-01", periods=1000, name="day"), ["day"]),
        (pd.Index([f"t{n}" for n in range(1000)], name="id"), ["index"]),
        (pd.MultiIndex.from_product([range(10), range(100)], names=["k", None]), ["k", "index_1"]),
    ],
)
def test_a_runs_rows_join_back_to_the_frame_by_its_index(index, columns):
    frame = pd.DataFrame([{"text": "", "label": "a"}, *ROWS[1:]], index=index)
    rows = evaluate(lambda texts: ["a"] * len(texts), frame, ["swap", "drop"], sample=8).rows
    joined = rows.join(frame["text"].rename("text_given").rename_axis(columns), on=columns)
    assert len(joined) == 16 and list(joined["text"]) == list(joined["text_given"])


def test_a_broken_row_beyond_the_limit_does_no_harm(write):
    path = write("a.csv", "text,label\n" + "one,a\ntwo,b\n" * 600 + "three, and more,a\n")
    assert texts(path, limit=2) == {"one", "two"}
    with pytest.raises(InputError, match="line 1202"):
        read_dataset(path, sample=2)


def test_every_prefix_of_the_stratified_order_is_in_proportion():
    examples = read_dataset(ROWS).examples
    order = stratified_order(examples, 0)
    assert sorted(row.id for row in order) == list(range(1000))
    assert order != stratified_order(examples, 1)
    for size in (10, 57, 400):
        counts = Counter(row.label for row in order[:size])
        assert all(abs(counts[x] - size * SIZES[x] / 1000) < 2 for x in SIZES)
