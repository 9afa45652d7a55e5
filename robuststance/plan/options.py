"""The options of a run. Each field is a keyword of the Python functions and a flag."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar, get_args

from robuststance.core import InputError, Task, check_least, did_you_mean, option
from robuststance.files import StrPath

T = TypeVar("T")

COMMON = "Common options"


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """How a file is read, by every command that reads one. Each is a keyword of `read_dataset`."""

    heading: ClassVar[str] = "The data"

    text: str | None = option(None, "The text column: a name, or a position from 1.", "COL")
    label: str | None = option(None, "The label column, or a 0/1 column for each: A,B,C.", "COL")
    target: str | None = option(None, "The target column; the model is given it.", "COL")
    target_text: str | None = option(None, "One target for all rows.", "TEXT")
    second: str | None = option(None, "The second text of a pair.", "COL")
    multi_label: bool = option(False, "A row has any number of labels, and the model scores each.")
    drop_label: str | Sequence[str] = option(
        (), "Leave out the rows with this label.", "NAME", multiple=True
    )
    keep_label: str | Sequence[str] = option(
        (), "A class, though it looks like no label (-1) or like two (a,b).", "NAME", multiple=True
    )
    encoding: str | None = option(None, "The file's encoding, if it is not detected.", "NAME")
    delimiter: str | None = option(None, "What separates the cells, if it is not detected.", "CHAR")

    @property
    def file_format(self) -> dict[str, Any]:
        return {"encoding": self.encoding, "delimiter": self.delimiter}

    @property
    def columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _names(ColumnOptions)}


@dataclass(frozen=True, kw_only=True)
class DataOptions(ColumnOptions):
    by: str | Sequence[str] = option(
        (), "Break the results down by a column.", "COL", multiple=True, heading=COMMON
    )
    split: str | None = option(None, "One split of a file or folder that holds several.", "NAME")
    label_file: StrPath | None = option(None, "The labels, a line for each row.", "FILE")
    no_labels: bool = option(False, "Hold each variant to the model's answer on the original.")
    sample: int | None = option(
        None, "Use N random rows, in proportion to the labels.", "N", least=1, heading=COMMON
    )
    limit: int | None = option(None, "Use only the first N rows.", "N", least=1)
    train: object = option(None, "Score rows seen in this training set apart.", "FILE")

    def __post_init__(self) -> None:
        check_least(self)


@dataclass(frozen=True, kw_only=True)
class AttackOptions:
    heading: ClassVar[str] = "The attacks"

    suite: StrPath | None = option(
        None, "A suite of attacks, in place of `default`.", "NAME|FILE", heading=COMMON
    )
    attacks: Any = option(
        None,
        "An attack. Alone it replaces the default suite; with --suite it adds to it.",
        "ATTACK[:key=value,...]",
        names=("-a", "--attack"),
        multiple=True,
        heading=COMMON,
    )
    task: Task | None = option(
        None,
        "What the labels mean, which chooses the default suite's attacks. Inferred if not given.",
        heading=COMMON,
    )
    language: StrPath | None = option(
        None,
        "The texts' language, or a folder of your own. Detected if not given.",
        "en|de|es|fr|FOLDER",
    )
    protect: str | Sequence[str] = option((), "Text never to edit.", "WORD|REGEX", multiple=True)
    opposite: str | Sequence[str | tuple[str, str]] | Mapping[str, str] = option(
        (), "Two opposite labels.", "A:B", multiple=True
    )
    checks: Any = option(None, "A further check.", "CHECK", names=("--check",), multiple=True)
    judge: object = option(None, "An NLI model that also checks each variant.", "MODEL")
    window: int | None = option(
        None, "Edit only this many first words.", "WORDS", least=1, shown="the whole text"
    )
    seed: int = option(0, "The same seed gives the same variants.", "N")
    draws: int = option(
        1, "Variants for each row and attack, each from a seed of its own.", "N", least=1
    )
    variants: object = option(
        None,
        "Replay these instead of attacking: a variant file, or a table with the columns original "
        "and variant.",
        "FILE",
    )

    def __post_init__(self) -> None:
        check_least(self)
        if self.task is not None and self.task not in get_args(Task):
            raise InputError(f"--task is one of {', '.join(get_args(Task))}; not {self.task!r}.")

    @property
    def opposite_pairs(self) -> list[tuple[str, str]]:
        if isinstance(self.opposite, Mapping):
            return [(str(one), str(other)) for one, other in self.opposite.items()]
        pairs: list[Sequence[str]] = []
        for item in listed(self.opposite):
            pairs += [p.split(":") for p in item.split(",")] if isinstance(item, str) else [item]
        if any(len(pair) != 2 for pair in pairs):
            raise InputError("--opposite takes two labels, as in --opposite favor:against.")
        return [(str(one).strip(), str(other).strip()) for one, other in pairs]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    heading: ClassVar[str] = "Answers and figures"

    label_map: str | Mapping[Any, Any] | None = option(
        None, "Match the data's labels to the model's.", "DATA=MODEL,...", names=("--labels",)
    )
    threshold: float | str | Mapping[Any, float] | None = option(
        None,
        "A label is given at or above this score: for all, or for each label.",
        "X|LABEL=X,...",
    )
    positive: str | Sequence[str] = option(
        (),
        "A class that the model is there to catch. Evasion and over-blocking are reported apart.",
        "LABEL",
        multiple=True,
    )
    only: str | Sequence[str] = option(
        (), "Attack only the rows with this label.", "LABEL", multiple=True
    )
    partial: bool = option(False, "Make partial resilience the headline.")
    within: float | None = option(
        None,
        "Take rows at random, and stop once the flip rate is known to ± this many points.",
        "POINTS",
        heading=COMMON,
    )
    workers: int | None = option(None, "Start N local Dask workers.", "N", least=1, heading="Scale")
    scheduler: str | None = option(None, "Join this Dask cluster.", "ADDRESS", heading="Scale")

    def __post_init__(self) -> None:
        check_least(self)
        if self.within is not None and not 0 < self.within <= 50:
            raise InputError(f"--within is in points above 0 and up to 50, not {self.within:g}.")
        if self.workers and self.scheduler:
            raise InputError("Give --workers to start a cluster or --scheduler to join one.")


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    heading: ClassVar[str] = "The gate"

    max_flip_rate: float | str | None = option(
        None,
        "Fail if the attacks together, or surely any one of them, break more than this share of "
        "right answers: 0.05 or 5%.",
        "X",
    )
    min_resilience: float | None = option(None, "Fail below this resilience, in points.", "X")
    gate: StrPath | None = option(None, "Fail outside the limits in this TOML file.", "FILE")
    baseline: object = option(None, "Fail on a regression from this saved run.", "RUN")


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    heading: ClassVar[str] = "Output"

    html: StrPath | None = option(None, "Write a report that opens offline in a browser.", "FILE")
    markdown: StrPath | None = option(None, "Write a summary for a pull request.", "FILE")
    junit: StrPath | None = option(
        None, "Write JUnit XML with a test case for each rule of the gate.", "FILE"
    )


@dataclass(frozen=True, kw_only=True)
class OutputOptions(ReportOptions):
    out: StrPath | None = option(None, "Save the run in this folder.", "DIR")


def label_overrides(given: str | Mapping[Any, Any] | None) -> dict[str, str]:
    if not isinstance(given, str):
        return {str(data): str(model) for data, model in (given or {}).items()}
    overrides: dict[str, str] = {}
    for item in given.split(","):
        data, _, model = (part.strip() for part in item.partition("="))
        if not data or not model or data in overrides:
            raise InputError(
                f"--labels takes DATA=MODEL once for each label, as in 0=NEGATIVE,1=POSITIVE; "
                f"'{item}' does not fit."
            )
        overrides[data] = model
    return overrides


def listed(given: Any) -> list[Any]:
    """Where one or several may be given, always a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def take(kind: type[T], options: Mapping[str, Any]) -> T:
    """The dataclass `kind`, from those of the options that are its fields."""
    return kind(**{name: options[name] for name in _names(kind) if name in options})


def refuse_unknown(options: Mapping[str, Any], keywords: type) -> None:
    """`keywords` is one of the types in keywords.py."""
    known = keywords.__annotations__
    for name in options:
        if name not in known:
            raise TypeError(f"Unknown option '{name}'.{did_you_mean(name, known)}")


def _names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]
