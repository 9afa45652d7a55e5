"""Predictions made elsewhere, joined to the variants that they answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from robuststance.core import Dataset, Example, InputError, ModelError, Row
from robuststance.data.labels import LabelMap, match_labels
from robuststance.engine.perturbing import Perturber
from robuststance.engine.replay import Line, replay
from robuststance.engine.rows import is_scored
from robuststance.files import StrPath
from robuststance.planning import Plan, TestSet
from robuststance.variant_files import read_lines

CLEAN = "clean"
"""The `attack` of a line that answers the unchanged text."""
_NAMED = 5

Key = tuple[int, str, int]


def read_predicted(
    variants: StrPath, predictions: StrPath | None, overrides: Mapping[str, str]
) -> tuple[TestSet, Plan, LabelMap, list[Row]]:
    lines = list(read_lines(variants))
    dataset = _dataset(str(variants), lines)
    opposites = {
        str(line.fields["label"]): str(line.fields["expected"])
        for line in lines
        if line.fields.get("kind") == "flip" and line.fields.get("expected") is not None
    }
    opposites |= {other: label for label, other in opposites.items()}
    replayed = replay(lines, dataset, opposites)
    rows = [row for example_rows in replayed.rows.values() for row in example_rows]
    labels = match_labels(dataset, None, overrides)
    answers = _Answers(labels)
    for line in lines if predictions is None else read_lines(predictions):
        answers.add(line)
    answers.fill(rows, str(predictions or variants))
    plan = Plan(Perturber((), opposites=opposites), replayed, None, ["none"])
    return TestSet(dataset, ()), plan, labels, rows


def _dataset(name: str, lines: Iterable[Line]) -> Dataset:
    examples: dict[int, Example] = {}
    for line in lines:
        text, label = line.string("text"), line.fields.get("label")
        if text is None or label in (None, ""):
            raise line.error("it lacks 'text' or 'label'. Run `perturb` on labelled data.")
        number, meta = line.whole_number("id"), line.fields.get("meta")
        fields = (
            line.string("target"),
            line.string("second"),
            meta if isinstance(meta, dict) else {},
        )
        examples.setdefault(number, Example(number, text, str(label), *fields))
    if not examples:
        raise InputError(f"{name} is empty. Give the file that `perturb` wrote.")
    return Dataset(name, [examples[number] for number in sorted(examples)])


@dataclass
class _Answers:
    labels: LabelMap
    given: dict[Key, str | None] = field(default_factory=dict)
    repeated: list[Key] = field(default_factory=list)

    def add(self, line: Line) -> None:
        if "prediction" not in line.fields:
            raise line.error("each line needs 'id', 'attack' and 'prediction'.")
        number = line.whole_number("id")
        draw = 0 if line.fields.get("draw") is None else line.whole_number("draw")
        key = number, line.string("attack") or CLEAN, draw
        if key in self.given:
            self.repeated.append(key)
        self.given[key] = self._label(line, "prediction")
        clean = self._label(line, "clean_prediction")
        if clean is not None and self.given.setdefault((number, CLEAN, 0), clean) != clean:
            raise line.error(f"another line gives id {number} a different 'clean_prediction'.")

    def _label(self, line: Line, column: str) -> str | None:
        if (answer := line.fields.get(column)) in (None, ""):
            return None
        try:
            return self.labels.to_data(str(answer))
        except ModelError as error:
            raise line.error(str(error)) from error

    def fill(self, rows: Sequence[Row], source: str) -> None:
        known: set[Key] = set()
        missing: dict[Key, None] = {}

        def answer(key: Key, needed: bool) -> str | None:
            known.add(key)
            if needed and self.given.get(key) is None:
                missing[key] = None
            return self.given.get(key) if needed else None

        for row in rows:
            row["clean_prediction"] = answer((row["id"], CLEAN, 0), needed=True) or ""
            row["prediction"] = answer((row["id"], row["attack"], row["draw"]), is_scored(row))
        extra = [key for key in self.given if key not in known]
        faults = {"missing": [*missing], "extra": extra, "repeated": self.repeated}
        if problems := [_named(fault, keys) for fault, keys in faults.items() if keys]:
            raise InputError(
                "\n".join([f"{source} does not match the variants:", *problems])
                + f"\nGive one prediction for each variant, and one with the attack '{CLEAN}' "
                "for each unchanged text."
            )


def _named(fault: str, keys: Sequence[Key]) -> str:
    names = [f"id {number}, {attack}, draw {draw}" for number, attack, draw in keys[:_NAMED]]
    more = f"; and {len(keys) - _NAMED} more" if len(keys) > _NAMED else ""
    return f"  {len(keys)} {fault}: {'; '.join(names)}{more}"
