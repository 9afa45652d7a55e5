"""The rules of every gate, which keep a model or a test from passing by doing nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from robuststance.core import NO_ANSWER
from robuststance.gate.file import Limit
from robuststance.gate.harms import excesses, unreadable_rates
from robuststance.results.run import INTERRUPTED, Run
from robuststance.results.schema import RuleResult, RunRecord
from robuststance.results.stats.cautions import (
    ENOUGH_ROWS,
    METRIC_NAMES,
    rows_needed,
    rows_tested,
    too_few_tested,
    why_untested,
)
from robuststance.results.stats.chance import CLEAR_LEAD, chance
from robuststance.results.stats.outcomes import Outcomes
from robuststance.results.stats.tally import RATES, line_flags

SHARE_FOR_RESILIENCE = 0.2
OTHER_ANSWERS = 5


def basic_rules(run: Run, limits: Sequence[Limit] = ()) -> Iterator[RuleResult]:
    summary = run.record
    if summary.get("interrupted"):
        yield RuleResult("the run is whole", False, f"{INTERRUPTED} Repeat it.")
    if summary["clean"]["no_answer"]:
        yield readable(run.outcomes)
    if run.outcomes.labelled:
        yield (majority := _beats_majority(summary))
        if majority.passed:
            yield _beats_chance(run.outcomes)
    else:
        yield _varies(run.outcomes)
    tested = sum(why_untested(attack) is None for attack in summary["attacks"].values())
    message = f"{tested} of {len(summary['attacks'])} attacks tested the model."
    yield RuleResult("some attack changed rows", tested > 0, message, tested)
    if tested:
        yield _enough_rows(summary, limits)
        yield from _positives_tested(run)


def readable(outcomes: Outcomes) -> RuleResult:
    name = "its replies can be read"
    for found in excesses(unreadable_rates(outcomes)):
        if found.is_sure:
            fix = "Those rows cannot be tested. Make the model answer with one of the labels."
            message = f"{found.subject.told(found.share)}. {fix}"
            return RuleResult(name, False, message, found.share.rate)
    return RuleResult(name, True, "No class has more than a few replies that cannot be read.")


def _positives_tested(run: Run) -> Iterator[RuleResult]:
    outcomes, only = run.outcomes, run.spec.only
    if not (labels := [x for x in outcomes.criterion.positive if not only or x in only]):
        return
    is_tested = np.zeros(len(outcomes.examples), bool)
    for name, lines in outcomes.lines.items():
        flags = line_flags(outcomes, name)
        is_tested[lines["example"][flags["at_risk"] | flags.get("caught", False)]] = True
    for label in labels:
        own = outcomes.has_label(label)[outcomes.examples["gold"]] & outcomes.aimed
        caught = int((own & outcomes.catches[outcomes.examples["clean"]]).sum())
        tested, needed = int((own & is_tested).sum()), rows_needed(caught)
        message = (
            f"The model caught {caught:,} of the {own.sum():,} rows of {label}, and the attacks "
            f"tested {tested:,}."
        )
        if tested < needed:
            message += f" At least {needed} must be tested. Add rows of it that the model catches."
        yield RuleResult(f"rows of {label} were tested", tested >= needed, message, tested)


def classes_tested(outcomes: Outcomes) -> Iterator[RuleResult]:
    """No attack can test a class that the model never gets right."""
    if not outcomes.has_confusions:
        return
    gold, size = outcomes.examples["gold"], len(outcomes.answers)
    rows, right = np.bincount(gold, outcomes.aimed, size), np.bincount(gold, outcomes.right, size)
    for code in np.flatnonzero((rows >= ENOUGH_ROWS) & (right == 0)).tolist():
        label = outcomes.answers[code]
        message = (
            f"The model has none of the {rows[code]:,.0f} rows of {label} right, so none could be "
            "tested. Check --labels, or name the other classes with --only."
        )
        yield RuleResult(f"rows of {label} were tested", False, message, 0)


def beyond_window(run: Run) -> str | None:
    """Says so, if a window kept the edits from part of the texts."""
    spec = run.spec
    windows = [spec.scope_of(attack).window or 0 for attack in spec.attacks.values()]
    # The words of a pair are counted together, and each side has a window of its own.
    sides = 2 if "second" in run.record["data"]["columns"] else 1
    longest = run.outcomes.examples["words"].max() / sides
    if not (windows and all(windows)) or longest <= max(windows):
        return None
    return (
        f"Edits stop at word {max(windows)}, and some texts go on. To test them in full, make the "
        "run and any baseline again, without a window."
    )


def changed_rows(summary: RunRecord, name: str) -> RuleResult:
    attack = summary["attacks"][name]
    reason = why_untested(attack)
    message = f"{name} {reason or f'''covered {attack['coverage'] or 0:.1%} of the rows'''}."
    return RuleResult(f"{name} changed rows", reason is None, message, attack["coverage"])


def _beats_majority(summary: RunRecord) -> RuleResult:
    score, majority = summary["clean"]["score"] or 0, summary["clean"]["majority_score"] or 0
    constant = (
        "giving every label" if summary["data"]["multi_label"] else "answering the majority class"
    )
    message = (
        f"clean {METRIC_NAMES[summary['metric']]} is {score:.2f}, "
        f"{'better' if score > majority else 'no better'} than the {majority:.2f} of always "
        f"{constant}."
    )
    if summary["metric"] == "accuracy":
        message += " A gate needs test rows of two classes or more."
    return RuleResult("beats the majority class", score > majority, message, score)


def _beats_chance(outcomes: Outcomes) -> RuleResult:
    found = chance(outcomes)
    message = f"Its mean recall is {found.recall:.1f}, and chance gives {found.guessing:.1f}"
    if found.beaten:
        message += "."
    elif found.lead < CLEAR_LEAD and not found.beats_a_coin:
        message += ": a coin would score as well. Check the model and --labels."
    else:
        message += (
            f": too close to tell on {len(outcomes.examples):,} rows (p = {found.p_value:.3f}). "
            "It needs a better model or more rows."
        )
    return RuleResult("beats chance", found.beaten, message, found.recall)


def _varies(outcomes: Outcomes) -> RuleResult:
    answers, rows = outcomes.examples["clean"], len(outcomes.examples)
    if unreadable_rates(outcomes):
        answers = answers[answers != outcomes.code(NO_ANSWER)]
    others = len(answers) - int(np.bincount(answers).max(initial=0))
    needed = max(min(OTHER_ANSWERS, rows // 10), 1)
    message = f"{others:,} of {rows:,} rows got another answer than the commonest."
    if others < needed:
        message += (
            f" At least {needed} must, since a constant answer is perfectly consistent. "
            "Add rows of the other classes."
        )
    return RuleResult("gives more than one answer", others >= needed, message, others)


def _enough_rows(summary: RunRecord, limits: Sequence[Limit]) -> RuleResult:
    overall = {limit.path[1] for limit in limits if limit.path[0] in ("resilience", "audit")}
    overall.discard("sensitivity")
    tested = summary["resilience"]["tested_rows"] if overall else rows_tested(summary)
    message = f"The attacks tested {tested:,} of {summary['clean']['right_rows']:,} right answers."
    if lack := too_few_tested(summary, tested):
        message = f"{lack} Add rows, or attacks that keep the label and suit these texts."
    elif overall - RATES.keys() and (lack := too_few_tested(summary, tested, SHARE_FOR_RESILIENCE)):
        message = (
            f"{lack} Resilience counts every other row as unharmed: add attacks, or set "
            "--max-flip-rate in its place."
        )
    return RuleResult("enough rows were tested", lack is None, message, tested)
