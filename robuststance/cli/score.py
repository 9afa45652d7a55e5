from __future__ import annotations

from functools import partial
from typing import Any

import click

from robuststance.cli.attack import delivery_options, present
from robuststance.cli.options import GroupedCommand, flags
from robuststance.plan.options import RunOptions


@click.command("score", cls=GroupedCommand)
@click.argument("variants")
@click.argument("predictions", required=False)
@click.option("--name", help="What to call the model in reports.")
@flags(RunOptions, "label_map", "partial")
@delivery_options
def command(variants: str, predictions: str | None, label_map: str | None, **options: Any) -> None:
    """Score predictions made elsewhere for the VARIANTS that `perturb` wrote.

    PREDICTIONS has id, attack, draw and prediction for each variant, and a line with the attack
    `clean` for each unchanged text. Leave it out if VARIANTS has the fields prediction and
    clean_prediction filled in.
    """
    from robuststance.api import score

    present(partial(score, variants, predictions, labels=label_map), **options)
