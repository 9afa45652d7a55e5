"""Tables with an `original` and a `variant` in each row, such as a team keeps of its users."""

from __future__ import annotations

from dataclasses import replace

from robuststance.data.files.table import Table
from robuststance.data.names import name_key

ABOUT_THE_VARIANT = ("variant", "variantsecond", "kind", "attack", "family", "expected")
"""The keys of the columns that say nothing of the original."""


def as_test_set(table: Table) -> tuple[Table, str | None]:
    """The table, and the column of its originals if those are its texts."""
    keys = {name: name_key(name) for name in table.columns}
    if not {"original", "variant"} <= {*keys.values()} or "text" in keys.values():
        return table, None
    own = [name for name, key in keys.items() if key in ABOUT_THE_VARIANT]
    originals = next(name for name, key in keys.items() if key == "original")
    return replace(table, bookkeeping=[*table.bookkeeping, *own]), originals
