"""Folders that `datasets` saved, and those with an entry for each split or each class."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.data.files.binary import damage_reported, unpacked_size
from robuststance.data.files.memory import from_hub_dataset
from robuststance.data.files.opening import DataFile, TextFile, suffix_of
from robuststance.data.files.table import NoLabel, NumberedRow, Splits, Table
from robuststance.data.names import is_split

_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".arrow"}
_UNLABELLED = {"unsup", "unlabeled", "unlabelled"}
_LZ4_AND_ZSTD = b"\x04\x22\x4d\x18", b"\x28\xb5\x2f\xfd"


def read_folder(
    folder: Path, read: Callable[[Path], Table], encoding: str | None
) -> Table | Splits:
    """`read` reads a file or a folder in it."""
    if (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file():
        return _read_saved(folder)
    entries = _entries(folder)
    folders = [entry for entry in entries if entry.is_dir()]
    splits = [entry for entry in folders if is_split(entry.name)]
    if (folder / "dataset_dict.json").is_file():
        splits = folders
    if splits and (splits == folders or any(x.is_dir() for x in _entries(splits[0]))):
        return {split.name: partial(read, split) for split in splits}
    files = [x for x in entries if x.is_file() and _is_split_file(x)]
    by_split = {re.sub(r"_text$|-0+-of-0+1$", "", x.name.partition(".")[0]): x for x in files}
    if files and len(by_split) == len(files):
        return {split: partial(read, path) for split, path in by_split.items()}
    classes = {x.name: [file for file in _entries(x) if file.is_file()] for x in folders}
    suffixes = {suffix_of(file) for files in classes.values() for file in files}
    if sum(map(bool, classes.values())) < 2 or suffixes & _TABLES:
        raise InputError(
            f"{folder} is a folder, but not one with a folder of text files for each class. "
            "Name a data file in it."
        )
    return Table(
        str(folder),
        ["text", "label", "file"],
        partial(_class_rows, classes, encoding),
        "a folder for each class",
    )


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=str)
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror or error}.") from error
    hidden = re.compile(r"\.|__\w+__$|__MACOSX$|(?i:thumbs\.db|desktop\.ini)$")
    return [entry for entry in entries if not hidden.match(entry.name)]


def _is_split_file(path: Path) -> bool:
    stem = path.name.partition(".")[0]
    return is_split(stem) and (suffix_of(path) in _TABLES or path.name.endswith("_text.txt"))


def _class_rows(classes: dict[str, list[Path]], encoding: str | None) -> Iterator[NumberedRow]:
    for name, paths in classes.items():
        label = NoLabel(f"(in the folder {name})") if name.lower() in _UNLABELLED else name
        for path in paths:
            with TextFile(DataFile(path), encoding).characters(None) as stream:
                text = stream.read(limits.TEXT_CHARACTERS + 2).removesuffix("\n")
            if len(text) > limits.TEXT_CHARACTERS:
                raise limits.row_too_long(str(path))
            yield None, [text.removeprefix("\ufeff"), label, f"{name}/{path.name}"]


def _read_saved(folder: Path) -> Table:
    try:
        import datasets
    except ImportError as error:
        raise InputError(
            f"{folder} was saved by `datasets`, which is needed to read it: "
            "pip install 'robuststance[datasets]'."
        ) from error
    with damage_reported(str(folder), "datasets folder"):
        parts = list(folder.glob("*.arrow"))
        if any(map(_is_compressed, parts)):
            raise ValueError(
                "it is compressed, so its size is not known. Save it with save_to_disk."
            )
        dataset = datasets.load_from_disk(str(folder))
        size = sum(unpacked_size(x) for column in dataset.data.columns for x in column.chunks)
    limits.check_size(str(folder), size)
    limits.check_growth(str(folder), size, sum(part.stat().st_size for part in parts), repeats=True)
    return replace(from_hub_dataset(dataset, str(folder)), format="datasets folder")


def _is_compressed(path: Path) -> bool:
    """Arrow unpacks a batch whole and has no call that asks first, but a frame has a signature."""
    import pyarrow

    with pyarrow.memory_map(str(path)) as stream:
        bodies = (message.body for message in pyarrow.MessageReader.open_stream(stream))
        return any(body and body[8:12].to_pybytes() in _LZ4_AND_ZSTD for body in bodies)


def label_file_beside(path: Path) -> Path | None:
    """TweetEval keeps the labels of `test_text.txt` in `test_labels.txt`."""
    labels = path.parent / re.sub(r"texts?(?=\.txt$)", "labels", path.name)
    return labels if labels != path and labels.is_file() else None


def class_names_beside(label_file: Path) -> Sequence[str]:
    """From TweetEval's `mapping.txt`, which has a number and a name on each line."""
    path = label_file.parent / "mapping.txt"
    lines = [line for _, line in TextFile(DataFile(path)).lines()] if path.is_file() else []
    pairs = [line.split("\t") for line in lines if line.strip()]
    is_mapping = all(pair[:-1] and pair[0] == str(at) for at, pair in enumerate(pairs))
    return [pair[1].strip() for pair in pairs] if is_mapping else []
