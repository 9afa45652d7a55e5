"""Cutting delimited text into cells, where a quote may be syntax or just a character.

`csv` cuts the cells. Alone, it lets one stray quote swallow the rows after it, as do pandas and
pyarrow, so a row with a quote is also read literally, and the reading that fits is kept.
"""

from __future__ import annotations

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, tee
from typing import Any, NamedTuple

from robuststance.core import InputError
from robuststance.data import limits

log = logging.getLogger("robuststance")

NumberedLine = tuple[int, str]
MARKDOWN_RULE = re.compile(r"[-:|+ ]*+\s*")

csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))


class ParsedRow(NamedTuple):
    cells: list[str]
    lines: list[str]


@dataclass(frozen=True)
class CsvDialect:
    separator: str
    quote: str = '"'
    padded: bool = False
    """A space follows each separator."""
    width: int = 0
    """The cells in a usual row."""
    quoting: bool | None = None
    """Whether the file's writer quotes cells; None if the file does not show it."""
    labels: tuple[int, frozenset[str]] | None = None
    """The position and values of the column with the fewest values, which mark a whole row."""

    def split(self, line: str) -> list[str]:
        """Its quotes taken as characters."""
        cells = line.rstrip("\r\n").split(self.separator)
        return list(map(self._trim, cells)) if self.padded else cells

    def _trim(self, cell: str) -> str:
        if not self.padded:
            return cell
        return cell.strip(" ") if self.separator == "|" else cell.removeprefix(" ")

    def parse(
        self, line: str, following: Iterator[NumberedLine], *, backslashes: bool = False
    ) -> ParsedRow | None:
        """None if its quotes are ill formed. `following` is a `tee`, and is not used up."""
        if self.quote not in line:
            return ParsedRow(self.split(line), [line])
        if not backslashes and (cells := self._first_row([line])):
            return ParsedRow(cells, [line])
        lines: list[str] = []

        def feed() -> Iterator[str]:
            for _, each in chain([(0, line)], tee(following)[1]):
                lines.append(each)
                # csv's `escapechar` would also drop the backslash of C:\temp.
                yield re.sub(rf"\\(\\|({self.quote}))", r"\1\2", each) if backslashes else each

        cells = self._first_row(feed())
        return None if cells is None else ParsedRow(cells, lines)

    def _first_row(self, lines: Iterable[str]) -> list[str] | None:
        try:
            return next(csv.reader(lines, self._rules))
        except csv.Error:
            return None

    @cached_property
    def _rules(self) -> Any:
        options = {"delimiter": self.separator, "quotechar": self.quote, "strict": True}
        return csv.reader((), skipinitialspace=self.padded, **options).dialect  # type: ignore[arg-type]

    def parse_leniently(self, line: str) -> ParsedRow:
        """A cell with ill-formed quotes stays as it is, where csv would drop them."""
        end, quote = re.escape(self.separator), self.quote
        cell = f"(?: *{quote}((?:[^{quote}]++|{quote * 2})*+){quote} *|([^{end}]*+)){end}"
        found = re.findall(cell, line.rstrip("\r\n") + self.separator)
        cells = [inside.replace(quote * 2, quote) or self._trim(bare) for inside, bare in found]
        return ParsedRow(cells, [line])

    def fits(self, row: ParsedRow | None) -> bool:
        return row is not None and len(row.cells) == self.width

    def resembles(self, cells: Sequence[str]) -> bool:
        if self.labels is None or len(cells) != self.width or self.width < 2:
            return False
        return cells[self.labels[0]].strip().casefold() in self.labels[1]

    def is_row(self, line: str) -> bool:
        """Whether the line, read literally, is a whole row like the others."""
        cells = self.split(line)
        if self.separator == "\t" and not self.quoting:
            return len(cells) == self.width
        return self.resembles(cells)

    def swallows_rows(self, row: ParsedRow) -> bool:
        """Whether the lines of a cell with line breaks look like rows of their own."""
        if len(row.lines) == 1:
            return False
        rows = [self.is_row(line) for line in row.lines if line.strip()]
        return rows[0] and rows[-1] and sum(rows) > len(rows) / 2

    def quoted_cells(self, row: ParsedRow) -> list[str]:
        """The cells that stood in quotes."""
        literal = set(self.split("".join(row.lines)))
        return [cell for cell in row.cells if cell not in literal]


