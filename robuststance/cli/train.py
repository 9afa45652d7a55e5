"""`robuststance train stance|s3c`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

import click

from robuststance.cli.console import progress, terminal
from robuststance.cli.options import GroupedCommand, flags, together, under
from robuststance.plan.options import ColumnOptions
from robuststance.training.settings import S3CSettings, StanceSettings

_job_options: Callable[[Any], Any] = together(
    click.argument("train"),
    click.option("--out", required=True, metavar="DIR", help="The model's folder."),
    click.option("--dev", metavar="FILE", help="Scored, and chooses the epoch."),
    click.option("--test", metavar="FILE", help="Scored once, at the end."),
    click.option("--labels", metavar="DATA=MODEL,...", help="The model's names for the labels."),
    click.option("--json", "as_json", is_flag=True, help="Print training.json only."),
    flags(ColumnOptions),
)


@click.group("train")
def command() -> None:
    """Train a stance or a same-side classifier."""


@command.command(cls=GroupedCommand)
@_job_options
@under(
    ColumnOptions.heading,
    click.option("--no-target", is_flag=True, help="Give the model the text alone."),
    click.option("--topic", metavar="NAME", help="Keep only the rows with this target."),
    click.option("--topic-column", metavar="COL", help="Look for --topic in this column instead."),
)
@flags(StanceSettings)
def stance(**options: Any) -> None:
    """Train a stance classifier: a contrastive stage, then fine-tuning.

    The strategy `baseline` is fine-tuning alone. Repeat an interrupted command to resume it.
    """
    from robuststance.training import train_stance

    if report := run_training(train_stance, **options):
        _print_scores(report["scores"], options["out"])


@command.command(cls=GroupedCommand)
@_job_options
@flags(S3CSettings)
def s3c(**options: Any) -> None:
    """Train a cross-encoder to tell whether two arguments are on the same side.

    Repeat an interrupted command to resume it.
    """
    from robuststance.training import train_s3c

    if report := run_training(train_s3c, **options):
        _print_scores(report["scores"], options["out"])


def run_training(
    train: Callable[..., dict[str, Any]], /, *, as_json: bool, **options: Any
) -> dict[str, Any] | None:
    """The report of the training, if this process has still to print it."""
    with progress() as update:
        report = train(progress=update, **options)
    if os.environ.get("RANK", "0") != "0":
        return None
    if as_json:
        click.echo(json.dumps(report, indent=2))
    return None if as_json else report


def _print_scores(scores: Mapping[str, Any], out: str) -> None:
    from robuststance.reports.cells import Cell, FigureTable
    from robuststance.reports.safe import plain
    from robuststance.reports.terminal import print_tables

    def figures(result: Mapping[str, float | None]) -> dict[str, Cell]:
        metrics = {"accuracy": "accuracy", "macro_f1": "macro F1", "binary_f1": "binary F1"}
        defined = (key for key in metrics if result[key] is not None)
        return {metrics[key]: Cell(f"{result[key]:.2f}") for key in defined}

    rows = []
    for name, result in scores.items():
        seen = Cell.whole(result["seen_in_training"])
        counts = {"rows": Cell.whole(result["rows"]), "seen in training": seen}
        rows += [(name, counts | figures(result)), ("  majority", figures(result["majority"]))]
    print_tables(terminal(), FigureTable.of("", "", rows))
    terminal().print(f"The model is in {plain(out)}", soft_wrap=True)
