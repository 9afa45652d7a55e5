"""A table to a Dataset."""

from __future__ import annotations

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import itemgetter

from robuststance.core import Answer, Dataset, Example, InputError, SkippedRow, labels_in
from robuststance.data import announcing
from robuststance.data.columns import Column, Columns
from robuststance.data.files.formats import read_table
from robuststance.data.files.table import NoLabel, as_cell
from robuststance.data.label_cells import (
    BadLabel,
    LabelCell,
    LabelRules,
    read_labels,
    refuse_non_classes,
)
from robuststance.data.roles import find_roles, refuse_unread_labels
from robuststance.data.rows import DataRow, RowReader
from robuststance.data.sampling import stratified_sample
from robuststance.data.variant_tables import as_test_set
from robuststance.data.wording import listing, place, quoted
from robuststance.files import StrPath

log = logging.getLogger("robuststance")

_ROLES = ("text", "second", "target", "label", "debate", "topic")
_GROUPING = _ROLES[-2:]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which rows are wanted, and with which labels. The fields are `read_dataset`'s."""

    labelled: bool | None = True
    no_labels: bool = False
    rules: LabelRules = field(default_factory=LabelRules)
    limit: int | None = None
    sample: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for flag, size in (("--limit", self.limit), ("--sample", self.sample)):
            if size is not None and size < 1:
                raise InputError(f"{flag} must be at least 1, not {size}.")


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
    sample: int | None = None,
    seed: int = 0,
    labelled: bool | None = True,
    no_labels: bool = False,
    multi_label: bool = False,
    drop_label: str | Sequence[str] = (),
    keep_label: str | Sequence[str] = (),
    label_file: StrPath | None = None,
    split: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> Dataset:
    """Reads a file or a folder, a DataFrame, a list of dicts or a `datasets.Dataset`.

    The keywords are the command line's flags. A column is a name or a position from 1; those not
    given are found. The columns in `keep` go into each example's `meta`.

    With `labelled=None` the data may be unlabelled, if nothing in it could be labels. With
    `labelled=False`, any label that is missing or cannot be found is "", and not an error.
    """
    rules = LabelRules(
        multi_label=multi_label, drop=_strings(drop_label), keep=_strings(keep_label)
    )
    wanted = Selection(
        labelled=False if no_labels else labelled,
        no_labels=no_labels,
        rules=rules,
        limit=limit,
        sample=sample,
        seed=seed,
    )
    if isinstance(source, Dataset):
        return _from_dataset(source, wanted)
    if target is not None and target_text is not None:
        raise InputError("Give --target or --target-text, not both.")
    if target_text is not None and not target_text.strip():
        raise InputError("--target-text is empty. Give what the texts take a stance on.")
    keep = _strings(keep)
    given = {"text": text, "second": second, "target": target, "label": label}
    expected = [str(name) for name in (*given.values(), *keep) if name is not None]
    table = read_table(
        source,
        columns=[*expected, *str(label or "").split(",")],
        label_file=label_file,
        split=split,
        encoding=encoding,
        delimiter=delimiter,
    )
    originals = None
    if text is None and second is None:
        table, originals = as_test_set(table)
    columns = Columns(table, **given | {"text": text if originals is None else originals})
    label_error = find_roles(columns, multi_label=multi_label, find_target=target_text is None)
    try:
        if label_error:
            raise label_error
        if labelled and not no_labels:
            columns.require("label")
        refuse_unread_labels(columns, [*keep, *_strings(target)])
    except InputError as error:
        if wanted.labelled is not False:
            raise
        if not no_labels:
            log.warning("No labels are read. %s", error)
    distinct = originals is not None
    dataset = build_dataset(columns, wanted, keep=keep, target_text=target_text, distinct=distinct)
    return replace(dataset, target_named=target is not None or target_text is not None)


def _strings(given: object) -> tuple[str, ...]:
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(str(value) for value in values if value is not None)


def _from_dataset(dataset: Dataset, wanted: Selection) -> Dataset:
    if replace(wanted, labelled=True, seed=0) == Selection():
        return dataset

    def rows() -> Iterator[DataRow]:
        for x in dataset.examples:
            cell = "" if wanted.no_labels else as_cell(x.label)
            yield x.id, x.text, cell, x.target, x.second, x.meta, x.line

    rules = replace(
        wanted.rules,
        multi_label=wanted.rules.multi_label or dataset.multi_label,
        keep=list(dataset.labels),
        numbers=dataset.label_numbers,
    )
    labelled = dataset.labelled and not wanted.no_labels
    return _select(dataset, rows, replace(wanted, rules=rules, labelled=False), labelled)[0]


def build_dataset(
    columns: Columns,
    wanted: Selection,
    *,
    keep: Sequence[str] = (),
    target_text: str | None = None,
    distinct: bool = False,
) -> Dataset:
    """Reads the rows of a table whose roles are settled. With `distinct`, each only once."""
    table = columns.table
    groups = {role: columns.roles[role] for role in _GROUPING if role in columns.roles}
    groups |= {name: _kept_column(columns, name) for name in keep}
    if wanted.no_labels:
        columns.forget_labels()
    chosen = {role: columns.roles[role].name for role in _ROLES if role in columns.roles}
    label_names = [column.name for column in columns.labels]
    chosen |= {"label": ",".join(label_names)} if label_names else {}
    numbers = {name: at for at, name in enumerate(table.classes.get(chosen.get("label", ""), ()))}
    rules = replace(
        wanted.rules, columns=label_names, numbers=numbers, partly_labelled=table.partly_labelled
    )
    reader = RowReader(columns, groups, target_text, needs_labels=wanted.labelled is not False)
    empty = Dataset(table.name, (), chosen, label_numbers=numbers, index=table.index)
    rows = reader.distinct_rows if distinct else reader.rows
    dataset, total = _select(empty, rows, replace(wanted, rules=rules), bool(label_names))
    dataset = replace(dataset, skipped=sorted([*reader.skipped, *dataset.skipped]))
    announcing.announce(dataset, total, columns, reader)
    return dataset


