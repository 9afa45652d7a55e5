"""Several labels, marks for no label, and files without labels."""

import numpy as np
import pandas as pd
import pytest

from robuststance.core import InputError
from robuststance.data import read_dataset

SETS = [("bill",), ("bill", "post"), ("post",), (), ("login",), ("bill", "login")]
TEXTS = [f"Ticket number {n} of the day." for n in range(len(SETS))]
NAMES = ["bill", "post", "login"]
FLAGS = {name: [int(name in labels) for labels in SETS] for name in NAMES}


def column(*cells):
    return [{"text": f"Row number {n} of it.", "label": cell} for n, cell in enumerate(cells)]


def labels_of(*cells, **options):
    return [row.label for row in read_dataset(column(*cells), **options).examples]


FORMS = {
    "lists": {"label": list(map(list, SETS))},
    "tuples": {"label": SETS},
    "sets": {"labels": list(map(set, SETS))},
    "arrays": {"tags": list(map(np.array, SETS))},
    "a missing key": {"intents": [list(labels) or None for labels in SETS]},
    **{f"joined by {x!r}": {"label": list(map(x.join, SETS))} for x in ("#", "|", ";", ",", ", ")},
    "none": {"label": ["|".join(labels) or "None" for labels in SETS]},
    "objects": {"label": [{name: name in labels for name in NAMES} for labels in SETS]},
    "columns": FLAGS,
    "columns of floats": {name: np.array(bits, float) for name, bits in FLAGS.items()},
    "columns of booleans": {name: np.array(bits, bool) for name, bits in FLAGS.items()},
    "columns without zeros": {name: [bit or None for bit in bits] for name, bits in FLAGS.items()},
}


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_several_labels_are_a_sorted_tuple_in_every_form(write, rows, form, saved):
    frame = pd.DataFrame({"text": TEXTS, **FORMS[form]})
    source = write("a.csv", frame.to_csv()) if saved else frame
    assert rows(source) == list(zip(TEXTS, SETS, strict=True))
    dataset = read_dataset(source)
    assert dataset.multi_label and dataset.labels == {"bill": 3, "login": 2, "post": 2}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([["a"], ["B"], ["b"], ["b"]], ["a", "b", "b", "b"]),
        ([[0, 1], [1.0, 0.0]], ["1", "0"]),
        ([[0, 1, 1], [0, 0, 0]], [("1", "2"), ()]),
        (["[0. 1.]", "[1. 0.]"], ["1", "0"]),
        ([[0], [0, 1], [1]], [("0",), ("0", "1"), ("1",)]),
        (["3", "0,15", "15", "1,10"], [("3",), ("0", "15"), ("15",), ("1", "10")]),
        (["a|b", "b|c", "a|c"], [("a", "b"), ("b", "c"), ("a", "c")]),
        (["a#b", "c"], [("a", "b"), ("c",)]),
        (["Tier #1", "Other", "(1)"], ["Tier #1", "Other", "(1)"]),
        (["1,0", "0,0", "1"], ["1", "0", "1"]),
        (["C#", "C", "[other]"], ["C#", "C", "[other]"]),
        (["Arts, Books", "Sport"], ["Arts, Books", "Sport"]),
        (["FOOD#PRICE", "FOOD#TASTE", "WINE#PRICE"], ["FOOD#PRICE", "FOOD#TASTE", "WINE#PRICE"]),
    ],
)
def test_a_cell_is_cut_only_where_the_file_shows_several_labels(cells, expected):
    assert labels_of(*cells) == expected


def test_a_doubt_about_joined_cells_is_said_and_a_flag_settles_it(caplog):
    assert labels_of("a#b", "a#c") == ["a#b", "a#c"]
    assert "'a#b' is read as one class" in caplog.text
    assert labels_of("a#b", "c", "", multi_label=True) == [("a", "b"), ("c",), ()]
    assert labels_of("a, b", "a", keep_label="a, b") == ["a, b", "a"]


@pytest.mark.parametrize("bad", [[[0, 5, "ORG"]], {"a": {"b": 1}}, [0.2, 0.8]])
def test_spans_and_scores_are_no_labels(bad):
    with pytest.raises(InputError, match=r"row 2: the label"):
        labels_of(["a"], bad)


@pytest.mark.parametrize("stray", ["n/a", float("inf"), 2])
def test_a_stray_value_does_not_turn_positions_into_labels(stray):
    with pytest.raises(InputError, match=r"row 3: the label '0' is .* must be 0 or 1"):
        labels_of([0, 1], [1, 0], [stray, 1])
    assert labels_of([0, 1], [1, 0], [None, 0]) == ["1", "0"]


