from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_support import full_run
from run_support import line

from robuststance.core import Edit, Example, apply_edits
from robuststance.criterion import Criterion
from robuststance.reports.content import edits as edit_counts
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.edits import EditCounts
from robuststance.reports.content.examples import ExampleSample
from robuststance.reports.highlight import excerpt, word_edits
from robuststance.reports.safe import plain

outcome = Criterion().outcome


def count_edits(rows):
    counts = EditCounts()
    for each in rows:
        counts.add(each, broke=outcome(each) == "broken")
    return counts


def row(text, *edits, prediction="con", second=None, side="text"):
    records = [{"side": side, "start": a, "end": b, "old": "", "new": new} for a, b, new in edits]
    fields = {"edits": records, "prediction": prediction}
    return line(Example(0, text, "pro", second=second), "pro", "typo", "keep", 0, fields)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Jb\x9b", "a<U+001B>[2Jb<U+009B>"),
        ("\u202eabc\u2066", "<U+202E>abc<U+2066>"),
        ("a\u200bb\u200dc\ufe0f\u3164\u00ad", "a<U+200B>b<U+200D>c<U+FE0F><U+3164><U+00AD>"),
        ("a\r\n\tb\u2028\xa0", r"a\r\n\tb<U+2028><U+00A0>"),
        ("\ud800\U000e0041", "<U+D800><U+E0041>"),
        ("naïve 宽 مرحبا ❤️ 👩🏽‍💻", "naïve 宽 مرحبا ❤️ 👩🏽‍💻"),
    ],
)
def test_only_what_could_act_or_hide_is_spelled_out(text, shown):
    assert plain(text) == shown


def test_a_changed_letter_shows_as_its_word():
    assert excerpt(row("a great film", (4, 5, "w")), 60).texts == [
        [("same", "a "), ("old", "great"), ("new", "grwat"), ("same", " film")]
    ]


def test_an_added_phrase_leaves_its_neighbour_alone():
    assert excerpt(row("Good", (0, 0, "Well, ")), 60).texts == [
        [("new", "Well, "), ("same", "Good")]
    ]


def test_an_invisible_edit_shows_on_its_side_of_a_pair():
    assert excerpt(row("one", (1, 1, "\u200b"), second="two", side="second"), 60).texts == [
        [("same", "one")],
        [("old", "two"), ("new", "t<U+200B>wo")],
    ]


def test_an_edit_deep_in_a_long_text_is_kept():
    text = "word " * 100_000
    [pieces] = excerpt(row(text, (250_000, 250_004, "wrod")), 60).texts
    assert ("new", "wrod") in pieces
    assert sum(len(piece.text) for piece in pieces) < 140


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.text("ab ,", max_size=12), st.data())
def test_widened_edits_make_the_same_variant(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=6, max_size=6)))
    edits = [(*cuts[i : i + 2], data.draw(st.text("xy ", max_size=2))) for i in (0, 2, 4)]
    variant = apply_edits(text, [Edit(*edit) for edit in edits])
    assert apply_edits(text, word_edits(row(text, *edits), "text")) == variant


def test_outcomes_agree_with_the_run_s_figures():
    run = full_run()
    counts = Counter((found["attack"], outcome(found)) for found in run.iter_rows())
    attacks = run.summary()["attacks"]
    assert counts["swap:words=2", "broken"] == attacks["swap:words=2"]["broken"] == 40
    assert counts["negation", "followed"] / 1.8 == attacks["negation"]["sensitivity"]
    assert [counts["search", key] for key in ("broken", "held", "already-wrong")] == [90, 90, 20]


def test_the_worst_examples_come_from_different_attacks():
    run = full_run()
    found = Breaks(run).worst_examples()
    assert [example.attack for example in found] == ["search", "swap:words=2", "swap:words=1"]
    assert len({example.id for example in found}) == 3


def test_a_sample_is_seeded_reaches_the_end_and_keeps_rare_outcomes():
    def ids(seed):
        sample = ExampleSample(size=50, attacks=1, seed=seed, context=60)
        for position in range(5_000):
            found = row("a", prediction="con" if position == 777 else "pro") | {"id": position}
            sample.add(found, outcome(found))
        assert sample.totals == {"held": 4_999, "broken": 1}
        return [example.id for example in sample.examples()]

    drawn = ids(1)
    assert drawn == ids(1) != ids(2)
    assert len(drawn) == 50
    assert 777 in drawn
    assert 15 < sum(position >= 2_500 for position in drawn) < 35


def test_typos_count_by_their_word_and_templates_by_their_text():
    rows = [
        row("a great film", (4, 5, "w")),
        row("Great fun", (1, 3, "er")),
        row("so great", (5, 6, "r"), prediction="pro"),
        *(row(text, (0, 0, "Well, "), (0, 1, text[0].lower())) for text in ("Aa b", "Cc", "Dd")),
    ]
    found = [(e.old, e.new, e.broken, e.tried) for e in count_edits(rows).most_common()]
    assert found == [("", ["Well, "], 3, 3), ("great", ["grwat", "Gerat"], 2, 3)]


def test_rare_edits_are_forgotten_before_common_ones(monkeypatch):
    monkeypatch.setattr(edit_counts, "_MOST_TRACKED", 10)
    words = [f"rare{i}" if i % 3 else "common" for i in range(90)]
    counted = count_edits(row(word, (0, 1, "x")) for word in words)
    assert not counted.exact
    assert (counted.most_common()[0].old, counted.most_common()[0].broken) == ("common", 30)
