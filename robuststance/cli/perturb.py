from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from robuststance.cli.console import progress, say
from robuststance.cli.options import attack_options, data_options, row_options
from robuststance.core import Row


@click.command("perturb")
@click.argument("data")
@click.option("--out", required=True, metavar="FILE.jsonl", help="The file to write.")
@click.option(
    "--augment",
    is_flag=True,
    help="Write a training file (.csv, .tsv or .jsonl): each row and its valid variants.",
)
@data_options
@row_options
@attack_options
def command(data: str, out: str, augment: bool, **options: Any) -> None:
    """Write the variants of DATA to a file, without a model."""
    from robuststance.api import perturb
    from robuststance.variant_files import write_training_file, write_variants

    if Path(out).resolve() == Path(data).resolve():
        raise click.UsageError("--out would overwrite DATA. Choose another name.")
    statuses: Counter[str] = Counter()

    def counted(rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            statuses[row["status"]] += 1
            yield row

    options["attacks"] = options["attacks"] or None
    with progress() as advance:
        rows = counted(perturb(data, training=augment, progress=advance, **options))
        written = (write_training_file if augment else write_variants)(out, rows)
    say(
        f"Wrote {written:,} rows to {out}. Variants: {statuses['valid']:,} valid, "
        f"{statuses['rejected']:,} rejected, {statuses['not_applicable']:,} not applicable."
    )
