"""Parquet files and Excel workbooks."""

from __future__ import annotations

import io
import logging
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.data.header import known_names
from robuststance.data.opening import DataFile
from robuststance.data.table import (
    NumberedRow,
    Table,
    as_cell,
    filled_rows,
    first_rows,
    from_grid,
)
from robuststance.data.wording import listing

log = logging.getLogger("robuststance")

_BATCH_ROWS = 256
_EXCEL_ROWS = 1 << 20


@contextmanager
def _damage_reported(name: str, kind: str) -> Iterator[None]:
    """Both libraries raise errors of many unrelated types for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} is not a readable {kind} file: {error}") from error


def read_parquet(file: DataFile) -> Table:
    import pyarrow
    import pyarrow.parquet

    content = b"".join(file.chunks())
    with _damage_reported(file.name, "Parquet"):
        parquet = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        limits.check_size(file.name, sum(group.total_byte_size for group in groups))
        headers = parquet.schema_arrow.empty_table().flatten().column_names

    def batches() -> Iterator[Any]:
        with _damage_reported(file.name, "Parquet"):
            yield from parquet.iter_batches(_BATCH_ROWS, use_threads=False)

    # The stated size counts a repeated value once.
    size = 0
    for batch in batches():
        size += max(batch.nbytes, batch.num_rows)
        limits.check_size(file.name, size)

    def rows() -> Iterator[NumberedRow]:
        for batch in batches():
            with _damage_reported(file.name, "Parquet"):
                flat = pyarrow.Table.from_batches([batch]).flatten()
                columns = [list(map(as_cell, column.to_pylist())) for column in flat.columns]
            yield from ((None, cells) for cells in zip(*columns, strict=True))

    return Table(file.name, headers, rows)


def read_workbook(file: DataFile, asked: Collection[str]) -> Table:
    content = io.BytesIO(b"".join(file.chunks()))
    with _damage_reported(file.name, "xlsx"), warnings.catch_warnings():
        members = zipfile.ZipFile(content).infolist()
        # zipfile never unpacks more than a member states.
        limits.check_size(file.name, sum(member.file_size for member in members))
        if not any(member.filename.startswith("xl/") for member in members):
            raise InputError(
                f"{file.name} is a zip archive and not an xlsx workbook. Unpack it, or save the "
                "table as xlsx or CSV."
            )
        import openpyxl

        warnings.simplefilter("ignore")  # They concern styles and extensions, never values.
        book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
    sheet = _choose_sheet(file.name, book.worksheets, asked)
    return from_grid(file.name, partial(_sheet_rows, file.name, sheet), asked)


def _choose_sheet(name: str, sheets: list[Any], asked: Collection[str]) -> Any:
    """The first of the sheets that look most like a table of examples."""

    def promise(sheet: Any) -> tuple[bool, bool, bool]:
        rows = [cells for _, cells in first_rows(filled_rows(_sheet_rows(name, sheet)))]
        named = any(known_names(cells, asked) >= 2 for cells in rows[:30])
        return named, sum(len(cells) > 1 for cells in rows) > 1, bool(rows)

    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if not visible:
        raise InputError(f"{name} has no worksheet.")
    promises = [promise(sheet) for sheet in visible] if len(visible) > 1 else [(True,) * 3]
    best, *rivals = (x for x, own in zip(visible, promises, strict=True) if own == max(promises))
    if rivals:
        log.warning(
            "%s: only the sheet %r is read, and not %s. To read another, move it to the front.",
            name,
            best.title,
            listing(sheet.title for sheet in rivals),
        )
    elif len(visible) > 1:
        log.info("%s: reading the sheet %r.", name, best.title)
    return best


def _sheet_rows(name: str, sheet: Any) -> Iterator[NumberedRow]:
    sheet.reset_dimensions()  # Some programs state a range that leaves rows out.
    with _damage_reported(name, "xlsx"):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _EXCEL_ROWS:
                raise ValueError("it has more rows than a worksheet can hold.")
            cells = list(map(_excel_cell, row))
            while cells and not cells[-1]:
                cells.pop()
            yield number, cells


def _excel_cell(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if cell.data_type == "e":
        return ""  # Such as #NAME?, where Excel took a text for a formula.
    if isinstance(value, bool):
        return str(value).upper()
    return str(unescape(value)) if isinstance(value, str) and "_x" in value else as_cell(value)
