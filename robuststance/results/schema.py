"""The shapes of `run.json`, of a comparison and of a gate's verdict.

Scores, drops, `sensitivity` and `robust_accuracy` are in points (0-100). Rates, `coverage` and
`correctness` are shares (0-1). None is an undefined figure. docs/metrics.md has the formulas.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from robuststance.core import Answer, EditRecord, Family, Kind
from robuststance.spec import RunSpec

if TYPE_CHECKING:
    from typing import Required as Derived
else:
    Derived = NotRequired
    """A key that a file may lack, since opening it works the value out from the rows."""

RUN_FORMAT = 3
COMPARISON_FORMAT = 2

Metric = Literal["macro_f1", "accuracy"]
"""What `score` and `drop` measure: accuracy where the rows hold one class, else macro F1."""
Interval = list[float] | None
"""`[low, high]`."""


class Confusion(TypedDict):
    """Read it with `stats.confusion.cells`."""

    labels: list[str]
    counts: NotRequired[list[list[int]]]
    """`counts[i][j]` lines expected `labels[i]` and were answered `labels[j]`."""
    cells: NotRequired[list[list[int]]]
    """In place of `counts` where there are many labels: `[i, j, count]` for each non-zero one."""


class SkippedRecord(TypedDict):
    id: int
    line: int | None
    reason: str


class DataSummary(TypedDict):
    name: str
    rows: int
    labels: dict[str, int]
    labelled: Derived[bool]
    multi_label: Derived[bool]
    positive_label: str | None
    """The class of `binary_f1`, where there are two."""
    columns: dict[str, str]
    skipped: int
    skipped_rows: list[SkippedRecord]


class _Scores(TypedDict):
    """Without labels, every score is None."""

    score: float | None
    macro_f1: float | None
    micro_f1: NotRequired[float | None]
    """For multi-label rows, whose `accuracy` is that of the whole set of labels."""
    accuracy: float | None
    binary_f1: float | None


class CleanFigures(_Scores):
    majority_score: float | None
    majority_macro_f1: float | None
    majority_accuracy: float | None
    right_rows: Derived[int]
    """Those that the attacks could test: right and, with `--only`, of those labels."""
    no_answer: int
    truncated_rate: Derived[float | None]
    """The share of the texts of which the model read only a part."""
    repeat_flip_rate: float | None
    """How often a remote model changed its answer on the unchanged text."""
    confusion: NotRequired[Confusion]
    """For rows with one gold label."""


class BudgetPoint(TypedDict):
    budget: int
    accuracy: float


class SearchFigures(TypedDict):
    fooled: int
    held: int
    no_moves: int
    already_wrong: int
    skipped: Derived[int]
    """Left alone by `--only`."""
    success_rate: float | None
    """Fooled, of the rows that were right."""
    mean_queries: float | None
    """For each row searched."""
    mean_words: float | None
    """For each row fooled."""
    accuracy_by_queries: NotRequired[list[BudgetPoint]]
    """Both curves start at a budget of 0, and are present for the whole run only."""
    accuracy_by_words: NotRequired[list[BudgetPoint]]


class Directions(TypedDict):
    """For attacks that keep the label: with `--positive`, and for each label of several."""

    evasion_rate: NotRequired[float | None]
    """Of the variants of positive rows that were caught, the share that got through."""
    overblock_rate: NotRequired[float | None]
    """Of the variants of other rows that were let through, the share that was caught."""


class AttackFigures(_Scores, Directions):
    """Counts are of lines of `rows.jsonl`: one for each example and draw."""

    kind: Kind
    family: Derived[Family]
    valid: int
    rejected: int
    not_applicable: int
    coverage: float | None
    correctness: float | None
    partial_macro_f1: float | None
    drop: float | None
    """Signed: clean score less the score under attack. None for an attack that flips the label."""
    partial_drop: float | None
    tested_rows: Derived[int]
    """Rows that were right and have a valid variant; for a search, those searched."""
    broken: int
    broken_by_truncation: Derived[int]
    """The added text pushed the message past what the model read."""
    fixed: int
    flip_rate: float | None
    """For an attack that flips the label: the share of right rows whose variant is missed."""
    sensitivity: float | None
    """Only for an attack that flips the label."""
    no_answer: int
    truncated: int
    unread: Derived[int]
    """Valid variants whose edits all lay beyond what the model read, and so tested nothing."""
    search: NotRequired[SearchFigures]
    confusion: NotRequired[Confusion]
    """Present for the whole run and for `by` groups."""


class ResilienceFigures(Directions):
    """Over the label-keeping attacks, searches aside, but for `sensitivity`."""

    flip_rate: float | None
    frame_flip_rate: NotRequired[float | None]
    rewording_flip_rate: NotRequired[float | None]
    any_flip_rate: Derived[float | None]
    """`broken_rows` of `tested_rows`."""
    tested_rows: Derived[int]
    broken_rows: Derived[int]
    relative: float | None
    thorne: float | None
    partial: float | None
    drop: float | None
    """Signed; `relative` is 100 less its size."""
    partial_drop: float | None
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
    worst_attack: Derived[str | None]
    """Of those that `resilience` is over, the one with the highest flip rate above 0."""


class Group(Figures):
    name: str
    rows: int
    intervals: Derived[Intervals]
    """Of every figure for a `by` group, and of the rates for the others."""


class Breakdown(TypedDict):
    groups: list[Group]
    """The 100 largest and the 20 most harmed of the rest, by name (lengths: shortest first)."""
    omitted: int


class Breakdowns(TypedDict):
    label: Breakdown
    target: Breakdown
    """Without groups where the data has no target."""
    length: Breakdown
    by: dict[str, Breakdown]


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


class Judgement(TypedDict):
    id: int
    attack: str
    draw: int
    verdict: Literal["same", "opposite", "broken"]


class AuditFile(TypedDict):
    """What is read back of audit.json. Its `AuditFigures` are worked out again."""

    format: int
    verdicts: dict[str, Judgement]


class Findings(Figures):
    """All that follows from a run's rows."""

    beats_chance: Derived[bool | None]
    """None without labels."""
    intervals: Intervals
    breakdowns: Breakdowns