def _kept_column(columns: Columns, wanted: str) -> Column:
    """A role's name will do where no column has it: `--by target`."""
    role = wanted.strip().casefold()
    if role in columns.roles and all(column.key != role for column in columns.all):
        return columns.roles[role]
    return columns.lookup(wanted, "--by")


def _select(
    base: Dataset, read: Callable[[], Iterator[DataRow]], wanted: Selection, has_labels: bool
) -> tuple[Dataset, int]:
    """`base` with the wanted rows, and how many there were to choose from."""
    rows: Iterator[DataRow]
    cells: Counter[LabelCell] = Counter()
    label_of = itemgetter(2)
    if wanted.limit or wanted.sample:
        # Read twice, so that only the chosen rows are held. A broken row stops the second reading.
        with suppress(InputError):
            cells.update(map(label_of, read()))
        rows = read()
    else:
        held = deque(read())
        cells.update(map(label_of, held))
        rows = (held.popleft() for _ in range(len(held)))
    answers, dropped = _answers(base, cells, wanted) if has_labels else ({"": ""}, [])
    if wanted.rules.drop and not has_labels:
        raise InputError(f"--drop-label: no labels are read from {base.name}.")
    counts: Counter[Answer] = Counter()
    for cell, count in cells.items():
        if not isinstance(answer := answers.get(cell, ""), NoLabel | BadLabel):
            counts[answer] += count
    labels = {label for answer in counts for label in labels_in(answer)}
    required = has_labels and wanted.labelled is not False
    if required:
        refuse_non_classes(base.name, base.columns["label"], sorted(labels), counts.total())

    skipped = list(base.skipped)
    found = _examples(base.name, rows, answers, skipped, required=required)
    if wanted.sample and not wanted.limit:
        examples = stratified_sample(found, counts, wanted.sample, wanted.seed)
    else:
        examples = list(islice(found, wanted.limit))
        if wanted.sample:
            first = Counter(example.label for example in examples)
            examples = stratified_sample(examples, first, wanted.sample, wanted.seed)
    if not examples:
        raise InputError(
            f"In {base.name}, every row has an empty text ({listing(base.columns.values())} were "
            "read). Choose another column with --text."
        )
    dataset = replace(base, examples=examples, skipped=skipped)
    missed = sorted(labels - dataset.labels.keys() - {""})
    announcing.warn_of_missed_labels(dataset, missed, wanted.limit)
    others, gone = (*base.other_labels, *missed), (*base.dropped_labels, *dropped)
    return replace(dataset, other_labels=others, dropped_labels=gone), counts.total()


def _answers(
    base: Dataset, cells: Mapping[LabelCell, int], wanted: Selection
) -> tuple[dict[LabelCell, Answer], list[str]]:
    answers, dropped = read_labels(base.name, cells, wanted.rules)
    if wanted.labelled is False and (bad := [x for x in answers.values() if type(x) is BadLabel]):
        log.warning("No labels are read. In %s, a label %s.", base.name, bad[0])
        return dict.fromkeys(cells, ""), []
    if not cells or any(answer and not isinstance(answer, NoLabel) for answer in answers.values()):
        return answers, dropped
    if dropped:
        raise InputError(f"--drop-label leaves no row of {base.name}.")
    reasons = dict.fromkeys(str(answer or "(empty)")[1:-1] for answer in answers.values())
    problem = (
        f"In {base.name}, the labels are hidden or not given yet: every row of "
        f"{base.columns.get('label', 'label')!r} is {' or '.join(reasons)}."
    )
    if wanted.labelled is not False:
        advice = "" if wanted.labelled else ", or add --no-labels to test the model against itself"
        raise InputError(f"{problem} Give a file or a --split that has labels{advice}.")
    log.warning("%s", problem)
    return dict.fromkeys(cells, ""), []


def _examples(
    name: str,
    rows: Iterable[DataRow],
    answers: Mapping[LabelCell, Answer],
    skipped: list[SkippedRow],
    *,
    required: bool,
) -> Iterator[Example]:
    for position, text, cell, target, second, meta, line in rows:
        answer = answers[cell]
        if type(answer) is NoLabel:
            skipped.append(SkippedRow(position, line, answer[1:-1]))
        elif type(answer) is BadLabel:
            raise InputError(
                f"{place(name, line, position)}: the label {answer}. Correct it, or choose a "
                "column with --label."
            )
        elif required and answer == "":
            raise InputError(
                f"{place(name, line, position)}: the label is missing for {quoted(text)}. Fill it "
                "in, write - to leave the row out, or add --multi-label if no label applies."
            )
        else:
            yield Example(position, text, answer, target, second, meta, line)
