"""The types that every part shares. Imports nothing of the package and nothing heavy."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cached_property
from operator import attrgetter
from random import Random
from typing import Any, Literal, NamedTuple, NotRequired, Protocol, TypedDict

Answer = str | tuple[str, ...]
"""A label or, for multi-label data, the sorted labels. Without labels it is the empty string."""
Kind = Literal["keep", "flip"]
Family = Literal[
    "typo", "style", "rewording", "frame", "reversal", "disguise", "fairness", "search", "other"
]
"""The kind of edit that an attack makes. `other` is for one that names none, or mixes several."""
Task = Literal[
    "stance", "sentiment", "intent", "moderation", "topic", "inference", "same-side", "other"
]
"""What the labels mean, and so which edits keep or flip one."""
Side = Literal["text", "second"]
Status = Literal["valid", "rejected", "not_applicable"]
SearchEnd = Literal["fooled", "held", "no_moves", "already_wrong", "skipped"]
Shape = Literal["text", "target", "pair"]
ModelInput = str | tuple[str, str]
"""A text, `(target, text)` or `(first, second)`."""
Mode = Literal["usual", "exact", "again"]
"""`exact` asks for full precision; `again` for a second, independent answer to the same input."""
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the units done and the units in all."""

NO_ANSWER = "(no label)"
"""The prediction of a language model whose reply is none of the labels."""


class RobustStanceError(Exception):
    """An expected failure, whose message says what to do about it."""

    exit_code = 3


class InputError(RobustStanceError, ValueError):
    """Bad input or usage."""

    exit_code = 2


class ModelError(RobustStanceError, RuntimeError):
    """The model, or a plugin, failed while it ran."""


