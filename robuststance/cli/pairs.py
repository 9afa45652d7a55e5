from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import click

from robuststance.cli.console import say, terminal
from robuststance.cli.options import flags
from robuststance.core import option
from robuststance.plan.options import COMMON, ColumnOptions

if TYPE_CHECKING:
    from robuststance.data.pairs.making import PartStatistics


@dataclass(frozen=True, kw_only=True)
class _PairOptions:
    heading: ClassVar[str] = COMMON

    split: Literal["random", "disjoint-within", "disjoint-cross", "single"] = option(
        "disjoint-within", "Hold out pairs, debates, topics, or one argument of each debate."
    )
    text: str | None = option(None, "The argument column: a name, or a position from 1.", "COL")
    stance: str | None = option(None, "The column of sides.", "COL", names=("--stance", "--label"))
    debate: str | None = option(
        None, "The column to pair within.", "COL", names=("--debate", "--target")
    )
    topic: str | None = option(None, "The column that groups debates.", "COL")
    second: str | None = option(None, "The second text, in a table of ready pairs.", "COL")
    max_pairs: int = option(1000, "Sample this many pairs from a debate that has more.", "N")
    test_share: float = option(0.1, "The share of the pairs for test, and again for dev.", "SHARE")
    seed: int = option(0, "", "N")


@click.command("pairs")
@click.argument("arguments")
@click.option("--out", required=True, metavar="DIR", help="For train.csv, dev.csv and test.csv.")
@click.option(
    "--format",
    "suffix",
    type=click.Choice(["csv", "jsonl"]),
    default="csv",
    help="jsonl also takes texts that a spreadsheet would run as formulas.",
)
@flags(_PairOptions)
@flags(ColumnOptions, "encoding", "delimiter")
@click.option("--json", "as_json", is_flag=True, help="Print the statistics as JSON.")
def command(
    arguments: str, out: str, suffix: Literal["csv", "jsonl"], as_json: bool, **options: Any
) -> None:
    """Turn a table of arguments into train, dev and test pairs."""
    from robuststance.data.pairs.making import PARTS, make_pairs

    if Path(arguments).resolve() in [(Path(out) / f"{name}.{suffix}").resolve() for name in PARTS]:
        raise click.UsageError("--out would overwrite ARGUMENTS. Choose another folder.")
    pairs = make_pairs(arguments, **options)
    pairs.save(out, suffix)
    if as_json:
        click.echo(json.dumps(pairs.statistics(), indent=2))
    else:
        _print_statistics(pairs.statistics())
    say(f"Wrote train.{suffix}, dev.{suffix} and test.{suffix} to {out}.")


def _print_statistics(statistics: Mapping[str, PartStatistics]) -> None:
    from robuststance.reports.cells import Cell, FigureTable, percent
    from robuststance.reports.terminal import print_tables

    rows = []
    for name, part in statistics.items():
        cells = {
            "Cases": Cell.whole(part["cases"]),
            "Same side": Cell(percent(part["same_side"])),
            "Unique arguments": Cell.whole(part["unique_arguments"]),
            "Debates": Cell.whole(part["debates"]),
            "Topics": Cell.whole(part["topics"]),
            "Overlap": Cell(percent(part["overlap"])),
        }
        rows.append((name, cells))
    note = "Overlap: the share of pairs whose arguments both occur in train."
    print_tables(terminal(), FigureTable.of("", "Part", rows, note))
