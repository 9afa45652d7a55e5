"""Matching the data's labels to a model's, and finding the labels that are opposites."""

from __future__ import annotations

import logging
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from robuststance.core import NO_ANSWER, Answer, Dataset, InputError, ModelError, labels_in
from robuststance.data.wording import listing, place, quoted

log = logging.getLogger("robuststance")

_POLARITIES = {
    **dict.fromkeys(
        "favor favour for pro support supports agree agrees positive pos same true yes 1".split(), 1
    ),
    **dict.fromkeys(
        "against con contra anti oppose opposes undermine undermines refute refutes disagree "
        "disagrees negative neg different false no 0 -1".split(),
        -1,
    ),
    # German, Spanish and French.
    **dict.fromkeys([*"positiv positivo positiva positif dafür pour".split(), "a favor"], 1),
    **dict.fromkeys([*"negativ negativo negativa négatif dagegen contre".split(), "en contra"], -1),
}
YES_OR_NO = frozenset({"true", "false", "yes", "no"})
NEUTRAL = frozenset("none neutral neither other unrelated discuss mixed unclear na n/a".split())
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,15})(?:[.,]0+)?(?:[eE][+-]?0+)?", re.ASCII)
_NUMBERED = re.compile(r"label_(\d+)", re.ASCII)


def tidy_label(label: str) -> str:
    """Without surrounding spaces or fastText's prefix, and `1` for `1.0` or `+1`."""
    label = unicodedata.normalize("NFC", " ".join(label.split())).removeprefix("__label__")
    number = _WHOLE_NUMBER.fullmatch(label.replace("\N{MINUS SIGN}", "-"))
    return str(int(number[1])) if number else label


def label_sizes(answers: Iterable[tuple[Answer | Sequence[str], int]]) -> Counter[str]:
    """The rows that have each label, from the rows that have each answer."""
    sizes: Counter[str] = Counter()
    for answer, count in answers:
        sizes.update(dict.fromkeys(labels_in(answer), count))
    return sizes


def label_key(label: str) -> str:
    """Equal for all spellings of one label."""
    return tidy_label(unicodedata.normalize("NFKC", label).strip().removesuffix(".")).casefold()


def _loose_key(label: str) -> str:
    """The key, with the `LABEL_1` of a model that has no names read as `1`."""
    key = label_key(label)
    numbered = _NUMBERED.fullmatch(key)
    return numbered[1] if numbered else key


def polarity(label: str, *, numbers: bool = True) -> int | None:
    """1 for favor and its aliases, -1 for their opposites, None for any other label."""
    key = _loose_key(label)
    return _POLARITIES.get(key) if numbers or not key[-1:].isdigit() else None


def _named(name: str, labels: Iterable[str]) -> str | None:
    labels = list(labels)
    if name in labels:
        return name
    return next((label for label in labels if label_key(label) == label_key(name)), None)


def _aliases(label: str, others: Sequence[str]) -> list[str]:
    # Among three or more classes, 0 and 1 are positions and not opposites.
    numbers = len(others) <= 2
    side = polarity(label)
    return [other for other in others if side and polarity(other, numbers=numbers) == side]


