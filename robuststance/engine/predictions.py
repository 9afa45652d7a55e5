"""Predictions made elsewhere, joined to the variants that they answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from robuststance.core import Answer, Dataset, Example, InputError, ModelError, Row
from robuststance.criterion import USUAL_THRESHOLD, Criterion
from robuststance.data.labels import LabelMap, match_labels
from robuststance.files import StrPath
from robuststance.plan.plan import Plan
from robuststance.plan.replay import replay
from robuststance.results.rows import is_scored
from robuststance.results.variant_files import Line, read_lines
from robuststance.spec import RunSpec

CLEAN = "clean"
"""The `attack` of a line that answers the unchanged text."""
_NAMED = 5

Key = tuple[int, str, int]


def read_predicted(
    variants: StrPath, predictions: StrPath | None, overrides: Mapping[str, str], spec: RunSpec
) -> tuple[Dataset, Plan, LabelMap]:
    """The plan completes `spec`, and its replayed rows have their predictions."""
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
    answers = _Answers(labels, dataset.multi_label)
    for line in lines if predictions is None else read_lines(predictions):
        answers.add(line)
    answers.fill(rows, str(predictions or variants))
    own = labels.data_labels if dataset.multi_label else ()
    criterion = Criterion(
        multi_label=dataset.multi_label, labelled=dataset.labelled, data_labels=own
    )
    spec = replace(spec, opposites=opposites, correctness=("none",), criterion=criterion)
    return dataset, replayed.added_to(Plan(spec)), labels


def _dataset(name: str, lines: Iterable[Line]) -> Dataset:
    examples: dict[int, Example] = {}
    for line in lines:
        text, label = line.fields.get("text"), line.fields.get("label")
        if text is None or label is None:
            raise line.error("it lacks 'text' or 'label'. Give the file that `perturb` wrote.")
        number, meta = line.fields["id"], line.fields.get("meta")
        fields = (
            line.fields.get("target"),
            line.fields.get("second"),
            meta if isinstance(meta, dict) else {},
        )
        gold = tuple(sorted(map(str, label))) if isinstance(label, list) else str(label)
        examples.setdefault(number, Example(number, text, gold, *fields))
    if not examples:
        raise InputError(f"{name} is empty. Give the file that `perturb` wrote.")
    return Dataset(name, [examples[number] for number in sorted(examples)])


@dataclass
class _Answers:
    labels: LabelMap
    multi_label: bool
    given: dict[Key, Answer | None] = field(default_factory=dict)
    repeated: list[Key] = field(default_factory=list)

    def add(self, line: Line) -> None:
        if "prediction" not in line.fields:
            raise line.error("each line needs 'id', 'attack' and 'prediction'.")
        number = line.fields["id"]
        draw = line.fields.get("draw") or 0
        key = number, line.fields.get("attack") or CLEAN, draw
        if key in self.given:
            self.repeated.append(key)
        self.given[key] = self._label(line, "prediction")
        clean = self._label(line, "clean_prediction")
        if clean is not None and self.given.setdefault((number, CLEAN, 0), clean) != clean:
            raise line.error(f"another line gives id {number} a different 'clean_prediction'.")

    def _label(self, line: Line, column: str) -> Answer | None:
        if (answer := line.fields.get(column)) in (None, ""):
            return None
        if isinstance(answer, list) != self.multi_label:
            wanted = "a JSON list of labels" if self.multi_label else "one label"
            raise line.error(f"'{column}' must be {wanted}, as the data's are, not {answer!r}.")
        try:
            if isinstance(answer, list):
                return tuple(sorted({self.labels.to_data(str(label)) for label in answer}))
            return self.labels.to_data(str(answer))
        except ModelError as error:
            raise line.error(str(error)) from error

    def fill(self, rows: Sequence[Row], source: str) -> None:
        known: set[Key] = set()
        missing: dict[Key, None] = {}
        own = self.labels.data_labels
        criterion = Criterion(multi_label=True, threshold=USUAL_THRESHOLD, data_labels=own)

        def answer(key: Key, needed: bool) -> Answer | None:
            known.add(key)
            if needed and self.given.get(key) is None:
                missing[key] = None
            return self.given.get(key) if needed else None

        for row in rows:
            clean = answer((row["id"], CLEAN, 0), needed=True)
            variant = answer((row["id"], row["attack"], row["draw"]), is_scored(row))
            if isinstance(clean, tuple):
                before = dict.fromkeys(clean, 1.0)
                clean = criterion.answer(clean, before)
                if variant is not None:
                    variant = criterion.answer(variant, dict.fromkeys(variant, 1.0), before)
            row["clean_prediction"], row["prediction"] = "" if clean is None else clean, variant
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
