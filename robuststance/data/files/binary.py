"""Parquet files and Excel workbooks."""

from __future__ import annotations

import io
import json
import logging
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.data.files.header import MOST_TITLE_ROWS, known_names
from robuststance.data.files.opening import DataFile
from robuststance.data.files.table import (
    NumberedRow,
    Splits,
    Table,
    as_cell,
    class_names,
    filled_rows,
    first_rows,
    from_grid,
    with_class_names,
)
from robuststance.data.wording import listing

log = logging.getLogger("robuststance")

_BATCH_ROWS = 256
_EXCEL_ROWS = 1 << 20


@contextmanager
def damage_reported(name: str, kind: str) -> Iterator[None]:
    """These libraries raise errors of many unrelated types for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} is not a readable {kind}: {error}") from error


def read_parquet(file: DataFile) -> Table:
    import pyarrow
    import pyarrow.parquet

    content = b"".join(file.chunks())
    with damage_reported(file.name, "Parquet file"):
        parquet = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        limits.check_size(file.name, sum(group.total_byte_size for group in groups))
        headers = parquet.schema_arrow.empty_table().flatten().column_names
        stored = json.loads((parquet.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        classes = class_names(stored.get("info", stored).get("features") or {})
        # The stated size counts a repeated value once.
        size = 0
        for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
            size += max(batch.nbytes, batch.num_rows)
            limits.check_size(file.name, size)

    def rows() -> Iterator[NumberedRow]:
        with damage_reported(file.name, "Parquet file"):
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                flat = pyarrow.Table.from_batches([batch]).flatten()
                columns = [list(map(as_cell, column.to_pylist())) for column in flat.columns]
                yield from ((None, cells) for cells in zip(*columns, strict=True))

    return with_class_names(Table(file.name, headers, rows, "Parquet"), classes)


def read_workbook(file: DataFile, expected: Collection[str], *, by_sheet: bool) -> Table | Splits:
    content = io.BytesIO(b"".join(file.chunks()))
    with damage_reported(file.name, "xlsx file"), warnings.catch_warnings():
        members = zipfile.ZipFile(content).infolist()
        # zipfile never unpacks more than a member states.
        limits.check_size(file.name, sum(member.file_size for member in members))
        if not any(member.filename.startswith("xl/") for member in members):
            raise InputError(
                f"{file.name} is a zip archive and not an xlsx workbook. Unpack it, or save the "
                "table as xlsx or CSV."
            )
        warnings.simplefilter("ignore")  # They concern styles and extensions, never values.
        sheets = _load_sheets(content)

    def table(sheet: Any) -> Table:
        rows = partial(_sheet_rows, file.name, sheet)
        return replace(from_grid(file.name, rows, expected), format="xlsx")

    if by_sheet and len(sheets) > 1:
        return {sheet.title: partial(table, sheet) for sheet in sheets}
    return table(_choose_sheet(file.name, sheets, expected))


def _load_sheets(content: io.BytesIO) -> list[Any]:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import iterparse

    reader = ExcelReader(content, read_only=True, data_only=True, keep_links=False)

    def read_strings() -> None:
        # openpyxl's own strips the guard from a literal `_x0041_`, which then reads as an escape.
        if (part := reader.package.find(SHARED_STRINGS)) is not None:
            for _, node in iterparse(reader.archive.open(part.PartName[1:])):
                if node.tag.endswith("}si"):
                    reader.shared_strings.append(Text.from_tree(node).content)
                    node.clear()

    reader.read_strings = read_strings
    reader.read()
    return list(reader.wb.worksheets)


def _choose_sheet(name: str, sheets: list[Any], expected: Collection[str]) -> Any:
    """The first of the sheets that look most like a table of examples."""

    def likeness(sheet: Any) -> tuple[bool, bool, bool]:
        rows = [cells for _, cells in first_rows(filled_rows(_sheet_rows(name, sheet)))]
        named = any(known_names(cells, expected) >= 2 for cells in rows[:MOST_TITLE_ROWS])
        return named, sum(len(cells) > 1 for cells in rows) > 1, bool(rows)

    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if not visible:
        raise InputError(f"{name} has no worksheet.")
    if len(visible) == 1:
        return visible[0]
    scores = list(map(likeness, visible))
    best, *rivals = (x for x, own in zip(visible, scores, strict=True) if own == max(scores))
    if rivals:
        log.warning(
            "%s: only the sheet %r is read, and not %s. Choose another with --split.",
            name,
            best.title,
            listing(sheet.title for sheet in rivals),
        )
    else:
        log.info("%s: reading the sheet %r.", name, best.title)
    return best


def _sheet_rows(name: str, sheet: Any) -> Iterator[NumberedRow]:
    sheet.reset_dimensions()  # Some programs state a range that leaves rows out.
    with damage_reported(name, "xlsx file"):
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
