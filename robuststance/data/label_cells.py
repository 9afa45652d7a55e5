"""What the cells of a label column mean: one label, several, or that the row has none.

That is decided once, from all the distinct cells of the file.
"""

from __future__ import annotations

import ast
import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from robuststance.core import Answer, InputError
from robuststance.data.files.table import Nested, NoLabel, as_cell, from_json
from robuststance.data.labels import label_key, label_sizes, tidy_label
from robuststance.data.wording import listing, quoted

log = logging.getLogger("robuststance")

LabelCell = str | tuple[str, ...]
"""A tuple where each label has a 0/1 column of its own."""
BOOLEANS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
PLACEHOLDERS = frozenset({"-", "-1", "-100", "?", "unlabeled", "unlabelled"})
"""What stands for "no label", unless the other labels show it to be a class."""

_SEPARATORS = "#|;,"
_LIST_ITEM = r"""'[^']*+'|"[^"]*+"|-?[\d.]++"""
_PRINTED_LIST = re.compile(rf"(?:set)?\(\)|(?:[\[{{]|\((?=.*,))(?:{_LIST_ITEM}|[\s,])*+[\]}})]")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?")


class BadLabel(str):
    """Says what is wrong with a cell; the error is raised at its first row."""


_Parsed = str | list[str] | dict[str, str]
"""A plain cell, a list of labels, or a 0 or 1 for each label."""


@dataclass(frozen=True, kw_only=True)
class LabelRules:
    multi_label: bool = False
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    """Classes as they stand, though they look like a placeholder or like several labels."""
    columns: Sequence[str] = ()
    numbers: Mapping[str, int] | None = None
    """The number that the file has for each named class."""
    partly_labelled: bool = False

    def names(self, given: Sequence[str], label: str) -> bool:
        """Whether the user gave the label, by its name or its number."""
        number = str((self.numbers or {}).get(label, label))
        return any(label_key(name) in (label_key(label), number) for name in given)


def read_labels(
    name: str, counts: Mapping[LabelCell, int], rules: LabelRules
) -> tuple[dict[LabelCell, Answer], list[str]]:
    """Each cell's answer ("" if it is missing), `NoLabel` or `BadLabel`, and those dropped."""
    parsed = {cell: _parse(cell, rules.columns) for cell in counts}
    _name_positions(parsed)
    has_binary = any(isinstance(value, dict) for value in parsed.values())
    _resolve_binary(parsed, rules.multi_label)
    _split_joined(name, parsed, rules)
    has_lists = any(isinstance(value, list) for value in parsed.values())
    answers: dict[LabelCell, Answer] = {
        cell: value for cell, value in parsed.items() if isinstance(value, NoLabel | BadLabel)
    }
    lists = {
        cell: [tidy_label(x) for x in ([value] if isinstance(value, str) else value) if x.strip()]
        for cell, value in parsed.items()
        if cell not in answers
    }
    lists = _with_usual_spellings(lists, counts)
    sizes = label_sizes((labels, counts[cell]) for cell, labels in lists.items())
    placeholders = {x for x in sizes if _is_placeholder(x, sizes, rules)}
    dropped = {label for label in sizes if rules.names(rules.drop, label)}
    for wanted in rules.drop:
        if not any(rules.names([wanted], label) for label in sizes):
            log.warning("--drop-label: %s has no label %r, only %s.", name, wanted, listing(sizes))
    lengths = set(map(len, lists.values()))
    multi_label = rules.multi_label or max(lengths, default=0) > 1 or (has_binary and 0 in lengths)

    def answer(labels: list[str]) -> Answer:
        if found := dropped.intersection(labels):
            return NoLabel(f"(with the dropped label {quoted(min(found))})")
        if labels and placeholders.issuperset(labels):
            return NoLabel(f"(marked {quoted(labels[0])} for no label)")
        if multi_label:
            is_none = [label_key(x) for x in labels] == ["none"]
            return () if is_none and not rules.names(rules.keep, "none") else tuple(labels)
        if labels:
            return labels[0]
        return NoLabel("(not annotated)") if has_lists or rules.partly_labelled else ""

    answers |= {cell: answer(labels) for cell, labels in lists.items()}
    return answers, sorted(dropped - PLACEHOLDERS)


