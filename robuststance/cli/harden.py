"""`robuststance harden`."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

import click
from click.core import ParameterSource

from robuststance.cli.console import progress, stdout
from robuststance.cli.options import POSITIVE, data_options
from robuststance.cli.train import setting, training_options
from robuststance.hardening.settings import HardenSettings

_DEFAULTS = HardenSettings()


@click.command("harden")
@click.argument("model")
@click.argument("train")
@click.option("--out", required=True, metavar="DIR", help="The hardened model's folder.")
@click.option("--dev", metavar="FILE", help="Compare the model before and after on this set.")
@click.option("--dev-rows", type=POSITIVE, metavar="N", help="Compare on N random dev rows.")
@click.option("--json", "as_json", is_flag=True, help="Print hardening.json only.")
@data_options
@click.option("--labels", metavar="DATA=MODEL,...", help="Match the data's labels to the model's.")
@click.option("--suite", metavar="NAME|FILE", help="Train on this suite, not the usual attacks.")
@click.option(
    "-a",
    "--attack",
    "attacks",
    metavar="ATTACK[:key=value,...]",
    multiple=True,
    help="An attack to train on. Alone it replaces the usual ones; with --suite it adds to it.",
)
@click.option("--opposite", metavar="A:B", multiple=True, help="Two opposite labels.")
@click.option("--protect", metavar="WORD|REGEX", multiple=True, help="Text never to edit.")
@click.option("--check", "checks", metavar="CHECK", multiple=True, help="A further check.")
@click.option(
    "--window", type=POSITIVE, default=64, show_default=True, help="Edit this many first words."
)
@setting(_DEFAULTS, "epoch_rows", int, "Rows drawn for each epoch.", show_default="all")
@setting(_DEFAULTS, "positives", int, "Variants of a row that keep its label.")
@setting(_DEFAULTS, "negatives", int, "Variants of a row that flip its label.")
@setting(_DEFAULTS, "consistency", float, "The consistency term's weight; 0 switches it off.")
@setting(_DEFAULTS, "contrastive", float, "The contrastive term's weight; 0 switches it off.")
@setting(_DEFAULTS, "margin", float, "The contrastive term's margin.")
@training_options(_DEFAULTS, shown_length="the model's, at most 512")
@click.pass_context
def command(ctx: click.Context, /, as_json: bool, **options: Any) -> None:
    """Train MODEL further on variants of TRAIN, to make it more robust.

    MODEL is a Hugging Face classifier: a folder, a hub id or a reference model's name. Repeat an
    interrupted command to resume it.
    """
    from robuststance.hardening.task import harden

    if ctx.get_parameter_source("max_length") is ParameterSource.DEFAULT:
        del options["max_length"]
    options["attacks"] = options["attacks"] or None
    with progress() as update:
        report = harden(progress=update, **options)
    if os.environ.get("RANK", "0") != "0":
        return
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        _print_report(report, options["out"])


def _print_report(report: Mapping[str, Any], out: str) -> None:
    from rich.table import Table

    from robuststance.hardening.effect import in_points, title
    from robuststance.reports.safe import plain

    table = Table(f"{report['dev_rows']:,} dev rows, in points", box=None)
    for heading in ("before", "after", "change (95 %)"):
        table.add_column(heading, justify="right", no_wrap=True)
    for change in report["changes"]:
        values = (f"{in_points(change, change[key]):.1f}" for key in ("before", "after"))
        ends = (f"{in_points(change, end):+.1f}" for end in change["interval"] or ())
        table.add_row(title(change), *values, " to ".join(ends) or "-")
    console = stdout()
    if report["changes"]:
        console.print(table, "")
    console.print(report["verdict"], style="bold red" if report["got_worse"] else None)
    console.print(f"The model is in {plain(out)}", soft_wrap=True)
    if report["changes"]:
        console.print("Its folder comparison/ holds the runs `before` and `after`.")
