"""Measures cells of Tables 8 to 11 of Rajendran & Trabelsi (2023): a model on a data set each."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import robuststance
from robuststance.core import Dataset, InputError
from robuststance.data import read_dataset
from robuststance.training import train_stance
from robuststance.training.inputs import make_splits
from robuststance.training.settings import STRATEGIES, StanceSettings

from . import cells
from .cells import PUBLISHED, Cell
from .significance import evidence

DATASETS = PUBLISHED["stance"]["mixed"] | PUBLISHED["stance"]["topics"]
SETTINGS = {
    "base": "distilbert/distilroberta-base",
    "max_length": 100,
    "contrastive_epochs": 20,
    "contrastive_batch_size": 8,
    "contrastive_learning_rate": 5e-5,
    "margin": 0.5,
    "epochs": 4,
    "batch_size": 16,
    "learning_rate": 5e-5,
}
CPU_SUBSET = [
    *product([name for name in DATASETS if name.startswith(("ksd", "semeval2016_"))], ["baseline"]),
    *product(["ksd_biden", "semeval2016_abortion"], STRATEGIES[1:]),
]


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = cells.make_parser(__doc__)
    cells.add_training_arguments(parser)
    parser.add_argument("--all", action="store_true", help="the whole grid")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, metavar="FOLDER")
    parser.add_argument("--models", nargs="+", choices=STRATEGIES)
    return parser.parse_args(argv)


def chosen(options: argparse.Namespace) -> list[tuple[str, str]]:
    if options.all or options.datasets or options.models:
        return list(product(options.datasets or DATASETS, options.models or STRATEGIES))
    return CPU_SUBSET


def read_texts(folder: Path, part: str) -> Dataset:
    """Without the target, which the paper's models never see."""
    path = cells.find_file(folder, part)
    data = read_dataset(path, text="text", label="label")
    rows = [replace(row, target=None) for row in data.examples]
    return Dataset(data.name, rows, {"text": "text", "label": "label"})


def contrastive_encoder(train: Dataset, settings: StanceSettings, work: Path) -> Path:
    """Saved without a head, so that each fine-tuning seed draws its own, as the baseline's do."""
    from transformers import AutoModel, AutoTokenizer

    from robuststance.classifiers.weights import quietly
    from robuststance.training.job import paper_stages, run_job

    stage, encoder = work / "contrastive", work / "encoder"
    splits = make_splits({"train": train}, {}, "text")
    run_job(splits, settings, stage, plan=lambda job: paper_stages(job)[:1])
    with quietly():
        for auto in (AutoModel, AutoTokenizer):
            auto.from_pretrained(stage).save_pretrained(encoder)
    return encoder


def measure(sets: Mapping[str, Dataset], model: str, job: Cell, work: Path) -> Cell:
    settings = job["settings"]
    if model != "baseline":
        first_stage = StanceSettings(**settings, strategy=model)
        settings = settings | {"base": str(contrastive_encoder(sets["train"], first_stage, work))}
    runs = []
    for seed in range(job["seeds"]):
        out = work / f"seed-{seed}"
        report = train_stance(sets["train"], out=out, seed=seed, **settings)
        runs.append(
            robuststance.evaluate(out, sets["test"], suite="paper", precision="fp32", cache=False)
        )
    cell = {"precision": report["precision"], **evidence(runs)}
    shutil.rmtree(work)
    return cell


def main(argv: Sequence[str]) -> None:
    options = parse(argv)
    departures = dict(options.set)
    settings = SETTINGS | departures
    cells.check_settings(StanceSettings, settings)
    if settings.get("lora"):
        raise InputError("--set cannot use lora here: the shared stage is saved as an encoder.")
    grid = chosen(options)
    # A missing file should not wait for hours of training.
    data = {
        name: {part: read_texts(options.data / "stance" / name, part) for part in ("train", "test")}
        for name in dict(grid)
    }
    for name, model in grid:
        job = {"settings": settings, "departures": departures, "seeds": options.seeds}
        job |= {part: found.fingerprint for part, found in data[name].items()}
        work = options.work / "stance" / f"{name}.{model}"
        path = options.cells / "stance" / f"{name}.{model}.json"
        cells.fill_cell(path, job, partial(measure, data[name], model, job, work))


if __name__ == "__main__":
    cells.run_script(main)
