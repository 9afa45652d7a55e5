"""A program or script written for the release finds all that it names."""

import json
from pathlib import Path

import pytest
import release_interface

import robuststance
from robuststance.data import read_dataset

RELEASE = "9defce7"
FOLDER = Path(__file__).parent / RELEASE
INTERFACE = json.loads((FOLDER / "interface.json").read_text())
DEFAULTS = json.loads((FOLDER / "keywords.json").read_text())


@pytest.mark.parametrize("part", release_interface.PARTS, ids=lambda part: part.__name__)
def test_nothing_is_gone(part):
    assert sorted(set(INTERFACE[part.__name__]) - set(part())) == []


def test_a_star_import_gives_the_same_names():
    released = {name for name in INTERFACE["python_names"] if name.isidentifier()}
    assert released <= set(robuststance.__all__)


def call(function, *arguments, **changes):
    """Passes every keyword of the release, with the default that it had."""
    keywords = DEFAULTS[function.__name__]
    if "progress" in keywords:
        keywords = keywords | {"progress": lambda stage, done, total: None}
    return function(*arguments, **keywords | changes)


def test_the_keywords_for_attacking(released):
    model = call(robuststance.load_model, "mine.py:steady")
    assert model("A superb film.").label == "positive"
    assert len(call(read_dataset, "reviews.csv").examples) == 32

    shout = call(robuststance.attack, name="shout")(lambda text: text.upper())
    run = call(robuststance.evaluate, "mine.py:steady", "reviews.csv", [shout])
    rows = list(call(robuststance.perturb, "reviews.csv", [shout]))
    assert [row["variant"] for row in rows] == [row["variant"] for row in run.iter_rows()]
    assert all(row["variant"].isupper() for row in rows)

    scored = call(robuststance.score, "steady/rows.jsonl", name="again")
    assert scored.summary()["settings"]["model"] == "again"
    assert call(robuststance.check_gate, run, min_resilience=99).passed
    with pytest.raises(AssertionError):
        call(robuststance.assert_robust, "fragile", min_resilience=99)


def test_the_keywords_for_pairs():
    arguments = [
        {"debate": f"d{debate}", "text": f"Point {debate}.{number}", "stance": number % 2}
        for debate in range(10)
        for number in range(4)
    ]
    split = call(robuststance.make_pairs, arguments)
    assert [len(part.examples) for part in (split.train, split.dev, split.test)] == [48, 6, 6]


@pytest.mark.parametrize(
    ("name", "arguments"), [("train_stance", []), ("train_s3c", []), ("harden", ["trained"])]
)
def test_the_keywords_for_training(released, name, arguments):
    """The options are read before the data, so a missing file shows that all were accepted."""
    function = getattr(robuststance, name)
    with pytest.raises(robuststance.InputError, match=r"absent\.csv"):
        call(function, *arguments, "absent.csv", out="new")
    with pytest.raises(TypeError, match="unheard_of"):
        call(function, *arguments, "absent.csv", out="new", unheard_of=1)
