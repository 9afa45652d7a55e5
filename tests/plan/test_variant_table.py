import json
import logging
from unicodedata import normalize

import pandas as pd
import pytest
from subjects import keywords

from robuststance import InputError, evaluate, load_run, perturb
from robuststance.data import read_dataset

WARM, DULL = "A warm café scene.", "It’s a dull film."
DATA = [{"text": WARM, "label": "positive"}, {"text": DULL, "label": "negative"}]
TABLE = [
    {"original": DULL, "variant": "Boring.", "kind": "terse", "label": "negative"},
    {"original": WARM, "variant": "A cosy scene.", "kind": "synonym", "label": "positive"},
    {"original": WARM, "variant": "A lovely scene.", "kind": "synonym", "label": "positive"},
]
MADE = [(0, "synonym", "A cosy scene."), (0, "synonym", "A lovely scene."), (1, "terse", "Boring.")]


def made(table, data=DATA, **options):
    rows = perturb(data, variants=table, **options)
    return [(row["id"], row["attack"], row["variant"]) for row in rows if row["variant"]]


def pairs(*texts):
    return [{"original": original, "variant": variant} for original, variant in texts]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "json", "parquet", None])
def test_a_table_in_any_format_is_matched_by_text(tmp_path, suffix):
    frame, path = pd.DataFrame(TABLE).rename(columns=str.title), tmp_path / f"v.{suffix}"
    frame["ID"] = [901, 902, 903]
    writers = {
        "csv": lambda: frame.to_csv(path, index=False),
        "tsv": lambda: frame.to_csv(path, sep="\t", encoding="utf-16"),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: frame.to_json(path, orient="records"),
        "parquet": lambda: frame.to_parquet(path),
    }
    if suffix:
        writers[suffix]()
    assert sorted(made(path if suffix else frame)) == MADE


def test_a_kind_takes_nothing_from_our_attack_of_that_name():
    run = evaluate(keywords, DATA, variants=TABLE)
    attack = run.spec.attacks["synonym"]
    assert (attack.family, attack.validity, attack.parts) == ("other", None, ())
    assert run.summary()["attacks"]["synonym"]["flip_rate"] == 0.5
    # A row with two variants gives the others no empty second draw.
    assert [row["draw"] for row in run.iter_rows() if row["id"] == 1] == [0, 0]


def test_kinds_are_read_in_any_case_and_may_be_missing():
    kinds = {"a": "Slang", "b": " slang.", "c": None}
    table = [{"original": WARM, "variant": text, "kind": kind} for text, kind in kinds.items()]
    assert made(table) == [(0, "Slang", "a"), (0, "Slang", "b"), (0, "rephrased", "c")]


def test_the_kind_flip_and_a_family_are_understood():
    table = [{"original": WARM, "variant": "A dull scene.", "kind": "Flip", "family": "reversal"}]
    row, _ = perturb(DATA, variants=table)
    assert (row["kind"], row["expected"], row["family"]) == ("flip", "negative", "reversal")


def test_spaces_case_quotes_and_unicode_form_do_not_stop_a_match():
    table = pairs(
        (normalize("NFD", " A warm  café scene."), normalize("NFD", "A nice café. ")),
        ("it's a dull film.", "Dull."),
    )
    assert made(table) == [(0, "rephrased", "A nice café."), (1, "rephrased", "Dull.")]


def test_case_tells_rows_apart_where_it_can():
    data = [{"text": "Stop", "label": "a"}, {"text": "STOP", "label": "b"}]
    assert made(pairs(("STOP", "HALT")), data) == [(1, "rephrased", "HALT")]


def test_each_row_that_is_left_out_is_named(tmp_path, caplog):
    lines = ["Nice.", "", f"{WARM} ", "Nice."]
    text = "".join(f"{WARM},{variant}\n" for variant in lines) + "Lost,Gone\nLost too,Gone\n"
    (tmp_path / "v.csv").write_text(f"original,variant\n{text}", encoding="utf-8")
    with caplog.at_level(logging.INFO, "robuststance"):
        assert made(tmp_path / "v.csv") == [(0, "rephrased", "Nice.")]
    for told in (
        "1 row with an empty original or variant: line 3.",
        "1 row whose variant is its original: line 4.",
        "1 row repeating an earlier one: line 5.",
        "2 rows whose original is not in the test set, such as line 6, 'Lost'.",
    ):
        assert told in caplog.text


CLAIMS = [
    {"text": "It saves money.", "claim": "Go solar", "label": "favor"},
    {"text": "It saves money.", "claim": "Quit coal", "label": "against"},
]


