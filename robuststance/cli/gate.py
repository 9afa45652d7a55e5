from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robuststance.cli.console import say, stdout
from robuststance.cli.options import together
from robuststance.cli.outputs import REPORTS, check_outputs
from robuststance.cli.report_files import report_options, write_reports
from robuststance.core import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from robuststance.gate.checking import Gate
    from robuststance.results.run import Run
    from robuststance.results.schema import GateResult

RULES = "max_flip_rate", "min_resilience", "gate", "baseline"
_GATE_FAILED = 1
_STARTER_FILE = "gate.toml"

gate_options = together(
    click.option(
        "--max-flip-rate",
        metavar="X",
        help="Fail if harmless edits break more than this share of right answers: 0.05 or 5%.",
    ),
    click.option(
        "--min-resilience", type=float, metavar="X", help="Fail below this resilience, in points."
    ),
    click.option("--gate", metavar="FILE", help="Fail outside the limits in this TOML file."),
    click.option("--baseline", metavar="RUN", help="Fail on a regression from this saved run."),
)
rescoring_options = together(
    click.option(
        "--threshold",
        metavar="X|LABEL=X,...",
        help="Decide the run's stored scores at this threshold, with no model.",
    ),
    click.option(
        "--positive",
        metavar="LABEL",
        multiple=True,
        help="The class that the model is there to catch, in place of the run's own.",
    ),
)


def take_gate(options: dict[str, Any], *, required: bool = False) -> Gate | None:
    """Takes the gate's options out of a command's."""
    from robuststance.gate.checking import Gate

    rules = {name: options.pop(name) for name in RULES}
    return Gate.read(**rules) if required or set(rules.values()) != {None} else None


def judge_saved(
    folder: str, options: dict[str, Any], *, required: bool = False
) -> tuple[Run, GateResult | None]:
    """The run and its verdict. Only the reports are left in `options`."""
    from robuststance.results.run import as_run

    check_outputs(*REPORTS)
    stored = as_run(folder)
    gate = take_gate(options, required=required)
    run = stored.rescored(options.pop("threshold"), options.pop("positive"))
    for warning in run.summary()["warnings"] if required and run is not stored else ():
        say(warning, heading="Warning", colour="yellow")
    return run, gate.for_rescored(stored, run).verdict(run) if gate else None


def conclude(
    run: Run, result: GateResult | None, console: Console | None = None, **reports: str | None
) -> None:
    """Prints the verdict, writes the reports, and exits with 1 if a rule failed."""
    from robuststance.reports.terminal import print_gate

    if result:
        print_gate(result, console or stdout())
    write_reports(run, result, **reports)
    if result and not result.passed:
        raise click.exceptions.Exit(_GATE_FAILED)


@click.command("gate")
@click.argument("folder", metavar="RUN")
@gate_options
@rescoring_options
@report_options
@click.option(
    "--init", is_flag=True, help=f"Write a starting gate file: {_STARTER_FILE}, or the --gate FILE."
)
def command(folder: str, init: bool, **options: Any) -> None:
    """Hold a saved RUN to limits or a baseline; exit with 1 if it fails."""
    from robuststance.results.run import as_run

    if not init:
        conclude(*judge_saved(folder, options, required=True), **options)
        return
    path = Path(options.pop("gate") or _STARTER_FILE)
    rescoring = options.pop("threshold"), options.pop("positive")
    if any(value is not None for value in options.values()):
        raise click.UsageError("--init only writes a file: give it no limit, baseline or report.")
    _write_starter(as_run(folder).rescored(*rescoring), path)


def _write_starter(run: Run, path: Path) -> None:
    from robuststance.files import is_stream, write_text
    from robuststance.gate.basics import basic_rules
    from robuststance.gate.starter import flip_rate_ceiling, starter_gate

    if path.exists() and not is_stream(path):
        raise InputError(f"{path} exists already. Remove it, or name another file with --gate.")
    write_text(path, starter_gate(summary := run.summary()))
    ceiling = flip_rate_ceiling(summary)
    simplest = f" For its main limit alone, use --max-flip-rate {ceiling:g}." if ceiling else ""
    say(f"Wrote {path}. Use it with --gate {path}.{simplest}")
    for rule in basic_rules(run):
        if not rule.passed:
            say(f"This run passes no gate: {rule.message}", heading="Warning", colour="yellow")