@dataclass
class LabelMap:
    """`to_model` maps the data's labels to the model's.

    Where the model declares no labels, it grows as the model answers.
    """

    to_model: dict[str, str]
    data_labels: tuple[str, ...]
    """The file's classes, with those that no chosen row has; none for unlabelled data."""
    model_labels: tuple[str, ...] | None
    multi_label: bool = False
    numbers: Mapping[str, int] = field(default_factory=dict)
    unmatched: str | None = None
    """The class of single-label data that a multi-label model gives by giving none."""
    _answers: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    def to_data(self, answer: str) -> str:
        """The data's spelling of an answer; one for a class that the data lacks stays as it is."""
        if answer not in self._answers:
            self._answers[answer] = self._translate(answer)
        return self._answers[answer]

    def _translate(self, answer: str) -> str:
        if answer == NO_ANSWER or not self.data_labels:
            return answer
        to_data = {model: data for data, model in self.to_model.items()}
        if self.model_labels is None:
            known = _named(answer, to_data)
            return self._learn(answer) if known is None else to_data[known]
        declared = _named(answer, self.model_labels)
        if declared is None:
            raise ModelError(
                f"The model answered {answer!r}, which is none of its labels: "
                f"{listing(self.model_labels)}."
            )
        if declared in to_data:
            return to_data[declared]
        # Its name may be taken by a data label that means another class.
        return f"{declared} (model)" if declared in self.to_model else declared

    def _learn(self, answer: str) -> str:
        labels, key = self.data_labels, _loose_key(answer)
        same = [label for label in labels if _loose_key(label) == key]
        same = same or [label for label in labels if str(self.numbers.get(label)) == key]
        if (
            not same
            and _NUMBERED.fullmatch(label_key(answer))
            and not all(map(str.isdigit, labels))
        ):
            raise ModelError(
                f"The model answered {answer!r}, a position among classes that it does not name, "
                f"and the data has {listing(labels)}. Name the classes in order with "
                "--classes (labels= in Python), or match them with --labels DATA=MODEL,..."
            )
        if self.multi_label and not same:
            log.info("No row has %r: a variant must keep the model's own answer.", answer)
            return f"{answer} (model)" if answer in labels else answer
        is_position = key.isdigit() and len(labels) > 2
        matches = (
            same or _yes_or_no(answer, labels) or ([] if is_position else _aliases(answer, labels))
        )
        if len(matches) == 1 and matches[0] not in self.to_model:
            self.to_model[matches[0]] = answer
            return matches[0]
        if not matches and polarity(answer) and [bool(polarity(x)) for x in labels] == [True]:
            return answer
        raise ModelError(
            f"The model answered {answer!r}, which matches none of the data's labels: "
            f"{listing(labels)}. If those are no labels, give --label COLUMN or --no-labels. "
            "Otherwise say what it means with --labels DATA=MODEL,..."
        )


def _yes_or_no(answer: str, labels: Sequence[str]) -> list[str]:
    """Where the data has only `X` and `not X`, the one that an answer other than `X` means."""
    one, other = sorted(labels, key=len) if len(labels) == 2 else ("", "")
    if label_key(other) != f"not {label_key(one)}":
        return []
    return [one if _loose_key(answer) in ("1", "true", "yes") or _named(answer, [one]) else other]


def match_labels(
    dataset: Dataset,
    model_labels: Sequence[str] | None,
    overrides: Mapping[str, str] | None = None,
    *,
    multi_label: bool = False,
) -> LabelMap:
    """Matches by `overrides`, then by name, by alias and by index, one label to one label.

    `multi_label` says that the model scores each label apart.
    """
    declared = None if model_labels is None else tuple(map(str, model_labels))
    multi_label = multi_label or dataset.multi_label
    if not dataset.labelled:
        return LabelMap({}, (), declared, multi_label)
    labels = list(
        dict.fromkeys([*_by_frequency(dataset), *dataset.other_labels, *dataset.dropped_labels])
    )
    matched = _given(dataset, declared, overrides or {})
    result = LabelMap(matched, tuple(sorted(labels)), declared, multi_label, dataset.label_numbers)
    if declared is None:
        if not multi_label:
            _refuse_stray(dataset, matched)
        return result

    matched = _extend(matched, {label: _named(label, declared) for label in labels})
    matched = max(_further_matches(dataset, labels, declared, matched, multi_label), key=len)
    unknown = [label for label in labels if label not in matched and label in dataset.labels]
    if multi_label and not dataset.multi_label and matched and len(unknown) == 1:
        result.unmatched = unknown.pop()
    if unknown:
        raise _unknown_label(dataset, unknown, declared, bool(matched), multi_label)
    if multi_label and (lacking := [name for name in declared if name not in matched.values()]):
        log.info("No row has %s: a variant must keep the model's own answer.", listing(lacking))
    result.to_model = dict(sorted(matched.items()))
    return result


