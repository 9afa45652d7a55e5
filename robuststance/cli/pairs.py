from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robuststance.cli.console import say, stdout
from robuststance.cli.options import POSITIVE, flags
from robuststance.plan.options import ColumnOptions

if TYPE_CHECKING:
    from robuststance.data.pairs.making import PartStatistics


@click.command("pairs")
@click.argument("arguments")
@click.option(
    "--split",
    type=click.Choice(["random", "disjoint-within", "disjoint-cross", "single"]),
    default="disjoint-within",
    show_default=True,
    help="Hold out pairs, debates, topics, or one argument of each debate.",
)
@click.option("--out", required=True, metavar="DIR", help="For train.csv, dev.csv and test.csv.")
@click.option("--text", metavar="COL", help="The argument column: a name, or a position from 1.")
@click.option("--stance", "--label", "stance", metavar="COL", help="The column of sides.")
@click.option("--debate", "--target", "debate", metavar="COL", help="The column to pair within.")
@click.option("--topic", metavar="COL", help="The column that groups debates.")
@click.option("--second", metavar="COL", help="The second text, in a table of ready pairs.")
@flags(ColumnOptions, "encoding", "delimiter")
@click.option(
    "--max-pairs",
    type=POSITIVE,
    default=1000,
    show_default=True,
    metavar="N",
    help="Sample this many pairs from a debate that has more.",
)
@click.option(
    "--test-share",
    type=float,
    default=0.1,
    show_default=True,
    metavar="SHARE",
    help="The share of the pairs for test, and again for dev.",
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="N")
@click.option("--json", "as_json", is_flag=True, help="Print the statistics as JSON.")
def command(arguments: str, out: str, as_json: bool, **options: Any) -> None:
    """Turn a table of arguments into train, dev and test pairs."""
    from robuststance.data.pairs.making import PARTS, make_pairs

    if Path(arguments).resolve() in [(Path(out) / f"{name}.csv").resolve() for name in PARTS]:
        raise click.UsageError("--out would overwrite ARGUMENTS. Choose another folder.")
    pairs = make_pairs(arguments, **options)
    pairs.save(out)
    if as_json:
        click.echo(json.dumps(pairs.statistics(), indent=2))
    else:
        _print_statistics(pairs.statistics())
    say(f"Wrote train.csv, dev.csv and test.csv to {out}.")


def _print_statistics(statistics: Mapping[str, PartStatistics]) -> None:
    from rich.table import Table

    table = Table("Part", box=None, pad_edge=False)
    for heading in ("Cases", "Same side", "Unique arguments", "Debates", "Topics", "Overlap"):
        table.add_column(heading, justify="right")
    for name, part in statistics.items():
        table.add_row(
            name,
            f"{part['cases']:,}",
            f"{part['same_side']:.1%}",
            f"{part['unique_arguments']:,}",
            f"{part['debates']:,}",
            f"{part['topics']:,}",
            "-" if part["overlap"] is None else f"{part['overlap']:.1%}",
        )
    console = stdout()
    console.print(table)
    console.print("Overlap: the share of pairs whose arguments both occur in train.")
