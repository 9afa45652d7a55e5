"""Holding a run to its baseline, in words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robuststance.core import NO_ANSWER, Answer, InputError, labels_in
from robuststance.gate.new_rows import answers_stay, held_to_level, other_labels_stay
from robuststance.gate.regression import FigureChange, Margin, can_be_significant, changes
from robuststance.results.pairing import Unpaired, paired
from robuststance.results.run import Run
from robuststance.results.schema import GateResult, RuleResult
from robuststance.results.stats.cautions import too_few_tested
from robuststance.results.stats.metrics import is_share
from robuststance.results.stats.outcomes import Outcomes

_ROUNDING = 0.01
_HEADLINES = {
    ("resilience", "flip_rate"): "the flip rate",
    ("clean", "score"): "the clean score",
}


def refuse_baseline(reason: object) -> None:
    if reason:
        raise InputError(
            f"The baseline was made on {reason}. Run `robuststance attack --baseline` on the "
            "baseline's data, which replays its variants, or save a new baseline."
        )


def against_baseline(run: Run, baseline: Run, margin: Margin) -> GateResult:
    try:
        new, old = paired([run, baseline])
    except Unpaired as reason:
        refuse_baseline(reason)
    rules = list(_enough_rows(new, margin, is_whole=new is run))
    is_early = _is_early(baseline, run)
    ours, whole = (_as_counted_early(r.outcomes) if is_early else r.outcomes for r in (new, run))
    found = changes(ours, _with_positives(old.outcomes, ours), margin)
    if not found:
        rules.append(RuleResult("the baseline has figures", False, "It tested no row."))
    # Searches and the variants of new rows are made today, and perhaps by stronger attacks.
    is_unchanged = _answers_alike(found, new, old)
    excuses_searches = is_unchanged and run.spec.made_by != baseline.spec.made_by
    excuses_new_rows = is_unchanged and run.spec.made_by != baseline.spec.variants_by
    for change in found:
        if not (excuses_searches and _is_of_a_search(change)):
            name, passed = f"no regression in {'.'.join(change.path)}", not change.ground(margin)
            rules.append(RuleResult(name, passed, _told(change, margin), change.new))
    if not ours.labelled:
        rules.append(answers_stay(ours, old.outcomes, margin))
    if not is_early:
        rules += other_labels_stay(new, old, margin)
    added = whole.subset(~np.isin(whole.examples["id"], ours.examples["id"]))
    if len(added.examples):
        level = _with_positives(baseline.outcomes, ours)
        rules += held_to_level(added, level, margin, attacks=not excuses_new_rows)
    notes = [*_notes(run, baseline, len(added.examples), is_unchanged)]
    if all(rule.passed for rule in rules):
        notes.append(_reach(found, margin))
    return GateResult(tuple(rules), tuple(notes), ("No figure is worse than the baseline allows.",))


def _enough_rows(shared: Run, margin: Margin, *, is_whole: bool) -> Iterator[RuleResult]:
    units = shared.outcomes.clusters.units()
    if not can_be_significant(units, margin):
        message = f"With {units.count} distinct texts no regression could be significant. Add rows."
        yield RuleResult("enough rows for a baseline", False, message, units.count)
    if not is_whole and (lack := too_few_tested(shared.record)):
        yield RuleResult("enough shared rows were tested", False, lack)


def _with_positives(old: Outcomes, new: Outcomes) -> Outcomes:
    """The direction of a harm is a matter of the answers, so a baseline needs no flag for it."""
    return replace(old, criterion=replace(old.criterion, positive=new.criterion.positive))


def _is_early(baseline: Run, run: Run) -> bool:
    return bool(run.spec.made_by and not baseline.spec.made_by)


def _as_counted_early(outcomes: Outcomes) -> Outcomes:
    """A baseline without `made_by` holds nothing on unread text, or on labels the data lacks."""
    criterion = outcomes.criterion

    def known(answer: Answer) -> Answer:
        own = [label for label in labels_in(answer) if label in criterion.data_labels]
        if not criterion.data_labels or answer == NO_ANSWER:
            return answer
        return tuple(own) if criterion.multi_label else next(iter(own), criterion.otherwise or "")

    answers = list(dict.fromkeys([*outcomes.answers, *map(known, outcomes.answers)]))
    place = {answer: code for code, answer in enumerate(answers)}
    recoded = outcomes.recoded(answers, np.array([place[known(one)] for one in outcomes.answers]))
    recoded.examples["truncated"] = 0
    for lines in recoded.lines.values():
        lines["unread"] = 0
    return recoded


def _is_of_a_search(change: FigureChange) -> bool:
    return change.path[-1] == "success_rate"


def _answers_alike(found: list[FigureChange], *runs: Run) -> bool:
    """Whether the model gives the baseline's answers, but for rounding and a server's whims."""
    allowed = _ROUNDING + 2 * max(run.record["clean"]["repeat_flip_rate"] or 0 for run in runs)
    replayed = (change for change in found if not _is_of_a_search(change))
    counted = [x for x in replayed if x.path == ("clean", "score") or x.path[0] == "attacks"]
    return all(change.lost + change.gained <= allowed * change.rows for change in counted)


def _notes(run: Run, baseline: Run, added: int, is_unchanged: bool) -> Iterator[str]:
    ours, theirs = run.spec, baseline.spec
    rows = len(run.outcomes.examples)
    if added:
        yield (
            f"{rows - added:,} shared rows were compared with the baseline, and {added:,} new rows "
            "were held to its level."
        )
    elif rows < len(baseline.outcomes.examples):
        yield f"{rows:,} shared rows were compared with the baseline, which has more."
    else:
        yield f"All {rows:,} rows were compared with the baseline."
    now, then = (replace(x.criterion, positive=(), data_labels=()) for x in (ours, theirs))
    if now != then:
        yield "The baseline keeps the answers that it gave at its own threshold, which is another."
    searches = ours.made_by != theirs.made_by and any(x.search for x in ours.attacks.values())
    if searches or (added and ours.made_by != theirs.variants_by):
        course = (
            "The model gives the baseline's answers, so those were not compared."
            if is_unchanged
            else "To rule that out, save a new baseline with the model in use."
        )
        yield (
            "Another version of robuststance made the baseline, and today's searches and variants "
            f"of new rows may be harder. {course}"
        )
    if _is_early(baseline, run) and run.record["clean"]["truncated_rate"]:
        yield "This baseline is too old to compare how much is read. Save a new one."
    if _is_early(baseline, run) and ours.criterion.data_labels:
        yield "This baseline is too old to compare any labels that no row has. Save a new one."


def _reach(found: list[FigureChange], margin: Margin) -> str:
    named = [(_HEADLINES[change.path], change) for change in found if change.path in _HEADLINES]
    if len(named) < len(_HEADLINES) and found[-1].path[0] == "attacks":
        named.append((found[-1].path[1], found[-1]))
    sizes = ", ".join(f"{_size(change, margin)} in {name}" for name, change in named)
    return f"The smallest regression that this test could have found is about {sizes}."


def _size(change: FigureChange, margin: Margin) -> str:
    return f"{min(change.smallest_found(margin), 100):.1f} points"


def _told(change: FigureChange, margin: Margin) -> str:
    digits = 3 if is_share(change.path[-1]) else 2
    if change.new is None:
        return f"It was {change.old:.{digits}f} in the baseline, and is now undefined."
    course = f"{change.old:.{digits}f} in the baseline, {change.new:.{digits}f} now"
    worse, chance = f"{change.harm:.2f} points worse", f"(corrected p = {change.p_value:.3f})"
    reach = f"A loss of about {_size(change, margin)} would have been found."
    if change.harm <= 0:
        return f"{course}: no worse. {reach}"
    if change.harm <= margin.tolerance:
        return f"{course}: {worse}, within the tolerance of {margin.tolerance:g}. {reach}"
    findings = {
        "significant": f"significant {chance}.",
        "large": f"too large a loss to pass, though it lies in few rows or clusters {chance}.",
        "one-sided": f"with {change.lost:,.0f} answers lost and {change.gained:,.0f} gained: too "
        f"one-sided to pass, though it lies in few rows or clusters {chance}.",
        "rare class": f"through the loss of {change.lost:,.0f} answers of a rare class {chance}.",
    }
    finding = findings.get(change.ground(margin) or "", f"which may be chance {chance}. {reach}")
    return f"{course}: {worse}, {finding}"
