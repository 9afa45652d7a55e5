"""Variants made earlier or by another tool, taken as they are and laid over the test set."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from os import PathLike
from typing import cast, get_args

from robuststance import migrate
from robuststance.core import (
    Answer,
    Dataset,
    Edit,
    Example,
    Family,
    InputError,
    Kind,
    Row,
    Status,
    Variant,
    as_answer,
)
from robuststance.data import Table
from robuststance.data.pairs.overlap import text_key
from robuststance.plan.plan import Plan
from robuststance.plan.test_set import TestSet
from robuststance.plan.variant_table import matched_lines
from robuststance.results.rows import ROW_FORMAT, new_row, set_variant
from robuststance.results.run import Run
from robuststance.results.variant_files import Line, read_variants
from robuststance.spec import AttackSpec
from robuststance.text.diff import edits_between

_STATUSES = get_args(Status)
_ANSWER_KEYS = frozenset(
    "clean_prediction prediction repeat_prediction clean_scores scores spared clean_truncated "
    "truncated unread cause".split()
)


@dataclass(frozen=True)
class Replay:
    rows: Mapping[int, Sequence[Row]] = field(default_factory=dict)
    """For each example's id, at least one row for every attack."""
    attacks: Mapping[str, AttackSpec] = field(default_factory=dict)
    draws: int = 1

    def added_to(self, plan: Plan) -> Plan:
        """The plan with these variants. Its spec then has the replayed attacks and its own."""
        attacks = {**self.attacks, **{planned.name: planned.spec for planned in plan.attacks}}
        spec = replace(plan.spec, draws=max(plan.spec.draws, self.draws), attacks=attacks)
        return replace(plan, spec=spec, replayed=self.rows)


def of_variants(source: object, test: TestSet, opposites: Mapping[str, str]) -> Replay:
    """`source` is what --variants names, or a table in memory."""
    found = read_variants(source)
    if isinstance(found, Table):
        return replay(matched_lines(found, test), test.dataset, opposites, padded=False)
    replayed = replay(found, test.dataset, opposites, limited=test.limited)
    if not replayed.attacks:
        name = source if isinstance(source, str | PathLike) else "The table of variants"
        raise InputError(f"{name} holds no variant of any row of {test.dataset.name}.")
    return replayed


def of_baseline(baseline: Run, dataset: Dataset, planned: Collection[str]) -> Replay:
    """Rows are matched by their content, the second copy of a row to the second, and so on."""
    stored = {name: attack for name, attack in baseline.spec.attacks.items() if not attack.search}
    waiting: dict[object, deque[Example]] = {}
    for example in dataset.examples:
        content = example.text, example.target, example.second, example.label
        waiting.setdefault(content, deque()).append(example)
    rows: dict[int, list[Row]] = {}
    for _, (first, *others) in groupby(baseline.iter_rows(), key=itemgetter("id")):
        label = as_answer(first["label"])
        if same := waiting.get((first["text"], first["target"], first["second"], label)):
            example = same.popleft()
            own = (row for row in (first, *others) if row["attack"] in stored)
            rows[example.id] = [_without_answers(row, example) for row in own]
    lacking = {name: attack for name, attack in stored.items() if name not in planned}
    for example in (example for unmatched in waiting.values() for example in unmatched):
        rows[example.id] = [_not_given(example, *attack, 0) for attack in lacking.items()]
    return Replay(rows, stored)


def _without_answers(row: Row, example: Example) -> Row:
    kept = {key: value for key, value in row.items() if key not in _ANSWER_KEYS}
    expected = example.label if row["kind"] == "keep" else row["expected"]
    own = {"id": example.id, "label": example.label, "expected": expected, "meta": example.meta}
    return cast(Row, kept | own)


def _not_given(example: Example, attack: str, spec: AttackSpec, draw: int) -> Row:
    row = new_row(example, attack, spec, draw)
    row["reason"] = "no variant was given"
    return row


