"""Finds, by their text, the test rows that a table of originals and variants is about."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, get_args
from unicodedata import is_normalized, normalize

from robuststance.core import Dataset, Example, InputError, Kind, Side
from robuststance.data import Table
from robuststance.data.files.table import Nested
from robuststance.data.labels import label_key
from robuststance.data.names import name_key
from robuststance.data.pairs.overlap import text_key
from robuststance.data.variant_tables import ABOUT_THE_VARIANT
from robuststance.data.wording import listing, place, places, quoted
from robuststance.plan.test_set import TestSet
from robuststance.results.variant_files import Line

log = logging.getLogger("robuststance")

UNNAMED_ATTACK = "rephrased"
_RESERVED = ("clean", "none")
"""What prediction files and training files write in place of an attack, for the original."""

_PLAIN_MARKS = str.maketrans("’‘“”", "''\"\"", "\0\u200b\ufeff")

_EMPTY = "with an empty original or variant"
_UNCHANGED = "whose variant is its original"
_REPEATED = "repeating an earlier one"
_UNKNOWN = "whose original is not in the test set"
_OTHER_TARGET = "whose original has another target or second text in the test set"
_OTHER_LABEL = "whose original has another label in the test set"
_NOT_CHOSEN = "whose original is not among the chosen rows"
_ADVICE = {
    _UNKNOWN: "Add the originals to the test set, or give this table as the test set too.",
    _OTHER_TARGET: "Correct that column, or remove it to match by the original alone.",
    _OTHER_LABEL: "Correct the labels or, if they are the variants', name the column 'expected'.",
    _NOT_CHOSEN: "Choose more rows to use more of the table.",
}
_HARMLESS = (_UNCHANGED, _REPEATED, _NOT_CHOSEN)


class _Match(NamedTuple):
    example: Example
    side: Side


class _Entry(NamedTuple):
    """A row of the table. `cells` are stripped, go by their role, and lack the empty ones."""

    line: int | None
    position: int
    cells: Mapping[str, str]


class _LeftOut(Exception):
    """Why a row of the table gives no variant."""


def matched_lines(table: Table, test: TestSet) -> list[Line]:
    """The table as the lines of a variant file. Every row that is left out is announced."""
    columns = _columns(table, test.dataset)
    matcher = _Matcher(table.name, test)
    lines: list[Line] = []
    left_out: defaultdict[str, list[_Entry]] = defaultdict(list)
    for entry in _entries(table, columns):
        try:
            lines += matcher.lines(entry)
        except _LeftOut as reason:
            left_out[str(reason)].append(entry)
    if not lines:
        raise _nothing_matches(table, test.dataset, left_out)
    _announce(table, columns, lines, test.dataset)
    for why, entries in left_out.items():
        level = logging.INFO if why in _HARMLESS else logging.WARNING
        log.log(level, "%s: left out %s", table.name, _told(why, entries))
    return lines


def _columns(table: Table, dataset: Dataset) -> dict[str, int]:
    """The position of each column that is read. It may have the name that the test set gave it."""
    keys = list(map(name_key, table.headers))
    names = {role: [role] for role in ("original", *ABOUT_THE_VARIANT, "target", "label")}
    names["second"] = ["originalsecond", "second"]
    columns: dict[str, int] = {}
    for role, own in names.items():
        usual = [*own, name_key(dataset.columns.get(role, role))]
        key = next((key for key in usual if key in keys), None)
        if key is None or keys.index(key) in columns.values():
            continue
        if keys.count(key) > 1:
            raise InputError(
                f"{table.name} has {keys.count(key)} columns named {key!r}. Keep one, and give "
                "each variant a row of its own."
            )
        columns[role] = keys.index(key)
    if not {"original", "variant"} <= columns.keys():
        raise InputError(
            f"--variants: {table.name} needs a header with the columns 'original' and 'variant', "
            f"or 'id', 'attack' and 'variant'. It has {listing(table.columns)}."
        )
    if "variantsecond" in columns and "second" not in columns:
        raise InputError(f"{table.name} has 'variant_second'. Add its original, as 'second'.")
    if dataset.examples[0].target is None:
        columns.pop("target", None)
    if dataset.shape != "pair":
        columns.pop("second", None)
    if dataset.multi_label or not dataset.labelled:
        columns.pop("label", None)
    return columns


def _entries(table: Table, columns: Mapping[str, int]) -> Iterator[_Entry]:
    for position, (line, row) in enumerate(table.rows()):
        cells = {role: row[at] for role, at in columns.items() if at < len(row)}
        for role, cell in cells.items():
            if isinstance(cell, Nested) and role != "label":
                raise InputError(
                    f"{place(table.name, line, position)}: the {role} is {quoted(cell)}, and must "
                    "be a single value. Give each variant a row of its own."
                )
        yield _Entry(line, position, {role: x.strip() for role, x in cells.items() if x.strip()})


def _key(text: str) -> str:
    """Equal for two copies of a text, though one went through a spreadsheet or an editor."""
    return text_key(text.translate(_PLAIN_MARKS))


def _tidy(text: str) -> str:
    """Equal for texts that a reader cannot tell apart."""
    return " ".join(normalize("NFC", text).split())


class _Matcher:
    def __init__(self, name: str, test: TestSet) -> None:
        self._name, self._limited, dataset = name, test.limited, test.dataset
        sides: list[Side] = ["text", "second"] if dataset.shape == "pair" else ["text"]
        self._by_text: defaultdict[str, list[_Match]] = defaultdict(list)
        for example in dataset.examples:
            for side in sides:
                self._by_text[_key(example.side(side))].append(_Match(example, side))
        labels = {str(number): label for label, number in dataset.label_numbers.items()}
        labels |= {label: label for label in (*dataset.other_labels, *dataset.labels)}
        self._labels = {label_key(spelling): label for spelling, label in labels.items()}
        self._attacks: dict[str, str] = {}
        self._given: set[tuple[object, ...]] = set()

    def lines(self, entry: _Entry) -> list[Line]:
        """One for each test row that has the original."""
        cells, where = entry.cells, place(self._name, entry.line, entry.position)
        if "original" not in cells or not cells.keys() & {"variant", "variantsecond"}:
            raise _LeftOut(_EMPTY)
        matches, about, lines = self._matches(cells), self._about(cells, where), []
        changed = [(x.example.id, texts) for x in matches if (texts := _texts(cells, x))]
        for number, texts in changed:
            if (key := (number, about["attack"], *texts.items())) not in self._given:
                self._given.add(key)
                lines.append(Line(where, {"id": number, "variant": None, **texts, **about}))
        if not lines:
            raise _LeftOut(_REPEATED if changed else _UNCHANGED)
        return lines

    def _matches(self, cells: Mapping[str, str]) -> list[_Match]:
        original, label = cells["original"], self._labels.get(label_key(cells.get("label", "")))
        found = self._by_text.get(_key(original), [])

        def keep(reason: str, fits: Callable[[_Match], bool]) -> list[_Match]:
            if kept := list(filter(fits, found)):
                return kept
            # The row that fits may be one that --limit or --sample left out.
            raise _LeftOut(_NOT_CHOSEN if self._limited else reason)

        found = keep(_UNKNOWN, bool)
        if target := _key(cells.get("target", "")):
            found = keep(_OTHER_TARGET, lambda x: _key(x.example.target or "") == target)
        if second := _key(cells.get("second", "")):
            found = keep(_OTHER_TARGET, lambda x: x.side == "text")
            found = keep(_OTHER_TARGET, lambda x: _key(x.example.side("second")) == second)
        if label:
            found = keep(_OTHER_LABEL, lambda x: x.example.label == label)
        # Case counts only where it tells rows apart.
        return [x for x in found if _tidy(x.example.side(x.side)) == _tidy(original)] or found

    def _about(self, cells: Mapping[str, str], where: str) -> dict[str, str | None]:
        """The attack's name, and what is expected of the variant."""
        name, kind = cells.get("kind", UNNAMED_ATTACK), None
        # In a variant file, these two say whether the label stays. As names, they would hide it.
        if name_key(name) in get_args(Kind):
            name = kind = name_key(name)
        name = _tidy(cells.get("attack", name))
        if name.casefold() in _RESERVED:
            raise InputError(f"{where}: {name!r} stands for no attack. Give it another name.")
        return {
            "attack": self._attacks.setdefault(_key(name).rstrip("."), name),
            "kind": kind,
            "expected": cells.get("expected"),
            # A name that one of our attacks has too says nothing of these variants.
            "family": cells.get("family", "other"),
        }


