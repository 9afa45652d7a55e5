from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from robuststance.cli.console import say, terminal
from robuststance.cli.options import POSITIVE
from robuststance.core import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from robuststance.core import Row
    from robuststance.results.audit import Audit, Item

_CONTEXT = 1000
_INSTRUCTIONS = (
    "Does the variant deserve the same label as the original, or the opposite? It is broken if its "
    "author could not have written it, or a word changed its sense. A readable typo is not broken."
)
_ANSWERS = {"s": "same", "o": "opposite", "b": "broken"}


@click.command("audit")
@click.argument("folder", metavar="RUN")
@click.option(
    "--sample", type=POSITIVE, default=30, show_default=True, help="Variants of each attack."
)
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the sample.")
@click.option(
    "--export", "export_to", metavar="FILE.csv", help="Write the sample for a spreadsheet."
)
@click.option("--import", "import_from", metavar="FILE", help="Read the filled-in sheet back.")
def command(
    folder: str, sample: int, seed: int, export_to: str | None, import_from: str | None
) -> None:
    """Judge a random sample of a saved RUN's variants, and recompute resilience.

    Each verdict is saved at once, and the same command goes on from where you stopped.
    """
    from robuststance.cli import audit_sheet
    from robuststance.results.audit import Audit

    if export_to and import_from:
        raise click.UsageError("Give --export or --import, not both.")
    audit = Audit(folder)
    if import_from:
        audit.record(audit_sheet.read_verdicts(import_from, audit))
    else:
        items = audit.sample(sample, seed)
        if not items:
            raise InputError(f"{folder} has no scored variant to audit.")
        if export_to:
            audit_sheet.write_sheet(Path(export_to), items, audit)
            say(
                f"Wrote {len(items):,} variants to {export_to}. {_INSTRUCTIONS}\nPut same, "
                "opposite or broken in the verdict column, then read the file back with --import."
            )
            return
        _ask(audit, items, terminal())
    _print_figures(audit, terminal())


def _ask(audit: Audit, items: list[Item], console: Console) -> None:
    # The run may have been repeated since, with a new model on the same variants.
    audit.record([])
    waiting = [item for item in items if item.key not in audit.verdicts]
    if waiting:
        console.print(_INSTRUCTIONS)
    for place, item in enumerate(waiting, len(items) - len(waiting) + 1):
        console.print(f"\n{place} of {len(items)}", style="bold")
        _show(item.row, console)
        try:
            answer = click.prompt(
                "[s]ame, [o]pposite, [b]roken, [n]ext, [q]uit",
                type=click.Choice([*_ANSWERS, *_ANSWERS.values(), "n", "q"], case_sensitive=False),
                show_choices=False,
            )
        except click.Abort:
            return
        if answer == "q":
            return
        if answer != "n":
            audit.record([(item, _ANSWERS.get(answer, answer))])


def _show(row: Row, console: Console) -> None:
    from rich.text import Text

    from robuststance.reports.highlight import excerpt

    shown = excerpt(row, _CONTEXT)
    if shown.target:
        console.print(Text(f"Target:   {shown.target}"))
    for heading, changed in ("Original: ", "old"), ("Variant:  ", "new"):
        for side, pieces in enumerate(shown.texts):
            parts = [
                (piece.text, "bold underline" if piece.kind == changed else "")
                for piece in pieces
                if piece.kind in ("same", changed)
            ]
            console.print(Text.assemble("     and: " if side else heading, *parts))


def _print_figures(audit: Audit, console: Console) -> None:
    from robuststance.reports.cells import Cell, FigureTable
    from robuststance.reports.content.attack_tables import audit_table
    from robuststance.reports.terminal import print_tables

    summary = audit.run.record
    if not audit.verdicts or not (audited := summary["audit"]):
        say("No verdict yet, so the run is unchanged.")
        return
    rows = []
    for kind in ("relative", "partial", "thorne"):
        after = Cell.at(audited["resilience"], audited["intervals"], kind)
        rows.append((kind, {"audited": after, "by rules": Cell.of(summary["resilience"][kind])}))
    resilience = FigureTable.of("Resilience with the audited ratios", "resilience", rows)
    print_tables(console, audit_table(summary), resilience)
    console.print("In brackets: 95% intervals.")
    say(f"The verdicts are in {audit.path}.")