class _Stored(Findings):
    format: int
    data: DataSummary
    interrupted: NotRequired[bool]
    audit: AuditFigures | None
    warnings: list[str]
    versions: dict[str, str]
    fingerprints: Fingerprints


class RunSummary(_Stored):
    """run.json, in JSON's own types."""

    settings: dict[str, Any]


class RunRecord(_Stored):
    """The same, as the gate and the reports read it."""

    settings: RunSpec


class RankedModel(Figures):
    name: str
    """Unique within the comparison."""
    rank: int
    beats_chance: bool | None
    intervals: Intervals
    warnings: list[str]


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
    edits: list[EditRecord]
    expected: Answer | None
    held_by: str
    lost_by: str
    prediction: Answer | None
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
    """Counts the models' errors on the clean text too."""
    damage: float | None
    """The attack's own: the points lost on rows that were right, weighted like `potency`."""
    flip_rate: float | None
    """The models' mean."""


class ComparisonSummary(TypedDict):
    format: int
    data: DataSummary
    ranked_by: str
    """`resilience.flip_rate` where it is defined. A model that may be guessing ranks last."""
    models: list[RankedModel]
    """Best first."""
    pairs: list[ModelPair]
    attacks: dict[str, Potency]
    warnings: list[str]


class OperatingPoint(TypedDict):
    """The lowest threshold whose false alarms on the clean text stay within the limit."""

    false_alarm_limit: float
    threshold: float | None
    """None where even a threshold of 1 gives too many, so that nothing is caught."""
    false_alarms: float
    recall: float
    attacked_recall: float
    worst_recall: float


class ThresholdCurve(TypedDict):
    """Shares of rows whose score for `label` reaches each of `thresholds`."""

    label: str
    threshold: float | None
    """The one in use."""
    positives: int
    negatives: int
    thresholds: list[float]
    recall: list[float]
    false_alarms: list[float]
    attacked_recall: list[float]
    """A row's valid label-keeping variants share its weight; without any, it counts as it is."""
    attacked_false_alarms: list[float]
    worst_recall: list[float]
    """Caught on the clean text and on every such variant, a search's included."""
    operating_points: list[OperatingPoint]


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
    notes: tuple[str, ...] = ()
    """How far the verdict reaches. Shown with it, whether it passes or fails."""
    grounds: tuple[str, ...] = ()
    """What a pass rests on, in a few lines."""

    def __add__(self, other: GateResult) -> GateResult:
        notes, grounds = self.notes + other.notes, self.grounds + other.grounds
        return GateResult(self.rules + other.rules, notes, grounds)

    @property
    def failures(self) -> tuple[RuleResult, ...]:
        return tuple(rule for rule in self.rules if not rule.passed)

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def summary(self) -> tuple[str, ...]:
        """What is said beside the rules."""
        return (*self.grounds, *self.notes) if self.passed else self.notes