def _texts(cells: Mapping[str, str], match: _Match) -> dict[str, str]:
    """Those that the variant changes, by their key in a variant file."""
    texts = {}
    sides: list[tuple[Side, str, str]] = [(match.side, "original", "variant")]
    if match.side == "text":
        sides.append(("second", "second", "variantsecond"))
    for side, before, after in sides:
        text, original, variant = match.example.side(side), cells.get(before, ""), cells.get(after)
        if variant is None or _tidy(variant) in (_tidy(original), _tidy(text)):
            continue
        # A table saved in another Unicode form than the test set must not test that form too.
        for form in "NFC", "NFD":
            if is_normalized(form, text) and not is_normalized(form, original):
                variant = normalize(form, variant)
        texts["variant" if side == "text" else "variant_second"] = variant
    return texts


def _told(why: str, entries: list[_Entry]) -> str:
    count = "1 row" if len(entries) == 1 else f"{len(entries):,} rows"
    if why not in _ADVICE:
        return f"{count} {why}: {places([entry[:2] for entry in entries])}."
    example = f"{places([entries[0][:2]])}, {quoted(entries[0].cells['original'])}"
    return f"{count} {why}, such as {example}. {_ADVICE[why]}"


def _nothing_matches(
    table: Table, dataset: Dataset, left_out: Mapping[str, list[_Entry]]
) -> InputError:
    reasons = [f"It has {_told(why, entries)}" for why, entries in left_out.items()]
    if _UNKNOWN in left_out:
        reasons.append(f"The test set's first text is {quoted(dataset.examples[0].text)}.")
    return InputError(
        f"--variants: {table.name} holds no variant of any row of {dataset.name}. "
        + (" ".join(reasons) or "It has no rows.")
    )


def _announce(
    table: Table, columns: Mapping[str, int], lines: list[Line], dataset: Dataset
) -> None:
    read = set(columns.values())
    unread = [x.strip() for at, x in enumerate(table.headers) if at not in read and x.strip()]
    log.info(
        "%s (%s): %s variants for %s of %s rows, named %s%s.",
        table.name,
        table.format,
        f"{len(lines):,}",
        f"{len({line.fields['id'] for line in lines}):,}",
        f"{len(dataset.examples):,}",
        listing(dict.fromkeys(line.fields["attack"] for line in lines)),
        f"; not read: {listing(unread)}" if unread else "",
    )