def _parse(cell: LabelCell, columns: Sequence[str]) -> _Parsed:
    if isinstance(cell, tuple):
        # The fields of a struct are `cats.A` and `cats.B`.
        stem = columns[0].find(".") + 1
        if not all(name.startswith(columns[0][:stem]) for name in columns):
            stem = 0
        return {name[stem:]: bit for name, bit in zip(columns, cell, strict=True)}
    text = cell.strip()
    if not isinstance(cell, Nested) and not text.endswith(("]", "}", ")")):
        return cell
    value = _decoded(text)
    # spaCy and Label Studio wrap the labels once more.
    if isinstance(value, dict) and value.keys() in ({"cats"}, {"choices"}):
        (value,) = value.values()
    if isinstance(value, dict | list):
        cells = list(map(as_cell, value.values() if isinstance(value, dict) else value))
        are_scores = isinstance(value, list) and any(
            _FRACTION.fullmatch(tidy_label(x)) for x in cells
        )
        if not are_scores and not any(isinstance(each, Nested) for each in cells):
            return (
                dict(zip(map(str, value), cells, strict=True)) if isinstance(value, dict) else cells
            )
    elif not isinstance(cell, Nested):
        return cell
    return BadLabel(f"is {quoted(cell)}, and must be a single value or a list of labels")


def _decoded(text: str) -> object:
    """JSON, or a list or a dict as Python and NumPy print them, which is how pandas saves them."""
    if (value := from_json(text)) is not None:
        return value
    if _PRINTED_LIST.fullmatch(text):
        return [
            item.strip(item[0]) if item[0] in "'\"" else item.rstrip(".")
            for item in re.findall(_LIST_ITEM, text)
        ]
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(text) if text.startswith("{") and len(text) < 50_000 else None
    return None


def _name_positions(parsed: dict[LabelCell, _Parsed]) -> None:
    """Lists of zeros and ones, all of one length, have a place for each label."""
    lists = {cell: value for cell, value in parsed.items() if isinstance(value, list) and value}
    lengths = set(map(len, lists.values()))
    all_bits = [all(label_key(bit) in BOOLEANS for bit in value) for value in lists.values()]
    # Among lists of one length, a few with a stray value are mistakes and not lists of numbers.
    if lengths <= {1} or not (
        all(all_bits) or (len(lengths) == 1 and 2 * sum(all_bits) > len(lists))
    ):
        return
    if len(lengths) == 1 and not any(type(value) is str and value for value in parsed.values()):
        parsed |= {cell: {str(at): x for at, x in enumerate(bits)} for cell, bits in lists.items()}
    elif len(lengths) == 1 or max(lengths) > 2:
        problem = "must be a single value, or a 0 or 1 for each label in every row"
        parsed |= {cell: BadLabel(f"is {quoted(str(cell))}, and {problem}") for cell in lists}


def _resolve_binary(parsed: dict[LabelCell, _Parsed], multi_label: bool) -> None:
    binary = {cell: value for cell, value in parsed.items() if isinstance(value, dict)}
    names = {name for value in binary.values() for name in value}
    # Without a zero anywhere, an empty cell is how the file says no.
    values = {label_key(x) for row in binary.values() for x in row.values()}
    has_zero = False in map(BOOLEANS.get, values)
    for cell, value in binary.items():
        bits = {name: label_key(bit) for name, bit in value.items() if bit.strip()}
        chosen = [name for name, bit in bits.items() if BOOLEANS.get(bit)]
        if strange := [name for name, bit in bits.items() if bit not in BOOLEANS]:
            hidden = set(bits.values()) <= PLACEHOLDERS
            problem = f"{quoted(strange[0])} is {quoted(bits[strange[0]])}, and must be 0 or 1"
            parsed[cell] = NoLabel("(marked for no label)") if hidden else BadLabel(problem)
        elif has_zero and len(bits) < max(1, len(value)) and not chosen:
            parsed[cell] = NoLabel("(not annotated)")
        elif len(names) == 1 and not multi_label:
            parsed[cell] = [name if BOOLEANS[bit] else f"not {name}" for name, bit in bits.items()]
        else:
            parsed[cell] = chosen


