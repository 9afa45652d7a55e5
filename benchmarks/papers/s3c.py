"""Measures cells of Tables 1, 3, 4 and 7 of Körner et al. (2021), on stand-in data."""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, product
from pathlib import Path
from random import Random

from robuststance.core import Dataset
from robuststance.data.pairs.arguments import Argument, read_arguments
from robuststance.data.pairs.making import make_pairs
from robuststance.data.pairs.splits import SPLITS
from robuststance.training import train_s3c
from robuststance.training.inputs import sample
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
    "base": "cross-encoder/nli-deberta-v3-small",
    "lora": True,
    "dropout": 0.0,
    "freeze_layers": 1,
    "epochs": 1,
    "learning_rate": 1e-3,
    "batch_size": 24,
}
OUR_SIZE = {"train": 8000, "test": 2000, "debate": 120}
"""In pairs. With OUR_SETTINGS, enough for every split of Table 4 to be learnt on a CPU."""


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


def divided(arguments: Sequence[Argument], job: Cell, seed: int) -> tuple[Dataset, Dataset]:
    """The training and test pairs.

    A size is reached by leaving out whole debates, so that an argument is still in as many pairs,
    and the test pairs have been seen as much as in the whole split.
    """
    rows = [row._asdict() for row in arguments]
    if not (size := job.get("size")):
        pairs = make_pairs(rows, job["split"], seed=seed)
        return pairs.train, pairs.test
    pairs = make_pairs(rows, job["split"], seed=seed, max_pairs=size["debate"])
    counts = Counter(row.meta["debate"] for row in pairs.train.examples)
    debates = Random(seed).sample(sorted(counts), len(counts))
    before = accumulate((counts[debate] for debate in debates), initial=0)
    left_out = {debate for debate, n in zip(debates, before, strict=False) if n >= size["train"]}
    train, test = (
        replace(part, examples=[row for row in part.examples if row.meta["debate"] not in left_out])
        for part in (pairs.train, pairs.test)
    )
    return train, sample(test, size["test"], seed)


def measure(arguments: Sequence[Argument], job: Cell, work: Path) -> Cell:
    """Each seed draws its own split."""
    seeds = []
    for seed in range(job["seeds"]):
        train, test = divided(arguments, job, seed)
        out = work / f"seed-{seed}"
        report = train_s3c(train, test=test, out=out, seed=seed, **job["settings"])
        seeds.append(report["scores"]["test"] | {"training_pairs": len(train.examples)})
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

    if options.statistics:
        for row in rows:
            arguments, job = source(row)
            path = options.cells / "pairs" / f"{row}.json"
            cells.fill_cell(path, job, partial(statistics, arguments, job["split"]))
    for name, (row, settings) in grid.items():
        arguments, job = source(row)
        job |= {"settings": settings | changes, "seeds": options.seeds}
        job |= {} if as_published else {"size": OUR_SIZE}
        job["departures"] = {k: v for k, v in changes.items() if settings.get(k) != v}
        path, work = options.cells / "s3c" / f"{name}.json", options.work / "s3c" / name
        cells.fill_cell(path, job, partial(measure, arguments, job, work))


if __name__ == "__main__":
    cells.run_script(main)
