from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robuststance.cli.console import say, terminal
from robuststance.cli.invocation import invocation, refuse_overwriting
from robuststance.cli.options import flags, together
from robuststance.core import InputError
from robuststance.plan.options import GateOptions, ReportOptions, take

if TYPE_CHECKING:
    from rich.console import Console

    from robuststance.results.run import Run

_GATE_FAILED = 1
_STARTER_FILE = "gate.toml"

saved_run_options = together(
    flags(GateOptions),
    flags(ReportOptions),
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


def judge_saved(folder: str, options: dict[str, Any], *, required: bool = False) -> Run:
    """With its verdict in `gate`."""
    from robuststance.gate.checking import Gate
    from robuststance.results.run import as_run

    refuse_overwriting()
    stored, rules = as_run(folder), take(GateOptions, options)
    gate = Gate.read(**vars(rules)) if required or rules != GateOptions() else None
    run = stored.rescored(options["threshold"], options["positive"])
    if required and run is not stored:
        for warning in run.record["warnings"]:
            say(warning, heading="Warning", colour="yellow")
    run.gate = gate.for_rescored(stored, run).verdict(run) if gate else None
    return run


def conclude(run: Run, reports: ReportOptions, console: Console) -> None:
    """Prints the verdict, writes the reports, and exits with 1 if a rule failed."""
    from robuststance.reports.files import write_reports
    from robuststance.reports.terminal import print_gate

    if result := run.gate:
        print_gate(result, console)
    write_reports(run, result, reports, invocation())
    if result and not result.passed:
        raise click.exceptions.Exit(_GATE_FAILED)


@click.command("gate")
@click.argument("folder", metavar="RUN")
@saved_run_options
@click.option(
    "--init", is_flag=True, help=f"Write a starting gate file: {_STARTER_FILE}, or the --gate FILE."
)
def command(folder: str, init: bool, **options: Any) -> None:
    """Hold a saved RUN to limits or a baseline; exit with 1 if it fails."""
    from robuststance.results.run import as_run

    if not init:
        run = judge_saved(folder, options, required=True)
        conclude(run, take(ReportOptions, options), terminal())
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
    write_text(path, starter_gate(run.record))
    unmet = [rule for rule in basic_rules(run) if not rule.passed]
    ceiling = None if unmet else flip_rate_ceiling(run)
    simplest = f" For one ceiling alone, use --max-flip-rate {ceiling:g}." if ceiling else ""
    say(f"Wrote {path}. Use it with --gate {path}.{simplest}")
    for rule in unmet:
        say(f"This run passes no gate: {rule.message}", heading="Warning", colour="yellow")