def _split_joined(name: str, parsed: dict[LabelCell, _Parsed], rules: LabelRules) -> None:
    """A name may hold a comma too, so cells are cut only if their parts are labels elsewhere."""
    plain = {cell: value for cell, value in parsed.items() if type(value) is str}
    alone = {label_key(value) for value in plain.values()}
    # Names have spaces, so only numbers are cut there.
    for separator in (*_SEPARATORS, " "):
        joined = {
            cell: parts
            for cell, value in plain.items()
            if separator in value
            if len(parts := [label_key(part) for part in value.strip().split(separator)]) > 1
            if all(parts) and (separator != " " or all(map(str.isdigit, parts)))
            if not rules.names(rules.keep, value) and separator in tidy_label(value)
        }
        if not joined:
            continue
        uses = Counter(part for parts in joined.values() for part in set(parts))
        recurring = [part for part in uses if part in alone or uses[part] > 1]
        halves = all(re.fullmatch(r"\d,5", plain[cell].strip()) for cell in joined)
        # Levels, as in FOOD#PRICE, always come in one order, and never alone.
        places = {(part, at) for parts in joined.values() for at, part in enumerate(parts)}
        are_levels = len(places) == len(uses) and not alone & uses.keys()
        evident = not halves and not are_levels and 4 * len(recurring) >= len(uses)
        # A name seldom has these two, as doccano and spreadsheets use them.
        if separator in "#|" and len(joined) < sum(map(bool, alone)):
            evident = evident or not any(" #" in plain[cell] for cell in joined)
        if rules.multi_label or evident:
            parsed |= {cell: plain[cell].strip().split(separator) for cell in joined}
            return
        if recurring:
            log.warning(
                "%s: a cell such as %s is read as one class. If it holds several labels, add "
                "--multi-label.",
                name,
                quoted(plain[next(iter(joined))]),
            )
            return


def _with_usual_spellings(
    lists: Mapping[LabelCell, list[str]], counts: Mapping[LabelCell, int]
) -> dict[LabelCell, list[str]]:
    sizes = label_sizes((labels, counts[cell]) for cell, labels in lists.items())
    usual: dict[str, str] = {}
    spelled = {label: usual.setdefault(label_key(label), label) for label, _ in sizes.most_common()}
    return {cell: sorted({spelled[x] for x in labels}) for cell, labels in lists.items()}


def _is_placeholder(label: str, sizes: Counter[str], rules: LabelRules) -> bool:
    if label not in PLACEHOLDERS or rules.names(rules.keep, label):
        return False
    others = sizes.keys() - PLACEHOLDERS
    if label == "-" and "+" in others:
        return False
    if label != "-1" or not others:
        return True
    if others == {"1"} or any(re.fullmatch(r"-[\d.,]+", other) for other in others):
        return False
    if not others <= {"0", "1"}:
        return True
    # Beside 0 and 1 it may be the third class of a scale. Only a stray one is a placeholder.
    count = sizes[label]
    return 3 * count <= min(map(sizes.__getitem__, others)) and count <= max(2, sizes.total() / 50)


def refuse_non_classes(name: str, column: str, labels: Collection[str], rows: int) -> None:
    fractions = {x for x in labels if _FRACTION.fullmatch(x)}
    if len(fractions) > 10 or len(labels) > max(50, 0.9 * rows):
        raise InputError(
            f"In {name}, the column {column!r} holds scores or free text and not classes: "
            f"{listing(labels)}. Choose the labels with --label."
        )
