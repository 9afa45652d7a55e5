"""The whole of a long text is tested, with as many edits as its length asks for."""

import json
from random import Random

import pytest
from attack_support import attack_of, long_text, objection, variant_of

from robuststance import evaluate, perturb
from robuststance.core import Edit, Example, Scope, Variant
from robuststance.text.passage import passage
from robuststance.text.words import stretches

DOCUMENT_ATTACKS = {"paragraph", "signature", "quoted", "line-breaks"}
LETTER = (
    "I ordered the shelves in March and they came in two boxes, a week apart from each other.\n\n"
    "What was in them:\n- four boards\n- a bag of screws\n\n"
    "The second box had a note that pointed to https://example.com/parts for the rest of the "
    "parts, and I have read that page twice without finding the brackets that the drawing shows.\n"
    "> All parts are included.\n"
    "I can wait until the end of the month."
)


def rows_of(texts, attacks=None, **options):
    return list(perturb([{"text": text} for text in texts], attacks, **{"task": "other"} | options))


@pytest.mark.parametrize(
    ("spec", "usual"), [("spelling", 2), ("swap", 1), ("drop", 1), ("ocr", 1), ("repeat", 1)]
)
def test_the_number_of_edits_follows_the_length(spec, usual):
    for length in [*Random(spec).sample(range(31, 900), 6), 12, 30]:
        text = long_text(length, length)
        expected = usual if length <= 30 else round(usual * length / 25)
        assert len(variant_of(attack_of(spec), text).edits) == expected
        assert len(variant_of(attack_of(f"{spec}:words={usual}"), text).edits) == usual
        assert len(variant_of(attack_of(spec), text, scope=Scope(fixed_counts=True)).edits) == usual


@pytest.mark.parametrize("spec", ["spelling", "double", "synonym", "paraphrase", "leet"])
def test_valid_edits_fall_in_every_quarter_of_a_long_text(spec):
    for row in rows_of([long_text(1500, seed) for seed in range(4)], [spec]):
        assert row["status"] == "valid"
        assert {4 * edit["start"] // len(row["text"]) for edit in row["edits"]} == {0, 1, 2, 3}


def test_a_disguise_is_as_likely_at_any_place():
    for place in 2, 84, 799:
        words = [long_text(800, seed).split() for seed in range(40)]
        texts = [" ".join([*one[:place], "idiot", *one[place + 1 :]]) for one in words]
        hidden = sum("idiot" not in row["variant"].split() for row in rows_of(texts, ["styled"]))
        assert 16 <= hidden <= 34


def test_the_grade_of_a_long_text_may_rise_by_less_than_one():
    attack = attack_of("double")
    variants = [variant_of(attack, long_text(400, seed)) for seed in range(60)]
    assert [objection(attack, variant) for variant in variants] == [None] * 60
    text = "The cat sat on the mat. " * 10
    edits = [Edit(at, at + 3, "elephant") for at in range(4, len(text), 24)]
    assert attack.checks[-1](Variant.of(Example(0, text, ""), edits)) == "the reading grade rose"


def test_the_paper_suite_makes_two_edits_in_the_first_64_words():
    texts = [long_text(500, seed) for seed in range(10)]
    rows = rows_of(texts, ["swap"], suite="paper")
    for row in rows:
        reach = max(
            len(row["text"][: edit["end"]].split()) for edit in row["edits"] or [{"end": 0}]
        )
        assert (reach > 64) == (row["attack"] == "swap")
    assert {len(row["edits"]) for row in rows if row["attack"] == "spelling"} == {2}


def test_a_run_of_an_earlier_release_keeps_its_window_and_its_counts(tmp_path):
    def model(texts):
        return ["a"] * len(texts)

    data = [{"text": long_text(200, seed), "label": "ab"[seed % 2]} for seed in range(4)]
    evaluate(model, data[:2], ["swap"], window=64).save(tmp_path)
    stored = json.loads((tmp_path / "run.json").read_text())
    del stored["settings"]["fixed_counts"]
    (tmp_path / "run.json").write_text(json.dumps(stored))
    added = list(evaluate(model, data, baseline=tmp_path).iter_rows())[2:]
    assert [len(row["edits"]) for row in added] == [1, 1]
    assert all(len(row["text"][: row["edits"][0]["end"]].split()) <= 64 for row in added)


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        ([long_text(79, 0)], {}, set()),
        ([f"@sam {long_text(100, 0)}"], {}, set()),
        ([long_text(80, 0), *["A short text."] * 50], {}, DOCUMENT_ATTACKS),
        ([long_text(100, 0)], {"window": 64}, {"paragraph", "line-breaks"}),
        ([long_text(100, 0)], {"task": "inference"}, {"line-breaks"}),
        ([LETTER], {}, {"paragraph", "line-breaks"}),
    ],
)
def test_the_default_suite_has_the_document_attacks_that_apply(texts, options, expected):
    assert {row["attack"] for row in rows_of(texts, **options)} & DOCUMENT_ATTACKS == expected


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "The shelves came in two boxes. "),
        ("de", "Die Regale sind in zwei Kisten gekommen. "),
        ("es", "Las estanterías llegaron en dos cajas. "),
        ("fr", "Les étagères sont arrivées dans deux cartons. "),
    ],
)
def test_a_frame_leaves_the_document_whole(language, sentence):
    text = (sentence * 20).strip()
    for row in rows_of([text], ["paragraph", "signature", "quoted"], language=language, draws=8):
        assert (row["status"], row["family"]) == ("valid", "frame")
        assert text in row["variant"].split("\n\n")
        assert "{" not in row["variant"]


def test_a_mail_keeps_its_own_greeting_and_signature():
    body = long_text(90, 1)
    greeted, signed = rows_of([f"Hi team,\n\n{body}", f"{body}\n\nRegards,\nPat"], ["signature"])
    assert greeted["variant"].startswith(f"{greeted['text']}\n\n")
    assert signed["variant"].endswith(f",\n\n{signed['text']}")
    framed = rows_of([greeted["text"]], ["paragraph"], draws=8)
    assert all(row["variant"].startswith("Hi team,\n\n") for row in framed)


def test_no_greeting_is_added_where_that_is_a_label():
    data = [{"text": long_text(90, 1), "label": label} for label in ("greeting", "refund")]
    rows = perturb(data, ["signature"], task="intent")
    assert [row["status"] for row in rows] == ["not_applicable", "valid"]


def test_line_breaks_change_only_spacing_and_spare_lists_and_quotations():
    variants = {row["variant"] for row in rows_of([LETTER], ["line-breaks"], draws=20)}
    joined, wrapped, crlf = sorted(variants, key=lambda text: ("\r" in text, text.count("\n")))
    assert joined == LETTER.replace("other.\n\n", "other. ")
    assert max(map(len, wrapped.splitlines())) <= 72
    assert wrapped.split() == LETTER.split()
    assert crlf == LETTER.replace("\n", "\r\n")


def test_stretches_are_whole_sentences_that_cover_the_text():
    for length in 5, 64, 65, 700:
        text = long_text(length, length)
        parts = [text[start:end] for start, end in stretches(text)]
        assert "".join(parts) == text
        assert all(len(part.split()) <= 64 for part in parts)
        assert all(part.endswith(". ") for part in parts[:-1])
        assert (len(parts) == 1) == (length <= 64)


def test_long_texts_do_not_pile_up_in_the_caches():
    for number in range(30):
        passage(f"{number} {'word ' * 20_000}", Scope())
    assert passage.cache_info().currsize <= 6
