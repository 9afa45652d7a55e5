"""The rates at which a model goes wrong, and how each stands against what is tolerated."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from robuststance.gate.harms import TOLERATED as TOLERATED
from robuststance.gate.harms import TOLERATED_REVERSALS as TOLERATED_REVERSALS
from robuststance.gate.harms import Measure as Measure
from robuststance.reports.cells import Cell, Tone, percent
from robuststance.reports.content.wording import wording
from robuststance.results.schema import (
    AttackFigures,
    Breakdown,
    Figures,
    Interval,
    RankedModel,
    RunRecord,
)
from robuststance.results.stats.cautions import why_untested

Standing = Literal["weak", "doubtful", "unclear", "holds", "untested"]

DIRECTIONS: dict[Measure, str] = {"evasion_rate": "evasion", "overblock_rate": "over-blocking"}
RATE_NAMES: dict[Measure, str] = {
    "keep": "flip rate",
    "search": "search success",
    "flip": "reversals missed",
    **DIRECTIONS,
}
TOLERATED_ROWS = 0.10
"""The share of rows that all the attacks together may break."""
_FEWEST_BROKEN = 3


class Harm(NamedTuple):
    subject: str
    """An attack or a group of rows, as the user named it."""
    measure: Measure
    rate: float | None
    interval: Interval
    by_itself: float = 0.0
    """How often the model changes its answer on the same text, which is no attack's doing."""
    too_few_broke: bool = False
    """Wilson's interval is too sure of itself on one or two answers."""

    @property
    def standing(self) -> Standing:
        """By its own interval, to colour and to rank it. `gate.harms` gives the verdict."""
        if self.rate is None:
            return "untested"
        low, high = self.interval or (0.0, 1.0)
        limit = TOLERATED_REVERSALS if self.measure == "flip" else TOLERATED
        if self.rate > limit + self.by_itself:
            return "weak" if low > limit + self.by_itself and not self.too_few_broke else "doubtful"
        return "holds" if high <= limit else "unclear"

    @property
    def tone(self) -> Tone:
        tones: dict[Standing, Tone] = {"weak": "bad", "doubtful": "unsure"}
        return tones.get(self.standing, "neutral")

    @property
    def cell(self) -> Cell:
        return Cell.of(self.rate, self.interval, percent)

    @property
    def size(self) -> float:
        """To sort by, with the untested below the unharmed."""
        return -1.0 if self.rate is None else self.rate


def fails_chance(figures: RunRecord | RankedModel) -> bool:
    """With one class in the data nothing can beat chance, which is then no fault of the model."""
    return figures["beats_chance"] is False and figures["metric"] != "accuracy"


def method_of(attack: AttackFigures) -> Measure:
    return "search" if "search" in attack else attack["kind"]


def attacks_of(figures: Figures, method: Measure) -> dict[str, AttackFigures]:
    """The attacks that `keep` the label, that `flip` it, or that `search`; the worst first."""
    found = [entry for entry in figures["attacks"].items() if method_of(entry[1]) == method]
    return dict(sorted(found, key=lambda entry: -(entry[1]["flip_rate"] or 0)))


def attack_harm(figures: Any, attack: str, measure: Measure | None = None) -> Harm:
    """Of a run, a group or a compared model. By default, the attack's own kind of flip rate."""
    found = figures["attacks"][attack]
    intervals = figures["intervals"]["attacks"].get(attack, {})
    measure = measure or method_of(found)
    key: str = measure if measure in DIRECTIONS else "flip_rate"
    rate = None if why_untested(found) else found.get(key)
    if measure == "search" and rate is not None:
        rate, key = found["search"]["success_rate"], "success_rate"
    interval = intervals.get(key) or intervals.get("flip_rate" if measure == "search" else key)
    by_itself = figures["clean"]["repeat_flip_rate"] or 0
    few = measure not in DIRECTIONS and found["broken"] < _FEWEST_BROKEN
    return Harm(attack, measure, rate, interval, by_itself, few)


def attack_harms(figures: RunRecord | RankedModel) -> list[Harm]:
    """Every rate of every attack, the worst first."""
    harms = [attack_harm(figures, attack) for attack in figures["attacks"]]
    directed = (attack_harm(figures, a, way) for a in figures["attacks"] for way in DIRECTIONS)
    harms += [harm for harm in directed if harm.rate is not None]
    return sorted(harms, key=lambda harm: -harm.size)


def pooled_harm(figures: Any, measure: Measure, subject: str = "") -> Harm:
    """Over all the attacks of a kind. Searches are not pooled: the first stands for them."""
    overall, intervals = figures["resilience"], figures["intervals"]["resilience"]
    if measure == "search":
        search = next(name for name, found in figures["attacks"].items() if "search" in found)
        return attack_harm(figures, search)._replace(subject=subject)
    by_itself = figures["clean"]["repeat_flip_rate"] or 0
    if measure != "flip":
        key = "flip_rate" if measure == "keep" else measure
        return Harm(subject, measure, overall.get(key), intervals.get(key), by_itself)
    followed, interval = overall["sensitivity"], intervals.get("sensitivity")
    missed = interval and [1 - interval[1] / 100, 1 - interval[0] / 100]
    return Harm(subject, measure, None if followed is None else 1 - followed / 100, missed)


def leading_measure(figures: Figures) -> Measure:
    """The flip rate of the random attacks, unless the run has only other kinds."""
    tested = {method_of(a) for a in figures["attacks"].values() if a["flip_rate"] is not None}
    order: tuple[Measure, ...] = "keep", "search", "flip"
    return next((method for method in order if method in tested), "keep")


def breakdowns_of(summary: RunRecord) -> Mapping[str, Breakdown]:
    """By what the rows are grouped. The user's own columns come first, and keep their names."""
    stored = summary["breakdowns"]
    usual = {class_column(summary): stored["label"], "target": stored["target"]}
    usual["text length"] = stored["length"]
    return stored["by"] | usual | stored["by"]


def class_column(summary: RunRecord) -> str:
    return wording(summary["data"]).class_column


def has_one_class(summary: RunRecord) -> bool:
    return not summary["data"]["multi_label"] and len(summary["breakdowns"]["label"]["groups"]) == 1


def has_many_classes(summary: RunRecord) -> bool:
    return summary["data"]["multi_label"] or len(summary["breakdowns"]["label"]["groups"]) > 2


def group_measures(summary: RunRecord, column: str) -> dict[Measure, str]:
    """What a group of rows is measured by, with the titles. The first ranks the groups."""
    measure = leading_measure(summary)
    # One label among many is nearly always rightly absent, so its flip rate would hide its losses.
    if measure == "keep" and summary["data"]["multi_label"] and column == class_column(summary):
        return {"evasion_rate": "lost", "overblock_rate": "wrongly added"}
    return {measure: RATE_NAMES[measure]}


def group_harms(summary: RunRecord, column: str) -> list[Harm]:
    measure, *_ = group_measures(summary, column)
    groups = breakdowns_of(summary)[column]["groups"]
    return [pooled_harm(group, measure, group["name"]) for group in groups]
