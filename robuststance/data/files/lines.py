"""Files with a text on each line, and labels in the line or in a file of their own."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from robuststance.core import InputError
from robuststance.data.files.opening import TextFile
from robuststance.data.files.table import NumberedRow, Table, as_cell
from robuststance.data.names import is_known
from robuststance.data.wording import place

# fastText takes a word with this prefix for a label wherever it stands. Its own scripts put " ,"
# after it, and doccano appends comments.
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,;]+)(?: ,)?(?:\s|\Z)")
_TREC_LINE = re.compile(r"(?P<label>(?P<coarse>[A-Z]{3,4}):[a-z]+)\s(?P<text>.*)", re.DOTALL)
_LABELLED_LINES = (
    re.compile(
        r"(?P<label>-?\d{1,2}|(?i:pos|neg|positive|negative|neutral|spam|ham)):? (?P<text>.*)"
    ),
    re.compile(r"(?P<text>.*?)(?:(?<! )@| ?(?:\|\|\||::+|###) ?)(?P<label>[\w-]{1,40}) *"),
    re.compile(r"(?P<label>[\w-]{1,40}) ?(?:\|\|\||::+|###) ?(?P<text>.*)"),
)
"""As in SST's `1 a fine film` and Financial PhraseBank's `Sales rose .@positive`."""
_FIRST_WORD = re.compile(r"(?P<label>\S+) (?P<text>.*)")
_SNAKE_CASE = re.compile(r"[^\W_]+_\w")


def _lines(file: TextFile) -> Iterator[tuple[int, str]]:
    return ((number, line.removeprefix("\ufeff").rstrip("\r\n")) for number, line in file.lines())


def _cut_lines(
    file: TextFile, kind: str, headers: list[str], cut: Callable[[str], list[str]]
) -> Table:
    def rows() -> Iterator[NumberedRow]:
        return ((number, cut(line)) for number, line in _lines(file) if line.strip())

    return Table(file.name, headers, rows, kind, partly_labelled=True)


def read_tagged_lines(file: TextFile, first: Sequence[str]) -> Table | None:
    """fastText's or TREC's lines, if the `first` lines are such."""
    if _most(first, _FASTTEXT_LABEL.search) and not is_known(re.split("[\t,;]", first[0])[0]):
        return _cut_lines(file, "fastText", ["text", "label"], _cut_fasttext)
    if _most(first, _TREC_LINE.fullmatch):
        return _matched_lines(file, "TREC", ["text", "label", "coarse"], _TREC_LINE)
    return None


def read_labelled_lines(file: TextFile, first: Sequence[str]) -> Table | None:
    """Lines that all start or end with one of a few words, which would give the label away."""
    patterns = list(_LABELLED_LINES)
    # No sentence starts as `card_lost Where is my card?` does.
    if _most(first, _SNAKE_CASE.match):
        patterns.append(_FIRST_WORD)
    for pattern in patterns:
        found = [pattern.fullmatch(line.rstrip("\r\n")) for line in first]
        if all(found) and 2 * len({x["label"] for x in found if x}) <= len(first):
            return _matched_lines(file, "a text and its label a line", ["text", "label"], pattern)
    return None


def _most(lines: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(line)) for line in lines) > len(lines)


def _matched_lines(file: TextFile, kind: str, groups: list[str], pattern: re.Pattern[str]) -> Table:
    def cut(line: str) -> list[str]:
        found = pattern.fullmatch(line)
        return list(found.group(*groups)) if found else [line] + [""] * (len(groups) - 1)

    return _cut_lines(file, kind, groups, cut)


def _cut_fasttext(line: str) -> list[str]:
    text = _FASTTEXT_LABEL.sub("", line).partition(" __comment__")[0]
    return [text.strip(), as_cell(_FASTTEXT_LABEL.findall(line))]


def read_texts(file: TextFile, *, keep_blank: bool) -> Table:
    """Each line as it stands. A blank one counts where a label file has a line for it."""

    def rows() -> Iterator[NumberedRow]:
        done = 0
        for number, line in _lines(file):
            if line.strip():
                if keep_blank:
                    yield from ((blank, [""]) for blank in range(done + 1, number))
                done = number
                yield number, [line]

    return Table(file.name, ["text"], rows, "a text a line")


def with_label_lines(table: Table, file: TextFile) -> Table:
    labels = [sys.intern(line) for _, line in _lines(file)]
    count = sum(1 for _ in table.rows())
    while len(labels) > count and not labels[-1].strip():
        labels.pop()
    if len(labels) == count + 1 and is_known(labels[0]):
        del labels[0]
    return with_label_table(
        table, Table(file.name, ["label"], lambda: ((None, [x]) for x in labels))
    )


def with_label_table(table: Table, labels: Table) -> Table:
    """Row beside row. Where the labels start with the table's ids, the two must agree."""
    counts = [sum(1 for _ in each.rows()) for each in (table, labels)]
    if counts[0] != counts[1]:
        raise InputError(
            f"{table.name} has {counts[0]:,} rows, but {labels.name} has {counts[1]:,} labels. "
            "It needs one for each row, in the same order."
        )
    width, key = len(table.headers), _id_column(table, labels)
    start = 0 if key is None else 1

    def rows() -> Iterator[NumberedRow]:
        pairs = zip(table.rows(), labels.rows(), strict=True)
        for position, ((line, cells), (_, more)) in enumerate(pairs):
            cells = [*cells, *[""] * width][:width]
            if key is not None and cells[key] != more[0]:
                raise InputError(
                    f"{place(table.name, line, position)} is {cells[key]!r}, but that row of "
                    f"{labels.name} is {more[0]!r}. Sort both files the same way."
                )
            yield line, [*cells, *more[start:]]

    added = labels.headers[start:]
    joined = replace(table, headers=[*table.headers, *(added if len(added) > 1 else ["label"])])
    return replace(
        joined,
        rows=rows,
        format=f"{table.format}, labels from {labels.name}",
        label_columns=joined.columns[width:],
    )


def _id_column(table: Table, labels: Table) -> int | None:
    if len(labels.headers) > 1:
        name, ids = labels.headers[0].strip(), set(labels.first_cells(0))
        for at, header in enumerate(table.headers):
            if (name and header.strip() == name) or set(table.first_cells(at)) == ids:
                return at
    return None
