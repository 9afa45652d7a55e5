"""A cell is one result as a small JSON file without texts. A runner skips the cells that exist."""

from __future__ import annotations

import argparse
import json
import logging
import os
import platform
import sys
import tomllib
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from robuststance.core import InputError, RobustStanceError
from robuststance.files import write_text

FORMAT = 1
SEEDS, MOST_SEEDS = 3, 10
HERE = Path(__file__).parent
PUBLISHED = tomllib.loads((HERE / "published.toml").read_text(encoding="utf-8"))

Cell = dict[str, Any]


def read_cell(path: Path) -> Cell | None:
    if not path.exists():
        return None
    try:
        cell: Cell = json.loads(path.read_text(encoding="utf-8"))
        newer = cell["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a cell. Remove it, and run again.") from None
    if newer:
        raise InputError(f"{path} was written by a newer runner. Update this checkout.")
    return cell


def fill_cell(path: Path, job: Cell, measure: Callable[[], Cell]) -> None:
    """`job` says what is measured on what. A cell of another job is refused, not replaced."""
    if found := read_cell(path):
        if changed := [key for key in found["job"] | job if found["job"].get(key) != job.get(key)]:
            raise InputError(
                f"{path} differs in: {', '.join(changed)}. Remove it, or give other --cells."
            )
        print(f"{path}: already done")
        return
    cell = {
        "format": FORMAT,
        "job": job,
        "machine": machine(),
        "versions": {name: version(name) for name in ("robuststance", "torch", "transformers")},
        **measure(),
    }
    lines = [f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in cell.items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{path}: done", flush=True)


def machine() -> str:
    import torch

    cpu = f"{platform.machine()}, {os.cpu_count()} cores"
    return str(torch.cuda.get_device_name()) if torch.cuda.is_available() else cpu


def find_file(folder: Path, stem: str) -> Path:
    names = [f"{stem}{mark}.csv{packed}" for mark in ("", "_rebuilt") for packed in ("", ".gz")]
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder} has none of {', '.join(names)}. See docs/papers.md for the layout.")


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cells", type=Path, default=HERE / "cells", help="the results' folder")
    return parser


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the data folder")
    counts = range(1, MOST_SEEDS + 1)
    parser.add_argument("--seeds", type=int, choices=counts, default=SEEDS, metavar="N")
    parser.add_argument("--work", type=Path, default=Path("runs/papers"), help="for checkpoints")
    parser.add_argument(
        "--set",
        type=_setting,
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="training settings that depart from the paper's, such as epochs=1",
    )


def _setting(text: str) -> tuple[str, Any]:
    key, value = text.split("=", 1)
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def check_settings(kind: Callable[..., object], settings: Cell) -> None:
    if fixed := settings.keys() & {"seed", "strategy"}:
        raise InputError(f"--set cannot change {', '.join(sorted(fixed))}: the runner sets it.")
    try:
        kind(**settings)
    except TypeError as error:
        raise InputError(f"--set: {error}.") from None


def run_script(main: Callable[[Sequence[str]], None]) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("robuststance").setLevel(logging.INFO)
    try:
        main(sys.argv[1:])
    except RobustStanceError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)
