"""Cutting delimited text into cells, where a quote may be syntax or just a character.

Python's `csv` lets one stray quote swallow the rows after it. Here a row is read in each way that
its quotes allow, and the reading that fits the rest of the file is kept.
"""

from __future__ import annotations

import logging
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from robuststance.core import InputError
from robuststance.data import limits

log = logging.getLogger("robuststance")

Line = tuple[int, str]
_RULE = re.compile(r"[-:|+ ]*+\s*")
"""The line under the header of a Markdown table."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    width: int = 0
    """The cells in a usual row."""
    quoting: bool | None = None
    """Whether the file's writer quotes cells; None if the file does not show it."""
    padded: bool = False
    """A space follows each separator."""
    witness: tuple[int, frozenset[str]] | None = None
    """A column of few values, such as the labels, by which a whole row can be recognised."""

    def split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self.separator)
        return list(map(self.trim, cells)) if self.padded else cells

    def trim(self, cell: str) -> str:
        """Without the spaces that belong to the separator; `|` has them on both sides."""
        if not self.padded:
            return cell
        return cell.strip(" ") if self.separator == "|" else cell.removeprefix(" ")

    def is_row(self, line: str) -> bool:
        """Whether the line, its quotes taken as characters, is a whole row like the others."""
        cells = self.split(line)
        if self.separator == "\t" and not self.quoting:
            return len(cells) == self.width
        return self.resembles(cells)

    def resembles(self, cells: Sequence[str]) -> bool:
        if self.witness is None or len(cells) != self.width or self.width < 2:
            return False
        column, values = self.witness
        return cells[column].strip().casefold() in values


class Reading(NamedTuple):
    cells: list[str]
    lines: list[str]
    wrapped: list[str]
    """The cells that stood in quotes."""


class _Grammar(NamedTuple):
    opening: re.Pattern[str]
    body: re.Pattern[str]
    closing: re.Pattern[str]
    escape: re.Pattern[str]


@cache
def _grammar(separator: str, quote: str, backslash: bool) -> _Grammar:
    spaces = "" if separator == " " else " *+"
    body = rf"(?:[^{quote}\\]++|\\.?)*+" if backslash else f"(?:[^{quote}]++|{quote}{quote})*+"
    return _Grammar(
        re.compile(spaces + quote),
        re.compile(body, re.DOTALL),
        re.compile(rf"{quote}{spaces}(?:({re.escape(separator)})|[\r\n]*\Z)"),
        re.compile(rf"\\([\\{quote}])" if backslash else f"{quote}({quote})"),
    )


