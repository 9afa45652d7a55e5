"""Finding the text, the target, the second text and the label: by name, then by content."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence

from robuststance.data import limits, names
from robuststance.data.columns import Column, Columns
from robuststance.data.labels import FLAGS, label_key, pole

log = logging.getLogger("robuststance")


def find_roles(columns: Columns, *, labelled: bool, find_target: bool) -> None:
    """Fills the roles that the user left open. `debate` and `topic` only group rows."""
    find_pair(columns)
    find_text(columns)
    find_label(columns, guess=labelled)
    if "text" not in columns.roles:
        _guess_text(columns)
    if labelled:
        columns.require("label")
    if find_target:
        _find_target(columns)
    for role, ranks in (("debate", names.DEBATE), ("topic", names.TOPIC)):
        columns.settle(role, columns.named(ranks, (x for x in columns.free if x.values))[:1])


def _narrow(candidates: Sequence[Column], *tests: Callable[[Column], object]) -> Sequence[Column]:
    """Applies each test that leaves a candidate."""
    for test in tests:
        candidates = [column for column in candidates if test(column)] or candidates
    return candidates


def find_pair(columns: Columns) -> None:
    roles = columns.roles
    for keys in names.PAIRS:
        first, second = ([x for x in columns.all if x.key == key] for key in keys)
        if not (first and second) or any(column.is_numeric for column in (*first, *second)):
            continue
        free = [column for column in (*first, *second) if column in columns.free]
        if len(free) == len(first) + len(second) and not roles.keys() & {"text", "second"}:
            if "text" not in keys and any(column.key == "text" for column in columns.free):
                columns.settle("text", [*columns.named(names.TEXT), *first])
            columns.settle("text", first)
            columns.settle("second", second)
        elif len(free) == 1 and "text" not in roles:
            columns.settle("text", free)
        elif len(free) == 1 and not roles.keys() & {"second", "target"}:
            log.warning(
                "The column %r is left out, as --text was given alone. Add --second to read pairs.",
                free[0].name,
            )
        return


def find_text(columns: Columns) -> None:
    """By name alone: `text`, or else a name such as `review_text`."""
    wordy = [column for column in columns.free if not column.is_numeric]
    named = columns.named(names.TEXT, wordy) or columns.named(names.TEXT[:1], columns.free)
    if not named or all(column.is_numeric and column.key != "text" for column in named):
        vocabulary = frozenset().union(*names.TEXT)
        named = [
            column
            for column in wordy
            if column.words and column.words[-1] in vocabulary and column.mean_words >= 2
            if not column.is_bookkeeping and names.LABEL[0].isdisjoint(column.words)
        ]
    columns.settle("text", _narrow(named, lambda x: x.values, lambda x: x.mean_words >= 2))


def _guess_text(columns: Columns) -> None:
    candidates = [
        column
        for column in columns.free
        if column.values and not column.is_numeric and not column.is_bookkeeping
        if not (column.repeats and (column.mean_words < 3 or columns.named(names.TARGET, [column])))
    ]
    candidates = list(_narrow(candidates, lambda x: x.mean_words >= 2, lambda x: x.mean_words >= 3))
    candidates = list(_narrow(candidates, lambda x: not columns.named(names.TARGET, [x])))
    if len(candidates) == 2 and "second" not in columns.roles:
        # A claim that many texts answer is a target. Texts that both vary may be a pair.
        target, text = sorted(candidates, key=lambda column: len(column.classes))
        if 3 * len(target.classes) <= len(text.classes) and target.mean_words < text.mean_words:
            candidates = [text]
    columns.settle("text", candidates)
    columns.require("text")


def find_label(columns: Columns, *, guess: bool) -> None:
    """Without `guess`, only a column that is named as labels or holds stances is taken."""
    if "label" in columns.roles:
        return
    named = _narrow(columns.named(names.LABEL), lambda column: column.values)
    if named:
        # `label` beside `stance` is often one column twice, as numbers and as names.
        same = len({column.key for column in named}) == len(named) and _agree(named)
        columns.settle("label", _narrow(named, _is_stance)[:1] if same else named)
        return
    reserved = (*names.TARGET[1:], *names.DEBATE, *names.TOPIC)
    plausible = [x for x in columns.free if x.values and not x.is_bookkeeping]
    plausible = [x for x in plausible if not columns.named(reserved, [x])]
    hinted = [
        column
        for column in plausible
        if column.mean_words <= 4 and not (names.LABEL[0] | names.LABEL[1]).isdisjoint(column.words)
    ]
    # scikit-learn and Kaggle call the labels `target`.
    candidates = [
        column
        for column in plausible
        if column.is_categorical and (column.key != "target" or _are_codes(column))
    ]
    whole_file = len(columns.table.sample) < limits.SAMPLE_ROWS
    candidates = list(
        _narrow(
            hinted or candidates,
            _is_stance,
            lambda x: len(x.classes) > 1 or not whole_file,
            lambda x: x.key == "target" and (x.is_numeric or x.is_polar),
            lambda x: x.key != "target",
            lambda x: not columns.has_header and _are_codes(x),
        )
    )
    if not candidates and len(columns.all) == 2 and len(columns.table.sample) < 10:
        candidates = [x for x in plausible if x.key != "target" and _are_codes(x)][-1:]
    if guess or (len(candidates) == 1 and (hinted or candidates[0].is_polar)):
        columns.settle("label", candidates)


def _are_codes(column: Column) -> bool:
    """Numbers or single words in one case, unlike names such as `Atheism`."""
    return column.is_polar or all(
        len(value.split()) == 1 and not value.strip().istitle() for value in column.values
    )


def _is_stance(column: Column) -> bool:
    return column.is_polar and any(pole(key, numbers=False) for key in column.classes - FLAGS)


def _agree(candidates: Sequence[Column]) -> bool:
    """Whether the columns divide the rows into the same classes, and on the same sides."""
    if len({len(column.values) for column in candidates}) > 1:
        return False
    rows = set(zip(*(map(label_key, column.values) for column in candidates), strict=True))
    if any(len(column.classes) != len(rows) for column in candidates):
        return False
    return all(len({pole(key, numbers=False) for key in row} - {None}) <= 1 for row in rows)


def _find_target(columns: Columns) -> None:
    wordy = [column for column in columns.free if column.values and not column.is_numeric]
    if "second" in columns.roles:
        columns.settle("target", columns.named(names.TARGET[:1], wordy))
        return
    named = columns.named(names.TARGET, wordy)
    if named or columns.has_header:
        columns.settle("target", named)
        return
    repeating = [column for column in wordy if column.repeats and not _are_codes(column)]
    columns.settle("target", repeating if len(repeating) == 1 else [])
