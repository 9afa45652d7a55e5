"""Makes cells from saved runs of the five shipped stance models on Perspectrum's test set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from robuststance.core import InputError
from robuststance.results.comparison import compare
from robuststance.results.run import load_run
from robuststance.training.settings import STRATEGIES

from . import cells
from .significance import evidence


def main(argv: Sequence[str]) -> None:
    parser = cells.make_parser(__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="folders written by `attack --out`")
    options = parser.parse_args(argv)
    runs = compare(map(load_run, options.runs)).runs
    models = {f"stance-{model}": model for model in STRATEGIES}
    if "stance-baseline" not in runs or runs.keys() - models.keys():
        raise InputError(
            f"Give a run of stance-baseline, and at most one each of {', '.join([*models][1:])}. "
            f"These are of {', '.join(runs)}."
        )
    for name, run in runs.items():
        summary = run.summary()
        job = {key: summary["fingerprints"][key] for key in ("model", "data", "variants")}
        path = options.cells / "stance" / f"shipped.{models[name]}.json"
        cells.fill_cell(path, job, partial(evidence, [run]))


if __name__ == "__main__":
    cells.run_script(main)
