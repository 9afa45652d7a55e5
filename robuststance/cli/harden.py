"""`robuststance harden`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import click
from click.core import ParameterSource

from robuststance.cli.console import terminal
from robuststance.cli.options import POSITIVE, GroupedCommand, flags
from robuststance.cli.train import run_training
from robuststance.plan.options import AttackOptions, ColumnOptions
from robuststance.training.hardening.settings import ATTACK_OPTIONS, HardenSettings


@click.command("harden", cls=GroupedCommand)
@click.argument("model")
@click.argument("train")
@click.option("--out", required=True, metavar="DIR", help="The hardened model's folder.")
@click.option("--dev", metavar="FILE", help="Compare the model before and after on this set.")
@click.option("--dev-rows", type=POSITIVE, metavar="N", help="Compare on N random dev rows.")
@click.option("--labels", metavar="DATA=MODEL,...", help="Match the data's labels to the model's.")
@click.option("--json", "as_json", is_flag=True, help="Print hardening.json only.")
@flags(ColumnOptions)
@flags(AttackOptions, *ATTACK_OPTIONS)
@flags(HardenSettings)
@click.pass_context
def command(ctx: click.Context, /, **options: Any) -> None:
    """Train MODEL further on variants of TRAIN, to make it more robust.

    MODEL is a Hugging Face classifier: a folder, a hub id or a reference model's name. Repeat an
    interrupted command to resume it.
    """
    from robuststance.training.hardening.task import harden

    if ctx.get_parameter_source("max_length") is ParameterSource.DEFAULT:
        del options["max_length"]
    if report := run_training(harden, **options):
        _print_report(report, options["out"])


def _print_report(report: Mapping[str, Any], out: str) -> None:
    from robuststance.reports.cells import Cell, FigureTable, name, signed
    from robuststance.reports.safe import plain
    from robuststance.reports.terminal import print_tables
    from robuststance.training.hardening.effect import in_points, title

    rows, console = [], terminal()
    for change in report["changes"]:
        cells = {key: Cell.of(in_points(change, change[key])) for key in ("before", "after")}
        ends = (signed(in_points(change, end)) for end in change["interval"] or ())
        cells["change (95 %)"] = Cell(" to ".join(ends) or "-")
        rows.append((name(title(change)), cells))
    print_tables(console, FigureTable.of("", f"{report['dev_rows']:,} dev rows, in points", rows))
    console.line()
    console.print(report["verdict"], style="bold red" if report["got_worse"] else None)
    console.print(f"The model is in {plain(out)}", soft_wrap=True)
    if report["changes"]:
        console.print("Its folder comparison/ holds the runs `before` and `after`.")
