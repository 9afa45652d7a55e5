"""Finding the text, the target, the second text and the label: by name, then by content."""

from __future__ import annotations

import logging
import shlex
from collections.abc import Callable, Collection, Sequence

from robuststance.core import InputError
from robuststance.data import limits, names
from robuststance.data.columns import Column, Columns
from robuststance.data.label_cells import BOOLEANS
from robuststance.data.labels import YES_OR_NO, label_key, polarity
from robuststance.data.wording import listing

log = logging.getLogger("robuststance")


def find_roles(
    columns: Columns, *, find_target: bool, multi_label: bool = False
) -> InputError | None:
    """Fills the roles that the user left open. `debate` and `topic` only group rows.

    Not every command needs labels, so an error about their column is returned and not raised.
    """
    _find_pair(columns)
    _find_text(columns)
    label_error = None
    try:
        _find_label(columns, multi_label)
    except InputError as error:
        label_error = error
    if "text" not in columns.roles:
        _guess_text(columns)
    if find_target:
        _find_target(columns)
    for role, ranks in (("debate", names.DEBATE), ("topic", names.TOPIC)):
        columns.assign(role, columns.named(ranks, (x for x in columns.free if x.values))[:1])
    return label_error


def _narrow(candidates: Sequence[Column], *tests: Callable[[Column], object]) -> Sequence[Column]:
    """Applies each test that leaves a candidate."""
    for test in tests:
        candidates = [column for column in candidates if test(column)] or candidates
    return candidates


def _find_pair(columns: Columns) -> None:
    roles = columns.roles
    for keys in names.PAIRS:
        first, second = ([x for x in columns.all if x.key == key] for key in keys)
        if not (first and second) or any(column.is_numeric for column in (*first, *second)):
            continue
        free = [column for column in (*first, *second) if column in columns.free]
        if len(free) == len(first) + len(second) and not roles.keys() & {"text", "second"}:
            if "text" not in keys and any(column.key == "text" for column in columns.free):
                columns.assign("text", [*columns.named(names.TEXT), *first])
            columns.assign("text", first)
            columns.assign("second", second)
        elif len(free) == 1 and "text" not in roles:
            columns.assign("text", free)
        elif len(free) == 1 and not roles.keys() & {"second", "target"}:
            log.warning(
                "The column %r is left out, as --text was given alone. Add --second to read pairs.",
                free[0].name,
            )
        return


def _find_text(columns: Columns) -> None:
    """By name alone: `text`, or else a name such as `review_text`."""
    free = [column for column in columns.free if not column.is_internal]
    textual = [column for column in free if not column.is_numeric]
    named = columns.named(names.TEXT, textual) or columns.named(names.TEXT[:1], free)
    if not named or all(column.is_numeric and column.key != "text" for column in named):
        named = [
            column
            for column in textual
            if column.words and column.words[-1] in names.TEXT_NAMES and column.mean_words >= 2
            if not column.is_bookkeeping and names.LABEL[0].isdisjoint(column.words)
        ]
    columns.assign("text", _narrow(named, lambda x: x.values, lambda x: x.mean_words >= 2))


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
    columns.assign("text", candidates)
    columns.require("text")


def _find_label(columns: Columns, multi_label: bool) -> None:
    if "label" in columns.roles:
        return
    stated = [column for column in columns.free if column.name in columns.table.label_columns]
    if len(stated) == 1:
        columns.assign("label", stated)
        return
    among = stated or [column for column in columns.free if not column.is_internal]
    if named := _narrow(columns.named(names.LABEL, among), lambda column: column.values):
        # `label` beside `stance` is often one column twice, as numbers and as names.
        same = len({column.key for column in named}) == len(named) and _agree(named)
        columns.assign("label", _narrow(named, _is_stance)[:1] if same else named)
        return
    candidates = stated or _by_content(columns, among)
    binary = [column for column in among if column.is_binary and column.words and column.values]
    only_binary = all(column in binary and column.key != "target" for column in candidates)
    if len(binary) > 1 and (multi_label or (only_binary and _are_labels(columns, binary))):
        columns.assign_binary(binary)
    elif "text" in columns.roles or any(
        not x.is_numeric for x in columns.free if [x] != candidates
    ):
        columns.assign("label", candidates)