def replay(
    lines: Iterable[Line],
    dataset: Dataset,
    opposites: Mapping[str, str],
    *,
    limited: bool = False,
    padded: bool = True,
) -> Replay:
    """With `limited`, the data is a part of a longer set, and lines for the rest are ignored.

    With `padded`, each example has a row for every draw; without, only for the first and its own.
    """
    examples = {example.id: example for example in dataset.examples}
    skipped, last = {row.id for row in dataset.skipped}, max(examples)
    spelling = {label.casefold(): label for label in (*opposites, *dataset.labels)}
    spelling = {str(number): label for label, number in dataset.label_numbers.items()} | spelling
    rows: dict[tuple[int, str, int], Row] = {}
    attacks: dict[str, AttackSpec] = {}
    unnumbered: Counter[tuple[int, str]] = Counter()
    for line in lines:
        number = line.fields["id"]
        if number in skipped or (limited and number not in examples):
            continue
        if number not in examples:
            raise line.error(
                f"{dataset.name} has no row with id {number}. Ids count its data rows from 0 "
                f"to {last}; were these variants made from another file?"
            )
        row = _row(line, examples[number], opposites, spelling)
        if line.fields.get("draw") is None:
            row["draw"] = unnumbered[number, row["attack"]]
            unnumbered[number, row["attack"]] += 1
        else:
            row["draw"] = line.fields["draw"]
        if rows.setdefault((number, row["attack"], row["draw"]), row) is not row:
            raise line.error("an earlier line has this id, attack and draw. Number the draws.")
        _note_settings(attacks, row, line)
    return _completed(rows, attacks, dataset, padded)


def _completed(
    rows: Mapping[tuple[int, str, int], Row],
    attacks: dict[str, AttackSpec],
    dataset: Dataset,
    padded: bool,
) -> Replay:
    rank = {name: number for number, name in enumerate(attacks)}
    draws = sorted({key[1:] for key in rows}, key=lambda draw: (rank[draw[0]], draw[1]))

    def row_for(example: Example, attack: str, draw: int) -> Row:
        if (row := rows.get((example.id, attack, draw))) is None:
            row = _not_given(example, attack, attacks[attack], draw)
        row["kind"], row["family"] = attacks[attack].kind, attacks[attack].family
        return row

    by_id = {
        item.id: [
            row_for(item, attack, draw)
            for attack, draw in draws
            if padded or not draw or (item.id, attack, draw) in rows
        ]
        for item in dataset.examples
    }
    return Replay(by_id, attacks, max(Counter(attack for attack, _ in draws).values(), default=1))


def _note_settings(attacks: dict[str, AttackSpec], row: Row, line: Line) -> None:
    spec = attacks.setdefault(row["attack"], AttackSpec(kind=row["kind"], family=row["family"]))
    if row["kind"] != spec.kind and row["variant"] is not None:
        raise line.error(
            f"'{row['attack']}' keeps the label on some lines and flips it on others. "
            "Give the two kinds different attack names, and state 'kind' on every line."
        )
    if row["family"] not in (spec.family, "other"):
        if spec.family != "other":
            raise line.error(
                f"'{row['attack']}' has the family {row['family']} here and {spec.family} on an "
                "earlier line. Give the two different attack names."
            )
        spec = replace(spec, family=row["family"])
    if row.get("scored") and not spec.scores_rejected:
        spec = replace(spec, scores_rejected=True)
    if row.get("in_partial") is False and spec.in_partial:
        spec = replace(spec, in_partial=False)
    attacks[row["attack"]] = spec


