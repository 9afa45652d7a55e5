from __future__ import annotations

import click

from robuststance.cli.console import terminal
from robuststance.cli.invocation import refuse_overwriting
from robuststance.cli.options import flags
from robuststance.plan.options import ReportOptions


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, metavar="RUN RUN...")
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
@flags(ReportOptions, "html", "markdown")
@click.option(
    "--latex",
    metavar="FILE",
    help="Write tables for a paper: harm by model and by attack, and resilience.",
)
def command(
    runs: tuple[str, ...], as_json: bool, html: str | None, markdown: str | None, latex: str | None
) -> None:
    """Rank the models of saved runs on the same variants."""
    from robuststance.reports.files import save
    from robuststance.reports.latex import comparison_latex
    from robuststance.reports.markdown import comparison_markdown
    from robuststance.reports.terminal import print_comparison
    from robuststance.results.comparison import compare
    from robuststance.results.storage import to_json

    refuse_overwriting()
    comparison = compare(runs)
    if as_json:
        click.echo(to_json(comparison.summary()).rstrip())
    else:
        print_comparison(comparison, terminal())
    if markdown is not None:
        save(markdown, comparison_markdown(comparison))
    if latex is not None:
        save(latex, comparison_latex(comparison))
    if html is not None:
        from robuststance.reports.html import comparison_html

        save(html, comparison_html(comparison))
