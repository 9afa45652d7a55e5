"""Measures cells of Tables 8 to 11 of Rajendran & Trabelsi (2023): a model on a data set each."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import cast

import robuststance
from robuststance.core import Dataset, InputError
from robuststance.data import read_dataset
from robuststance.results.run import Run
from robuststance.training import train_stance
from robuststance.training.inputs import make_splits
from robuststance.training.settings import STRATEGIES, StanceSettings, Strategy

from . import cells
from .authors_attacks import authors_attacks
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
LARGE_TESTS = ("semeval2016", "perspectrum")
"""The sets whose test rows can show a small difference."""
_ENOUGH_TARGETS = 30


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = cells.make_parser(__doc__)
    cells.add_training_arguments(parser)
    parser.add_argument("--wordnet", type=Path, help="NLTK's; by default DATA/wordnet.zip")
    parser.add_argument("--all", action="store_true", help="all 16 data sets")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, metavar="FOLDER")
    parser.add_argument("--models", nargs="+", choices=STRATEGIES, default=STRATEGIES)
    parser.set_defaults(seeds=None)
    return parser.parse_args(argv)


def chosen(options: argparse.Namespace) -> list[tuple[str, str]]:
    datasets = options.datasets or (DATASETS if options.all else LARGE_TESTS)
    return list(product(datasets, options.models))


def default_seeds(name: str, model: str) -> int:
    """Every difference has the baseline in it, whose seeds vary the most and cost the least."""
    return cells.MOST_SEEDS if model == "baseline" and name in LARGE_TESTS else cells.SEEDS


def read_texts(folder: Path, part: str) -> Dataset:
    """The paper's models never see a target. Test rows are resampled by it, if there are many."""
    data = read_dataset(cells.find_file(folder, part), text="text", label="label")
    if part == "test" and len({row.target for row in data.examples}) >= _ENOUGH_TARGETS:
        return data
    rows = [replace(row, target=None) for row in data.examples]
    return Dataset(data.name, rows, {"text": "text", "label": "label"})


def contrastive_encoder(train: Dataset, settings: StanceSettings, work: Path) -> Path:
    """Saved without a head, so that each fine-tuning seed draws its own, as the baseline's do."""
    from transformers import AutoModel, AutoTokenizer

    from robuststance.classifiers.huggingface.runtime.weights import quietly
    from robuststance.training.job import paper_stages, run_job

    stage, encoder = work / "contrastive", work / "encoder"
    if (encoder / "tokenizer_config.json").exists():
        return encoder
    splits = make_splits({"train": train}, {}, "text")
    run_job(splits, settings, stage, plan=lambda job: paper_stages(job)[:1])
    with quietly():
        for auto in (AutoModel, AutoTokenizer):
            auto.from_pretrained(stage).save_pretrained(encoder)
    return encoder


def fine_tuned(train: Dataset, model: str, settings: Cell, work: Path, seed: int) -> Cell:
    """Trains into `work/seed-N`, on the model's one contrastive stage."""
    if model != "baseline":
        first_stage = StanceSettings(**settings, strategy=cast(Strategy, model))
        settings = settings | {"base": str(contrastive_encoder(train, first_stage, work))}
    return train_stance(train, out=work / f"seed-{seed}", seed=seed, **settings)


def measure(
    sets: Mapping[str, Dataset], authors: Sequence[object], model: str, job: Cell, work: Path
) -> Cell:
    runs: dict[str, list[Run]] = {"paper": [], "authors": []}
    for seed in range(job["seeds"]):
        report = fine_tuned(sets["train"], model, job["settings"], work, seed)
        attack = partial(robuststance.evaluate, work / f"seed-{seed}", sets["test"], cache=False)
        runs["paper"].append(attack(suite="paper"))
        runs["authors"].append(attack(authors))
    cell = {"precision": report["precision"], **evidence(runs["paper"])}
    shutil.rmtree(work)
    return cell | {"authors": evidence(runs["authors"])}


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
    wordnet = options.wordnet or options.data / "wordnet.zip"
    authors = {name: authors_attacks(sets["test"], wordnet) for name, sets in data.items()}
    for name, model in grid:
        seeds = options.seeds or default_seeds(name, model)
        job = {"settings": settings, "departures": departures, "seeds": seeds}
        job |= {part: found.fingerprint for part, found in data[name].items()}
        work = options.work / "stance" / f"{name}.{model}"
        path = options.cells / "stance" / f"{name}.{model}.json"
        cells.fill_cell(path, job, partial(measure, data[name], authors[name], model, job, work))


if __name__ == "__main__":
    cells.run_script(main)