def _row(
    line: Line, example: Example, opposites: Mapping[str, str], spelling: Mapping[str, str]
) -> Row:
    fields = line.fields
    if fields.get("format", ROW_FORMAT) > ROW_FORMAT:
        raise line.error(f"format {fields['format']} needs a newer robuststance. Upgrade it.")
    attack = line.fields.get("attack")
    if not attack or "variant" not in fields:
        raise line.error("each line needs 'id', 'attack' and 'variant' (null if there is none).")
    for key, value in ("text", example.text), ("second", example.second):
        if (given := line.fields.get(key)) is not None and given.strip() != (value or "").strip():
            raise line.error(
                f"its '{key}' is not that of data row {example.id}. "
                "Use the file that these variants were made from."
            )
    original = fields.get("original")
    if isinstance(original, str) and text_key(original) != text_key(example.text):
        raise line.error(
            f"its 'original' is not the text of data row {example.id}. To match the rows by their "
            "text, remove the column 'id'."
        )
    kind, expected = _expectation(line, example, opposites, spelling)
    row = new_row(example, attack, AttackSpec(kind=kind, family=_family(line)))
    row["expected"], row["reason"] = expected, line.fields.get("reason")
    if fields.get("in_partial") is False:
        row["in_partial"] = False
    status: Status = fields.get("status") or "valid"
    if status not in _STATUSES:
        raise line.error(f"'status' must be one of {', '.join(_STATUSES)}, not {status!r}.")
    variant = _variant(line, example, kind)
    if variant is None or status == "not_applicable":
        return row
    if not variant.edits:
        row["reason"] = "the text is unchanged"
    elif expected is None:
        row["reason"] = "the label has no opposite"
    else:
        set_variant(row, variant, status, row["reason"])
        if isinstance(group := fields.get("group"), str) and group:
            row["group"] = group
        if status == "rejected" and fields.get("scored") is True:
            row["scored"] = True
    return row


def _family(line: Line) -> Family:
    if (given := line.fields.get("family")) is None:
        return migrate.variant_family(line.fields)
    # Another tool's file may have a column of this name with its own meaning.
    family = str(given).strip().lower()
    return cast(Family, family) if family in get_args(Family) else "other"


def _expectation(
    line: Line, example: Example, opposites: Mapping[str, str], spelling: Mapping[str, str]
) -> tuple[Kind, Answer | None]:
    kind, given = line.fields.get("kind"), line.fields.get("expected")
    if kind not in ("keep", "flip", None):
        raise line.error(f"'kind' must be keep or flip, not {kind!r}.")
    if given in (None, "") or example.label == "" or not isinstance(example.label, str):
        flipped = opposites.get(str(example.label))
        return ("flip", flipped) if kind == "flip" else ("keep", example.label)
    expected = spelling.get(str(given).strip().removesuffix(".0").casefold())
    if expected is None:
        known = ", ".join(spelling.values())
        raise line.error(f"'expected' is {given!r}, but the labels are {known}.")
    found: Kind = "keep" if expected == example.label else "flip"
    if kind not in (None, found):
        raise line.error(
            f"'kind' is {kind} and 'expected' is {expected}, but data row {example.id} is labelled "
            f"{example.label}. Use the file that these variants were made from."
        )
    return found, expected


def _variant(line: Line, example: Example, kind: Kind) -> Variant | None:
    text, second = line.fields.get("variant"), line.fields.get("variant_second")
    if second is not None and example.second is None:
        raise line.error("it has a 'variant_second', but the data holds no pairs. See --second.")
    if text is None and second is None:
        return None
    text = example.text if text is None else text
    second = example.second if second is None else second
    try:
        stated = [Edit(e["start"], e["end"], e["new"], e["side"]) for e in line.fields["edits"]]
        variant = Variant.of(example, stated, kind)
        if (variant.text, variant.second) == (text, second) != (example.text, example.second):
            return variant
    except (KeyError, TypeError, ValueError):
        pass  # Edits only serve to highlight, so absent or foreign ones are worked out again.
    in_second = edits_between(example.second or "", second or "")
    edits = *edits_between(example.text, text), *(replace(e, side="second") for e in in_second)
    return Variant(example, edits, text, second, kind)
