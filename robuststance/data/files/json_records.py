"""JSON Lines and JSON. Lines and arrays are streamed, so they need little memory."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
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
from robuststance.files import TOO_DEEP, shallow

_CHUNK = 1 << 16
_ADVICE = "Correct or remove it."
_ARRAY_START = re.compile(r"\[[ \t\r\n]*")
_ITEM_END = re.compile(r"[ \t\r\n]*+(?:,[ \t\r\n]*+(?=.)|(?=\]))")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(f"a key comes twice among {listing(key for key, _ in pairs)}")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, strict=False)


def _decode(name: str, text: str, first_line: int = 1, advice: str = _ADVICE) -> Any:
    try:
        return shallow(_DECODER.decode(text), text)
    except (ValueError, RecursionError) as error:
        line, reason = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        if isinstance(error, RecursionError):
            reason = TOO_DEEP
        elif reason == "Extra data":
            reason = "more follows the array or object"
        raise InputError(f"{name}, line {line}: not valid JSON ({reason}). {advice}") from error


def read_json(file: TextFile, expected: Collection[str]) -> Table | Splits:
    if _is_lines(file):
        rows = partial(json_lines, file)
        return replace(from_items(file.name, rows, expected), format="JSON Lines")
    if file.start.lstrip().startswith("["):
        return replace(from_items(file.name, lambda: _array(file), expected), format="JSON")
    with file.characters() as stream:
        document = _decode(file.name, stream.read().removeprefix("\ufeff"))

    def table(part: object) -> Table:
        return replace(_from_document(file.name, part, expected), format="JSON")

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


def json_lines(file: TextFile, advice: str = _ADVICE) -> Iterator[tuple[int, object]]:
    for number, line in file.lines():
        if line := line.removeprefix("\ufeff").strip():
            yield number, _decode(file.name, line, number, advice)


def _array(file: TextFile) -> Iterator[tuple[int | None, object]]:
    """Each item with its first line. On a single line, only its number finds a row."""
    with file.characters() as stream:
        text = stream.read(len(file.start) + 1)
        at = next(_ARRAY_START.finditer(text)).end()
        line = 1 + _line_breaks(text[:at])
        while True:
            try:
                item, end = _DECODER.raw_decode(text, at)
                shallow(item, text[at:end])
                item_end = _ITEM_END.match(text, end)
            except (ValueError, RecursionError) as error:
                item_end = None
                end = len(text) if "Unterminated" in str(error) else getattr(error, "pos", at)
            held = len(text) - at
            if item_end:
                yield line if line > 1 else None, item
                line += _line_breaks(text[at : item_end.end()])
                at = item_end.end()
            elif held > limits.ROW_CHARACTERS:
                # A fault at the end of what was read, or in its last token, is only the cut.
                if end > len(text) - 20:
                    raise limits.row_too_long(f"{file.name}, line {line}")
                break
            elif more := stream.read(min(max(_CHUNK, held), limits.ROW_CHARACTERS + 1 - held)):
                text, at = text[at:] + more, 0
            else:
                break
        # Only the closing bracket is left of a sound file. Otherwise `json` names the fault.
        rest = _decode(file.name, "[" + text[at:] + stream.read(), line)
    yield from ((None, item) for item in rest)


def _line_breaks(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _from_document(name: str, document: object, expected: Collection[str]) -> Table:
    """An object that wraps the rows, is one row, or has one of the layouts that pandas writes."""

    def table(rows: Collection[object]) -> Table:
        return from_items(name, lambda: ((None, row) for row in rows), expected)

    if isinstance(document, list):
        return table(document)
    if not isinstance(document, dict) or not document:
        raise InputError(f'{name} holds no rows like {{"text": ..., "label": ...}}.')
    values = list(document.values())
    if all(isinstance(document.get(key), list) for key in ("columns", "data")):
        return table([document["columns"], *document["data"]])
    if all(isinstance(value, dict) for value in values):
        by_column = known_names(list(document), expected) or all(map(str.isdigit, values[0]))
        if not by_column:
            return table(values)
        index = dict.fromkeys(key for column in values for key in column)
        return from_columns(name, {key: list(map(document[key].get, index)) for key in document})
    if known_names([key for key in document if isinstance(document[key], str)], expected) >= 2:
        return table([document])
    lists = [key for key, value in document.items() if isinstance(value, list) and value]
    tables = [key for key in lists if isinstance(document[key][0], dict)]
    if tables:
        return table(document[tables[0]])
    return from_columns(name, document) if len(lists) == len(values) else table([document])
