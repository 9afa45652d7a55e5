from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import click

from robuststance.cli.console import progress, say
from robuststance.cli.invocation import refuse_overwriting
from robuststance.cli.options import GroupedCommand, flags
from robuststance.core import Row
from robuststance.plan.options import AttackOptions, DataOptions, RunOptions


@click.command("perturb", cls=GroupedCommand)
@click.argument("data")
@click.option("--out", required=True, metavar="FILE.jsonl", help="The file to write.")
@click.option(
    "--augment",
    is_flag=True,
    help="Write a training file (.csv, .tsv or .jsonl): each row and its valid variants.",
)
@flags(DataOptions)
@flags(AttackOptions)
@flags(RunOptions, "only")
def command(data: str, out: str, augment: bool, **options: Any) -> None:
    """Write the variants of DATA to a file, without a model."""
    from robuststance.api import perturb
    from robuststance.results.variant_files import write_training_file, write_variants

    refuse_overwriting("--out")
    statuses: Counter[str] = Counter()

    def counted(rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            statuses[row["status"]] += 1
            yield row

    with progress() as advance:
        rows = counted(perturb(data, training=augment, progress=advance, **options))
        written = (write_training_file if augment else write_variants)(out, rows)
    say(
        f"Wrote {written:,} rows to {out}. Variants: {statuses['valid']:,} valid, "
        f"{statuses['rejected']:,} rejected, {statuses['not_applicable']:,} not applicable."
    )
