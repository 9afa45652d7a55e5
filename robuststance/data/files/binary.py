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
_ROW_BYTES = 64
_VALUE_BYTES = 8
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
        _measure(file, parquet, content)
        headers = parquet.schema_arrow.empty_table().flatten().column_names
        stored = json.loads((parquet.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        classes = class_names(stored.get("info", stored).get("features") or {})

    def rows() -> Iterator[NumberedRow]:
        with damage_reported(file.name, "Parquet file"):
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                flat = pyarrow.Table.from_batches([batch]).flatten()
                columns = [list(map(as_cell, column.to_pylist())) for column in flat.columns]
                yield from ((None, cells) for cells in zip(*columns, strict=True))

    return with_class_names(Table(file.name, headers, rows, "Parquet"), classes)


def _measure(file: DataFile, parquet: Any, content: bytes) -> None:
    """Refuses a file that unpacks to too much, without unpacking that much."""
    import pyarrow.parquet

    columns = list(parquet.schema)
    # A list may repeat a value even within one row, so it is measured as its dictionary.
    lists = {column.path for column in columns if column.max_repetition_level}
    stated, size = [1], parquet.metadata.num_rows * _ROW_BYTES
    for group in map(parquet.metadata.row_group, range(parquet.num_row_groups)):
        chunks = list(map(group.column, range(len(columns))))
        stated.append(sum(chunk.total_uncompressed_size for chunk in chunks))
        for column, chunk in zip(columns, chunks, strict=True):
            size += chunk.num_values * max(column.length or 0, _VALUE_BYTES)
            if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
                lists.discard(column.path)  # Arrow cannot read these so.
    file.check_size(sum(stated))
    file.check_size(size, repeats=True)
    # The stated size counts a repeated value once, so each row may be as large as its whole group.
    batch_rows = max(1, min(_BATCH_ROWS, file.most_bytes // max(stated)))
    packed = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content), read_dictionary=[*lists])
    size = 0
    for batch in packed.iter_batches(batch_rows, use_threads=False):
        size += sum(map(unpacked_size, batch.columns))
        file.check_size(size, repeats=True)


def unpacked_size(array: Any) -> int:
    """Of an Arrow array, with a dictionary's value counted each time that it is used."""
    from pyarrow import types

    if types.is_dictionary(array.type) and not types.is_primitive(array.type.value_type):
        from pyarrow import compute

        sizes = compute.binary_length(array.dictionary).take(array.indices)
        return int(sizes.sum().as_py() or 0) + len(array)
    if types.is_struct(array.type):
        return sum(map(unpacked_size, array.flatten()))
    if types.is_map(array.type):
        return unpacked_size(array.values)
    if hasattr(array, "flatten"):
        return unpacked_size(array.flatten())
    return max(int(array.nbytes), len(array))


def read_workbook(file: DataFile, expected: Collection[str], *, by_sheet: bool) -> Table | Splits:
    content = io.BytesIO(b"".join(file.chunks()))
    with damage_reported(file.name, "xlsx file"), warnings.catch_warnings():
        members = zipfile.ZipFile(content).infolist()
        # zipfile never unpacks more than a member states.
        file.check_size(sum(member.file_size for member in members))
        if not any(member.filename.startswith("xl/") for member in members):
            raise InputError(
                f"{file.name} is a zip archive and not an xlsx workbook. Unpack it, or save the "
                "table as xlsx or CSV."
            )
        warnings.simplefilter("ignore")  # They concern styles and extensions, never values.
        sheets = _load_sheets(content)

    def table(sheet: Any) -> Table:
        rows = partial(_sheet_rows, file, sheet)
        return replace(from_grid(file.name, rows, expected), format="xlsx")

    if by_sheet and len(sheets) > 1:
        return {sheet.title: partial(table, sheet) for sheet in sheets}
    return table(_choose_sheet(file, sheets, expected))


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


def _choose_sheet(file: DataFile, sheets: list[Any], expected: Collection[str]) -> Any:
    """The first of the sheets that look most like a table of examples."""

    def likeness(sheet: Any) -> tuple[bool, bool, bool]:
        rows = [cells for _, cells in first_rows(filled_rows(_sheet_rows(file, sheet)))]
        named = any(known_names(cells, expected) >= 2 for cells in rows[:MOST_TITLE_ROWS])
        return named, sum(len(cells) > 1 for cells in rows) > 1, bool(rows)

    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if not visible:
        raise InputError(f"{file.name} has no worksheet.")
    if len(visible) == 1:
        return visible[0]
    scores = list(map(likeness, visible))
    best, *rivals = (x for x, own in zip(visible, scores, strict=True) if own == max(scores))
    if rivals:
        log.warning(
            "%s: only the sheet %r is read, and not %s. Choose another with --split.",
            file.name,
            best.title,
            listing(sheet.title for sheet in rivals),
        )
    else:
        log.info("%s: reading the sheet %r.", file.name, best.title)
    return best


def _sheet_rows(file: DataFile, sheet: Any) -> Iterator[NumberedRow]:
    sheet.reset_dimensions()  # Some programs state a range that leaves rows out.
    size = 0
    with damage_reported(file.name, "xlsx file"):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _EXCEL_ROWS:
                raise ValueError("it has more rows than a worksheet can hold.")
            cells = list(map(_excel_cell, row))
            size += sum(map(len, cells))  # Any number of cells may share one stored text.
            file.check_size(size, repeats=True)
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
