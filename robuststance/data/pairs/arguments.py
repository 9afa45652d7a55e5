"""Tables of arguments: a text and its side, grouped by debate."""

from __future__ import annotations

import logging
from typing import Any, NamedTuple

from robuststance.core import Dataset, InputError
from robuststance.data import names
from robuststance.data.columns import Columns
from robuststance.data.dataset import Selection, build_dataset
from robuststance.data.files.formats import read_table
from robuststance.data.label_cells import LabelRules
from robuststance.data.labels import NEUTRAL, label_key
from robuststance.data.roles import find_roles
from robuststance.data.wording import place

log = logging.getLogger("robuststance")


class Argument(NamedTuple):
    """Two arguments of a debate are on the same side when their `stance` is equal."""

    debate: str
    topic: str
    text: str
    stance: str


def read_arguments(source: object, **columns: Any) -> list[Argument]:
    """Takes the columns `debate`, `topic`, `text` and `stance`, and finds those not given.

    `target` and `label` may stand for `debate` and `stance`. Without a topic column each debate is
    its own topic. Arguments that take no side (NONE, neutral) are left out, with a notice.
    """
    dataset = read_debates(source, **columns)
    if dataset.shape == "pair":
        raise InputError(f"There are pairs in {dataset.name}, and not one argument a row.")
    arguments = []
    for row in dataset.examples:
        debate = row.meta.get("debate", row.target)
        debate = row.meta.get("topic") if debate is None else debate
        if not debate:
            raise InputError(
                f"{place(dataset.name, row.line, row.id)}: the debate is missing. Arguments are "
                "paired within a debate; fill it in, or name its column with --debate."
            )
        arguments.append(
            Argument(debate, row.meta.get("topic") or debate, row.text, str(row.label))
        )
    neutral = {label for label in dataset.labels if label_key(label) in NEUTRAL}
    if {"-1", "0", "1"} == dataset.labels.keys():
        neutral.add("0")
    if neutral:
        count = sum(dataset.labels[label] for label in neutral)
        log.warning(
            "%s: %d arguments take no side (%s) and are left out.",
            dataset.name,
            count,
            ", ".join(sorted(neutral)),
        )
    return [argument for argument in arguments if argument.stance not in neutral]


def read_debates(
    source: object,
    *,
    debate: str | int | None = None,
    topic: str | int | None = None,
    text: str | int | None = None,
    second: str | int | None = None,
    stance: str | int | None = None,
    label: str | int | None = None,
    target: str | int | None = None,
    **file_format: Any,
) -> Dataset:
    """Arguments or pairs, with the debate and the topic in `meta` where the table has them."""
    if isinstance(source, Dataset):
        return source
    given = {
        "debate": target if debate is None else debate,
        "text": text,
        "second": second,
        "label": label if stance is None else stance,
    }
    expected = [str(name) for name in (*given.values(), topic) if name is not None]
    columns = Columns(read_table(source, columns=expected, **file_format), **given)
    if topic is not None:
        columns.roles["topic"] = columns.lookup(topic, "--topic")
    else:
        columns.assign("topic", columns.named(names.TOPIC))
    columns.assign("debate", columns.named(names.DEBATE))
    if label_error := find_roles(columns, find_target="debate" not in columns.roles):
        raise label_error
    columns.require("label")
    if not columns.roles.keys() & {"second", "target", "topic"}:
        columns.require("debate")
    dataset = build_dataset(columns, Selection(rules=LabelRules(keep=["-1"])))
    if dataset.multi_label:
        raise InputError(f"In {dataset.name}, a row has several sides. Choose with --stance.")
    return dataset


def is_argument_table(source: object, **file_format: Any) -> bool:
    """Whether the rows are single texts with a debate, a topic or a target to pair them within."""
    if isinstance(source, Dataset):
        grouped = source.shape == "target" or bool({"debate", "topic"} & source.columns.keys())
        return grouped and source.shape != "pair"
    columns = Columns(read_table(source, **file_format))
    keys = {column.key for column in columns.all}
    if any(keys.issuperset(pair) for pair in names.PAIRS):
        return False
    return bool(columns.named((*names.DEBATE, *names.TOPIC, *names.TARGET)))
