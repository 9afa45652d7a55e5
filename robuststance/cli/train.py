"""`robuststance train stance|s3c`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

import click

from robuststance.cli.console import progress, stdout
from robuststance.cli.options import data_options, together
from robuststance.core import InputError
from robuststance.training.settings import (
    KEEP,
    LORA_LEARNING_RATE,
    PRECISIONS,
    STRATEGIES,
    S3CSettings,
    Settings,
    StanceSettings,
    flag,
)

Decorator = Callable[[Any], Any]


def setting(defaults: Settings, name: str, kind: Any, help: str, **more: Any) -> Decorator:
    more.setdefault("show_default", True)
    return click.option(flag(name), type=kind, default=getattr(defaults, name), help=help, **more)


def _rate(defaults: Settings, name: str, help: str) -> Decorator:
    shown = f"{defaults.rate:g}; {LORA_LEARNING_RATE:g} with --lora"
    return setting(defaults, name, float, help, show_default=shown)


def training_options(defaults: Settings, shown_length: str | bool = True) -> Decorator:
    """The fields of `Settings`, but for `base`."""
    return together(
        click.option("--lora", is_flag=True, help="Train an adapter, not the whole model."),
        setting(defaults, "lora_rank", int, "The adapter's rank."),
        setting(defaults, "epochs", int, "Passes over the training set."),
        setting(defaults, "batch_size", int, "Rows in a batch, in each process."),
        setting(defaults, "accumulate", int, "Batches in a step."),
        _rate(defaults, "learning_rate", "The peak rate."),
        setting(defaults, "freeze_layers", int, "Leave this many of the lowest layers unchanged."),
        setting(defaults, "dropout", float, "All dropout rates.", show_default="the model's"),
        setting(
            defaults, "max_length", int, "Tokens read of each input.", show_default=shown_length
        ),
        setting(defaults, "keep", click.Choice(KEEP), "The best epoch on dev, or the last."),
        setting(defaults, "seed", int, "The same seed gives the same model."),
        setting(defaults, "precision", click.Choice(PRECISIONS), "auto: bf16 where it is native."),
        click.option("--trust-remote-code", is_flag=True, help="Run the base model's own code."),
    )


def _job_options(defaults: Settings) -> Decorator:
    return together(
        click.argument("train"),
        click.option("--out", required=True, metavar="DIR", help="The model's folder."),
        click.option("--dev", metavar="FILE", help="Scored, and chooses the epoch."),
        click.option("--test", metavar="FILE", help="Scored once, at the end."),
        click.option("--labels", metavar="DATA=NAME,...", help="The model's names for the labels."),
        click.option("--json", "as_json", is_flag=True, help="Print training.json only."),
        setting(defaults, "base", str, "A hub id or a folder to start from.", metavar="MODEL"),
        training_options(defaults),
    )


@click.group("train")
def command() -> None:
    """Train a stance or a same-side classifier."""


_STANCE = StanceSettings()


@command.command()
@setting(_STANCE, "strategy", click.Choice(STRATEGIES), "How triplets are mined.")
@_job_options(_STANCE)
@setting(_STANCE, "contrastive_epochs", int, "Passes in the contrastive stage.")
@setting(_STANCE, "contrastive_batch_size", int, "Rows among which triplets are mined.")
@_rate(_STANCE, "contrastive_learning_rate", "That stage's peak rate.")
@setting(_STANCE, "contrastive_freeze_layers", int, "Layers left unchanged in that stage.")
@click.option("--contrastive-no-target", is_flag=True, help="That stage reads the text alone.")
@setting(_STANCE, "margin", float, "The triplet loss's margin.")
@data_options
@click.option("--no-target", is_flag=True, help="Give the model the text alone.")
@click.option("--topic", metavar="NAME", help="Keep only the rows with this target.")
@click.option("--topic-column", metavar="COL", help="Look for --topic in this column instead.")
def stance(**options: Any) -> None:
    """Train a stance classifier: a contrastive stage, then fine-tuning.

    The strategy `baseline` is fine-tuning alone. Repeat an interrupted command to resume it.
    """
    from robuststance.training import train_stance

    _train(train_stance, **options)


@command.command()
@_job_options(S3CSettings())
@click.option("--text", metavar="COL", help="The first argument: a name, or a position from 1.")
@click.option("--second", metavar="COL", help="The second argument.")
@click.option("--label", metavar="COL", help="Whether they are on the same side.")
def s3c(**options: Any) -> None:
    """Train a cross-encoder to tell whether two arguments are on the same side.

    Repeat an interrupted command to resume it.
    """
    from robuststance.training import train_s3c

    _train(train_s3c, **options)


def _train(
    task: Callable[..., dict[str, Any]], *, as_json: bool, labels: str | None, **options: Any
) -> None:
    with progress() as update:
        report = task(labels=_label_names(labels), progress=update, **options)
    if os.environ.get("RANK", "0") != "0":
        return
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        _print_scores(report["scores"], options["out"])


def _label_names(spec: str | None) -> dict[str, str]:
    names = {}
    for item in spec.split(",") if spec else ():
        data, _, name = (part.strip() for part in item.partition("="))
        if not data or not name or data in names:
            raise InputError(f"--labels takes DATA=NAME,... with each label once, not '{spec}'.")
        names[data] = name
    return names


def _print_scores(scores: Mapping[str, Any], out: str) -> None:
    from rich.table import Table

    from robuststance.reports.safe import plain

    metrics = {"accuracy": "accuracy", "macro_f1": "macro F1"}
    if any(result["binary_f1"] is not None for result in scores.values()):
        metrics["binary_f1"] = "binary F1"
    table = Table("", box=None)
    for heading in ("rows", "seen in training", *metrics.values()):
        table.add_column(heading, justify="right")

    def cells(result: Mapping[str, float | None]) -> list[str]:
        return ["-" if result[key] is None else f"{result[key]:.2f}" for key in metrics]

    for name, result in scores.items():
        table.add_row(
            name, f"{result['rows']:,}", f"{result['seen_in_training']:,}", *cells(result)
        )
        table.add_row("  majority", "", "", *cells(result["majority"]))
    console = stdout()
    if scores:
        console.print(table)
    console.print(f"The model is in {plain(out)}", soft_wrap=True)
