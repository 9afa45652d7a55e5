"""Trains a reference model from its recipe, and puts its weights in models/.

    python scripts/reference_model.py stance-general DATA

docs/models.md says what DATA holds. Run it again to resume; a finished training is not repeated.
"""

from __future__ import annotations

import argparse
import logging
import shutil
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import reference_sets

import robuststance
from robuststance.classifiers.reference import PARAPHRASER

MODELS = Path(__file__).resolve().parents[1] / "models"
SHIPPED = ("adapter_config.json", "adapter_model.safetensors", "robuststance.json", "training.json")
MOST_BYTES = 3_000_000


def keywords(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in flags.items()}


def sets(recipe: Mapping[str, Any], data: Path) -> tuple[Any, Any]:
    """What to train on, and the dev set if it is scored in training."""
    if "pairs" in recipe:
        pairs = reference_sets.perspectrum_pairs(data, **keywords(recipe["pairs"]))
        return pairs.train, pairs.dev
    if "general-pairs" in recipe:
        return reference_sets.general_pairs(data, **keywords(recipe["general-pairs"])), None
    if "general-stance" in recipe:
        return reference_sets.general_stance(data, **keywords(recipe["general-stance"])), None
    folder = data / "stance" / "perspectrum"
    return folder / "train.csv", folder / "dev.csv"


def train(recipe: Mapping[str, Any], data: Path, work: Path) -> dict[str, Path]:
    """The files to ship, by their names."""
    rows, dev = sets(recipe, data)
    model, files = recipe.get("model"), {}
    if "train" in recipe:
        model = work / "trained"
        task = {"stance": robuststance.train_stance, "s3c": robuststance.train_s3c}[recipe["task"]]
        task(rows, dev=dev, out=model, **keywords(recipe["train"]))
    if "harden" in recipe:
        if "train" in recipe:
            files["training-before-hardening.json"] = work / "trained" / "training.json"
        robuststance.harden(model, rows, out=work / "hardened", **keywords(recipe["harden"]))
        model = work / "hardened"
    return files | {name: Path(model, name) for name in SHIPPED}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    names = {path.parent.name for path in MODELS.glob("*/recipe.toml")} - {PARAPHRASER.name}
    parser.add_argument("name", choices=sorted(names))
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/models"), help="where to train")
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("robuststance").setLevel(logging.INFO)
    folder = MODELS / given.name
    recipe = tomllib.loads((folder / "recipe.toml").read_text(encoding="utf-8"))
    files = train(recipe, given.data, given.work / given.name)
    if (size := sum(path.stat().st_size for path in files.values())) > MOST_BYTES:
        sys.exit(f"It takes {size:,} bytes, and a reference model may take {MOST_BYTES:,}.")
    for name, path in files.items():
        shutil.copyfile(path, folder / name)
    print(f"Wrote {folder}. Bring its card up to date with scripts/reference_scores.py.")


if __name__ == "__main__":
    main()
