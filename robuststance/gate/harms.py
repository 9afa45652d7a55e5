"""Every rate at which a model goes wrong, and which are surely too high.

This is the one judgement behind a run's verdict and behind `--max-flip-rate`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from robuststance.core import NO_ANSWER
from robuststance.gate.evidence import SURE, Share, Trials, shares
from robuststance.results.stats.outcomes import Flags, Grouping, Ints, Outcomes
from robuststance.results.stats.tally import RATES, line_flags

TOLERATED = 0.05
TOLERATED_REVERSALS = 0.20

Measure = Literal[
    "keep", "search", "flip", "evasion_rate", "overblock_rate", "truncated", "unreadable", "error"
]
"""The flip rate of a kind of attack, a direction of harm, or a fault on the unchanged texts."""
DIRECTIONS: tuple[Measure, ...] = "evasion_rate", "overblock_rate"
_WORDS: dict[Measure, tuple[str, str]] = {
    "keep": ("flip_rate", "right answers break"),
    "search": ("success_rate", "right answers fall"),
    "flip": ("flip_rate", "reversals are missed"),
    "evasion_rate": ("evasion_rate", "caught texts get through"),
    "overblock_rate": ("overblock_rate", "harmless texts get caught"),
    "truncated": ("truncated_rate", "texts are read only in part"),
    "unreadable": ("no_answer", "replies cannot be read"),
    "error": ("errors", "answers are wrong"),
}
"""The figure's name, and what happens to that share."""


class Subject(NamedTuple):
    """What a rate is of."""

    measure: Measure
    attack: str | None = None
    """None stands for the attacks together, or for the unchanged texts."""
    label: str | None = None
    """None stands for all rows."""

    @property
    def figure(self) -> str:
        return _WORDS[self.measure][0]

    @property
    def key(self) -> str:
        """As a gate file would name it."""
        overall = "resilience" if self.measure in ("keep", *DIRECTIONS) else "clean"
        part = overall if self.attack is None else f"attacks.{self.attack}"
        return f"{'' if self.label is None else f'labels.{self.label}.'}{part}.{self.figure}"

    def told(self, share: Share) -> str:
        under = "" if self.attack is None else f" under {self.attack}"
        where = "" if self.label is None else f" for the label {self.label}"
        counts = f"{share.failed:,.0f} of {share.tested:,.0f}"
        return f"{share.rate:.1%} of the {_WORDS[self.measure][1]}{under}{where} ({counts})"


class Excess(NamedTuple):
    """A rate that was measured above its limit."""

    subject: Subject
    share: Share
    limit: float
    p_value: float
    """Corrected for the number of rates that could have given it."""

    @property
    def is_sure(self) -> bool:
        return self.p_value <= SURE


Rates = dict[Subject, Share]
SubjectTrials = Iterator[tuple[Subject, Trials]]
"""Grouped by the rows' right answers or, where the subject's label is `EACH`, by class."""
EACH = ""


def usual_limit(subject: Subject, ceiling: float = TOLERATED) -> float:
    """Following a reversal is harder than ignoring an edit, so a fifth may always be missed.

    A class gets twice the ceiling, as it has in a balanced test set where all flips go one way.
    """
    if subject.measure == "flip":
        return max(ceiling, TOLERATED_REVERSALS)
    return ceiling if subject.label is None else 2 * ceiling


def excesses(rates: Rates, limit_of: Callable[[Subject], float] = usual_limit) -> list[Excess]:
    """The rates above their limits, the worst first."""
    over = [
        Excess(subject, share, limit, share.p_above(limit))
        for subject, share in rates.items()
        if share.rate > (limit := limit_of(subject))
    ]
    return corrected(over, rates)


def corrected(over: Collection[Excess], among: Iterable[Subject]) -> list[Excess]:
    """The p-values, allowing for the other rates above their limits, and for the other classes.

    Rates within their limits do not count, so adding mild attacks hides nothing. Rates that are as
    far over bear each other out (Simes's correction), so adding harsh ones hides nothing either.
    """
    classes = len({subject.label for subject in among} - {None})
    rivals: dict[str | None, list[Excess]] = {}
    for excess in sorted(over, key=lambda excess: -excess.p_value):
        rivals.setdefault(excess.subject.label, []).append(excess)
    found = []
    for label, surest_last in rivals.items():
        factor, least = len(surest_last) * (1 if label is None else classes), float("inf")
        for place, excess in enumerate(surest_last):
            least = min(least, excess.p_value * factor / (len(surest_last) - place))
            found.append(excess._replace(p_value=least))
    order = {excess.subject: place for place, excess in enumerate(over)}
    return sorted(found, key=lambda excess: (-excess.share.rate, order[excess.subject]))


