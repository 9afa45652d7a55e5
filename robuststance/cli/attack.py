from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from robuststance.classifiers.options import ModelOptions
from robuststance.cli.console import progress, terminal
from robuststance.cli.gate import conclude
from robuststance.cli.invocation import invocation, refuse_overwriting
from robuststance.cli.options import GroupedCommand, flags, together, under
from robuststance.cli.streams import stdout_to_stderr
from robuststance.plan.options import (
    AttackOptions,
    DataOptions,
    GateOptions,
    OutputOptions,
    ReportOptions,
    RunOptions,
    take,
)

if TYPE_CHECKING:
    from robuststance.results.run import Run

delivery_options = together(
    flags(GateOptions),
    flags(OutputOptions),
    under(
        "Output",
        click.option("--json", "as_json", is_flag=True, help="Print run.json and nothing else."),
    ),
)


@click.command("attack", cls=GroupedCommand)
@click.argument("model")
@click.argument("data")
@flags(DataOptions)
@flags(AttackOptions)
@flags(RunOptions)
@flags(ModelOptions)
@delivery_options
def command(model: str, data: str, **options: Any) -> None:
    """Perturb DATA and report how well MODEL holds up.

    MODEL is a folder, a hub id, a reference model's name, or FILE.py:NAME or package.module:NAME
    for a Python classifier. DATA is a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file.
    """
    from robuststance.api import evaluate
    from robuststance.engine.ahead import collecting_rarely

    def attack(**keywords: Any) -> Run:
        with progress() as advance:
            return evaluate(model, data, progress=advance, **keywords)

    with collecting_rarely():
        present(attack, **options)


def present(make_run: Callable[..., Run], *, as_json: bool, **options: Any) -> None:
    """Prints the run and its verdict. The reports are written here, as they quote the command."""
    from robuststance.engine.recording import Interrupted
    from robuststance.gate.checking import GateFailed

    refuse_overwriting()
    reports = take(ReportOptions, options)
    try:
        with stdout_to_stderr():
            run = make_run(**options | vars(ReportOptions()))
    except GateFailed as failed:
        run = failed.run
    except Interrupted as stopped:
        _show(stopped.run, as_json)
        raise
    _show(run, as_json)
    conclude(run, reports, terminal(stderr=as_json))


def _show(run: Run, as_json: bool) -> None:
    from robuststance.reports.terminal import print_run

    if as_json:
        click.echo(json.dumps(run.summary(), indent=2))
    else:
        print_run(run, terminal(), warnings=False, command=invocation())
