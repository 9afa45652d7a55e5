from __future__ import annotations

from typing import Any

import click

from robuststance.cli.console import terminal
from robuststance.cli.gate import conclude, judge_saved, saved_run_options
from robuststance.cli.invocation import invocation
from robuststance.cli.options import GroupedCommand
from robuststance.plan.options import ReportOptions, take


@click.command("report", cls=GroupedCommand)
@click.argument("folder", metavar="RUN")
@saved_run_options
def command(folder: str, **options: Any) -> None:
    """Show a saved RUN, or write it as HTML, Markdown or JUnit XML.

    With a gate option the reports include the gate's verdict, and a failed gate exits with 1.
    """
    from robuststance.reports.terminal import print_run

    run = judge_saved(folder, options)
    reports = take(ReportOptions, options)
    if reports == ReportOptions():
        print_run(run, terminal(), command=invocation())
    conclude(run, reports, terminal())
