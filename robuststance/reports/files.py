"""Writing a run's reports to files."""

from __future__ import annotations

import logging

from robuststance.files import StrPath, write_text
from robuststance.gate.basics import basic_rules
from robuststance.plan.options import ReportOptions
from robuststance.reports.content.next_steps import Invocation
from robuststance.reports.junit import gate_junit
from robuststance.reports.markdown import run_markdown
from robuststance.results.run import Run
from robuststance.results.schema import GateResult

log = logging.getLogger("robuststance")


def write_reports(
    run: Run, gate: GateResult | None, files: ReportOptions, command: Invocation | None = None
) -> None:
    """Without a gate, the JUnit file holds the rules that every gate has."""
    if files.junit is not None:
        save(files.junit, gate_junit(gate or GateResult(tuple(basic_rules(run))), run))
    if files.markdown is not None:
        save(files.markdown, run_markdown(run, gate, command=command))
    if files.html is not None:
        from robuststance.reports.html import run_html

        save(files.html, run_html(run, gate, command=command))


def save(path: StrPath, text: str) -> None:
    write_text(path, text)
    log.info("Wrote %s.", path)
