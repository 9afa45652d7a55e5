"""A table to a Dataset."""

from __future__ import annotations

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from robuststance.core import Dataset, Example, InputError, SkippedRow
from robuststance.data import limits
from robuststance.data.columns import Column, Columns
from robuststance.data.formats import read_table
from robuststance.data.header import is_number
from robuststance.data.labels import label_key, tidy_label
from robuststance.data.roles import find_roles
from robuststance.data.table import Nested
from robuststance.data.wording import listing, place, places, quoted

log = logging.getLogger("robuststance")

_INVISIBLE = " \t\r\n\0\u200b\u200c\u200d\u2060\ufeff"
_FIELDS = ("text", "second", "target", "label")
_GROUPING: tuple[str, ...] = ("debate", "topic")


def read_dataset(
    source: object,
    *,
    text: str | int | None = None,
    target: str | int | None = None,
    target_text: str | None = None,
    second: str | int | None = None,
    label: str | int | None = None,
    keep: Sequence[str] = (),
    limit: int | None = None,
    labelled: bool = True,
) -> Dataset:
    """Reads a path, a DataFrame, a list of dicts or a `datasets.Dataset`.

    A column is a name or a position from 1; those not given are found. The columns in `keep` go
    into each example's `meta`. `limit` stops after that many examples. Without `labelled`, a
    missing label is "" and not an error.
    """
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")
    if isinstance(source, Dataset):
        return source if limit is None else replace(source, examples=source.examples[:limit])
    if target is not None and target_text is not None:
        raise InputError("Give --target or --target-text, not both.")
    if target_text is not None and not target_text.strip():
        raise InputError("--target-text is empty. Give what the texts take a stance on.")
    keep = [keep] if isinstance(keep, str) else keep
    given = {"text": text, "second": second, "target": target, "label": label}
    asked = [str(name) for name in (*given.values(), *keep) if name is not None]
    columns = Columns(read_table(source, columns=asked))
    for role, wanted in given.items():
        columns.give(role, wanted)
    find_roles(columns, labelled=labelled, find_target=target_text is None)

    dataset = build_dataset(
        columns, keep=keep, limit=limit, labelled=labelled, target_text=target_text
    )
    if labelled:
        _refuse_non_classes(dataset)
    return replace(dataset, target_named=target is not None or target_text is not None)


def build_dataset(
    columns: Columns,
    *,
    keep: Sequence[str] = (),
    limit: int | None = None,
    labelled: bool = True,
    target_text: str | None = None,
) -> Dataset:
    """Reads the rows of a table whose roles are settled."""
    name = columns.table.name
    chosen = {
        role: columns.roles[role].name for role in _FIELDS + _GROUPING if role in columns.roles
    }
    groups = {role: columns.roles[role] for role in _GROUPING if role in chosen}
    groups |= {str(wanted): _kept_column(columns, str(wanted)) for wanted in keep}
    word = "" if columns.has_header else "column "
    log.info("%s: %s.", name, ", ".join(f"{role} = {word}{x}" for role, x in chosen.items()))

    reader = _RowReader(columns, groups, labelled, target_text)
    examples = list(islice(reader.examples(), limit))
    if not examples:
        raise InputError(
            f"In {name}, every row has an empty text ({listing(chosen.values())} were read). "
            "Choose another column with --text."
        )
    reader.report()
    _unify_spellings(examples)
    return Dataset(name, examples, chosen, reader.skipped)


def _kept_column(columns: Columns, wanted: str) -> Column:
    """A role's name will do where no column has it: `--by target`."""
    role = wanted.strip().casefold()
    if role in columns.roles and all(column.key != role for column in columns.all):
        return columns.roles[role]
    return columns.lookup(wanted, "--by")


def _tidy_name(value: str) -> str:
    return unicodedata.normalize("NFC", value.strip())


