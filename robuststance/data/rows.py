"""The rows of a table whose columns have their roles, checked and with their label cells unread."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter

from robuststance.core import InputError, SkippedRow
from robuststance.data import limits
from robuststance.data.columns import Column, Columns
from robuststance.data.files.table import Nested
from robuststance.data.label_cells import LabelCell
from robuststance.data.wording import listing, place, quoted

_INVISIBLE = " \t\r\n\0\u200b\u200c\u200d\u2060\ufeff"
_TEXTS = ("text", "second", "target")


DataRow = tuple[int, str, LabelCell, str | None, str | None, Mapping[str, str], int | None]
"""The fields of an `Example`, with the label's cell in place of the label."""


class RowReader:
    """Makes rows that share their labels, targets and `meta`, and notes the faulty ones."""

    def __init__(
        self,
        columns: Columns,
        groups: Mapping[str, Column],
        target_text: str | None,
        *,
        needs_labels: bool,
    ) -> None:
        self._table, self._groups, self._target_text = columns.table, groups, target_text
        self._texts = {role: columns.roles[role].index for role in _TEXTS if role in columns.roles}
        self._labels = [column.index for column in columns.labels]
        self._needed = dict(self._texts)
        if needs_labels and self._labels:
            self._needed["label"] = max(self._labels)
        self.skipped: list[SkippedRow] = []
        self.short: list[tuple[int | None, int]] = []
        self.without_target: list[tuple[int | None, int]] = []

    def rows(self) -> Iterator[DataRow]:
        self.skipped, self.short, self.without_target = [], [], []
        width = max((at + 1 for at, x in enumerate(self._table.headers) if x.strip()), default=0)
        grouping = [column.index for column in self._groups.values()]
        full = max(width, *(at + 1 for at in (*self._needed.values(), *self._labels, *grouping)))
        shared_label = cache(lambda cell: cell)
        shared_name = cache(lambda value: unicodedata.normalize("NFC", value.strip()))
        shared_meta = cache(
            lambda *row: dict(zip(self._groups, map(shared_name, row), strict=True))
        )
        label_of = itemgetter(*self._labels) if self._labels else lambda _: ""
        text_at, second_at, target_at = map(self._texts.get, _TEXTS)
        assert text_at is not None
        size, no_meta, texts = 0, dict[str, str](), list(self._texts.items())
        for position, (line, cells) in enumerate(self._table.rows()):
            if len(cells) < full:
                self._check_short(cells, line, position)
                cells = [*cells, *[""] * (full - len(cells))]
            for role, at in texts:
                if len(cells[at]) > limits.TEXT_CHARACTERS or type(cells[at]) is Nested:
                    raise self._not_a_text(role, cells[at], line, position)
            text, second = cells[text_at], None if second_at is None else cells[second_at]
            size += len(text) + len(second or "")
            limits.check_size(self._table.name, size)
            if _is_empty(text) or (second is not None and _is_empty(second)):
                reason = "empty text" if _is_empty(text) else "empty second text"
                self.skipped.append(SkippedRow(position, line, reason))
                continue
            target = self._target_text if target_at is None else shared_name(cells[target_at])
            if target == "":
                self.without_target.append((line, position))
            meta = shared_meta(*map(cells.__getitem__, grouping)) if grouping else no_meta
            yield position, text, shared_label(label_of(cells)), target, second, meta, line

    def distinct_rows(self) -> Iterator[DataRow]:
        """A table of variants repeats an original for each of them, which makes no new example."""
        seen = set()
        for row in self.rows():
            _, text, label, target, second, meta, _ = row
            if (content := (text.strip(), label, target, second, *meta.values())) not in seen:
                seen.add(content)
                yield row

    def _check_short(self, cells: Sequence[str], line: int | None, position: int) -> None:
        for role, index in self._needed.items():
            if index >= len(cells):
                raise InputError(
                    f"{self._cell_name(role, line, position)} is missing; the row has only "
                    f"{len(cells)} of {len(self._table.headers)} cells: {listing(cells)}. "
                    "Complete or remove it, and put a text with line breaks in double quotes."
                )
        self.short.append((line, position))

    def _not_a_text(self, role: str, cell: str, line: int | None, position: int) -> InputError:
        problem = (
            f"has {len(cell):,} characters, and the limit is {limits.TEXT_CHARACTERS:,}. Shorten "
            "it, or remove the row."
            if len(cell) > limits.TEXT_CHARACTERS
            else f"is {quoted(cell)}, and must be a single value. Correct it, or choose a column "
            f"with --{role}."
        )
        return InputError(f"{self._cell_name(role, line, position)} {problem}")

    def _cell_name(self, role: str, line: int | None, position: int) -> str:
        spoken = "second text" if role == "second" else role
        return f"{place(self._table.name, line, position)}: the {spoken}"


def _is_empty(text: str) -> bool:
    return not text[:1].isalnum() and not text.strip().strip(_INVISIBLE).strip()
