"""JSON Lines and JSON. Lines and arrays are streamed, so they need little memory."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.data.files.header import known_names
from robuststance.data.files.memory import from_columns
from robuststance.data.files.opening import TextFile
from robuststance.data.files.table import Splits, Table, from_items
from robuststance.data.names import is_split
from robuststance.data.wording import listing

_CHUNK = 1 << 12
_MOST_PATH_BYTES = 1 << 27
"""ijson keeps the whole path to each level, which takes a row's size times its depth."""
_LONE_SURROGATE = re.compile(r"\\ud[89ab]..(?!\\ud[c-f]|.{0,3}\Z)", re.IGNORECASE)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(f"a key comes twice among {listing(key for key, _ in pairs)}")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, strict=False)


def _invalid(name: str, line: int, error: Exception) -> InputError:
    reason = error.msg if isinstance(error, json.JSONDecodeError) else str(error)
    reason = "it is nested too deeply" if isinstance(error, RecursionError) else reason
    reason = "more follows the array or object" if reason == "Extra data" else reason
    return InputError(f"{name}, line {line}: not valid JSON ({reason}). Correct or remove it.")


def read_json(file: TextFile, asked: Collection[str]) -> Table | Splits:
    if _is_lines(file):
        return replace(from_items(file.name, lambda: _lines(file), asked), format="JSON Lines")
    if file.start.lstrip().startswith("["):
        return replace(from_items(file.name, lambda: _array(file), asked), format="JSON")
    document = _document(file)

    def table(part: object) -> Table:
        return replace(_from_document(file.name, part, asked), format="JSON")

    splits = {name: partial(table, document[name]) for name in _splits(document)}
    return splits or table(document)


def _splits(document: object) -> list[str]:
    """The keys of an object that holds several sets of rows."""
    if not isinstance(document, dict):
        return []
    parts = {key: part for key, part in document.items() if isinstance(part, list | dict) and part}
    named = [key for key in parts if is_split(key)]
    if named and 2 * len(named) >= len(parts) and not known_names(list(document)):
        return named
    tables = [key for key, x in parts.items() if isinstance(x, list) and isinstance(x[0], dict)]
    return tables if len(tables) > 1 else []


def _is_lines(file: TextFile) -> bool:
    """Whether the first line is a whole value, and more follows it."""
    with file.characters() as stream:
        lines = iter(lambda: stream.readline(limits.ROW_CHARACTERS), "")
        filled = (line for line in lines if line.strip())
        first, second = next(filled, ""), next(filled, "")
    try:
        _DECODER.decode(first.removeprefix("\ufeff") if second else "")
    except (ValueError, RecursionError):
        return False
    return True


def _lines(file: TextFile) -> Iterator[tuple[int, object]]:
    for number, line in file.lines():
        if line := line.removeprefix("\ufeff").strip():
            try:
                yield number, _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                raise _invalid(file.name, number, error) from error


def _document(file: TextFile) -> Any:
    with file.characters() as stream:
        text = stream.read().removeprefix("\ufeff")
    try:
        # Deleting an array's last row by hand leaves a comma.
        return _DECODER.decode(text[:-99] + re.sub(r",\s*\]\s*\Z", "]", text[-99:]))
    except (ValueError, RecursionError) as error:
        raise _invalid(file.name, getattr(error, "lineno", 1), error) from error


class _UniqueKeys(dict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        if key in self:
            raise ValueError(key)
        super().__setitem__(key, value)


def _array(file: TextFile) -> Iterator[tuple[int | None, object]]:
    """Each item with its first line. On a single line, only its number finds a row."""
    import ijson

    items = ijson.sendable_list()
    parser = ijson.items_coro(items, "item", map_type=_UniqueKeys, use_float=True)
    line, start, size, depth, done = 1, 0, 0, 0, 0
    with file.characters() as stream, suppress(ijson.JSONError, ValueError):
        for piece in iter(lambda: stream.readline(_CHUNK), ""):
            start = start or (line if piece.strip("[, \t\r\n") else 0)
            size, depth = size + len(piece), depth + piece.count("[") + piece.count("{")
            if size > limits.ROW_CHARACTERS or size * depth > _MOST_PATH_BYTES:
                break
            if "\\u" in piece and _LONE_SURROGATE.search(piece):
                break
            parser.send(piece.encode())
            yield from ((start if start > 1 else None, item) for item in items)
            if items:
                start, size, depth, done = 0, 0, 0, done + len(items)
                items.clear()
            line += piece.endswith(("\n", "\r"))
        else:
            parser.close()
            return
    if size > limits.ROW_CHARACTERS:
        raise limits.row_too_long(f"{file.name}, line {start}")
    # `json` reads on where ijson cannot: at the NaN that Python writes, at half an emoji, and in
    # deep nesting. It also gives an error its line.
    yield from ((None, item) for item in _document(file)[done:])


def _from_document(name: str, document: object, asked: Collection[str]) -> Table:
    """An object that wraps the rows, is one row, or has one of the layouts that pandas writes."""

    def table(rows: Collection[object]) -> Table:
        return from_items(name, lambda: ((None, row) for row in rows), asked)

    if isinstance(document, list):
        return table(document)
    if not isinstance(document, dict) or not document:
        raise InputError(f'{name} holds no rows like {{"text": ..., "label": ...}}.')
    values = list(document.values())
    if all(isinstance(document.get(key), list) for key in ("columns", "data")):
        return table([document["columns"], *document["data"]])
    if all(isinstance(value, dict) for value in values):
        by_column = known_names(list(document), asked) or all(map(str.isdigit, values[0]))
        if not by_column:
            return table(values)
        index = dict.fromkeys(key for column in values for key in column)
        return from_columns(name, {key: list(map(document[key].get, index)) for key in document})
    if known_names([key for key in document if isinstance(document[key], str)], asked) >= 2:
        return table([document])
    lists = [key for key, value in document.items() if isinstance(value, list) and value]
    tables = [key for key in lists if isinstance(document[key][0], dict)]
    if tables:
        return table(document[tables[0]])
    return from_columns(name, document) if len(lists) == len(values) else table([document])
