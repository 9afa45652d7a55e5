"""JSON Lines and JSON. Lines and arrays are streamed, so they need little memory."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, TextIO

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.data.header import known_names
from robuststance.data.memory import from_columns
from robuststance.data.opening import TextFile
from robuststance.data.table import Table, from_items
from robuststance.data.wording import listing

_NOT_SPACE = re.compile(r"\S")
_CHUNK = 1 << 20


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(f"a key comes twice among {listing(key for key, _ in pairs)}")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, strict=False)


def _invalid(name: str, line: int, error: Exception) -> InputError:
    reason = error.msg if isinstance(error, json.JSONDecodeError) else str(error)
    reason = "it is nested too deeply" if isinstance(error, RecursionError) else reason
    return InputError(f"{name}, line {line}: not valid JSON ({reason}). Correct or remove it.")


def read_json(file: TextFile, asked: Collection[str]) -> Table:
    if _is_lines(file):
        return from_items(file.name, lambda: _lines(file), asked)
    if file.start.lstrip().startswith("["):
        return from_items(file.name, lambda: _array(file), asked)
    with file.characters() as stream:
        text = stream.read()
    try:
        document = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise _invalid(file.name, getattr(error, "lineno", 1), error) from error
    return _from_document(file.name, document, asked)


def _is_lines(file: TextFile) -> bool:
    """Whether the first line is a whole value, and more follows it."""
    with file.characters() as stream:
        lines = iter(lambda: stream.readline(limits.ROW_CHARACTERS), "")
        filled = (line for line in lines if line.strip())
        first, second = next(filled, ""), next(filled, "")
    try:
        _DECODER.decode(first if second else "")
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


class _Cursor:
    """A place in a stream of JSON, of which only a window is held."""

    def __init__(self, name: str, stream: TextIO) -> None:
        self._name, self._stream = name, stream
        self._window, self._at = "", 0
        self.line = 1

    def _advance(self, to: int) -> None:
        self.line += self._window.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        more = self._stream.read(_CHUNK)
        self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while not (found := _NOT_SPACE.search(self._window, self._at)):
            self._advance(len(self._window))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def take(self, expected: str) -> None:
        if self.peek() != expected:
            reason = f"expecting {expected!r}" if expected else "more follows the array"
            raise _invalid(self._name, self.line, ValueError(reason))
        self._at += len(expected)

    def value(self) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                line = self.line + self._window.count("\n", self._at, error.pos)
                near_end = len(self._window) - error.pos < 20
                cut_off = near_end or error.msg.startswith("Unterminated")
                if cut_off and len(self._window) - self._at > limits.ROW_CHARACTERS:
                    raise limits.row_too_long(f"{self._name}, line {self.line}") from error
                if not (cut_off and self._read_more()):
                    raise _invalid(self._name, line, error) from error
            except (ValueError, RecursionError) as error:
                raise _invalid(self._name, self.line, error) from error
            else:
                self._advance(end)
                return value


def _array(file: TextFile) -> Iterator[tuple[int | None, object]]:
    with file.characters() as stream:
        cursor = _Cursor(file.name, stream)
        cursor.take("[")
        while cursor.peek() != "]":
            # In an array written on one line, only its number finds a row.
            line = cursor.line if cursor.line > 1 else None
            yield line, cursor.value()
            if cursor.peek() != "]":
                cursor.take(",")
        cursor.take("]")
        cursor.take("")


def _from_document(name: str, document: object, asked: Collection[str]) -> Table:
    """An object that wraps the rows, is one row, or has one of the layouts that pandas writes."""

    def table(rows: Collection[object]) -> Table:
        return from_items(name, lambda: ((None, row) for row in rows), asked)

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
    if len(tables) > 1:
        raise InputError(f"{name} holds several lists of rows: {listing(tables)}. Keep only one.")
    if tables:
        return table(document[tables[0]])
    return from_columns(name, document) if len(lists) == len(values) else table([document])
