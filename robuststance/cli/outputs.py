"""Refusing, before any work, an output that cannot be written or would replace an input."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

import click

from robuststance.core import InputError
from robuststance.files import check_writable, is_stream

REPORTS = "html", "markdown", "junit", "latex"
_REPORT_SUFFIXES = {".html", ".htm", ".md", ".markdown", ".xml", ".tex"}
_SOURCE_SUFFIXES = {".py", ".toml"}
"""A suite or a module may bring in such a file though the command never names it."""


def check_outputs(*outputs: str) -> None:
    """`outputs` names the present command's parameters that are files to write.

    Unless it is among them, `out` is a folder for a run.
    """
    context = click.get_current_context()
    given = {
        (parameter.name, _flag(parameter)): context.params.get(parameter.name or "")
        for parameter in context.command.params
    }
    written = {key: Path(path) for key, path in given.items() if key[0] in outputs and path}
    named = [
        (name, flag, path)
        for (name, flag), value in given.items()
        if name not in (*outputs, "out")
        for path in _paths_in(value)
    ]
    for (_, flag), output in written.items():
        check_writable(output)
        if is_stream(output):
            continue
        others = [(other, path) for (_, other), path in written.items() if other != flag]
        for other, path in [*(each[1:] for each in named), *others]:
            if _replaces(output, path):
                raise InputError(f"{flag} {output} would overwrite {other}. Choose another name.")
        if output.suffix in _SOURCE_SUFFIXES and output.exists():
            raise InputError(f"{flag} {output} would overwrite a source file. Choose another name.")
    if "out" not in outputs and (folder := context.params.get("out")):
        _check_run_folder(Path(folder), named)


def _check_run_folder(folder: Path, named: list[tuple[str, str, Path]]) -> None:
    """A passing run may take its baseline's place; no run takes that of its variants or data."""
    from robuststance.results.storage import ROWS_FILE, SUMMARY_FILE, check_destination

    check_destination(folder)
    for name, flag, path in named:
        read = path / ROWS_FILE if name in ("variants", "predictions") and path.is_dir() else path
        taken = (folder / file for file in (ROWS_FILE, SUMMARY_FILE))
        if name != "baseline" and read.is_file() and any(_replaces(each, read) for each in taken):
            raise InputError(f"--out {folder} would overwrite {flag}. Choose another folder.")


def _flag(parameter: click.Parameter) -> str:
    is_option = isinstance(parameter, click.Option)
    return parameter.opts[-1] if is_option else parameter.human_readable_name.split()[0]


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