def read_rows(
    name: str, numbered: Iterator[NumberedLine], dialect: CsvDialect, warned: set[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line. Warns once of each kind of guess, which it adds to `warned`."""
    (lines,) = tee(numbered, 1)
    for number, line in lines:
        # Files joined end to end each bring their byte-order mark.
        line = line.removeprefix("\ufeff")
        if dialect.separator == "|" and MARKDOWN_RULE.fullmatch(line):
            continue
        if dialect.quote not in line:
            yield number, dialect.split(line)
            continue
        row, warning = _best_reading(line, lines, dialect)
        if row is None:
            raise InputError(
                f"{name}, line {number}: a quote is not closed where its cell ends. Close it, and "
                f"write a quote inside a text twice ({dialect.quote * 2})."
            )
        if warning and warning not in warned:
            warned.add(warning)
            log.warning("%s, line %d (the first such): %s.", name, number, warning)
        for _ in row.lines[1:]:
            next(lines)
        yield number, _with_plain_breaks(row) if len(row.lines) > 1 else row.cells


def _with_plain_breaks(row: ParsedRow) -> list[str]:
    """Converting a file's line ends converts those inside its cells too; this undoes it."""
    last = row.lines[-1] if row.lines[-1].endswith(("\r", "\n")) else row.lines[0]
    ending = "\r\n" if last.endswith("\r\n") else last[-1]
    return [cell.replace(ending, "\n") for cell in row.cells]


def _best_reading(
    line: str, lines: Iterator[NumberedLine], dialect: CsvDialect
) -> tuple[ParsedRow | None, str | None]:
    fits = dialect.fits
    parsed, literal = dialect.parse(line, lines), ParsedRow(dialect.split(line), [line])
    if not fits(parsed) and (dialect.quoting is not False or not dialect.is_row(line)):
        escaped = dialect.parse(line, lines, backslashes=True)
        if escaped and fits(escaped) and any("\\" + dialect.quote in x for x in escaped.lines):
            parsed = escaped
        elif parsed and len(parsed.lines) == 1 and fits(spaced := dialect.parse_leniently(line)):
            parsed = spaced

    if parsed is None:
        lenient = dialect.parse_leniently(line)
        if not dialect.quoting:
            return lenient if fits(lenient) and not fits(literal) else literal, None
        if fits(lenient) and not any(cell.startswith(dialect.quote) for cell in lenient.cells):
            return lenient, None
        # Taking a broken quote for text must not turn a part of the text into a label.
        whole = (row for row in (lenient, literal) if dialect.resembles(row.cells))
        stray = "a quote is not closed where its cell ends, and is read as part of the text"
        return literal if dialect.width == 1 else next(whole, None), stray
    if dialect.swallows_rows(parsed):
        if dialect.quoting and fits(parsed):
            return parsed, (
                "a quoted cell holds lines that look like rows, and is read as one text. If they "
                "are rows, double the quote that opens it and put that cell in quotes"
            )
        return literal, "a quote is read as part of the text, since the lines after it are rows"
    if len(parsed.lines) > 1 or not fits(literal):
        return parsed, None
    if not fits(parsed):
        return literal if dialect.is_row(line) else parsed, None
    # The row could do without its quotes. In a TSV file that shows no quoting, they are text.
    is_syntax = dialect.quoting
    if is_syntax is None:
        doubled = any(dialect.quote in cell for cell in dialect.quoted_cells(parsed))
        is_syntax = dialect.separator != "\t" or doubled
    return parsed if is_syntax else literal, None