class _RowReader:
    """Makes examples that share their labels, targets and `meta`, and notes what is amiss."""

    def __init__(
        self,
        columns: Columns,
        groups: Mapping[str, Column],
        labelled: bool,
        target_text: str | None,
    ) -> None:
        self._table = columns.table
        self._roles = {role: columns.roles.get(role) for role in _FIELDS}
        self._groups = groups
        self._labelled = labelled
        self._target_text = target_text
        self.skipped: list[SkippedRow] = []
        self._short: list[tuple[int | None, int]] = []
        self._without_target: list[tuple[int | None, int]] = []

    def examples(self) -> Iterator[Example]:
        name = self._table.name
        width = max((at + 1 for at, x in enumerate(self._table.headers) if x.strip()), default=0)
        needed = max(column.index for column in self._roles.values() if column) + 1
        grouping = [column.index for column in self._groups.values()]
        full = max(width, needed, *(at + 1 for at in grouping))
        shared_label, shared_name = cache(tidy_label), cache(_tidy_name)
        shared_meta = cache(
            lambda *row: dict(zip(self._groups, map(shared_name, row), strict=True))
        )
        size = 0
        for position, (line, cells) in enumerate(self._table.rows()):
            if len(cells) < full:
                self._check_short(cells, line, position)
                cells = [*cells, *[""] * (full - len(cells))]
            text, second, target, label = self._role_cells(cells, line, position)
            assert text is not None
            size += len(text) + len(second or "")
            limits.check_size(name, size)
            if _is_empty(text) or (second is not None and _is_empty(second)):
                reason = "empty text" if _is_empty(text) else "empty second text"
                self.skipped.append(SkippedRow(position, line, reason))
                continue
            label = shared_label(label or "")
            if self._labelled and not label:
                raise InputError(
                    f"{place(name, line, position)}: the label is missing for {quoted(text)}. "
                    "Fill it in, or remove the row."
                )
            target = self._target_text if target is None else shared_name(target)
            if target == "":
                self._without_target.append((line, position))
            meta = shared_meta(*[cells[at] for at in grouping])
            yield Example(position, text, label, target, second, meta, line)

    def _check_short(self, cells: Sequence[str], line: int | None, position: int) -> None:
        for role, column in self._roles.items():
            if column and column.index >= len(cells) and (role != "label" or self._labelled):
                raise InputError(
                    f"{self._cell_name(role, line, position)} is missing; the row has only "
                    f"{len(cells)} of {len(self._table.headers)} cells: {listing(cells)}. "
                    "Complete or remove it, and put a text with line breaks in double quotes."
                )
        self._short.append((line, position))

    def _role_cells(
        self, cells: Sequence[str], line: int | None, position: int
    ) -> Iterator[str | None]:
        for role, column in self._roles.items():
            cell = None if column is None else cells[column.index]
            if cell is not None and len(cell) > limits.TEXT_CHARACTERS:
                raise InputError(
                    f"{self._cell_name(role, line, position)} has {len(cell):,} characters, and "
                    f"the limit is {limits.TEXT_CHARACTERS:,}. Shorten it, or remove the row."
                )
            if type(cell) is Nested:
                raise InputError(
                    f"{self._cell_name(role, line, position)} is {quoted(cell)}, and must be a "
                    f"single value. Correct it, or choose a column with --{role}."
                )
            yield cell

    def _cell_name(self, role: str, line: int | None, position: int) -> str:
        spoken = "second text" if role == "second" else role
        return f"{place(self._table.name, line, position)}: the {spoken}"

    def report(self) -> None:
        skipped = [(row.line, row.id) for row in self.skipped]
        for rows, what in (
            (skipped, "skipped for an empty text"),
            (self._short, "with fewer cells than the header, the last read as empty"),
            (self._without_target, "with an empty target"),
        ):
            if rows:
                count = f"{len(rows):,} row" + "s" * (len(rows) > 1)
                log.warning("%s: %s %s: %s.", self._table.name, count, what, places(rows))


def _is_empty(text: str) -> bool:
    return not text[:1].isalnum() and not text.strip().strip(_INVISIBLE).strip()


def _unify_spellings(examples: list[Example]) -> None:
    """Gives each label its most frequent spelling."""
    usual: dict[str, str] = {}
    spellings = {
        label: usual.setdefault(label_key(label), label)
        for label, _ in Counter(example.label for example in examples).most_common()
    }
    for index, example in enumerate(examples):
        if spellings[example.label] != example.label:
            examples[index] = replace(example, label=spellings[example.label])


def _refuse_non_classes(dataset: Dataset) -> None:
    labels = dataset.labels
    fractions = {x for x in labels if is_number(x) and not x.lstrip("-").isdigit()}
    if len(fractions) > 10 or len(labels) > max(50, 0.9 * len(dataset.examples)):
        raise InputError(
            f"In {dataset.name}, the column {dataset.columns['label']!r} holds scores or free text "
            f"and not classes: {listing(labels)}. Choose the labels with --label."
        )
