import gzip
import json

import pytest

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.results.variant_files import read_lines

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