class Lines:
    """Numbered lines that can be looked ahead in."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self._ahead: deque[Line] = deque()

    def __iter__(self) -> Iterator[Line]:
        while line := self._ahead.popleft() if self._ahead else next(self._lines, None):
            yield line

    def following(self) -> Iterator[str]:
        """The lines to come, up to the size of the longest row, without using them up."""
        size = 0
        for _, line in self._ahead:
            size += len(line)
            yield line
        while size <= limits.ROW_CHARACTERS and (numbered := next(self._lines, None)):
            self._ahead.append(numbered)
            size += len(numbered[1])
            yield numbered[1]

    def skip(self, count: int) -> None:
        for _ in range(count):
            self._ahead.popleft()


def read_quoted(
    line: str,
    following: Iterator[str],
    dialect: Dialect,
    *,
    backslash: bool = False,
    lenient: bool = False,
) -> Reading | None:
    """The row that starts at `line`, or None if its quotes are not well formed.

    With `lenient`, and no lines following, a cell with ill-formed quotes is taken as it stands.
    """
    if dialect.quote not in line:
        return Reading(dialect.split(line), [line], [])
    grammar = _grammar(dialect.separator, dialect.quote, backslash)
    reading = Reading([], [line], [])
    position = 0
    while True:
        if opening := grammar.opening.match(line, position):
            parts, start = [], opening.end()
            while (end := _end(grammar.body, line, start)) == len(line):
                if (more := next(following, None)) is None:
                    break
                parts.append(line[start:])
                reading.lines.append(more)
                line, start = more, 0
            if closing := grammar.closing.match(line, end):
                cell = grammar.escape.sub(_first_group, "".join([*parts, line[start:end]]))
                reading.cells.append(cell)
                reading.wrapped.append(cell)
                if not closing[1]:
                    return reading
                position = closing.end()
                continue
            if not lenient:
                return None
        end = line.find(dialect.separator, position)
        cell = line[position:].rstrip("\r\n") if end < 0 else line[position:end]
        reading.cells.append(dialect.trim(cell))
        if end < 0:
            return reading
        position = end + 1


def _first_group(match: re.Match[str]) -> str:
    return match[1]


def _end(body: re.Pattern[str], line: str, start: int) -> int:
    match = body.match(line, start)
    assert match is not None
    return match.end()


def swallows_rows(reading: Reading, dialect: Dialect) -> bool:
    """Whether the lines of a cell with line breaks look like rows of their own."""
    if len(reading.lines) == 1:
        return False
    rows = [dialect.is_row(line) for line in reading.lines if line.strip()]
    return rows[0] and rows[-1] and sum(rows) > len(rows) / 2


def read_rows(
    name: str, numbered: Iterator[Line], dialect: Dialect, said: set[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line. Warns once of each kind of doubt, which it adds to `said`."""
    lines = Lines(numbered)
    for number, line in lines:
        # Files joined end to end each bring their byte-order mark.
        line = line.removeprefix("\ufeff")
        if dialect.separator == "|" and _RULE.fullmatch(line):
            continue
        if dialect.quote not in line:
            yield number, dialect.split(line)
            continue
        reading, doubt = _best_reading(line, lines, dialect)
        if reading is None:
            raise InputError(
                f"{name}, line {number}: a quote is not closed where its cell ends. Close it, and "
                f"write a quote inside a text twice ({dialect.quote * 2})."
            )
        if doubt and doubt not in said:
            said.add(doubt)
            log.warning("%s, line %d (the first such): %s.", name, number, doubt)
        if len(reading.lines) > 1:
            lines.skip(len(reading.lines) - 1)
            yield number, _with_plain_breaks(reading)
        else:
            yield number, reading.cells


def _with_plain_breaks(reading: Reading) -> list[str]:
    """Converting a file's line ends converts those inside its cells too; this undoes it."""
    last = reading.lines[-1] if reading.lines[-1].endswith(("\r", "\n")) else reading.lines[0]
    ending = "\r\n" if last.endswith("\r\n") else last[-1]
    return [cell.replace(ending, "\n") for cell in reading.cells]


def _best_reading(line: str, lines: Lines, dialect: Dialect) -> tuple[Reading | None, str | None]:
    def fits(reading: Reading | None) -> bool:
        return reading is not None and len(reading.cells) == dialect.width

    quoted = read_quoted(line, lines.following(), dialect)
    if not fits(quoted) and (dialect.quoting is not False or not dialect.is_row(line)):
        escaped = read_quoted(line, lines.following(), dialect, backslash=True)
        if escaped and fits(escaped) and any("\\" + dialect.quote in x for x in escaped.lines):
            quoted = escaped
    literal = Reading(dialect.split(line), [line], [])

    if quoted is None:
        lenient = read_quoted(line, iter(()), dialect, lenient=True)
        if not dialect.quoting:
            return lenient if fits(lenient) and not fits(literal) else literal, None
        # Taking a broken quote for text must not turn a part of the text into a label.
        whole = (x for x in (lenient, literal) if x and dialect.resembles(x.cells))
        stray = "a quote is not closed where its cell ends, and is read as part of the text"
        return literal if dialect.width == 1 else next(whole, None), stray
    if swallows_rows(quoted, dialect):
        if dialect.quoting and fits(quoted):
            return quoted, (
                "a quoted cell holds lines that look like rows, and is read as one text. If they "
                "are rows, double the quote that opens it and put that cell in quotes"
            )
        return literal, "a quote is read as part of the text, since the lines after it are rows"
    if len(quoted.lines) == 1 and fits(literal):
        keep = not _unwraps(quoted, dialect) if fits(quoted) else dialect.is_row(line)
        return literal if keep else quoted, None
    return quoted, None


def _unwraps(reading: Reading, dialect: Dialect) -> bool:
    """Whether quotes that a row could do without are syntax."""
    if dialect.quoting is not None:
        return dialect.quoting
    return dialect.separator != "\t" or any(dialect.quote in cell for cell in reading.wrapped)