def harm_rates(outcomes: Outcomes, unpooled: Collection[str] = ()) -> Rates:
    """The attacks that are `unpooled` count in their own rates alone."""
    return rates_of(chain(attack_trials(outcomes, unpooled), truncation_trials(outcomes)), outcomes)


def truncation_trials(outcomes: Outcomes) -> SubjectTrials:
    yield Subject("truncated"), _on_clean_texts(outcomes, outcomes.examples["truncated"] != 0)


def attack_trials(outcomes: Outcomes, unpooled: Collection[str] = ()) -> SubjectTrials:
    pooled: dict[Subject, list[Trials]] = {}
    for name, attack in outcomes.attacks.items():
        flags, lines = line_flags(outcomes, name), outcomes.lines[name]
        own: Measure = "search" if attack.search else attack.kind
        found = {}
        for measure in own, *DIRECTIONS:
            if (rate := RATES.get(measure, RATES["flip_rate"])).top in flags:
                example = lines["example"][tested := flags[rate.bottom]]
                gold = outcomes.examples["gold"][example]
                found[Subject(measure)] = Trials(example, gold, flags[rate.top][tested])
        answers = lines["prediction"][flags["at_risk"]]
        found[Subject(own, label=EACH)] = _by_class(outcomes, found[Subject(own)], answers)
        for subject, trials in found.items():
            if subject.label is None or attack.kind == "keep":
                yield subject._replace(attack=name), trials
            if attack.is_pooled and name not in unpooled:
                pooled.setdefault(subject, []).append(trials)
    for subject, parts in pooled.items():
        if len(parts) > 1:
            yield subject, Trials.joined(parts)


def error_trials(outcomes: Outcomes) -> SubjectTrials:
    wrong = _on_clean_texts(outcomes, ~outcomes.right)
    yield Subject("error"), wrong
    yield Subject("error", label=EACH), _by_class(outcomes, wrong, outcomes.examples["clean"])


def rates_of(trials: SubjectTrials, outcomes: Outcomes) -> Rates:
    found: Rates = {}
    for subject, tried in trials:
        if subject.label is None:
            if len(tried.example):
                found[subject] = shares(tried.ungrouped(), outcomes.clusters)[0]
        elif len(outcomes.classes) > 1 or outcomes.members is not None:
            for code, share in shares(tried, outcomes.clusters).items():
                found[subject._replace(label=outcomes.classes[code])] = share
    return found


def unreadable_rates(outcomes: Outcomes) -> Rates:
    """Of the replies to the unchanged texts. A score below every threshold is no such reply."""
    criterion = outcomes.criterion
    abstains = None not in map(criterion.threshold_of, outcomes.classes)
    if abstains and not (criterion.multi_label or criterion.otherwise):
        return {}
    unreadable = outcomes.examples["clean"] == outcomes.code(NO_ANSWER)
    trials = _on_clean_texts(outcomes, unreadable)
    labels = [None, EACH] if outcomes.has_confusions else [None]
    return rates_of(((Subject("unreadable", label=x), trials) for x in labels), outcomes)


def group_excesses(
    outcomes: Outcomes, groupings: Mapping[str, Grouping]
) -> Iterator[tuple[str, Excess]]:
    """Of the flip rate in groups of rows. `label` is the group's name."""
    parts = (trials for subject, trials in attack_trials(outcomes) if _is_plain_attack(subject))
    pooled = Trials.joined(parts)
    for column, grouping in groupings.items():
        found = shares(pooled._replace(group=grouping.codes[pooled.example]), outcomes.clusters)
        rates = {Subject("keep", label=grouping.names[code]): found[code] for code in found}
        yield from ((column, one) for one in excesses(rates, lambda _: TOLERATED))


def _is_plain_attack(subject: Subject) -> bool:
    return subject.measure == "keep" and subject.attack is not None and subject.label is None


def _on_clean_texts(outcomes: Outcomes, failed: Flags) -> Trials:
    return Trials(np.arange(len(failed)), outcomes.examples["gold"], failed)


def _by_class(outcomes: Outcomes, trials: Trials, answers: Ints) -> Trials:
    """A multi-label row is a trial of each of its labels, which fails if the answer lacks it."""
    if outcomes.members is None:
        return trials
    trial, label = np.nonzero(outcomes.members[trials.group])
    lost = trials.failed[trial] & ~outcomes.members[answers[trial], label]
    return Trials(trials.example[trial], label, lost)