class NotApplicable(Exception):
    """Raised by an attack that declines a row; the message is the reason."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, after a space, with the known name that is closest; empty if none is close."""
    close = get_close_matches(name, sorted(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line. Its type and default are its field's."""

    help: str
    metavar: str | None = None
    names: tuple[str, ...] = ()
    """Where they are not the field's name with hyphens."""
    heading: str | None = None
    """In `--help`, where it is not the `heading` of its class."""
    least: int | None = None
    multiple: bool = False
    parse: Callable[[str], object] | None = None
    shown: str | None = None
    """Words for the default, in place of its value."""


def option(default: Any, help: str, metavar: str | None = None, **more: Any) -> Any:
    """A dataclass field that is both a keyword and a flag. `more` are the fields of `Flag`."""
    return field(default=default, metadata={"flag": Flag(help, metavar, **more)})


def check_least(options: Any) -> None:
    for declared in fields(options):
        flag, value = declared.metadata.get("flag"), getattr(options, declared.name)
        if flag and flag.least is not None and value is not None and value < flag.least:
            name = flag.names[-1] if flag.names else f"--{declared.name.replace('_', '-')}"
            raise InputError(f"{name} must be at least {flag.least}, not {value}.")


@dataclass(frozen=True, slots=True)
class Example:
    """One data row. `id` is its position among the data rows, from 0; `line` is in its file."""

    id: int
    text: str
    label: Answer
    target: str | None = None
    second: str | None = None
    meta: Mapping[str, str] = field(default_factory=dict)
    line: int | None = None

    def side(self, name: Side) -> str:
        return self.text if name == "text" else self.second or ""


def labels_in(answer: Answer | Sequence[str]) -> Sequence[str]:
    return [answer] if isinstance(answer, str) else answer


def as_answer(stored: Any) -> Answer:
    """A file holds several labels as a list."""
    return stored if isinstance(stored, str) else tuple(stored)


class SkippedRow(NamedTuple):
    id: int
    line: int | None
    reason: str


@dataclass(frozen=True)
class Dataset:
    """A test or training set. `columns` maps each role (text, target, ...) to its column."""

    name: str
    examples: Sequence[Example]
    columns: Mapping[str, str] = field(default_factory=dict)
    skipped: Sequence[SkippedRow] = ()
    target_named: bool = False
    """The user chose the target; it was not merely found."""
    other_labels: Sequence[str] = ()
    """Classes of the file that no chosen row has. A model may still answer with them."""
    dropped_labels: Sequence[str] = ()
    label_numbers: Mapping[str, int] = field(default_factory=dict)
    """Where the file numbers its classes and also names them."""
    index: Any = field(default=None, compare=False, repr=False)
    """A DataFrame's own index, in which an example's `id` is its position."""

    @property
    def multi_label(self) -> bool:
        return not isinstance(self.examples[0].label, str)

    @property
    def labelled(self) -> bool:
        return self.labels.keys() != {""}

    @property
    def shape(self) -> Shape:
        first = self.examples[0]
        return "pair" if first.second is not None else "text" if first.target is None else "target"

    @cached_property
    def labels(self) -> dict[str, int]:
        """The rows that have each label."""
        counts: Counter[str] = Counter()
        for answer, rows in Counter(map(attrgetter("label"), self.examples)).items():
            for label in labels_in(answer):
                counts[label] += rows
        return dict(sorted(counts.items()))

    @cached_property
    def fingerprint(self) -> str:
        """Depends on the rows alone, not on the file's format or its columns' names."""
        digest = hashlib.sha256()
        for row in self.examples:
            digest.update(
                json.dumps([row.id, row.text, row.target, row.second, row.label]).encode()
            )
        return digest.hexdigest()


def model_input(shape: Shape, text: str, target: str | None, second: str | None) -> ModelInput:
    if shape == "pair":
        return text, second or ""
    return (target or "", text) if shape == "target" else text


@dataclass(frozen=True, slots=True)
class Edit:
    """Puts `new` in place of `[start:end]` of the original string."""

    start: int
    end: int
    new: str
    side: Side = "text"
    group: str | None = None
    """The group of people that it puts in, by which the results are broken down."""


_SPAN = attrgetter("start", "end")


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Everything outside the edits stays as it is. Insertions at one place keep their order."""
    parts: list[str] = []
    position = 0
    for edit in sorted(edits, key=_SPAN):
        if not position <= edit.start <= edit.end <= len(text):
            raise ValueError(f"the edit at {edit.start}:{edit.end} overlaps another or the end")
        parts += text[position : edit.start], edit.new
        position = edit.end
    return "".join([*parts, text[position:]])


@dataclass(frozen=True, slots=True)
class Variant:
    """An example after an attack: the whole changed texts, and the edits that made them."""

    original: Example
    edits: tuple[Edit, ...]
    text: str
    second: str | None
    kind: Kind = "keep"
    language: str = "en"
    """The source of the edited text's language, for the checks."""

    @classmethod
    def of(
        cls, original: Example, edits: Iterable[Edit], kind: Kind = "keep", language: str = "en"
    ) -> Variant:
        edits = tuple(edits)
        text = apply_edits(original.text, [edit for edit in edits if edit.side == "text"])
        second = original.second
        if second is not None:
            second = apply_edits(second, (edit for edit in edits if edit.side == "second"))
        return cls(original, edits, text, second, kind, language)

    def side(self, name: Side) -> str:
        return self.text if name == "text" else self.second or ""

    def changed_sides(self) -> list[Side]:
        return sorted({edit.side for edit in self.edits})

    def changed_texts(self) -> list[tuple[str, str]]:
        """Each text that was edited, before and after."""
        return [(self.original.side(side), self.side(side)) for side in self.changed_sides()]

    def old(self, edit: Edit) -> str:
        return self.original.side(edit.side)[edit.start : edit.end]


@dataclass(frozen=True)
class Scope:
    """Where edits may fall: outside the `protect` patterns, and in any `window` of first words."""

    window: int | None = None
    protect: tuple[str, ...] = ()
    """Regular expressions."""
    language: str = "en"
    """The source of the file's main `text.language.Language`: a code, or a folder."""
    task: Task = "other"
    other_languages: tuple[str, ...] = ()
    """Further languages whose rows get their own attacks."""
    mixed: bool = False
    """Whether the file holds other languages too, so that a row's own cannot be presumed."""
    fixed_counts: bool = False
    """Whether a `GrowingCount` stays as it is, however long the text."""


class GrowingCount(int):
    """A default number of edits. A text that is not short gets as many for each 25 words.

    A number that the user gives is a plain int, and does not grow.
    """

    SHORT_TEXT = 30

    def for_length(self, words: int, scope: Scope) -> int:
        stays = scope.fixed_counts or words <= self.SHORT_TEXT
        return int(self) if stays else round(self * words / 25)


class Judge(Protocol):
    """A check that needs a model, and so takes a batch."""

    def reasons(self, variants: Sequence[Variant]) -> Sequence[str | None]: ...


Check = Callable[[Variant], str | None] | Judge
"""Gives a reason to reject a variant, or None. `checks.objections` runs either form."""
Proposal = Sequence[Edit] | NotApplicable


class Attack(Protocol):
    """Picklable, and never sees the classifier."""

    @property
    def kind(self) -> Kind: ...

    @property
    def family(self) -> Family: ...

    @property
    def checks(self) -> Sequence[Check]: ...

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        """Reads the whole test set, once, before any proposal."""

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        """One random variant. Raises `NotApplicable` to decline."""

    def propose_batch(
        self, examples: Sequence[Example], scope: Scope, rngs: Sequence[Random]
    ) -> Sequence[Proposal]:
        """The same for many rows, each with its own random numbers, so that it may call a model."""

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        """The single moves that a search may combine: one word changed, or one template."""


@dataclass(frozen=True)
class Search:
    """A worst-case search over the moves of `sources`, within a budget for each row."""

    sources: tuple[Attack, ...]
    names: tuple[str, ...]
    """The specification of each source."""
    queries: int = 100
    words: int = GrowingCount(4)


@dataclass(frozen=True)
class ModelInfo:
    """What is known of a classifier without loading its weights."""

    name: str
    labels: tuple[str, ...] | None = None
    """None for a function that does not declare them."""
    fingerprint: str | None = None
    shape: Shape | None = None
    """What the model records that it takes, if it does."""
    remote: bool = False
    """Each answer costs a request, and may differ when asked again."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """Recorded in the run, so never a secret."""
    multi_label: bool = False
    """Each label has a score of its own, and one that a prediction leaves out scores 0."""
    chunk: int = 512
    """How many inputs in one call of `predict` keep it busy."""


class Prediction(NamedTuple):
    label: str
    """In the model's own spelling, or `NO_ANSWER`."""
    probabilities: Mapping[str, float] | None = None
    read: tuple[int, ...] | None = None
    """Where the input was truncated: how many characters of each of its fields the model read.

    A negative count is of the last characters.
    """
    tolerance: float = 0
    """How far the log odds of a score may lie from those that the mode `exact` would give."""


class Classifier(Protocol):
    """Picklable as a description: weights load at the first prediction, once in each process."""

    @property
    def info(self) -> ModelInfo: ...

    def predict(self, inputs: Sequence[ModelInput], mode: Mode = "usual") -> list[Prediction]: ...


class EditRecord(TypedDict):
    side: Side
    start: int
    end: int
    old: str
    new: str


class Row(TypedDict):
    """A line of `rows.jsonl`: one example under one attack and draw. Labels are the data's."""

    id: int
    attack: str
    draw: int
    text: str
    target: str | None
    second: str | None
    variant: str | None
    variant_second: str | None
    edits: list[EditRecord]
    kind: Kind
    family: Family
    label: Answer
    expected: Answer | None
    status: Status
    reason: str | None
    meta: Mapping[str, str]
    format: NotRequired[int]
    scored: NotRequired[bool]
    """True on a rejected variant that counts all the same, so that a replay scores it too."""
    in_partial: NotRequired[bool]
    """False where the attack is left out of partial resilience."""
    group: NotRequired[str]
    """The group that a fairness attack put in."""
    clean_prediction: NotRequired[Answer]
    """Absent, like `prediction`, from the lines that `perturb` writes."""
    prediction: NotRequired[Answer | None]
    clean_scores: NotRequired[Mapping[str, float]]
    scores: NotRequired[Mapping[str, float]]
    """Like `clean_scores`, where the model gives scores; of many labels, the highest few."""
    repeat_prediction: NotRequired[Answer]
    """A remote model's second answer to the unchanged text."""
    spared: NotRequired[bool]
    """No attack was aimed at the example, so it counts in the clean figures alone."""
    clean_truncated: NotRequired[bool]
    """The model read only a part of the unchanged text."""
    truncated: NotRequired[bool]
    """An edit fell beyond what the model read."""
    unread: NotRequired[bool]
    """Every edit did, and the answer stayed, so the variant tested nothing."""
    cause: NotRequired[Literal["truncation"]]
    """The variant's added text pushed the message past what the model read."""
    search: NotRequired[SearchRecord]


class SearchRecord(TypedDict):
    """A search's variant is the example it found, or None where the model held or was wrong."""

    outcome: SearchEnd
    queries: int
    """All that were spent on the row, its reduction and confirmation included."""
    found_at: int | None
    """The queries spent when the model was first fooled."""
    words: int | None
    using: NotRequired[list[str]]
    """The attacks whose moves make up a find."""