def _further_matches(
    dataset: Dataset,
    labels: Sequence[str],
    declared: Sequence[str],
    matched: Mapping[str, str],
    multi_label: bool,
) -> Iterator[dict[str, str]]:
    """Ways to match the labels that are left, the most trusted first."""
    numbers = {label: str(dataset.label_numbers.get(label, _loose_key(label))) for label in labels}
    positions = {str(index): name for index, name in enumerate(declared)}
    by_index = _extend(matched, {label: positions.get(numbers[label]) for label in labels})
    if dataset.multi_label:
        yield by_index
        return
    if multi_label:
        # A 0/1 column is about the model's label of its name, and not about its first two.
        head = _named(dataset.columns.get("label", ""), declared) if len(labels) <= 2 else None
        yield _extend(matched, {label: head for label in labels if polarity(label) == 1})
        if len(labels) > 2:
            yield by_index
        return
    if dataset.label_numbers and all(_loose_key(name).isdigit() for name in declared):
        yield _extend(
            matched,
            {x: next((y for y in declared if _loose_key(y) == numbers[x]), None) for x in labels},
        )
    aliases = {label: _aliases(label, declared) for label in labels}
    yield _extend(matched, {x: found[0] for x, found in aliases.items() if len(found) == 1})
    if len(declared) == 2:
        yield _extend(matched, {x: name for name in declared for x in _yes_or_no(name, labels)})
    yield by_index


def _unknown_label(
    dataset: Dataset,
    unknown: Sequence[str],
    declared: Sequence[str],
    any_matched: bool,
    multi_label: bool,
) -> InputError:
    first, label = next(
        (row, label)
        for row in dataset.examples
        for label in labels_in(row.label)
        if label in unknown
    )
    advice = (
        f"Correct the row, leave such rows out with --drop-label={shlex.quote(label)}, or match"
        if any_matched
        else f"If {dataset.columns.get('label', 'this')!r} is not the column of labels, give "
        "--label COLUMN or --no-labels. Otherwise match"
    )
    are_unnamed = all(_loose_key(name).isdigit() for name in declared)
    if not any_matched and len(declared) > 1 and are_unnamed:
        advice = "Name the model's classes in its order with --classes A,B,..., or match"
    advice += " them with --labels DATA=MODEL,..."
    if multi_label and not dataset.multi_label and len(unknown) == len(dataset.labels) == 2:
        scored = max(unknown, key=lambda name: (polarity(name) or 0, -len(name)))
        advice = (
            "The model scores each label apart, so match only the class that it scores, as in "
            f"--labels {shlex.quote(f'{scored}={declared[0]}')}."
        )
    return InputError(
        f"{place(dataset.name, first.line, first.id)}: the label {quoted(label)} matches "
        f"none of the model's. The data has {listing(dataset.labels)}; the model has "
        f"{listing(declared)}. {advice}"
    )


def _by_frequency(dataset: Dataset) -> list[str]:
    """The order in which labels choose their match, so that an error blames the stray one."""
    return sorted(dataset.labels, key=lambda label: (-dataset.labels[label], label == "-1"))


def _extend(matched: Mapping[str, str], proposals: Mapping[str, str | None]) -> dict[str, str]:
    extended = dict(matched)
    for data, model in proposals.items():
        if model is not None and data not in extended and model not in extended.values():
            extended[data] = model
    return extended


