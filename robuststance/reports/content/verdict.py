"""A run in one line, and the reason for it."""

from __future__ import annotations

from collections.abc import Sequence
from math import exp, log
from typing import NamedTuple

from robuststance.reports.cells import Tone, count, listing, name, percent, points
from robuststance.reports.content import rates
from robuststance.reports.content.rates import DIRECTIONS, Harm, Measure
from robuststance.reports.content.wording import wording
from robuststance.results.schema import Figures, GateResult, RunRecord
from robuststance.results.stats.cautions import METRIC_NAMES, rows_tested, too_few_tested

_SIGNIFICANCE = 0.025
_FAILINGS: dict[Measure, tuple[str, str]] = {
    "evasion_rate": ("edited texts get past it", "Texts that it caught get through under"),
    "keep": ("harmless edits change its answers", "Its answers break under"),
    "overblock_rate": ("edits get harmless texts blocked", "It blocks harmless texts under"),
    "search": ("a search finds edits that fool it", "In the worst case it falls to"),
    "flip": ("it misses reversals of meaning", "It misses the reversed meaning in"),
}
"""How the title and the reason name each kind of weakness, the gravest first."""


class Verdict(NamedTuple):
    tone: Tone
    title: str
    reason: str
    """Safe to show."""


def run_verdict(summary: RunRecord) -> Verdict:
    verdict = _verdict(summary, rates.attack_harms(summary))
    if not summary.get("interrupted"):
        return verdict
    if verdict.tone == "good":
        return Verdict("unsure", "Partial run: no weakness found so far", verdict.reason)
    return verdict._replace(title=f"Partial run. {verdict.title}")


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


def _verdict(summary: RunRecord, harms: Sequence[Harm]) -> Verdict:
    words = wording(summary["data"])
    weak = {harm.measure for harm in harms if harm.standing == "weak"}
    failing = next((_FAILINGS[measure][0] for measure in _FAILINGS if measure in weak), None)
    unsteady = summary["clean"]["repeat_flip_rate"] or 0
    if is_trivial(summary):
        title = "No better than always giving the most common label"
        return Verdict("bad", title, _against_chance(summary))
    if unsteady > rates.TOLERATED and weak <= {"flip"}:
        reason = f"Asked twice, it disagrees with itself {percent(unsteady)} of the time."
        return Verdict("bad", "Not stable: it changes its answer on the same text", reason)
    if failing:
        return Verdict("bad", f"Not {words.robust}: {failing}", _weaknesses(harms, "weak"))
    if groups := _weak_groups(summary):
        reason = f"Its answers break where {listing(groups)}."
        return Verdict("bad", f"Not {words.robust} on some of the rows", reason)
    if doubt := _doubt(summary, harms):
        return Verdict("unsure", *doubt)
    untested = [name(harm.subject) for harm in harms if harm.standing == "untested"]
    reason = f"Not tested: {listing(untested)}. " if untested else ""
    reason += "No attack showed a weakness. Other kinds of edit may."
    return Verdict("good", words.good_verdict, reason)


def _doubt(summary: RunRecord, harms: Sequence[Harm]) -> tuple[str, str] | None:
    words = wording(summary["data"])
    standings = {harm.standing for harm in harms}
    if standings == {"untested"}:
        reason = f"Not tested: {listing([name(harm.subject) for harm in harms])}."
        return "No verdict: no attack tested a right answer", reason
    if "doubtful" in standings:
        title = f"Probably not {words.robust}, but more rows are needed to be sure"
        return title, _weaknesses(harms, "doubtful")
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
    if (broken := summary["resilience"]["any_flip_rate"] or 0) > rates.TOLERATED_ROWS:
        reason = f"One variant or another broke {percent(broken)} of the rows tested."
        return "No single attack is a weakness, but together they add up", reason
    return None


def _against_chance(summary: RunRecord) -> str:
    clean = summary["clean"]
    return (
        f"Its {METRIC_NAMES[summary['metric']]} is {points(clean['score'])}, and the most common "
        f"label alone gets {points(clean['majority_score'])}. A low flip rate is no merit here: "
        "a model that ignores the text never flips."
    )


def _weaknesses(harms: Sequence[Harm], standing: str) -> str:
    found = [harm for harm in harms if harm.standing == standing]
    # A direction of harm says more than the flip rate of the same attack.
    directed = {harm.subject for harm in found if harm.measure in DIRECTIONS}
    sentences = []
    for measure, (_, opening) in _FAILINGS.items():
        named = [
            f"{name(harm.subject)} ({percent(harm.rate)})"
            for harm in found
            if harm.measure == measure and (measure in DIRECTIONS or harm.subject not in directed)
        ]
        if named:
            sentences.append(f"{opening} {listing(named)}.")
    return " ".join(sentences)


def _weak_groups(summary: RunRecord) -> list[str]:
    found = []
    for column, breakdown in rates.breakdowns_of(summary).items():
        groups = breakdown["groups"]
        among = len(groups) + breakdown["omitted"]
        for harm, group in zip(rates.group_harms(summary, column), groups, strict=True):
            rows = min(group["rows"], rows_tested(group))
            if harm.standing == "weak" and among * _by_chance(harm.size, rows) < _SIGNIFICANCE:
                where = f"the {name(column)} is {name(harm.subject) or 'empty'}"
                found.append((harm.size, f"{where} ({percent(harm.rate)})"))
    return [where for _, where in sorted(found, reverse=True)]


def _by_chance(rate: float, rows: int) -> float:
    """Chernoff's bound on so high a rate at the tolerated one. Of many groups, some look bad."""
    shares = (rate, rates.TOLERATED), (1 - rate, 1 - rates.TOLERATED)
    return exp(-rows * sum(seen * log(seen / usual) for seen, usual in shares if seen))
