"""Measures cells of Tables 1, 3, 4 and 7 of Körner et al. (2021), on stand-in data."""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import shutil
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

from robuststance.data.pairs.arguments import Argument, read_arguments
from robuststance.data.pairs.making import make_pairs
from robuststance.data.pairs.splits import SPLITS
from robuststance.training import train_s3c
from robuststance.training.settings import S3CSettings

from . import cells
from .cells import PUBLISHED, Cell

TASKS = {"cross": "disjoint-cross", "within": "random"}
ROWS = {task: ("idebate", split) for task, split in TASKS.items()}
ROWS |= {split: ("perspectrum", split) for split in SPLITS}
"""The stand-in and its split. Lengths can matter only on texts as long as idebate's."""

FIRST_EXPERIMENT = {"epochs": 3, "learning_rate": 5e-5, "batch_size": 8, "accumulate": 8}
SECOND_EXPERIMENT = {
    "base": "albert/albert-base-v2",
    "max_length": 128,
    "epochs": 5,
    "learning_rate": 5e-6,
    "batch_size": 16,
}
OUR_SETTINGS = {
    "base": "distilbert/distilroberta-base",
    "epochs": 2,
    "learning_rate": 7e-5,
    "batch_size": 128,
}
"""For Table 4: a twentieth of the paper's work, and enough for every split to be learnt."""


def cell_name(task: str, architecture: str, length: int | str) -> str:
    return ".".join([task, re.sub(r"[^\w-]+", "--", architecture), str(length)])


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = cells.make_parser(__doc__)
    cells.add_training_arguments(parser)
    parser.add_argument("--full", action="store_true", help="Table 4 at the paper's settings")
    parser.add_argument("--lengths", type=int, nargs="+", default=[128], metavar="TOKENS")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--statistics", action="store_true", help="Table 1 alone: no training")
    scope.add_argument("--architectures", nargs="+", metavar="MODEL", help="Tables 3 and 7")
    scope.add_argument("--all", action="store_true", help="every row of Tables 3, 4 and 7")
    options = parser.parse_args(argv)
    if options.lengths != [128] and not options.architectures:
        parser.error("--lengths needs --architectures")
    return options


def chosen(options: argparse.Namespace) -> dict[str, tuple[str, Cell]]:
    """By cell name: the row of Table 1 to train on, and the paper's settings."""
    models = list(product(options.architectures or [], options.lengths))
    if options.all:
        models = [(m, int(n)) for n, rows in PUBLISHED["s3c"]["table7"].items() for m in rows]
    splits = [] if options.statistics or options.architectures else SPLITS
    return {split: (split, SECOND_EXPERIMENT) for split in splits} | {
        cell_name(task, base, n): (task, FIRST_EXPERIMENT | {"base": base, "max_length": n})
        for (base, n), task in product(models, TASKS)
    }


def statistics(arguments: Sequence[Argument], split: str) -> Cell:
    return dict(make_pairs([row._asdict() for row in arguments], split).statistics())


def measure(arguments: Sequence[Argument], job: Cell, work: Path) -> Cell:
    """Each seed draws its own split."""
    seeds = []
    for seed in range(job["seeds"]):
        pairs = make_pairs([row._asdict() for row in arguments], job["split"], seed=seed)
        out = work / f"seed-{seed}"
        report = train_s3c(pairs.train, test=pairs.test, out=out, seed=seed, **job["settings"])
        seeds.append(report["scores"]["test"] | {"training_pairs": len(pairs.train.examples)})
    shutil.rmtree(work)
    return {"precision": report["precision"], "seeds": seeds}


def main(argv: Sequence[str]) -> None:
    options = parse(argv)
    as_published = options.full or options.architectures or options.all
    changes = ({} if as_published else OUR_SETTINGS) | dict(options.set)
    grid = chosen(options)
    for _, settings in grid.values():
        cells.check_settings(S3CSettings, settings | changes)
    rows = list(ROWS) if options.statistics else [row for row, _ in grid.values()]
    data = {
        name: read_arguments(cells.find_file(options.data / "s3c" / name, "arguments"))
        for name in sorted({ROWS[row][0] for row in rows})
    }

    def source(row: str) -> tuple[list[Argument], Cell]:
        name, split = ROWS[row]
        digest = hashlib.sha256(json.dumps(data[name]).encode()).hexdigest()
        return data[name], {"stand_in": name, "data": digest, "split": split}

    for row in rows if options.statistics else ():
        arguments, job = source(row)
        path = options.cells / "pairs" / f"{row}.json"
        cells.fill_cell(path, job, partial(statistics, arguments, job["split"]))
    for name, (row, settings) in grid.items():
        arguments, job = source(row)
        job |= {"settings": settings | changes, "seeds": options.seeds}
        job["departures"] = {k: v for k, v in changes.items() if settings.get(k) != v}
        path, work = options.cells / "s3c" / f"{name}.json", options.work / "s3c" / name
        cells.fill_cell(path, job, partial(measure, arguments, job, work))


if __name__ == "__main__":
    cells.run_script(main)
