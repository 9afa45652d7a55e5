"""A run's folder. run.json holds the hash of rows.jsonl, so the two cannot differ unnoticed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from robuststance import migrate
from robuststance.core import InputError
from robuststance.files import (
    StrPath,
    atomic_text,
    check_writable,
    explaining_writes,
    locked,
    parse_json,
    write_text,
)
from robuststance.results.schema import RUN_FORMAT, RunRecord, RunSummary
from robuststance.results.spool import CHUNK_BYTES, Spool
from robuststance.spec import RunSpec
from robuststance.validation import check_format, validated

T = TypeVar("T")

SUMMARY_FILE = "run.json"
ROWS_FILE = "rows.jsonl"
_ALWAYS_SET = "model", "suite", "seed", "draws", "window", "correctness", "attacks"
"""No default may stand in for these settings."""
_OPENINGS = {
    SUMMARY_FILE: (b'"format"', b'"data"'),
    ROWS_FILE: (b'"attack"', b'"clean_prediction"'),
}


def to_json(document: Mapping[str, object], indent: int | None = 2) -> str:
    return json.dumps(document, indent=indent, allow_nan=False, default=_plain) + "\n"


def _plain(value: object) -> object:
    plain = msgspec.to_builtins(value, enc_hook=str)
    if isinstance(value, RunSpec):
        plain |= plain.pop("unknown")
    return plain


def check_destination(folder: StrPath) -> None:
    """Refuses a place where saving a run would overwrite something that is not a run."""
    folder = Path(folder)
    with explaining_writes(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot save a run in {folder}: {nearest} is a file. Name a folder.")
    for name, marks in _OPENINGS.items():
        check_writable(path := folder / name)
        if path.exists() and not (path.is_file() and _opens_with(path, marks)):
            raise InputError(
                f"{path} is not part of a run, and saving would overwrite it. "
                "Move it, or name another folder."
            )


def _opens_with(path: Path, marks: tuple[bytes, ...]) -> bool:
    try:
        with path.open("rb") as stream:
            opening = stream.read(100) + stream.readline()
    except OSError:
        return False
    return not opening or all(mark in opening for mark in marks)


def save(folder: StrPath, summary: RunRecord, rows: Spool) -> None:
    check_destination(folder)
    with explaining_writes(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    # Both drafts are complete before either replaces an old file.
    with locked(folder), atomic_text(Path(folder, SUMMARY_FILE)) as summary_file:
        summary_file.write(to_json(summary))
        summary_file.flush()
        with atomic_text(Path(folder, ROWS_FILE)) as rows_file:
            rows_file.writelines(line.decode() for line in rows.lines())


def update_summary(folder: Path, summary: RunRecord) -> None:
    path = folder / SUMMARY_FILE
    with locked(folder):
        stored = read_document(path, RUN_FORMAT, RunSummary, "Save the run again.")
        if stored["fingerprints"] != summary["fingerprints"]:
            raise InputError(f"{folder} has been overwritten by another run since it was loaded.")
        write_text(path, to_json(summary))


def folder_of(run: StrPath) -> Path:
    """A run may be named by its folder or by its run.json."""
    path = Path(run)
    return path.parent if path.name == SUMMARY_FILE and path.is_file() else path


def load(folder: Path) -> tuple[RunRecord, Spool]:
    path = folder / SUMMARY_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} is not a saved run: it has no {SUMMARY_FILE}. "
            "Name a folder written by `robuststance attack --out`."
        )
    with locked(folder):
        summary = _read_record(path)
        rows = _copy_rows(folder / ROWS_FILE)
    if summary["fingerprints"]["rows"] != rows.sha256:
        raise InputError(
            f"{folder / ROWS_FILE} does not match {SUMMARY_FILE}: it is truncated, edited or from "
            "another run. Copy the folder again, or repeat the run."
        )
    return summary, rows


def _read_record(path: Path) -> RunRecord:
    fix = "Copy it again, or repeat the run."
    stored = cast(dict[str, Any], read_document(path, RUN_FORMAT, RunSummary, fix))
    try:
        settings = stored["settings"]
        if missing := [key for key in _ALWAYS_SET if key not in settings]:
            raise InputError(f"'settings' lacks {', '.join(missing)}.")
        migrate.run_summary(stored)
        unknown = {key: settings[key] for key in settings if key not in RunSpec.__annotations__}
        stored |= validated({"settings": settings | {"unknown": unknown}}, dict[str, RunSpec])
    except InputError as error:
        raise InputError(f"{path} is damaged: {error} {fix}") from None
    return cast(RunRecord, stored)


def _copy_rows(path: Path) -> Spool:
    """A copy keeps the loaded run whole when its folder is written again."""
    rows = Spool()
    try:
        with path.open("rb") as stream:
            while chunk := stream.read(CHUNK_BYTES):
                # Git may check a baseline out with CRLF; JSON never holds a bare CR.
                rows.write(chunk.replace(b"\r", b""))
    except OSError as error:
        raise InputError(f"The run is incomplete. Cannot read {path}: {error.strerror}.") from error
    return rows


def _no_number(name: str) -> None:
    raise ValueError(f"it holds {name} in place of a figure")


def read_document(path: Path, newest: int, model: type[T], fix: str) -> T:
    """Whole: keys that `model` does not know are kept."""
    try:
        document = parse_json(path.read_bytes(), parse_constant=_no_number)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is truncated or damaged: {error}. {fix}") from error
    check_format(path, document.get("format") if isinstance(document, dict) else None, newest)
    try:
        validated(document, model)
    except InputError as error:
        raise InputError(f"{path} is damaged: {error} {fix}") from None
    return cast(T, document)
