"""Refusing, before any work, an output that cannot be written or would replace an input."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from robuststance.core import InputError
from robuststance.files import check_writable, is_stream
from robuststance.results.storage import ROWS_FILE, SUMMARY_FILE, check_destination

REPORTS = "--html", "--markdown", "--junit", "--latex"
_REPORT_SUFFIXES = {".html", ".htm", ".md", ".markdown", ".xml", ".tex"}
_SOURCE_SUFFIXES = {".py", ".toml"}
"""A suite or a module may bring in such a file though the command never names it."""


def check_outputs(given: Mapping[str, object], outputs: Collection[str]) -> None:
    """`given` has each value of a command by its flag, and `outputs` are the files to write.

    Unless it is among them, `--out` is a folder for a run.
    """
    written = {flag: _output(flag, given[flag]) for flag in outputs if given.get(flag) is not None}
    named = [
        (flag, path)
        for flag, value in given.items()
        if flag not in (*outputs, "--out")
        for path in _paths_in(value)
    ]
    for flag, output in written.items():
        check_writable(output)
        if is_stream(output):
            continue
        for other, path in [*named, *written.items()]:
            if other != flag and _replaces(output, path):
                raise InputError(f"{flag} {output} would overwrite {other}. Choose another name.")
        if output.suffix in _SOURCE_SUFFIXES and output.exists():
            raise InputError(f"{flag} {output} would overwrite a source file. Choose another name.")
    if "--out" not in outputs and (folder := given.get("--out")):
        _check_run_folder(Path(str(folder)), named)


def _output(flag: str, given: object) -> Path:
    if given == "":
        raise InputError(f"{flag}: the file name is empty.")
    path = Path(str(given))
    if flag in REPORTS and path.name in (SUMMARY_FILE, ROWS_FILE):
        raise InputError(f"{flag}: {path.name} is a run's own file. Choose another name.")
    return path


def _check_run_folder(folder: Path, named: list[tuple[str, Path]]) -> None:
    """A passing run may take its baseline's place; no run takes that of its variants or data."""
    check_destination(folder)
    for flag, path in named:
        holds_rows = flag in ("--variants", "VARIANTS", "PREDICTIONS") and path.is_dir()
        read = path / ROWS_FILE if holds_rows else path
        taken = (folder / file for file in (ROWS_FILE, SUMMARY_FILE))
        if flag != "--baseline" and read.is_file() and any(_replaces(one, read) for one in taken):
            raise InputError(f"--out {folder} would overwrite {flag}. Choose another folder.")


def _paths_in(value: object) -> Iterator[Path]:
    """What a value names on disk, whole or in part, as `search:check=c.py:f` does."""
    for item in value if isinstance(value, tuple | list) else [value]:
        if isinstance(item, str | Path) and str(item):
            pieces = {str(item), str(item).rpartition(":")[0], *re.split("[:=,+]", str(item))}
            # Unlike Path's, this test takes a name of any length.
            yield from (Path(piece) for piece in pieces if os.path.exists(piece))  # noqa: PTH110


def _replaces(output: Path, other: Path) -> bool:
    if not output.exists() or not other.exists():
        return output.resolve() == other.resolve()
    if other.is_dir():
        # A report may well be kept, and written again, in the folder of its run or model.
        is_inside = other.resolve() in output.resolve().parents
        return is_inside and output.suffix.lower() not in _REPORT_SUFFIXES
    return output.samefile(other)
