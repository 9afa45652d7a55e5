"""The --html, --markdown and --junit options that several commands share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from robuststance.cli.console import say
from robuststance.cli.options import together

if TYPE_CHECKING:
    from robuststance.results.run import Run
    from robuststance.results.schema import GateResult


def file_option(flag: str, what: str) -> Any:
    kind = click.Path(dir_okay=False, writable=True, readable=False)
    return click.option(flag, type=kind, metavar="FILE", help=f"Write {what}.")


report_options = together(
    file_option("--html", "a report that opens offline in a browser"),
    file_option("--markdown", "a summary for a pull request"),
    file_option("--junit", "JUnit XML with a test case for each rule of the gate"),
)


def write_reports(
    run: Run,
    gate: GateResult | None,
    *,
    html: str | None = None,
    markdown: str | None = None,
    junit: str | None = None,
) -> None:
    """Without a gate, the JUnit file holds the rules that every gate has."""
    if junit is not None:
        from robuststance.reports.junit import gate_junit
        from robuststance.results.gate import check_gate

        save(junit, gate_junit(gate or check_gate(run, min_resilience=0), run))
    if markdown is not None:
        from robuststance.reports.markdown import run_markdown

        save(markdown, run_markdown(run, gate))
    if html is not None:
        from robuststance.reports.html import run_html

        save(html, run_html(run, gate))


def save(path: str, text: str) -> None:
    from robuststance.files import write_text

    write_text(path, text)
    say(f"Wrote {path}.")
