from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robuststance.cli.console import say, stdout
from robuststance.cli.options import together
from robuststance.cli.report_files import report_options, write_reports
from robuststance.core import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from robuststance.results.run import Run

_GATE_FAILED = 1
_STARTER_FILE = "gate.toml"

gate_options = together(
    click.option(
        "--min-resilience", type=float, metavar="X", help="Fail below this resilience, in points."
    ),
    click.option("--gate", metavar="FILE", help="Fail outside the limits in this TOML file."),
    click.option("--baseline", metavar="RUN", help="Fail on a regression from this saved run."),
)


def enforce_gate(
    run: Run,
    *,
    min_resilience: float | None = None,
    gate: str | None = None,
    baseline: Run | str | None = None,
    html: str | None = None,
    markdown: str | None = None,
    junit: str | None = None,
    console: Console | None = None,
) -> None:
    """Prints the verdict, writes the reports, and exits with 1 if a rule failed."""
    from robuststance.reports.terminal import print_gate
    from robuststance.results.gate import check_gate

    result = check_gate(run, min_resilience=min_resilience, gate=gate, baseline=baseline)
    print_gate(result, console or stdout())
    write_reports(run, result, html=html, markdown=markdown, junit=junit)
    if not result.passed:
        raise click.exceptions.Exit(_GATE_FAILED)


@click.command("gate")
@click.argument("folder", metavar="RUN")
@gate_options
@report_options
@click.option(
    "--init", is_flag=True, help=f"Write a starting gate file: {_STARTER_FILE}, or the --gate FILE."
)
def command(folder: str, init: bool, **options: Any) -> None:
    """Hold a saved RUN to limits or a baseline; exit with 1 if it fails."""
    from robuststance.results.run import load_run

    if not init:
        enforce_gate(load_run(folder), **options)
        return
    path = Path(options.pop("gate") or _STARTER_FILE)
    if any(value is not None for value in options.values()):
        raise click.UsageError("--init only writes a file, and takes no option but --gate FILE.")
    _write_starter(load_run(folder), path)


def _write_starter(run: Run, path: Path) -> None:
    from robuststance.files import write_text
    from robuststance.results.gate_starter import starter_gate

    if path.exists():
        raise InputError(f"{path} exists already. Remove it, or name another file with --gate.")
    write_text(path, starter_gate(run.summary()))
    say(f"Wrote {path}. Use it with --gate {path}.")
