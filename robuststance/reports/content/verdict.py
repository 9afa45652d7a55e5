"""A run in one line, and the reason for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from robuststance.gate import basics
from robuststance.gate.harms import (
    DIRECTIONS,
    Excess,
    Measure,
    Rates,
    excesses,
    group_excesses,
    harm_rates,
    usual_limit,
)
from robuststance.reports.cells import Tone, count, listing, name, percent, points
from robuststance.reports.content import rates
from robuststance.reports.content.wording import wording
from robuststance.reports.safe import plain
from robuststance.results.run import Run
from robuststance.results.schema import Figures, GateResult, RunRecord
from robuststance.results.stats.cautions import METRIC_NAMES, too_few_tested
from robuststance.results.stats.figures import by_length

_FAILINGS: dict[Measure, tuple[str, str]] = {
    "evasion_rate": ("edited texts get past it", "Texts that it caught get through under"),
    "keep": ("harmless edits change its answers", "Its answers break under"),
    "overblock_rate": ("edits get harmless texts blocked", "It blocks harmless texts under"),
    "search": ("a search finds edits that fool it", "In the worst case it falls to"),
    "flip": ("it misses reversals of meaning", "It misses the reversed meaning in"),
    "truncated": ("it reads only part of the texts", "It stops before the end of"),
}
"""How the title and the reason name each kind of weakness, the gravest first."""


class Verdict(NamedTuple):
    tone: Tone
    title: str
    reason: str
    """Safe to show."""
    weaknesses: Sequence[Excess] = ()
    """The rates that are surely too high, the worst first."""


def run_verdict(run: Run, gate: GateResult | None = None) -> Verdict:
    """A gate has the user's own limits, so it has the last word."""
    measured = harm_rates(run.outcomes)
    found = excesses(measured)
    verdict = _verdict(run, measured, found)._replace(
        weaknesses=[one for one in found if one.is_sure]
    )
    if run.record.get("interrupted"):
        if verdict.tone == "good":
            return verdict._replace(tone="unsure", title="Partial run: no weakness found so far")
        return verdict._replace(title=f"Partial run. {verdict.title}")
    if gate and not gate.passed and verdict.tone != "bad":
        reason = plain(f"{gate.failures[0].name}: {gate.failures[0].message}")
        return verdict._replace(tone="bad", title="It fails its gate", reason=reason)
    if gate and gate.passed and verdict.tone == "bad":
        failing = verdict.title.rpartition(": ")[2]
        title = f"Within its gate's limits, but {failing[0].lower()}{failing[1:]}"
        return verdict._replace(tone="unsure", title=title)
    return verdict


def gate_outcome(result: GateResult) -> str:
    rules = count(len(result.rules), "rule")
    if result.passed:
        return f"Gate passed: {rules} met"
    return f"Gate failed: {len(result.failures):,} of {rules} not met"


def is_trivial(figures: Figures) -> bool:
    """No better than always giving the most common label."""
    score, majority = figures["clean"]["score"], figures["clean"]["majority_score"]
    several = figures["metric"] != "accuracy"
    return several and score is not None and majority is not None and score <= majority


def _verdict(run: Run, measured: Rates, found: Sequence[Excess]) -> Verdict:
    summary, words = run.record, wording(run.record["data"])
    sure = [one for one in found if one.is_sure]
    if not (replies := basics.readable(run.outcomes)).passed:
        return Verdict(
            "bad", f"Not {words.robust}: its replies are no labels", plain(replies.message)
        )
    if is_trivial(summary):
        title = "No better than always giving the most common label"
        return Verdict("bad", title, _against_chance(summary))
    if _is_only_unsteady(run, measured):
        unsteady = percent(summary["clean"]["repeat_flip_rate"])
        reason = f"Asked twice, it disagrees with itself {unsteady} of the time."
        return Verdict("bad", "Not stable: it changes its answer on the same text", reason)
    if weak := {one.subject.measure for one in sure if one.subject.label is None}:
        failing = next(_FAILINGS[measure][0] for measure in _FAILINGS if measure in weak)
        return Verdict("bad", f"Not {words.robust}: {failing}", _weaknesses(sure))
    if sure:
        title = f"Not {words.robust}: the answers of some classes break"
        return Verdict("bad", title, _places([(rates.class_column(summary), x) for x in sure]))
    if groups := _weak_groups(run, measured):
        return Verdict("unsure", "It breaks on some of the rows", _places(groups))
    harms = rates.attack_harms(summary)
    if doubt := _doubt(run, harms, [one for one in found if one.subject.label is None]):
        return Verdict("unsure", *doubt)
    untested = [name(harm.subject) for harm in harms if harm.standing == "untested"]
    reason = f"Not tested: {listing(untested)}. " if untested else ""
    if run.spec.only:
        reason += f"Only rows of {listing([*map(name, run.spec.only)])} were attacked. "
    reason += "No attack showed a weakness. Other kinds of edit may."
    return Verdict("good", words.good_verdict, reason)


