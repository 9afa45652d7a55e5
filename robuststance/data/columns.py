"""A table's columns, with what their names and first values say about them."""

from __future__ import annotations

import re
import shlex
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from robuststance.core import InputError
from robuststance.data.files.header import is_number
from robuststance.data.files.table import NoLabel, Table
from robuststance.data.label_cells import BOOLEANS
from robuststance.data.labels import label_key, polarity
from robuststance.data.names import BOOKKEEPING, Ranks, name_key, name_words
from robuststance.data.wording import listing

_WORD = re.compile(r"[^\W\d_]{2}\S*|[\u0e00-\u0eff\u3040-\u9fff]")
"""Scripts without spaces count by the character."""
_TIME = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4})([ T][\w:.+ -]*)?|1\d{9,12}"
)


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    name: str
    header: str
    values: Sequence[str]
    """The filled cells among the first rows."""
    is_internal: bool = False
    """One of a labelling tool's own columns."""

    @cached_property
    def key(self) -> str:
        # Label Studio keeps what was imported under `data`.
        return name_key(self.header.removeprefix("data."))

    @cached_property
    def words(self) -> list[str]:
        return name_words(self.header)

    @cached_property
    def classes(self) -> frozenset[str]:
        return frozenset(label_key(value[:200]) for value in set(self.values))

    @cached_property
    def is_bookkeeping(self) -> bool:
        is_time = bool(self.values) and all(map(_TIME.fullmatch, self.values))
        return self.is_internal or is_time or not BOOKKEEPING.isdisjoint(self.words)

    @cached_property
    def is_numeric(self) -> bool:
        return sum(map(is_number, self.values)) > 0.9 * len(self.values)

    @cached_property
    def mean_words(self) -> float:
        words = sum(len(_WORD.findall(value[:500])) for value in self.values)
        return words / max(1, len(self.values))

    @property
    def repeats(self) -> bool:
        return len(self.classes) <= len(self.values) / 2

    @property
    def is_polar(self) -> bool:
        """Mostly favor and against, or aliases of them."""
        return sum(bool(polarity(value[:40])) for value in self.values) > len(self.values) / 2

    @property
    def is_integer(self) -> bool:
        """Whole numbers, of which some rows may have several, as in `0,15`."""
        single = sum("," not in value for value in self.values) > len(self.values) / 2
        return all(re.fullmatch(r"-?\d+(,\d+)*" if single else r"-?\d+", x) for x in self.classes)

    @property
    def is_binary(self) -> bool:
        return self.classes <= {*BOOLEANS, "-1"} and not self.is_bookkeeping

    @property
    def is_categorical(self) -> bool:
        if not self.values or self.mean_words > 4:
            return False
        if self.is_numeric and not self.is_integer:
            return False
        return self.repeats or (self.is_polar and len(self.classes) <= 3)