def _given(
    dataset: Dataset, declared: Sequence[str] | None, overrides: Mapping[str, str]
) -> dict[str, str]:
    given: dict[str, str] = {}
    for data_name, model_name in ((str(data), str(model)) for data, model in overrides.items()):
        model = model_name.strip() if declared is None else _named(model_name, declared)
        if model is None:
            raise InputError(
                f"--labels: the model has no label {model_name!r}. "
                f"It has {listing(declared or ())}."
            )
        if model in given.values():
            raise InputError(
                f"--labels: {model!r} is given to two of the data's labels, so an answer could "
                "mean either. Merge the two in the file."
            )
        by_number = {str(number): name for name, number in dataset.label_numbers.items()}
        data = _named(data_name, [*dataset.labels, *dataset.other_labels, *dataset.dropped_labels])
        data = by_number.get(tidy_label(data_name)) if data is None else data
        if data is None:
            log.warning(
                "--labels: no row has the label %r. The data has %s.",
                data_name,
                listing(dataset.labels),
            )
        given[tidy_label(data_name) if data is None else data] = model
    return given


def _refuse_stray(dataset: Dataset, given: Mapping[str, str]) -> None:
    """With no model's labels to go by, a rare third label beside two opposites is a mistake."""
    counts, rows = dataset.labels, len(dataset.examples)
    usual, others = (labels := _by_frequency(dataset))[:2], labels[2:]
    usual_rows = sum(counts[label] for label in usual)
    if {polarity(label) for label in usual} != {1, -1} or usual_rows < 0.75 * rows:
        return
    # In a small file any class may be rare, but none of them lies outside 0, 1, 2.
    is_binary = set(usual) == {"0", "1"}
    telling = rows >= 20 or (is_binary and "2" not in others)
    rare = [
        label
        for label in others
        if label not in given and (is_binary or label_key(label) not in (*NEUTRAL, "0"))
        if counts[label] <= max(1, rows // 100)
    ]
    if telling and rare and len(others) - len(rare) <= 1:
        first = next(example for example in dataset.examples if example.label in rare)
        stray = str(first.label)
        raise InputError(
            f"{place(dataset.name, first.line, first.id)}: the label {quoted(stray)} is rare "
            f"beside {listing(usual)}, and looks like a mistake. Correct the row, or leave it out "
            f"with --drop-label={shlex.quote(stray)}. If it is a class of its own, give the "
            "model's name for it with --labels DATA=MODEL."
        )


def find_opposites(
    data_labels: Iterable[str],
    label_map: LabelMap | None = None,
    pairs: Sequence[tuple[str, str]] = (),
) -> dict[str, str]:
    """Each label's opposite, both ways and in the data's spelling; empty if none is known.

    `pairs` may use the data's names or the model's, and replace the lookup by name.
    """
    model_names = {label: label for label in data_labels}
    if label_map is not None:
        model_names |= label_map.to_model
        model_names |= {label_map.to_data(name): name for name in label_map.model_labels or ()}
    if pairs:
        return _given_opposites(pairs, model_names)
    for names in ({label: label for label in model_names}, model_names):
        sides = [
            [label for label, name in names.items() if polarity(name, numbers=False) == side]
            for side in (1, -1)
        ]
        if [len(side) for side in sides] == [1, 1]:
            (one,), (other,) = sides
            return {one: other, other: one}
    return {}


def _given_opposites(
    pairs: Sequence[tuple[str, str]], model_names: Mapping[str, str]
) -> dict[str, str]:
    from_model = {model: data for data, model in model_names.items()}

    def resolve(name: str) -> str:
        if (label := _named(name, model_names)) is not None:
            return label
        if (label := _named(name, from_model)) is not None:
            return from_model[label]
        known = listing(dict.fromkeys([*model_names, *from_model]))
        raise InputError(f"--opposite: there is no label {name!r}. The labels are {known}.")

    opposites: dict[str, str] = {}
    for pair in pairs:
        one, other = (resolve(str(name)) for name in pair)
        if one == other:
            raise InputError(f"--opposite: {one!r} cannot be its own opposite.")
        if opposites.setdefault(one, other) != other or opposites.setdefault(other, one) != one:
            raise InputError(f"--opposite {one}:{other} gives a label a second opposite.")
    return opposites
