"""The shapes of `run.json`, of a comparison and of a gate's verdict.

Scores, drops, `sensitivity` and `robust_accuracy` are in points (0-100). Rates, `coverage` and
`correctness` are shares (0-1). None is an undefined figure. docs/metrics.md has the formulas.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict

from robuststance.core import AttackSettings, Kind

RUN_FORMAT = 1
COMPARISON_FORMAT = 1

Metric = Literal["macro_f1", "accuracy"]
"""What `score` and `drop` measure: accuracy where the rows hold one class, else macro F1."""
Interval = list[float] | None
"""`[low, high]`."""


class Confusion(TypedDict):
    """`counts[i][j]` lines expected `labels[i]` and were answered `labels[j]`."""

    labels: list[str]
    counts: list[list[int]]


class SkippedRecord(TypedDict):
    id: int
    line: int | None
    reason: str


class DataSummary(TypedDict):
    name: str
    rows: int
    labels: dict[str, int]
    positive_label: str | None
    """The class of `binary_f1`, where there are two."""
    columns: dict[str, str]
    skipped: int
    skipped_rows: list[SkippedRecord]


class CleanFigures(TypedDict):
    score: float
    macro_f1: float | None
    accuracy: float
    binary_f1: float | None
    majority_score: float
    majority_macro_f1: float | None
    majority_accuracy: float
    no_answer: int
    repeat_flip_rate: float | None
    """How often a remote model changed its answer on the unchanged text."""
    confusion: Confusion


class BudgetPoint(TypedDict):
    budget: int
    accuracy: float


class SearchFigures(TypedDict):
    fooled: int
    held: int
    no_moves: int
    already_wrong: int
    success_rate: float | None
    """Fooled, of the rows that were right."""
    mean_queries: float | None
    """For each row searched."""
    mean_words: float | None
    """For each row fooled."""
    accuracy_by_queries: NotRequired[list[BudgetPoint]]
    """Both curves start at a budget of 0, and are present for the whole run only."""
    accuracy_by_words: NotRequired[list[BudgetPoint]]


class AttackFigures(TypedDict):
    """Counts are of lines of `rows.jsonl`: one for each example and draw."""

    kind: Kind
    valid: int
    rejected: int
    not_applicable: int
    coverage: float | None
    correctness: float | None
    score: float | None
    macro_f1: float | None
    accuracy: float | None
    binary_f1: float | None
    partial_macro_f1: float | None
    drop: float | None
    """Signed: clean score less the score under attack. None for an attack that flips the label."""
    partial_drop: float | None
    broken: int
    fixed: int
    flip_rate: float | None
    """For an attack that flips the label: the share of right rows whose variant is missed."""
    sensitivity: float | None
    """Only for an attack that flips the label."""
    no_answer: int
    truncated: int
    search: NotRequired[SearchFigures]
    confusion: NotRequired[Confusion]
    """Present for the whole run and for `by` groups."""


class ResilienceFigures(TypedDict):
    relative: float | None
    thorne: float | None
    partial: float | None
    drop: float | None
    """Signed; `relative` is 100 less its size."""
    partial_drop: float | None
    flip_rate: float | None
    """Over all label-keeping attacks, searches aside."""
    robust_accuracy: float | None
    sensitivity: float | None


class Intervals(TypedDict):
    """Keyed by figure, for every score, drop and rate; a search's `success_rate` is among them."""

    level: float
    resamples: int
    unit: str
    """What was resampled: `text`, `target` or `debate`."""
    clusters: int
    clean: dict[str, Interval]
    attacks: dict[str, dict[str, Interval]]
    resilience: dict[str, Interval]


class Figures(TypedDict):
    metric: Metric
    clean: CleanFigures
    attacks: dict[str, AttackFigures]
    resilience: ResilienceFigures


class Group(Figures):
    name: str
    rows: int
    intervals: NotRequired[Intervals]
    """Present for `by` groups."""


class Breakdown(TypedDict):
    groups: list[Group]
    """The 100 largest at most, sorted by name (lengths: shortest first)."""
    omitted: int


class Breakdowns(TypedDict):
    label: Breakdown
    target: Breakdown
    """Without groups where the data has no target."""
    length: Breakdown
    by: dict[str, Breakdown]


class Settings(TypedDict):
    model: str
    model_settings: dict[str, Any]
    suite: str | None
    seed: int
    draws: int
    window: int
    partial: bool
    """The headline is `resilience.partial`, not `resilience.relative`."""
    by: list[str]
    labels: dict[str, str]
    opposites: dict[str, str]
    correctness: list[str]
    """The sources: `rules`, `judge:MODEL`, `none` (a replayed file), `audit`."""
    attacks: dict[str, AttackSettings]


class Fingerprints(TypedDict):
    model: str | None
    data: str
    variants: dict[str, str]
    """By attack, searches aside."""
    rows: str
    """SHA-256 of `rows.jsonl`."""


class AuditedAttack(TypedDict):
    judged: int
    valid: int
    correctness: float
    interval: Interval


class AuditFigures(TypedDict):
    """Resilience weighted by audited ratios; an attack with no verdict keeps its own ratio."""

    attacks: dict[str, AuditedAttack]
    resilience: dict[str, float | None]
    """`relative`, `thorne`, `partial`, `drop` and `partial_drop`."""
    intervals: dict[str, Interval]


class RunSummary(Figures):
    format: int
    data: DataSummary
    intervals: Intervals
    breakdowns: Breakdowns
    audit: AuditFigures | None
    warnings: list[str]
    settings: Settings
    versions: dict[str, str]
    fingerprints: Fingerprints


class RankedModel(Figures):
    name: str
    """Unique within the comparison."""
    rank: int
    intervals: Intervals


class Difference(TypedDict):
    """The first model's figure less the second's."""

    value: float | None
    interval: Interval
    significant: bool
    """The interval leaves out 0; not corrected for the number of differences."""


class Disagreement(TypedDict):
    """A valid variant of a row that both models had right, which one holds and the other loses."""

    id: int
    attack: str
    draw: int
    text: str
    target: str | None
    second: str | None
    variant: str | None
    variant_second: str | None
    edits: list[Any]
    """As in `rows.jsonl`."""
    expected: str | None
    held_by: str
    lost_by: str
    prediction: str | None
    """The loser's."""


class ModelPair(TypedDict):
    """`first` ranks no lower than `second`. Differences are keyed as `Intervals` are."""

    first: str
    second: str
    clean: dict[str, Difference]
    attacks: dict[str, dict[str, Difference]]
    resilience: dict[str, Difference]
    only_first_holds: dict[str, int]
    """By attack."""
    only_second_holds: dict[str, int]
    examples: list[Disagreement]
    """A few for each attack and direction."""


class Potency(TypedDict):
    kind: Kind
    correctness: float | None
    raw_potency: float | None
    potency: float | None


class ComparisonSummary(TypedDict):
    format: int
    data: DataSummary
    ranked_by: str
    """`resilience.thorne`, the score under attack, where it is defined."""
    models: list[RankedModel]
    """Best first."""
    pairs: list[ModelPair]
    attacks: dict[str, Potency]
    warnings: list[str]


@dataclass(frozen=True)
class RuleResult:
    name: str
    """Such as `attacks.spelling.flip_rate <= 0.1`. It may hold users' text."""
    passed: bool
    message: str
    value: float | None = None


@dataclass(frozen=True)
class GateResult:
    rules: tuple[RuleResult, ...]

    @property
    def failures(self) -> tuple[RuleResult, ...]:
        return tuple(rule for rule in self.rules if not rule.passed)

    @property
    def passed(self) -> bool:
        return not self.failures