def test_two_columns_of_zeros_and_ones_have_two_readings(rows):
    frame = pd.DataFrame({"text": TEXTS, **FLAGS})
    two = frame.drop(columns="login")
    with pytest.raises(InputError, match=r"--label bill .*--multi-label"):
        rows(two)
    assert rows(two, multi_label=True) == rows(frame, label="bill,post")
    assert [label for _, label in rows(two, label="post")] == list("011000")
    with pytest.raises(InputError, match="--label rater1"):
        rows(frame.set_axis(["text", "rater1", "rater2", "rater3"], axis=1))


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ("yes no - ?", "yes no"),
        ("0 1 2 -1", "0 1 2"),
        ("cat dog -1.0", "cat dog"),
        ("0 0 0 1 1 1 -1", "0 0 0 1 1 1"),
        ("1 1 1 1 -1", "1 1 1 1 -1"),
        ("-1 0 1", "-1 0 1"),
        ("-2 -1 0 1 2", "-2 -1 0 1 2"),
        ("+ -", "+ -"),
    ],
)
def test_a_mark_for_no_label_is_left_out_and_a_class_is_not(cells, kept, caplog):
    assert labels_of(*cells.split()) == kept.split()
    assert ("--keep-label" in caplog.text) == (cells != kept)


def test_flags_keep_a_mark_and_drop_a_class():
    assert labels_of(0, 1, 2, -1, keep_label="-1") == ["0", "1", "2", "-1"]
    dataset = read_dataset(column("pro", "None", "con", "none"), drop_label="NONE")
    assert (dataset.labels, dataset.dropped_labels) == ({"con": 1, "pro": 1}, ("None",))
    assert [row.id for row in dataset.skipped] == [1, 3]
    assert labels_of(["a", "b"], ["a", "c"], drop_label=["b"]) == [("a", "c")]
    with pytest.raises(InputError, match="leaves no row"):
        labels_of("a", drop_label="a")


@pytest.mark.parametrize("cell", [-1, None, [], "-"])
def test_hidden_labels_stop_an_attack_and_not_perturb(cell):
    with pytest.raises(InputError, match=r"hidden.*--no-labels"):
        labels_of(cell, cell, labelled=None)
    assert (
        labels_of(cell, cell, labelled=False) == labels_of(cell, cell, no_labels=True) == [""] * 2
    )


@pytest.mark.parametrize(
    "other",
    [
        {},
        {"id": range(6), "sent": [f"2024-03-0{n} 10:00" for n in range(1, 7)]},
        {"session": [f"9f{n}c-77" for n in range(6)], "user": ["ann", "bob"] * 3},
        {"at": ["2024-03-01T10:00:00Z", "2024-03-02T11:00:00Z"] * 3, "ts": [1700000000] * 6},
        {"claim": ["Tea is good", "Milk is bad"] * 3},
    ],
)
def test_texts_with_nothing_like_a_label_are_unlabelled(other):
    dataset = read_dataset(pd.DataFrame({"text": TEXTS, **other}), labelled=None)
    assert not dataset.labelled and {row.label for row in dataset.examples} == {""}


@pytest.mark.parametrize(
    "other",
    [
        {
            "Absicht": ["Karte weg", "Neue Pin", "Kredit", "Umzug", "Zinsen", "Gruss"],
            "id": range(6),
        },
        {"topic": ["sport", "news"] * 3},
        {"target": ["Sport", "News"] * 3},
        {"class_id": [3, 4] * 3},
        {"stars": [0.5, 1.5, 2.5, 3.5, 4.5, 5]},
    ],
)
def test_a_column_that_may_be_labels_never_slips_into_a_run_without_them(other):
    frame, name = pd.DataFrame({"text": TEXTS, **other}), next(iter(other))
    with pytest.raises(InputError, match=f"--label {name}, or --no-labels"):
        read_dataset(frame, labelled=None)
    assert read_dataset(frame, labelled=None, label=name).labelled
    assert not read_dataset(frame, labelled=None, no_labels=True).labelled
    assert not read_dataset(frame, labelled=None, keep=[name]).labelled


def test_a_file_without_a_header_and_the_label_first_reads_alike_for_all_commands(write, rows):
    expected = list(zip(TEXTS, ["Sport", "Arts"] * 3, strict=True))
    assert rows(write("a.csv", "".join(f"{y};{x}\n" for x, y in expected))) == expected
