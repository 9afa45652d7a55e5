"""Small files that would overflow the stack or fill the memory."""

import gzip
import shutil
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from support import REVIEWS, ROOT, subject

from robuststance import InputError, files
from robuststance.cli.main import main
from robuststance.data import read_dataset

ATTACK = "attack", subject("keyword_odds"), str(REVIEWS)
RELEASED = ROOT / "tests" / "release" / "137d901"


def refusal(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 2, result.output
    return result.output


@pytest.mark.parametrize(
    "deep",
    ["a = " + "[" * 150 + "]" * 150, "a = " + "{a=" * 5000, "a." * 50_000 + "a = 1"],
    ids=["lists", "tables", "key"],
)
def test_deep_toml(tmp_path, deep):
    (file := tmp_path / "language.toml").write_text(deep)
    for flag, path in ("--suite", file), ("--gate", file), ("--language", tmp_path):
        assert "nested too deeply" in refusal(*ATTACK, flag, path)


@pytest.mark.parametrize("depth", [150, 900, 100_000])
def test_deep_json(tmp_path, depth):
    deep = "[" * depth + "]" * depth
    row = f'{{"id": 0, "attack": "a", "text": "Some text", "label": {deep}}}'
    shutil.copytree(RELEASED / "only", tmp_path, dirs_exist_ok=True)
    for name, content, words in [
        ("run.json", f'{{"format": 3, "a": {deep}}}', ("report", tmp_path)),
        ("config.json", f'{{"a": {deep}}}', ("attack", tmp_path, REVIEWS)),
        ("a.jsonl", f"{row}\n{row}\n", (*ATTACK, "--variants", tmp_path / "a.jsonl")),
        ("a.jsonl", f"{row}\n{row}\n", (*ATTACK[:2], tmp_path / "a.jsonl")),
        ("a.json", f"[{row}, {row}]", (*ATTACK[:2], tmp_path / "a.json")),
        ("a.json", f'{{"rows": [{row}]}}', (*ATTACK[:2], tmp_path / "a.json")),
    ]:
        (tmp_path / name).write_text(content)
        assert "nested too deeply" in refusal(*words)


@pytest.mark.parametrize(("copies", "cause"), [(1, "past 10 levels"), (40, "1,000 attacks")])
def test_suites_that_include_without_end(tmp_path, copies, cause):
    last = 30 // copies + 3
    for at in range(last):
        (tmp_path / f"{at}.toml").write_text(f"include = {[f'{at + 1}.toml'] * copies}")
    (tmp_path / f"{last}.toml").write_text("attacks = ['swap']")
    assert cause in refusal(*ATTACK, "--suite", tmp_path / "0.toml")


def repeated(count, size=1 << 20):
    return pa.DictionaryArray.from_arrays(pa.array([0] * count, "int32"), ["a" * size])


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (lambda: repeated(2000), {}),
        (lambda: repeated(2000), {"store_schema": False}),
        (lambda: pa.ListArray.from_arrays([0, 2000], repeated(2000)), {"store_schema": False}),
        (lambda: pa.StructArray.from_arrays([repeated(2000)], ["a"]), {}),
        (lambda: pa.nulls(1_000_000), {}),
        (
            lambda: pa.array(["a" * (1 << 20)] * 40),
            {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
        ),
    ],
)
def test_parquet_is_refused_before_it_is_unpacked(tmp_path, monkeypatch, column, options):
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 2 << 20)
    pq.write_table(pa.table({"text": column()}), tmp_path / "a", compression="zstd", **options)
    with pytest.raises(InputError, match="would unpack to more than 16 MiB"):
        read_dataset(tmp_path / "a")
    assert pa.default_memory_pool().max_memory() < 1 << 30


@pytest.mark.parametrize("encoding", [None, "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_lists_of_labels_are_read_in_any_encoding(tmp_path, encoding):
    table = pa.table({"text": ["Some words", "Other words"], "label": [["a", "b"], ["a"]]})
    pq.write_table(table, tmp_path / "a", use_dictionary=not encoding, column_encoding=encoding)
    assert [row.label for row in read_dataset(tmp_path / "a").examples] == [("a", "b"), ("a",)]


def test_gzip_and_workbooks_are_held_to_their_own_size(tmp_path, monkeypatch):
    from openpyxl import Workbook

    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 1 << 16)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(bytes(4 << 20)))
    book = Workbook()
    for _ in range(200):
        book.active.append(["word " * 6000, "a"])
    book.save(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(4 << 20))
    shutil.copy(tmp_path / "b.xlsx", tmp_path / "a.skops")
    for name in "a.jsonl.gz", "a.xlsx", "b.xlsx":
        assert "would unpack" in refusal(*ATTACK[:2], tmp_path / name)
    assert "would unpack" in refusal(*ATTACK, "--variants", tmp_path / "a.jsonl.gz")
    assert "would unpack" in refusal("attack", tmp_path / "a.skops", REVIEWS)


def test_a_word_list_has_a_limit(tmp_path):
    (path := tmp_path / "words.txt.gz").write_bytes(gzip.compress(bytes(1 << 20)) * 3000)
    with pytest.raises(InputError, match="more than 64 MiB"):
        files.read_attack_data(path, str.split)


@pytest.mark.parametrize("compression", ["zstd", "lz4"])
def test_a_compressed_datasets_folder_is_not_unpacked(tmp_path, compression):
    from datasets import Dataset

    Dataset.from_dict({"text": ["a"], "label": [1]}).save_to_disk(tmp_path)
    table, options = (
        pa.table({"text": ["a"], "label": [1]}),
        pa.ipc.IpcWriteOptions(compression=compression),
    )
    with pa.ipc.new_stream(next(tmp_path.glob("*.arrow")), table.schema, options=options) as stream:
        stream.write(table)
    with pytest.raises(InputError, match="it is compressed"):
        read_dataset(tmp_path)


def test_the_wait_for_a_runs_lock_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SECONDS_TO_WAIT_FOR_A_LOCK", 0.1)
    with files.locked(tmp_path), pytest.raises(InputError, match=r"locked for 0\.1 s"):
        files.locked(tmp_path).__enter__()
