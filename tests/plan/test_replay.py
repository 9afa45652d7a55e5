import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from subjects import keyword_odds, keywords
from support import REVIEWS

from robuststance import InputError, check_gate, evaluate, perturb, score
from robuststance.core import Dataset, Edit, Example, apply_edits
from robuststance.plan.replay import replay
from robuststance.results.variant_files import Line, write_variants

DATA = [
    {"text": "A warm film.", "label": "positive"},
    {"text": "A dull film.", "label": "negative"},
]


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def figures(run):
    summary = run.summary()
    return [summary[part] for part in ("clean", "attacks", "resilience", "intervals")]


@pytest.mark.parametrize("suite", ["paper", "default"])
def test_a_replay_equals_the_run_that_it_was_saved_from(tmp_path, suite):
    write_variants(tmp_path / "v.jsonl", perturb(REVIEWS, suite=suite))
    direct = evaluate(keywords, REVIEWS, suite=suite)
    replayed = evaluate(keywords, REVIEWS, variants=tmp_path / "v.jsonl")
    assert list(replayed.iter_rows()) == list(direct.iter_rows())
    assert figures(replayed) == figures(direct)


def test_a_foreign_file_needs_three_fields_and_may_skip_rows(tmp_path):
    lines = [{"id": 0, "attack": "mine", "variant": text} for text in ("A wram film.", "Warm!")]
    rows = evaluate(keywords, DATA, variants=write(tmp_path / "v.jsonl", lines)).iter_rows()
    assert [(row["id"], row["draw"], row["status"], row["prediction"]) for row in rows] == [
        (0, 0, "valid", "negative"),
        (0, 1, "valid", "positive"),
        (1, 0, "not_applicable", None),
        (1, 1, "not_applicable", None),
    ]


def test_a_foreign_table_can_flip_the_label(tmp_path):
    (tmp_path / "v.csv").write_text("id,attack,variant,expected\n1,mine,A warm film.,POSITIVE\n")
    summary = evaluate(keywords, DATA, variants=tmp_path / "v.csv").summary()
    assert summary["attacks"]["mine"]["kind"] == "flip"
    assert summary["resilience"]["sensitivity"] == 100


def test_an_unchanged_text_is_no_passed_test(tmp_path):
    file = write(tmp_path / "v.jsonl", [{"id": 0, "attack": "mine", "variant": "A warm film."}])
    assert evaluate(keywords, DATA, variants=file).summary()["resilience"]["relative"] is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": 2}, "no row with id 2"),
        ({"id": 0.5}, "whole number"),
        ({"attack": None}, "needs 'id', 'attack' and 'variant'"),
        ({"variant": 3}, "string or null"),
        ({"text": "Another film."}, "not that of data row 1"),
        ({"status": "fine"}, "'status' must be"),
        ({"expected": "neutral"}, "labels are"),
        ({"expected": "positive"}, "keeps the label on some lines"),
        ({"id": 0, "draw": 0}, "Number the draws"),
        ({"format": 2}, "newer robuststance"),
        ({"variant_second": "x"}, "no pairs"),
    ],
)
def test_a_bad_line_is_named(tmp_path, change, message):
    good = {"id": 0, "attack": "mine", "variant": "x"}
    file = write(tmp_path / "v.jsonl", [good, good | {"id": 1} | change])
    with pytest.raises(InputError, match=f"v.jsonl, line 2: .*{message}"):
        evaluate(keywords, DATA, variants=file)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("ab c.é\n", min_size=1), st.text("ab c.é\n"))
def test_edits_worked_out_for_a_foreign_variant_reproduce_it(text, variant):
    line = Line("here", {"id": 0, "attack": "mine", "variant": variant})
    (row,) = replay([line], Dataset("data", [Example(0, text, "a")]), {}).rows[0]
    edits = [Edit(edit["start"], edit["end"], edit["new"]) for edit in row["edits"]]
    assert apply_edits(text, edits) == variant


def test_a_baseline_is_replayed_whatever_the_attacks_are_now(tmp_path):
    baseline = evaluate(keyword_odds, REVIEWS, ["swap:words=1/2", "search:queries=20"], seed=5)
    baseline.save(tmp_path)
    run = evaluate(keyword_odds, REVIEWS, ["tautology"], baseline=tmp_path)
    assert list(run.iter_rows()) == list(baseline.iter_rows())
    assert run.summary()["settings"] == baseline.summary()["settings"]
    assert check_gate(run, baseline=tmp_path).passed
    with pytest.raises(InputError, match="baseline was made on"):
        evaluate(keywords, DATA, baseline=tmp_path)


def answers(rows):
    clean = {row["id"]: keywords([row["text"]])[0] for row in rows}
    return [{"id": id, "attack": "clean", "prediction": label} for id, label in clean.items()] + [
        {"id": row["id"], "attack": row["attack"], "prediction": keywords([row["variant"]])[0]}
        for row in rows
        if row["variant"]
    ]


def test_predictions_made_elsewhere_give_an_ordinary_run(tmp_path):
    rows = list(perturb(REVIEWS))
    run = score(write(tmp_path / "v.jsonl", rows), write(tmp_path / "p.jsonl", answers(rows)[::-1]))
    direct = evaluate(keywords, REVIEWS)
    assert list(run.iter_rows()) == list(direct.iter_rows())
    assert figures(run) == figures(direct)
    assert run.summary()["fingerprints"]["data"] == direct.summary()["fingerprints"]["data"]
    assert figures(score(write(tmp_path / "both.jsonl", direct.iter_rows()))) == figures(direct)


def test_field_names_are_read_in_any_case(tmp_path):
    rows = list(perturb(REVIEWS, ["negation"]))
    shouted = [{key.upper(): value for key, value in row.items()} for row in rows]
    table = "".join(f"{a['id']},{a['attack']},{a['prediction']}\n" for a in answers(rows))
    (tmp_path / "p.csv").write_text(f"ID,Attack,Prediction\n{table}")
    run = score(write(tmp_path / "v.jsonl", shouted), tmp_path / "p.csv")
    assert figures(run) == figures(evaluate(keywords, REVIEWS, ["negation"]))


def test_missing_extra_and_repeated_predictions_are_named(tmp_path):
    rows = list(perturb(DATA, ["tautology"]))
    given = answers(rows)
    faulty = [*given[:-1], given[0], given[0] | {"id": 9}]
    with pytest.raises(InputError) as error:
        score(write(tmp_path / "v.jsonl", rows), write(tmp_path / "p.jsonl", faulty))
    for named in "1 missing: id 1, tautology", "1 extra: id 9, clean", "1 repeated: id 0, clean":
        assert named in str(error.value)
