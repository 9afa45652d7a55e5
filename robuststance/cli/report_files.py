"""The --html, --markdown and --junit options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from robuststance.cli.console import say
from robuststance.cli.invocation import invocation
from robuststance.cli.options import F, together

if TYPE_CHECKING:
    from robuststance.results.run import Run
    from robuststance.results.schema import GateResult


def file_option(flag: str, what: str) -> Callable[[F], F]:
    kind = click.Path(dir_okay=False, writable=True, readable=False)
    return click.option(flag, type=kind, metavar="FILE", callback=_usable, help=f"Write {what}.")


def _usable(ctx: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path == "":
        raise click.BadParameter("the file name is empty.")
    if path and Path(path).name in ("run.json", "rows.jsonl"):
        raise click.BadParameter(f"{Path(path).name} is a run's own file. Choose another name.")
    return path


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

        save(junit, gate_junit(_basic_rules(run) if gate is None else gate, run))
    if markdown is not None:
        from robuststance.reports.markdown import run_markdown

        save(markdown, run_markdown(run, gate, command=invocation()))
    if html is not None:
        from robuststance.reports.html import run_html

        save(html, run_html(run, gate, command=invocation()))


def _basic_rules(run: Run) -> GateResult:
    from robuststance.gate.basics import basic_rules
    from robuststance.results.schema import GateResult

    return GateResult(tuple(basic_rules(run)))


def save(path: str, text: str) -> None:
    from robuststance.files import write_text

    write_text(path, text)
    say(f"Wrote {path}.")