def _is_only_unsteady(run: Run, measured: Rates) -> bool:
    """It disagrees with itself, and no harmless edit surely adds to that."""
    unsteady = run.record["clean"]["repeat_flip_rate"] or 0
    if unsteady <= rates.TOLERATED:
        return False
    found = excesses(measured, lambda subject: usual_limit(subject) + unsteady)
    return all(one.subject.measure == "flip" for one in found if one.is_sure)


def _doubt(run: Run, harms: Sequence[rates.Harm], over: Sequence[Excess]) -> tuple[str, str] | None:
    summary, words = run.record, wording(run.record["data"])
    if {harm.standing for harm in harms} == {"untested"}:
        reason = f"Not tested: {listing([name(harm.subject) for harm in harms])}."
        return "No verdict: no attack tested a right answer", reason
    if over:
        return f"Probably not {words.robust}, but more rows are needed to be sure", _weaknesses(
            over
        )
    if rates.has_one_class(summary):
        where = words.where_classes_are
        reason = "Rows of another class are needed to tell it from a model that ignores the text."
        return f"No verdict: with one label {where}, a constant answer would pass", reason
    if summary["beats_chance"] is False:
        return "No verdict: its clean score is too close to guessing", _against_chance(summary)
    unclear = list({name(harm.subject): None for harm in harms if harm.standing == "unclear"})
    if unclear or too_few_tested(summary):
        reason = f"More rows would settle {listing(unclear or ['it'])}."
        return "No weakness found, but too few rows to rule one out", reason
    for rule in *basics.basic_rules(run), *basics.classes_tested(run.outcomes):
        if not (rule.passed or summary.get("interrupted")):
            return "No verdict: too little was tested", plain(rule.message)
    if (broken := summary["resilience"]["any_flip_rate"] or 0) > rates.TOLERATED_ROWS:
        reason = f"One variant or another broke {percent(broken)} of the rows tested."
        return "No single attack is a weakness, but together they add up", reason
    if unedited := basics.beyond_window(run):
        return "No weakness found in the start of the texts", unedited
    return None


def _against_chance(summary: RunRecord) -> str:
    clean = summary["clean"]
    return (
        f"Its {METRIC_NAMES[summary['metric']]} is {points(clean['score'])}, and the most common "
        f"label alone gets {points(clean['majority_score'])}. A low flip rate is no merit here: "
        "a model that ignores the text never flips."
    )


def _weaknesses(found: Sequence[Excess]) -> str:
    found = [one for one in found if one.subject.label is None]
    alone = [one for one in found if one.subject.attack or one.subject.measure == "truncated"]
    # A direction of harm says more than the flip rate of the same attack.
    directed = {one.subject.attack for one in found if one.subject.measure in DIRECTIONS}
    sentences = []
    for measure, (_, opening) in _FAILINGS.items():
        named = [
            f"{_what(one)} ({percent(one.share.rate)})"
            for one in alone or found
            if one.subject.measure == measure
            and (measure not in ("keep", "search") or one.subject.attack not in directed)
        ]
        if named:
            sentences.append(f"{opening} {listing(named)}.")
    return " ".join(sentences)


def _what(excess: Excess) -> str:
    if excess.subject.measure == "truncated":
        return count(round(excess.share.failed), "text")
    return name(excess.subject.attack or "the attacks together")


def _weak_groups(run: Run, measured: Rates) -> list[tuple[str, Excess]]:
    outcomes = run.outcomes
    groupings = {"target": outcomes.target, "text length": by_length(outcomes), **outcomes.by}
    found = [*group_excesses(outcomes, {k: one for k, one in groupings.items() if one})]
    classes = excesses(measured, lambda x: usual_limit(x._replace(label=None)))
    found += ((rates.class_column(run.record), x) for x in classes if x.subject.label is not None)
    return [(column, one) for column, one in found if one.is_sure]


def _places(found: Sequence[tuple[str, Excess]]) -> str:
    worst: dict[str, str] = {}
    for column, (subject, share, *_) in sorted(found, key=lambda pair: -pair[1].share.rate):
        under = f" under {name(subject.attack)}" if subject.attack else ""
        where = f"the {name(column)} is {name(subject.label or 'empty')}"
        worst.setdefault(where, f"{where} ({percent(share.rate)}{under})")
    return f"Its answers break where {listing(list(worst.values()))}."