def _by_content(columns: Columns, among: Sequence[Column]) -> list[Column]:
    reserved = (*names.TARGET[1:], *names.DEBATE, *names.TOPIC)
    plausible = [x for x in among if x.values and not x.is_bookkeeping]
    plausible = [x for x in plausible if not columns.named(reserved, [x])]
    hinted = [column for column in plausible if column.mean_words <= 4 and _is_hinted(column)]
    # scikit-learn and Kaggle call the labels `target`.
    categorical = [
        column
        for column in plausible
        if column.is_categorical and (column.key != "target" or _are_codes(column))
    ]
    rows, unnamed = len(columns.table.sample), not columns.has_header
    candidates = _narrow(
        hinted or categorical or columns.named(names.LIKELY_LABEL, plausible),
        _is_stance,
        lambda x: len(x.classes) > 1 or rows == limits.SAMPLE_ROWS,
        lambda x: x.key == "target" and (x.is_numeric or x.is_polar),
        lambda x: x.key != "target",
        lambda x: columns.named(names.LIKELY_LABEL, [x]),
        lambda x: unnamed and _are_codes(x),
        lambda x: unnamed and len(x.values) == rows and x.is_numeric,
    )
    if not candidates and unnamed:
        candidates = [x for x in plausible if x.is_integer and len(x.classes) < len(x.values)]
    if not candidates and len(columns.all) == 2 and rows < 10:
        codes = [x for x in plausible if x.key != "target" and _are_codes(x) and not _are_ids(x)]
        codes = [x for x in codes if x.is_integer or not x.is_numeric]
        candidates = codes[-1:]
    return list(candidates)


def _is_hinted(column: Column) -> bool:
    return not (names.LABEL[0] | names.LABEL[1]).isdisjoint(column.words)


def _are_labels(columns: Columns, binary: Sequence[Column]) -> bool:
    """Whether each 0/1 column is a label of its own, and not one annotator's verdict."""
    if all(names.ANNOTATOR.intersection(column.words) for column in binary):
        return False
    if len(binary) > 2:
        return True
    rows = zip(*(map(label_key, column.values) for column in binary), strict=False)
    return all(sum(BOOLEANS.get(value, False) for value in row) == 1 for row in rows)


def _are_ids(column: Column) -> bool:
    """Such as keys, links and times: each is another, and has a digit."""
    distinct = len(column.classes) == len(column.values) > 2
    whole = column.is_integer or not column.is_numeric
    return distinct and whole and all(any(map(str.isdigit, value)) for value in column.values)


def refuse_unread_labels(columns: Columns, given: Collection[str]) -> None:
    """Data counts as unlabelled only if no column could be its labels. `given` have other uses."""
    if columns.labels:
        return
    used = {columns.roles.get(role) for role in ("text", "second", "debate")}
    keys = set(map(names.name_key, given))
    label_words = frozenset().union(
        *names.LABEL, *names.LIKELY_LABEL, *names.TARGET[:1], *names.TOPIC
    )
    suspects = [
        column
        for column in columns.all
        if column not in used and column.values and not {column.key, column.name} & keys
        if not column.is_internal and (not column.is_bookkeeping or label_words & {*column.words})
        if len(column.classes) > 1 or len(column.values) < len(columns.table.sample)
        if (column.mean_words <= 6 or column.values[0][0] in "[{") and not _are_ids(column)
        if not columns.named(names.TARGET[1:-4], [column])
    ]
    if suspects:
        first = suspects[0]
        raise InputError(
            f"Found no label column in {columns.table.name}, but "
            f"{listing(x.name for x in suspects)} could be one, as in "
            f"{listing(dict.fromkeys(first.values[:3]))}. Give --label {shlex.quote(first.name)}, "
            "or --no-labels to test the model against its own answers."
        )


def _are_codes(column: Column) -> bool:
    """Numbers or single words in one case, unlike names such as `Atheism`."""
    return column.is_polar or all(
        len(value.split()) == 1 and not value.strip().istitle() for value in column.values
    )


def _is_stance(column: Column) -> bool:
    return column.is_polar and any(
        polarity(key, numbers=False) for key in column.classes - YES_OR_NO
    )


def _agree(candidates: Sequence[Column]) -> bool:
    """Whether the columns divide the rows into the same classes, and on the same sides."""
    if len({len(column.values) for column in candidates}) > 1:
        return False
    rows = set(zip(*(map(label_key, column.values) for column in candidates), strict=True))
    if any(len(column.classes) != len(rows) for column in candidates):
        return False
    return all(len({polarity(key, numbers=False) for key in row} - {None}) <= 1 for row in rows)


def _find_target(columns: Columns) -> None:
    textual = [column for column in columns.free if column.values and not column.is_numeric]
    if "second" in columns.roles:
        columns.assign("target", columns.named(names.TARGET[:1], textual))
        return
    named = columns.named(names.TARGET, textual)
    if named or columns.has_header:
        columns.assign("target", named)
        return
    repeating = [column for column in textual if column.repeats and not _are_codes(column)]
    columns.assign("target", repeating if len(repeating) == 1 else [])
