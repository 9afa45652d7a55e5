"""A run's folder. run.json holds the hash of rows.jsonl, so the two cannot differ unnoticed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from robuststance.core import InputError
from robuststance.files import StrPath, atomic_text, write_text
from robuststance.results.schema import RUN_FORMAT, RunSummary
from robuststance.results.spool import CHUNK_BYTES, Spool

SUMMARY_FILE = "run.json"
ROWS_FILE = "rows.jsonl"
_OPENINGS = {
    SUMMARY_FILE: (b'"format"', b'"data"'),
    ROWS_FILE: (b'"attack"', b'"clean_prediction"'),
}


def to_json(document: Mapping[str, object]) -> str:
    return json.dumps(document, indent=2, allow_nan=False, default=str) + "\n"


def check_destination(folder: StrPath) -> None:
    """Refuses a place where saving a run would overwrite something that is not a run."""
    folder = Path(folder)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot save a run in {folder}: {nearest} is a file. Name a folder.")
    for name, marks in _OPENINGS.items():
        path = folder / name
        if path.exists() and not _opens_with(path, marks):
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


def save(folder: StrPath, summary: RunSummary, rows: Spool) -> None:
    check_destination(folder)
    # Both drafts are complete before either replaces an old file.
    with atomic_text(Path(folder, SUMMARY_FILE)) as summary_file:
        summary_file.write(to_json(summary))
        summary_file.flush()
        with atomic_text(Path(folder, ROWS_FILE)) as rows_file:
            rows_file.writelines(line.decode() for line in rows.lines())


def update_summary(folder: Path, summary: RunSummary) -> None:
    path = folder / SUMMARY_FILE
    if read_document(path, RUN_FORMAT).get("fingerprints") != summary["fingerprints"]:
        raise InputError(f"{folder} has been overwritten by another run since it was loaded.")
    write_text(path, to_json(summary))


def folder_of(run: StrPath) -> Path:
    """A run may be named by its folder or by its run.json."""
    path = Path(run)
    return path.parent if path.name == SUMMARY_FILE and path.is_file() else path


def load(folder: Path) -> tuple[RunSummary, Spool]:
    path = folder / SUMMARY_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} is not a saved run: it has no {SUMMARY_FILE}. "
            "Name a folder written by `robuststance attack --out`."
        )
    document = read_document(path, RUN_FORMAT)
    if missing := sorted(RunSummary.__required_keys__ - document.keys()):
        raise InputError(f"{path} is not a complete run: it lacks {', '.join(missing)}.")
    rows = _copy_rows(folder / ROWS_FILE)
    fingerprints = document["fingerprints"]
    if not isinstance(fingerprints, dict) or fingerprints.get("rows") != rows.sha256:
        raise InputError(
            f"{folder / ROWS_FILE} does not match {SUMMARY_FILE}: it is truncated, edited or from "
            "another run. Copy the folder again, or repeat the run."
        )
    return cast(RunSummary, document), rows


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


def read_document(path: Path, newest: int) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is truncated or damaged: {error}.") from error
    check_format(path, document.get("format") if isinstance(document, dict) else None, newest)
    return dict(document)


def check_format(path: Path, found: object, newest: int) -> None:
    if type(found) is not int or found < 1:
        raise InputError(f"{path} has no valid `format` number; this version writes {newest}.")
    if found > newest:
        raise InputError(
            f"{path} has format {found}, newer than this version reads ({newest}). "
            "Upgrade robuststance."
        )
