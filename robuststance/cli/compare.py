from __future__ import annotations

import click

from robuststance.cli.console import stdout
from robuststance.cli.outputs import REPORTS, check_outputs
from robuststance.cli.report_files import file_option, save


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, metavar="RUN RUN...")
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
@file_option("--html", "a report that opens offline in a browser")
@file_option("--markdown", "a summary for a pull request")
@file_option("--latex", "tables for a paper: harm by model and by attack, and resilience")
def command(
    runs: tuple[str, ...], as_json: bool, html: str | None, markdown: str | None, latex: str | None
) -> None:
    """Rank the models of saved runs on the same variants."""
    from robuststance.reports.latex import comparison_latex
    from robuststance.reports.markdown import comparison_markdown
    from robuststance.reports.terminal import print_comparison
    from robuststance.results.comparison import compare
    from robuststance.results.storage import to_json

    check_outputs(*REPORTS)
    comparison = compare(runs)
    if as_json:
        click.echo(to_json(comparison.summary()).rstrip())
    else:
        print_comparison(comparison, stdout())
    if markdown is not None:
        save(markdown, comparison_markdown(comparison))
    if latex is not None:
        save(latex, comparison_latex(comparison))
    if html is not None:
        from robuststance.reports.html import comparison_html

        save(html, comparison_html(comparison))
