"""A run in plain words: is the model robust, to what not, and how sure is that?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from robuststance.reports.cells import count, name, percent, points
from robuststance.reports.run_tables import attacks_of, headline_keys
from robuststance.results.cautions import METRIC_NAMES
from robuststance.results.schema import Figures, GateResult, Intervals, RunSummary

Tone = Literal["good", "bad", "unsure", "neutral"]
Standing = Literal["weak", "doubtful", "unclear", "holds", "untested"]

TOLERATED = {"keep": 0.05, "flip": 0.20}
"""The flip rate up to which a model holds, for each kind of attack."""
_NAMED_ATTACKS = 3
_SHORT_ANSWERS = {"good": "Yes.", "bad": "No.", "unsure": "This run does not settle it."}


class Finding(NamedTuple):
    attack: str
    method: Literal["keep", "flip", "search"]
    rate: float
    standing: Standing


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    title: str
    answers: dict[str, str]
    """By question. Safe to show."""


def run_verdict(summary: RunSummary) -> Verdict:
    found = sorted(findings(summary), key=lambda finding: -finding.rate)
    tone, title = _title(summary, found)
    answers = {
        "Is it robust?": f"{_SHORT_ANSWERS[tone]} {_overall(summary)}",
        "To what not?": _weaknesses(summary, found),
        "How sure is that?": _certainty(summary, found),
    }
    return Verdict(tone, title, answers)


def gate_outcome(result: GateResult) -> str:
    rules = count(len(result.rules), "rule")
    if result.passed:
        return f"Gate passed: {rules} met"
    return f"Gate failed: {len(result.failures):,} of {rules} not met"


def findings(summary: RunSummary) -> list[Finding]:
    return [
        Finding(
            attack,
            "search" if "search" in figures else figures["kind"],
            figures["flip_rate"] or 0.0,
            _standing(summary, attack),
        )
        for attack, figures in summary["attacks"].items()
    ]


def _standing(summary: RunSummary, attack: str) -> Standing:
    figures = summary["attacks"][attack]
    intervals = summary["intervals"]["attacks"].get(attack, {})
    if search := figures.get("search"):
        rate, interval = search["success_rate"], intervals.get("success_rate")
        tested = float(search["fooled"] + search["held"])
    else:
        rate, interval = figures["flip_rate"], intervals.get("flip_rate")
        right = summary["data"]["rows"] * summary["clean"]["accuracy"] / 100
        tested = right * (figures["coverage"] or 0)
    if rate is None or not tested:
        return "untested"
    low, high = interval or (0.0, 1.0)
    tolerated = TOLERATED[figures["kind"]]
    # What a model changes by itself is not the attack's doing.
    blamed_above = tolerated + (summary["clean"]["repeat_flip_rate"] or 0)
    if low > blamed_above:
        return "weak"
    if rate > blamed_above:
        return "doubtful"
    # A bootstrap of a few rows that all held has no spread; the rule of three gives the true bound.
    return "holds" if max(high, 3 / tested) <= tolerated else "unclear"


def is_trivial(figures: Figures) -> bool:
    """No better than always giving the most common label."""
    return figures["clean"]["score"] <= figures["clean"]["majority_score"]


def beats_guessing(figures: Figures, intervals: Intervals, classes: int) -> bool:
    """Answers that ignore the text have a macro F1 of 100 / classes at best."""
    low, _ = intervals["clean"].get("score") or (0.0, 100.0)
    return low > max(figures["clean"]["majority_score"], 100 / classes)


def _title(summary: RunSummary, found: Sequence[Finding]) -> tuple[Tone, str]:
    classes = len(summary["data"]["labels"])
    standings = {finding.standing for finding in found} - {"untested"}
    weak = {finding.method for finding in found if finding.standing == "weak"}
    if classes > 1 and is_trivial(summary):
        return "bad", "No better than always giving the most common label"
    if "keep" in weak:
        return "bad", "Not robust: harmless edits change its answers"
    if "search" in weak:
        return "bad", "Not robust: a search finds edits that fool it"
    if (summary["clean"]["repeat_flip_rate"] or 0) > TOLERATED["keep"]:
        return "bad", "Not stable: it changes its answer on the same text"
    if "flip" in weak:
        return "bad", "Not robust: it misses reversals of meaning"
    if not standings:
        return "unsure", "No verdict: no attack tested a right answer"
    if "doubtful" in standings:
        return "unsure", "Probably not robust, but more rows are needed to be sure"
    if classes == 1:
        return "unsure", "No verdict: with one label in the data, a constant answer would pass"
    if not beats_guessing(summary, summary["intervals"], classes):
        return "unsure", "No verdict: its clean score is too close to guessing"
    if "unclear" in standings:
        return "unsure", "No weakness found, but too few rows to rule one out"
    return "good", "Robust to the attacks tested"


def _overall(summary: RunSummary) -> str:
    clean, resilience = summary["clean"], summary["resilience"]
    metric = METRIC_NAMES[summary["metric"]]
    if is_trivial(summary):
        return (
            f"Its {metric} is {points(clean['score'])}, and the most common label alone gets "
            f"{points(clean['majority_score'])}. Resilience says nothing here: "
            "a model that ignores the text scores 100."
        )
    drop = resilience[headline_keys(summary)[1]]
    searched = [found["score"] for found in attacks_of(summary, "search").values()]
    if drop is None and (scores := [score for score in searched if score is not None]):
        return (
            f"A search takes its {metric} from {points(clean['score'])} to {points(min(scores))}."
        )
    if drop is None:
        return (
            f"Its {metric} on the clean text is {points(clean['score'])}. Resilience is undefined, "
            "as no random attack that keeps the label changed a row."
        )
    sentence = (
        f"Edits that keep the meaning take its {metric} from {points(clean['score'])} to "
        f"{points(clean['score'] - drop)} on average"
    )
    if resilience["flip_rate"] is None:
        return f"{sentence}."
    return f"{sentence}, and turn {percent(resilience['flip_rate'])} of its right answers wrong."


def _weaknesses(summary: RunSummary, found: Sequence[Finding]) -> str:
    openings = {
        "keep": "It loses right answers to",
        "search": "In the worst case it falls to",
        "flip": "It misses the reversed meaning in",
    }
    sentences = []
    for method, opening in openings.items():
        weak = [f for f in found if f.method == method and f.standing in ("weak", "doubtful")]
        if weak:
            listed = _listing([f"{name(f.attack)} ({f.rate:.0%})" for f in weak])
            sentences.append(f"{opening} {listed}.")
    if not sentences:
        sentences.append(
            "An attack can't show much about a model at this level."
            if is_trivial(summary)
            else "No attack showed a weakness. Other kinds of edit may."
        )
    if untested := [name(f.attack) for f in found if f.standing == "untested"]:
        sentences.append(f"Not tested: {_listing(untested)}.")
    return " ".join(sentences)


def _certainty(summary: RunSummary, found: Sequence[Finding]) -> str:
    intervals = summary["intervals"]
    basis = count(summary["data"]["rows"], "row")
    if intervals["clusters"] != summary["data"]["rows"]:
        basis += f" ({count(intervals['clusters'], 'distinct ' + intervals['unit'])})"
    _, key = headline_keys(summary)
    sentence = f"It rests on {basis}."
    if interval := intervals["resilience"].get(key):
        low, high = interval
        sentence += (
            f" With {intervals['level']:.0%} confidence the average drop is between {points(low)} "
            f"and {points(high)} points{', which may be none' if low < 0 < high else ''}."
        )
    if open_ := [name(f.attack) for f in found if f.standing in ("doubtful", "unclear")]:
        sentence += f" More rows would settle {_listing(open_)}."
    return sentence


def _listing(items: Sequence[str]) -> str:
    shown = list(items if len(items) <= _NAMED_ATTACKS + 1 else items[:_NAMED_ATTACKS])
    if len(items) > len(shown):
        shown.append(f"{len(items) - len(shown)} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
