from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robuststance.classifiers.options import ModelOptions
from robuststance.cli.console import progress, say, stderr, stdout
from robuststance.cli.gate import RULES, conclude, gate_options, take_gate
from robuststance.cli.invocation import invocation
from robuststance.cli.options import GroupedCommand, flags, together, under
from robuststance.cli.outputs import REPORTS, check_outputs
from robuststance.cli.report_files import report_options
from robuststance.cli.streams import stdout_to_stderr
from robuststance.plan.options import AttackOptions, DataOptions, RunOptions

if TYPE_CHECKING:
    from robuststance.core import Progress
    from robuststance.gate.checking import Gate
    from robuststance.results.run import Run

_DELIVERY = "out", "as_json", *RULES, "html", "markdown", "junit"

delivery_options = together(
    under("The gate", gate_options),
    under(
        "Output",
        click.option("--out", metavar="DIR", help="Save the run in this folder."),
        report_options,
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

    delivery = {name: options.pop(name) for name in _DELIVERY}

    def attack(gate: Gate | None, advance: Progress) -> Run:
        if gate:
            options.update(baseline=gate.baseline, on_planned=gate.check_attacks)
            options["gated_attacks"] = gate.file.attacks
        return evaluate(model, data, progress=advance, **options)

    with collecting_rarely():
        deliver(attack, **delivery)


def deliver(
    make_run: Callable[[Gate | None, Progress], Run],
    *,
    out: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Refuses what it can before the work; then gates, saves and prints the run."""
    from robuststance.engine.recording import Interrupted

    check_outputs(*REPORTS)
    gate = take_gate(options)
    try:
        with progress() as advance, stdout_to_stderr():
            run = make_run(gate, advance)
    except Interrupted as stopped:
        # A part of a run never replaces a whole one, or the reports of one.
        if out is not None and not Path(out, "run.json").exists():
            _save(stopped.run, out, None)
        _show(stopped.run, as_json)
        raise
    result = None
    try:
        result = gate.verdict(run) if gate else None
    finally:
        if out is not None:
            _save(run, out, gate.baseline if gate and not (result and result.passed) else None)
    _show(run, as_json)
    conclude(run, result, stderr() if as_json else stdout(), **options)


def _show(run: Run, as_json: bool) -> None:
    from robuststance.reports.terminal import print_run

    if as_json:
        click.echo(json.dumps(run.summary(), indent=2))
    else:
        print_run(run, stdout(), warnings=False, command=invocation())


def _save(run: Run, out: str, unmet_baseline: Run | None) -> None:
    kept = unmet_baseline.folder if unmet_baseline else None
    if kept and Path(out).exists() and kept.samefile(out):
        say(f"The run is not saved: {out} is its baseline, which only a passing run replaces.")
        return
    run.save(out)
    say(f"Saved the run in {out}.")
