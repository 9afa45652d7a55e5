from __future__ import annotations

from typing import Any

import click

from robuststance.cli.console import stdout
from robuststance.cli.gate import enforce_gate, gate_options
from robuststance.cli.report_files import report_options, write_reports


@click.command("report")
@click.argument("folder", metavar="RUN")
@report_options
@gate_options
def command(
    folder: str, html: str | None, markdown: str | None, junit: str | None, **rules: Any
) -> None:
    """Show a saved RUN, or write it as HTML, Markdown or JUnit XML.

    With a gate option the reports include the gate's verdict, and a failed gate exits with 1.
    """
    from robuststance.reports.terminal import print_run
    from robuststance.results.run import load_run

    run = load_run(folder)
    if html is None and markdown is None and junit is None:
        print_run(run, stdout())
    if any(rule is not None for rule in rules.values()):
        enforce_gate(run, **rules, html=html, markdown=markdown, junit=junit)
    else:
        write_reports(run, None, html=html, markdown=markdown, junit=junit)
