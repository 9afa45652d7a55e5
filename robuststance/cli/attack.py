from __future__ import annotations

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

import click

from robuststance.cli.console import progress, say, stderr, stdout
from robuststance.cli.gate import enforce_gate, gate_options
from robuststance.cli.model_options import model_options
from robuststance.cli.options import (
    POSITIVE,
    attack_options,
    data_options,
    label_map_option,
    result_options,
    row_options,
)
from robuststance.cli.report_files import report_options, write_reports

if TYPE_CHECKING:
    from robuststance.core import Progress
    from robuststance.results.run import Run

_DELIVERY = "out", "as_json", "min_resilience", "gate", "baseline", "html", "markdown", "junit"


@click.command("attack")
@click.argument("model")
@click.argument("data")
@attack_options
@data_options
@row_options
@label_map_option
@result_options
@gate_options
@report_options
@model_options
@click.option("--workers", type=POSITIVE, metavar="N", help="Start N local Dask workers.")
@click.option("--scheduler", metavar="ADDRESS", help="Join this Dask cluster.")
def command(model: str, data: str, **options: Any) -> None:
    """Perturb DATA and report how well MODEL holds up.

    MODEL is a folder, a hub id, a reference model's name, or FILE.py:NAME or package.module:NAME
    for a Python classifier. DATA is a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file.
    """
    from robuststance.api import evaluate
    from robuststance.results.gate import validate_gate

    delivery = {name: options.pop(name) for name in _DELIVERY}
    options["attacks"] = options["attacks"] or None

    def attack(baseline: Run | None, advance: Progress) -> Run:
        if (gate := delivery["gate"]) is not None:
            options["on_planned"] = lambda names: validate_gate(
                min_resilience=delivery["min_resilience"],
                gate=gate,
                baseline=baseline,
                attacks=names,
            )
        return evaluate(model, data, baseline=baseline, progress=advance, **options)

    deliver(attack, **delivery)


def deliver(
    make_run: Callable[[Run | None, Progress], Run],
    *,
    out: str | None,
    as_json: bool,
    min_resilience: float | None,
    gate: str | None,
    baseline: str | None,
    **reports: Any,
) -> None:
    """Refuses what it can before the work; then saves, prints and gates the run."""
    from robuststance.reports.terminal import print_run
    from robuststance.results.gate import validate_gate
    from robuststance.results.run import check_destination

    if out is not None:
        check_destination(out)
    rules: dict[str, Any] = {"min_resilience": min_resilience, "gate": gate, "baseline": baseline}
    gated = any(rule is not None for rule in rules.values())
    if gated:
        rules["baseline"] = validate_gate(**rules)
    # What a user's classifier prints must not end up in the results.
    with progress() as advance, redirect_stdout(sys.stderr):
        run = make_run(rules["baseline"], advance)
    if out is not None:
        run.save(out)
        say(f"Saved the run in {out}.")
    if as_json:
        click.echo(json.dumps(run.summary(), indent=2))
    else:
        print_run(run, stdout(), warnings=False)
    if gated:
        enforce_gate(run, **rules, **reports, console=stderr() if as_json else stdout())
    else:
        write_reports(run, None, **reports)
