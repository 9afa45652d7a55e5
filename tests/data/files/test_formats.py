import bz2
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from support import shared_data

from robuststance.core import InputError
from robuststance.data import limits, read_dataset

RECORDS = [
    {"target": "Tea", "text": "None", "label": 1},
    {"target": "Tea", "text": 'A "fine" drink,\nall day 🙂', "label": 0},
    {"target": "Milk", "text": "123", "label": 1},
]
EXPECTED = [(row["target"], row["text"], str(row["label"])) for row in RECORDS]
FRAME = pd.DataFrame(RECORDS)


def content(source, **options):
    return [(row.target, row.text, row.label) for row in read_dataset(source, **options).examples]


def saved(method, **options):
    stream = io.BytesIO()
    getattr(FRAME, method)(stream, **options)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def zipped(name, data):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return stream.getvalue()


GRID = [list(RECORDS[0]), *(list(row.values()) for row in RECORDS)]
FILES = {
    "a.csv": saved("to_csv"),
    "a.txt": saved("to_csv", sep="\t"),
    "a.jsonl": saved("to_json", orient="records", lines=True),
    "lines.json": saved("to_json", orient="records", lines=True),
    "lines.txt": saved("to_json", orient="records", lines=True),
    "array.jsonl": json.dumps(RECORDS, indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 2, "data": RECORDS}, indent=1).encode(),
    "lists.json": json.dumps(FRAME.to_dict("list")).encode(),
    "comma.json": json.dumps(RECORDS, indent=1).replace("\n]", ",\n]").encode(),
    "grid.json": json.dumps(GRID).encode(),
    **{
        f"{orient}.json": saved("to_json", orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "a.parquet": saved("to_parquet"),
    "A.XLSX": saved("to_excel", engine="openpyxl"),
    "later.xlsx": workbook(notes=[["Read me"], ["Soon"]], data=[["Title"], [], *GRID]),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_rows(tmp_path, name, packed):
    path = tmp_path / (name + ".gz" * packed)
    path.write_bytes(gzip.compress(FILES[name]) if packed else FILES[name])
    assert content(path) == EXPECTED


@pytest.mark.parametrize(
    "source",
    [
        RECORDS,
        FRAME,
        FRAME.astype({"label": float, "target": "category"}),
        FRAME.convert_dtypes().set_index("target"),
        FRAME.to_dict("list"),
        list(FRAME.itertuples(index=False)),
        [{"id": index, **row} for index, row in enumerate(RECORDS)],
    ],
)
def test_tables_in_memory_give_the_same_rows(source):
    assert content(source) == EXPECTED


def test_a_hub_dataset_gives_its_class_names():
    datasets = pytest.importorskip("datasets")
    plain = datasets.Dataset.from_list(RECORDS)
    assert content(plain.with_format("numpy")) == EXPECTED
    named = plain.cast_column("label", datasets.ClassLabel(names=["con", "pro"]))
    assert read_dataset(named).labels == {"con": 1, "pro": 2}
    with pytest.raises(InputError, match="'train', 'test'"):
        read_dataset(datasets.DatasetDict(train=plain, test=plain))


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_missing_values_in_memory_are_not_read_as_words(missing):
    rows = [{"text": missing, "label": "a"}, {"text": "some words", "label": "a"}]
    assert [row.id for row in read_dataset(pd.DataFrame(rows)).skipped] == [0]
    with pytest.raises(InputError, match="row 3: the label is missing"):
        read_dataset([*rows, {"text": "more words", "label": missing}])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_long_json_array_is_read_whole_with_its_lines(write, line_end):
    path = write("a.json", json.dumps(RECORDS * 3000, indent=1).replace("\n", line_end))
    assert content(path) == EXPECTED * 3000
    assert [row.line for row in read_dataset(path).examples] == list(range(2, 45_000, 5))


def test_a_json_array_may_be_cut_into_pieces_at_any_character(write):
    row = {"text": "tea \U0001f642", "label": 1, "score": -1.5e-10, "seen": None}
    items = json.dumps([row] * 1000)[1:]
    for padding in range(len(json.dumps(row)) + 2):
        path = write("a.json", "[" + " " * padding + items)
        assert content(path) == [(None, row["text"], "1")] * 1000


def test_a_fault_in_a_long_json_array_is_told_from_a_row_that_is_too_long(write, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 100_000)
    others = ",\n".join([json.dumps(RECORDS[0])] * 5000)
    for row, message in (
        ('{"text": "a" "label": 1}', "not valid JSON"),
        (json.dumps({"text": "a" * 100_000}), "the row has more than"),
        (json.dumps({"text": "a", "more": [True] * 50_000}), "the row has more than"),
    ):
        with pytest.raises(InputError, match=f"line 5002: {message}"):
            read_dataset(write("a.json", f"[\n{others},\n{row},\n{others}]"))


@pytest.mark.parametrize("odd", [float("nan"), 10**30, "half \ud83d of it", [[0]] * 20_000])
def test_an_array_that_python_wrote_reads_back(tmp_path, odd):
    rows = [RECORDS[0], {**RECORDS[1], "extra": odd}, {**RECORDS[2], "text": "cut \ud83d short"}]
    path = tmp_path / "a.json"
    path.write_text(json.dumps(rows, indent=1))
    assert content(path) == [*EXPECTED[:2], ("Milk", "cut \ud83d short", "1")]


def test_a_key_inside_an_object_is_a_column():
    rows = [{"data": {"text": "some words", "site": "x"}, "label": "a"}]
    (row,) = read_dataset(rows, keep=["data.site"]).examples
    assert (row.text, row.meta) == ("some words", {"data.site": "x"})


def test_an_excel_error_is_an_empty_cell_and_a_second_table_is_named(tmp_path, caplog):
    path = tmp_path / "a.xlsx"
    path.write_bytes(workbook(train=[*GRID, ["Tea", "#NAME?", 1]], test=GRID))
    assert [row.line for row in read_dataset(path).skipped] == [5]
    assert "only the sheet 'train' is read, and not 'test'" in caplog.text


LINE = b'{"text": "a b", "label": 1}'
BAD_FILES = [
    ("a.csv", b"", "is empty"),
    ("a.csv", b"text,label\n", "no data rows"),
    ("a.csv", b"text,label\n,1\n ,0\n", "every row has an empty text"),
    ("a.csv", bytes(range(256)) * 8, "not a table"),
    ("a.csv", b"<!DOCTYPE html><p>Not found", "not a CSV"),
    ("a.csv", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("a.csv", "text,label\na b,1\n".encode("utf-16")[:-1], "cut short"),
    ("a.csv.gz", gzip.compress(FILES["a.csv"])[:-12], "cut short"),
    ("a.csv.bz2", bz2.compress(FILES["a.csv"]), "Unpack"),
    ("a.zip", zipped("a.csv", FILES["a.csv"]), "Unpack"),
    ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "xlsx or CSV"),
    ("a.xlsx", FILES["A.XLSX"][:-99], "not a readable xlsx"),
    ("a.parquet", FILES["a.parquet"][:-9], "not a readable Parquet"),
    ("a.jsonl", LINE + b"\n" + LINE[:-4], "line 2: not valid JSON"),
    ("a.jsonl", LINE + b"\n5\n", "line 2: '5' is not a row"),
    ("a.jsonl", LINE + b'\n{"text": "a", "text": "b"}\n', "line 2: .* comes twice"),
    ("a.jsonl", LINE + b'\n{"text": "c d"}\n', "line 2: the label is missing"),
    ("a.jsonl", LINE + b'\n{"text": ["c"], "label": 1}', "line 2: the text .* single value"),
    ("a.jsonl", LINE + b'\n{"text": {"en": "c"}, "label": 1}', "line 2: the text .* single value"),
    ("a.jsonl", LINE + b'\n{"text": "c", "label": [0, 1]}', "line 2: the label .* single value"),
    ("a.json", b"[\n" + LINE + b",\n" + LINE, "line 3: not valid JSON"),
    ("a.json", b"[\n" + LINE + b"]\n[" + LINE + b"]", "more follows the array"),
    ("a.json", b"[" * 100_000, "nested too deeply"),
    ("a.json", b'[{"text": "a", "text": "b"}]', "line 1: .* comes twice"),
    ("a.json", b"[]", "no data rows"),
    (
        "a.json",
        b'{"train": [%s], "test": [%s]}' % (LINE, LINE),
        "splits 'train', 'test'.*--split test",
    ),
]


@pytest.mark.parametrize(("name", "data", "message"), BAD_FILES, ids=[x[2] for x in BAD_FILES])
def test_a_bad_file_is_refused_by_name(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message) as caught:
        read_dataset(tmp_path / name)
    assert name in str(caught.value)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_dataset(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_dataset(tmp_path)


def test_a_text_may_have_a_million_characters_and_no_more(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(f'text,label\nshort one,0\n"{"a, b" * 250_000}",1\n')
    assert len(read_dataset(path).examples[1].text) == 1_000_000
    path.write_text(f"text,label\nshort one,0\n{'a' * 1_000_001},1\n")
    with pytest.raises(InputError, match=r"line 3: .* limit is 1,000,000"):
        read_dataset(path)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    repeated = pd.DataFrame({"text": ["word " * 200] * 200, "label": 1})
    repeated.to_parquet(tmp_path / "a.parquet")
    repeated.to_csv(tmp_path / "a.csv")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"some words,1\n" * 1000) * 10)
    (tmp_path / "a.xlsx").write_bytes(zipped("xl/worksheets/sheet1.xml", " " * 200_000))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="2 GiB unpacked"):
            read_dataset(path, limit=1)


STANCE_SIZES = {
    "debateforum": (3430, 883, 588),
    "semeval2016": (2148, 204, 815),
    "arc": (2659, 282, 424),
    "perspectrum": (6978, 2071, 2773),
    "fnc1": (4518, 1300, 1300),
    "ksd_biden": (545, 109, 109),
    "ksd_trump": (590, 125, 125),
    "debateforum_abortion": (1340, 287, 288),
    "debateforum_gayrights": (962, 206, 207),
    "debateforum_marijuana": (438, 94, 94),
    "debateforum_obama": (689, 148, 148),
    "semeval2016_abortion": (497, 107, 107),
    "semeval2016_atheism": (411, 88, 89),
    "semeval2016_climate": (252, 54, 55),
    "semeval2016_feminism": (545, 117, 117),
    "semeval2016_hillary": (509, 109, 110),
}


@pytest.mark.parametrize("folder", STANCE_SIZES)
def test_the_public_stance_sets_load_whole(folder):
    for part, size in zip(("train", "dev", "test"), STANCE_SIZES[folder], strict=True):
        (path,) = shared_data(f"stance/{folder}").glob(f"{part}*")
        dataset = read_dataset(path)
        assert (len(dataset.examples), list(dataset.labels)) == (size, ["0", "1"])


@pytest.mark.parametrize(
    ("part", "counts"),
    [
        ("train", (1342, 731, 741)),
        ("trial", (53, 22, 25)),
        ("test", (715, 304, 230)),
        ("test_trump", (299, 148, 260)),
    ],
)
def test_the_semeval_organisers_files_load_whole(part, counts):
    dataset = read_dataset(shared_data(f"stance/semeval2016_3class/{part}.tsv"))
    assert dataset.labels == dict(zip(("AGAINST", "FAVOR", "NONE"), counts, strict=True))
    assert dataset.columns == {"text": "Tweet", "target": "Target", "label": "Stance"}


def test_the_published_adversarial_cases_load_as_they_are():
    path = shared_data("s3c/adversarial/artificial_evalset.tsv")
    dataset = read_dataset(path, keep=["3", "FROM_SET"])
    assert (dataset.shape, dataset.labels) == ("pair", {"FALSE": 100, "TRUE": 75})
    assert len({row.meta["3"] for row in dataset.examples}) == 7
    assert all(row.meta["FROM_SET"] == row.meta["FROM_SET"].strip() for row in dataset.examples)


def test_the_layouts_of_those_public_files_load_on_rows_of_our_own(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_bytes(
        b"ID\tTarget\tTweet\tStance\tOpinion towards\tSentiment\n"
        b'1\tTea\t"Best" drink there is #SemST\tFAVOR\t1. The tweet is about it\tpos\n'
        b'2\tTea\t"It\x92s bitter #SemST\tAGAINST\t1. The tweet is about it\tneg\n'
        b"3\tMilk\tOff to the shop #SemST\tNONE\t3. The tweet is about nothing\tother\n"
    )
    assert content(path) == [
        ("Tea", '"Best" drink there is #SemST', "FAVOR"),
        ("Tea", '"It\u2019s bitter #SemST', "AGAINST"),
        ("Milk", "Off to the shop #SemST", "NONE"),
    ]
    path.write_bytes(
        b"from_set \targ_id\tA stray phrase  \tis_same_side\targument1\targument2\r\n"
        b"tea \t1\tNEG\tFALSE\tTea is good.\tTea is not good.\r\n"
        b"tea \t1\tCIT\tTRUE\tTea is good.\tThey are right that tea is good."
    )
    dataset = read_dataset(path, keep=["3", "FROM_SET"])
    assert (dataset.shape, dataset.labels) == ("pair", {"FALSE": 1, "TRUE": 1})
    assert dataset.examples[1].meta == {"3": "CIT", "FROM_SET": "tea"}
    path.write_bytes(
        b',Unnamed: 0,text,label\r\n0,7,"Two\nlines, long",1\r\n1,9,One line of it,0\r\n'
    )
    assert content(path) == [(None, "Two\nlines, long", "1"), (None, "One line of it", "0")]
