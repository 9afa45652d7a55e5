"""Tables that Python code holds. They are told by their shape, so that nothing is imported."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from functools import partial
from typing import Any

from robuststance.core import InputError
from robuststance.data.files.table import (
    NumberedRow,
    Splits,
    Table,
    as_cell,
    class_names,
    from_items,
    with_class_names,
)
from robuststance.data.wording import listing

NAME = "the data"


def read_object(source: Any, expected: Collection[str]) -> Table | Splits:
    if hasattr(source, "itertuples"):
        return _from_frame(source)
    if hasattr(source, "features") and hasattr(source, "with_format"):
        return from_hub_dataset(source)
    if isinstance(source, Mapping):
        if any(hasattr(part, "features") for part in source.values()):
            return {str(split): partial(from_hub_dataset, part) for split, part in source.items()}
        return from_columns(NAME, source)
    if not isinstance(source, Iterable) or isinstance(source, bytes) or hasattr(source, "read"):
        raise InputError(
            "The data must be a path, a DataFrame, a list of dicts or a datasets.Dataset, not "
            f"{type(source).__name__}."
        )
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in source]
    return from_items(NAME, lambda: ((None, row) for row in rows), expected)


def from_columns(name: str, columns: Mapping[Any, Any]) -> Table:
    headers = list(map(str, columns))
    sizes = {
        len(values) if isinstance(values, Sized) and not isinstance(values, str | Mapping) else -1
        for values in columns.values()
    }
    if len(sizes) > 1 or -1 in sizes:
        raise InputError(f"In {name}, the columns {listing(headers)} must be lists of one length.")
    return Table(name, headers, lambda: _cells(zip(*columns.values(), strict=True)))


def _cells(rows: Iterable[Iterable[object]]) -> Iterator[NumberedRow]:
    return ((None, list(map(as_cell, row))) for row in rows)


def _from_frame(frame: Any) -> Table:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    headers = [*map(str, frame.columns), *map(str, named)]

    def rows() -> Iterator[NumberedRow]:
        columns = [column for _, column in frame.items()]
        return _cells(zip(*columns, *map(frame.index.get_level_values, named), strict=True))

    return Table(NAME, headers, rows, "DataFrame", index=frame.index)


def from_hub_dataset(dataset: Any, name: str = NAME) -> Table:
    plain = dataset.with_format(None)
    table = from_items(name, lambda: ((None, row) for row in plain), ())
    return with_class_names(table, class_names(plain.features.to_dict() if plain.features else {}))
