"""Which way of hardening carries over to noise that was not trained on.

    python benchmarks/hardening.py DATA --dev        # every method, on the rows to choose by
    python benchmarks/hardening.py DATA --methods "behind normalize"

Each subject is a small encoder, fine-tuned here. The figures are added to hardening.json.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import robuststance
from robuststance.core import Dataset
from robuststance.data import read_dataset
from robuststance.files import write_text
from robuststance.results.run import Run
from robuststance.training.hardening.effect import UNSEEN_NOISE, changes
from robuststance.training.inputs import sample

RESULTS = Path(__file__).with_name("hardening.json")
SUBJECTS = ("stance", "moderation")
_DEV_ROWS = 1000
_SEARCHED_ROWS = 500
BASE = "sentence-transformers/paraphrase-MiniLM-L3-v2"
TRAINING = {"base": BASE, "epochs": 2, "batch_size": 32, "learning_rate": 1e-4, "max_length": 64}
HARDENING = {"epochs": 1, "batch_size": 16, "learning_rate": 6e-5}
_HARDENING_ROWS = 2500
_PLAIN = {"noisy": 0, "consistency": 1.0, "character_noise": 0.25, "subword_dropout": 0.15}
_FIRM = {"noisy": 2, "consistency": 4.0, "character_noise": 0.35, "subword_dropout": 0.25}
METHODS: dict[str, dict[str, Any]] = {
    "normalize, no training": {"normalize": True, "trained": False},
    "attacks alone": _PLAIN,
    "character noise": _PLAIN | {"noisy": 2, "subword_dropout": 0},
    "subword dropout": _PLAIN | {"noisy": 2, "character_noise": 0},
    "both": _PLAIN | {"noisy": 2},
    "both, firmly": _FIRM,
    "search's finds": _PLAIN | {"finds": True},
    "behind normalize": _PLAIN | {"normalize": True},
    "firmly, behind normalize": _FIRM | {"normalize": True},
}
GROUPS = {"unseen noise": list(UNSEEN_NOISE), "trained typos": ["spelling"]}


def read_sets(name: str, data: Path) -> dict[str, Dataset]:
    if name == "stance":
        folder, parts = data / "stance" / "perspectrum", ("train", "dev", "test")
        sets = {part: read_dataset(folder / f"{part}.csv") for part in parts}
        return sets | {"dev": sample(sets["dev"], _DEV_ROWS, 0)}
    folder = data / "moderation" / "offensive"
    train, test = (read_dataset(folder / f"{part}_text.txt") for part in ("train", "val"))
    return {
        "train": replace(train, examples=train.examples[_DEV_ROWS:]),
        "dev": replace(train, examples=train.examples[:_DEV_ROWS]),
        "test": test,
    }


def with_finds(model: str, train: Dataset) -> Dataset:
    """The training set, and what the search finds against the model on some of its rows."""
    run = robuststance.evaluate(model, sample(train, _SEARCHED_ROWS, 0), ["search"], cache=False)
    by_id = {row.id: row for row in train.examples}
    finds = [replace(by_id[r["id"]], text=r["variant"]) for r in run.iter_rows() if r["variant"]]
    rows = [replace(row, id=number) for number, row in enumerate([*train.examples, *finds])]
    return replace(train, examples=rows)


def hardened(model: str, train: Dataset, out: Path, options: Mapping[str, Any]) -> Path:
    if not options.get("trained", True):
        return Path(model)
    options = {**HARDENING, **options}
    rows = with_finds(model, train) if options.pop("finds", False) else train
    robuststance.harden(model, rows, out=out, **options)
    return out


def attacked(model: str | Path, data: Dataset, normalize: bool = False) -> Run:
    attacks = [attack for group in GROUPS.values() for attack in group]
    return robuststance.evaluate(model, data, attacks, cache=False, normalize=normalize)


def measure(before: Run, out: Path, data: Dataset, options: Mapping[str, Any]) -> dict[str, Any]:
    after = attacked(out, data, options.get("normalize", False))
    summaries = before.summary()["attacks"], after.summary()["attacks"]
    return {
        "rows": len(data.examples),
        "options": options,
        "changes": changes(before, after, data, GROUPS),
        "flip_rates": {
            name: [each[name]["flip_rate"] for each in summaries] for name in summaries[0]
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true", help="measure on dev")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--subjects", nargs="+", choices=SUBJECTS, default=SUBJECTS)
    parser.add_argument("--work", type=Path, default=Path("runs/hardening"), help="where to train")
    given = parser.parse_args()
    part = "dev" if given.dev else "test"
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {"format": 2}
    for name in given.subjects:
        model, sets = str(given.work / name), read_sets(name, given.data)
        robuststance.train_stance(sets["train"], out=model, **TRAINING)
        train = sample(sets["train"], _HARDENING_ROWS, 0)
        before = attacked(model, sets[part])
        for method in given.methods:
            key = f"{name}, {method}, {part}"
            out = hardened(model, train, given.work / key, METHODS[method])
            results[key] = measure(before, out, sets[part], METHODS[method])
            write_text(RESULTS, json.dumps(results, indent=1) + "\n")
            for change in results[key]["changes"]:
                print(
                    f"{key}, {change['group']}: {change['before']:.3f} to {change['after']:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