@pytest.mark.parametrize(
    ("more", "ids"),
    [
        ({}, [0, 1]),
        ({"target": "quit coal"}, [1]),
        ({"claim": "Go solar"}, [0]),
        ({"label": "AGAINST"}, [1]),
        ({"label": "spelled otherwise", "target": ""}, [0, 1]),
    ],
)
def test_rows_that_share_a_text_are_told_apart(more, ids):
    table = [{"original": "It saves money.", "variant": "It is cheap."} | more]
    assert [number for number, *_ in made(table, CLAIMS)] == ids


def test_either_text_of_a_pair_may_be_rephrased():
    data = [{"text": "Tax it.", "second": other, "label": "1"} for other in ("Ban it.", "Fund it.")]
    table = [
        {"original": "Ban it.", "variant": "Outlaw it."},
        {"original": "Tax it.", "variant": "Tax!", "second": "Fund it.", "variant_second": "Pay!"},
    ]
    assert [(row["variant"], row["variant_second"]) for row in perturb(data, variants=table)] == [
        ("Tax it.", "Outlaw it."),
        ("Tax!", "Pay!"),
    ]


def test_rows_outside_a_limit_are_no_fault(caplog):
    assert made(TABLE, [DATA[0], DATA[0] | {"text": DULL}], limit=1) == MADE[:2]
    assert [record for record in caplog.records if record.levelno >= logging.WARNING] == []
    with pytest.raises(InputError, match=r"not among the chosen rows.*Choose more rows"):
        made(TABLE[:1], limit=1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pairs(("Lost", "Gone")), "row 1, 'Lost'. Add the originals.*first text is 'A warm"),
        ([TABLE[0] | {"label": "positive"}], "another label.*'expected'"),
        ([{"text": WARM, "rewrite": "x"}], "'original' and 'variant'.*It has 'text', 'rewrite'"),
        (pairs((WARM, ["a", "b"])), "row 1: the variant is .* must be a single value"),
        ([TABLE[0] | {"Variant": "x"}], "2 columns named 'variant'"),
        ([TABLE[0] | {"kind": "clean"}], "'clean' stands for no attack"),
        ([TABLE[0] | {"variant_second": "x"}], "Add its original"),
        ([TABLE[0] | {"id": 0, "attack": "a", "kind": None}], "remove the column 'id'"),
    ],
)
def test_a_table_that_cannot_be_used_gets_its_fix(table, message):
    with pytest.raises(InputError, match=message):
        made(table)


def test_the_table_is_also_a_test_set_with_each_original_once():
    assert [(x.text, x.label) for x in read_dataset(TABLE).examples] == [
        (DULL, "negative"),
        (WARM, "positive"),
    ]
    assert len(made(TABLE, TABLE)) == 3
    assert len(read_dataset(TABLE, text="original").examples) == 3


def test_kinds_are_never_taken_for_labels():
    table = [
        {"original": f"Text number {n}", "variant": f"No. {n}", "kind": ("typo", "slang")[n % 2]}
        for n in range(20)
    ]
    assert not read_dataset(table, labelled=None).labelled


def test_a_baseline_replays_the_table_and_not_our_attack_of_that_name(tmp_path):
    data = [{"text": f"Film {n} is warm.", "label": "positive"} for n in range(30)] + DATA
    table = [
        {"original": row["text"], "variant": f"{word} {n}", "kind": "synonym"}
        for n, row in enumerate(data[:30])
        for word in ("lovely", "funny")[: 1 + n % 2]
    ]
    evaluate(keywords, data, variants=table, out=tmp_path / "run")
    grown = [*data, {"text": "A superb film.", "label": "positive"}]
    again = evaluate(keywords, grown, baseline=tmp_path / "run")
    stored = [row["variant"] for row in load_run(tmp_path / "run").iter_rows()]
    assert [row["variant"] for row in again.iter_rows()] == [*stored, None]
    assert json.loads((tmp_path / "run/run.json").read_text())["settings"]["draws"] == 2

    def worse(texts):
        return ["positive" if "warm" in text else "negative" for text in texts]

    gate = evaluate(worse, data, variants=table, baseline=tmp_path / "run").gate
    failed = [rule.name for rule in gate.rules if not rule.passed]
    assert "no regression in attacks.synonym.flip_rate" in failed
    with pytest.raises(InputError, match="other variants"):
        evaluate(keywords, data, variants=table[:10], baseline=tmp_path / "run")