class Columns:
    """Hands each column of a table to at most one role."""

    def __init__(self, table: Table, **given: str | int | None) -> None:
        """`given` has, by role, the name or the position that the user gave."""
        self.table = table
        self.all = [
            Column(at, name, header, _filled(table.first_cells(at)), name in table.bookkeeping)
            for at, (name, header) in enumerate(zip(table.columns, table.headers, strict=True))
        ]
        self.roles: dict[str, Column] = {}
        self._binary: Sequence[Column] = ()
        if not table.sample:
            raise InputError(f"There are no data rows in {table.name}.")
        for role, wanted in given.items():
            if wanted is not None:
                self._assign_given(role, str(wanted))

    @property
    def free(self) -> list[Column]:
        taken = {*self.roles.values(), *self._binary}
        return [column for column in self.all if column not in taken]

    @property
    def labels(self) -> Sequence[Column]:
        """The label column, or a 0/1 column for each label."""
        return self._binary or [self.roles["label"]] if "label" in self.roles else []

    def assign_binary(self, columns: Sequence[Column]) -> None:
        self.roles["label"], self._binary = columns[0], columns

    def forget_labels(self) -> None:
        self.roles.pop("label", None)
        self._binary = ()

    @property
    def has_header(self) -> bool:
        return any(column.words for column in self.all)

    def lookup(self, wanted: str | int, flag: str) -> Column:
        """By name, exactly or loosely, or else by position from 1."""
        wanted = str(wanted)
        forms: tuple[Callable[[str], str], ...] = (str.strip, _caseless, name_key)
        for form in forms:
            found = [x for x in self.all if x.header.strip() and form(x.header) == form(wanted)]
            if found and form(wanted):
                if len(found) > 1:
                    raise self._ambiguous(found, f"named {wanted!r}", f"{flag} POSITION")
                return found[0]
        for column in self.all:
            if wanted.strip() in (column.name, str(column.index + 1)):
                return column
        raise InputError(f"{flag}: there is no column {wanted!r} in {self._described()}.")

    def _assign_given(self, role: str, wanted: str) -> None:
        if role == "label" and (several := self._several(wanted)):
            self.assign_binary(several)
            return
        column = self.lookup(wanted, f"--{role}")
        for other, taken in self.roles.items():
            if taken is column:
                raise InputError(f"--{other} and --{role} both name the column {column.name!r}.")
        self.roles[role] = column

    def _several(self, wanted: str) -> list[Column]:
        """`a,b,c`, or the fields of a struct, unless one column has that very name."""
        if any(_caseless(column.header) == _caseless(wanted) for column in self.all):
            return []
        if "," in wanted:
            return [self.lookup(name, "--label") for name in wanted.split(",")]
        return [column for column in self.all if column.header.startswith(f"{wanted}.")]

    def named(self, ranks: Ranks, among: Iterable[Column] | None = None) -> list[Column]:
        """The free columns whose names have the best rank that any has."""
        among = self.free if among is None else list(among)
        found = ([column for column in among if column.key in rank] for rank in ranks)
        return next(filter(None, found), [])

    def assign(self, role: str, candidates: Sequence[Column]) -> None:
        """Gives a role that is still open to its only candidate; several are an error."""
        if role in self.roles or not candidates:
            return
        if len(candidates) > 1:
            raise self._ambiguous(candidates, f"the {role}", f"--{role}")
        self.roles[role] = candidates[0]

    def require(self, role: str) -> Column:
        if role not in self.roles:
            raise InputError(f"Found no {role} column in {self._described()}. Use --{role} COLUMN.")
        return self.roles[role]

    def _described(self) -> str:
        if len(self.all) == 1:
            return (
                f"{self.table.name}, which has a single column, starting "
                f"{listing(self.table.sample[0])}. Name another separator with --delimiter, or a "
                "file of labels with --label-file"
            )
        if self.has_header:
            return f"{self.table.name}, whose columns are {listing(self.table.columns)}"
        return (
            f"{self.table.name}, whose columns have no names and count from 1. Its first row is "
            f"{listing(self.table.sample[0])}"
        )

    def _ambiguous(self, candidates: Sequence[Column], what: str, flag: str) -> InputError:
        shown = "; ".join(
            f"column {column.index + 1}"
            + (f", {listing([column.header.strip()])}" if column.header.strip() else "")
            + (f", as in {listing(column.values[:1])}" if column.values else "")
            for column in candidates[:8]
        )
        flags = f"Choose with {flag}"
        if flag == "--text" and len(candidates) == 2:
            first, second = (shlex.quote(column.name) for column in candidates)
            flags += f", or read pairs with --text {first} --second {second}"
        elif flag == "--label":
            flags += f" {shlex.quote(candidates[0].name)} or the like"
            if sum(column.is_binary for column in candidates) > 1:
                flags += "; add --multi-label if each 0/1 column is a label"
            flags += "; add --no-labels if none is"
        return InputError(
            f"In {self.table.name}, several columns could be {what}: {shown}. {flags}."
        )


def _filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell.strip() and not isinstance(cell, NoLabel)]


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()
