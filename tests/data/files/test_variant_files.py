import gzip
import json

import pandas as pd
import pytest

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.results.variant_files import read_lines, write_training_file

FIELDS = {"id": 3, "attack": "mine", "variant": None, "label": ["a", "b"], "family": "typo"}
LINES = f"{json.dumps(FIELDS)}\n\n{json.dumps({**FIELDS, 'id': ' 03'})}\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.jsonl", LINES),
        ("v.ndjson", LINES.replace("\n", "\r\n").encode("utf-16")),
        ("v.jsonl.gz", gzip.compress(LINES.encode("utf-8-sig"))),
    ],
)
def test_json_lines_keep_their_nulls_lists_and_other_keys_at_any_size(
    write, monkeypatch, name, content
):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    path = write(name, content)
    assert list(read_lines(path)) == [(f"{path}, line {number}", FIELDS) for number in (1, 3)]


def test_a_table_keeps_its_other_columns(write):
    (line,) = read_lines(write("v.csv", "ID,attack,variant,family\n3,mine,,typo\n"))
    assert line.fields == {"id": 3, "attack": "mine", "variant": None, "family": "typo"}


@pytest.mark.parametrize(
    ("line", "message"),
    [("[3]", "not an object"), ('{"id": 3', "not valid JSON"), ('{"id": 3, "id": 4}', "twice")],
)
def test_a_bad_line_is_named(write, line, message):
    with pytest.raises(InputError, match=rf"v\.jsonl, line 4: .*{message}.*one object on each"):
        list(read_lines(write("v.jsonl", LINES + line)))


def training_rows(text, variant="harmless", label="-1"):
    row = {"id": 0, "text": text, "second": None, "target": None, "label": label, "attack": "mine"}
    return [
        row | {"status": "valid", "variant": variant, "variant_second": None, "expected": label}
    ]


FORMULAS = ['=HYPERLINK("x")', " =1", "\t=A1", "+1+1", "-2+3", "- fine", "@SUM(A1)", "＝A1"]
FORMULAS += ["@a+cmd|'/c b'!A0", "fine;=SUM(A1)", "fine\n+SUM(A1)"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_is_refused_in_a_table_and_kept_in_json_lines(tmp_path, name, text):
    for rows in training_rows(text), training_rows("fine", label=text):
        with pytest.raises(InputError, match=r"as a formula.*\.jsonl"):
            write_training_file(tmp_path / name, rows)
    assert not list(tmp_path.iterdir())
    write_training_file(tmp_path / "a.jsonl", training_rows(text))
    assert pd.read_json(tmp_path / "a.jsonl", lines=True)["text"][0] == text


@pytest.mark.parametrize("text", ["@kim fine (really)", "fine ;-)", "a = b(c)", "list:\n- a", "-"])
def test_other_texts_are_written_unchanged_and_without_variants_that_are_formulas(tmp_path, text):
    write_training_file(tmp_path / "a.csv", training_rows(text, variant="=A1"))
    assert pd.read_csv(tmp_path / "a.csv")[["text", "label"]].values.tolist() == [[text, -1]]
