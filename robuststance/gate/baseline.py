"""Holding a run to its baseline, in words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from robuststance.core import InputError
from robuststance.gate.regression import FigureChange, Margin, can_be_significant, changes
from robuststance.results.pairing import Unpaired, paired
from robuststance.results.run import Run
from robuststance.results.schema import GateResult, RuleResult
from robuststance.results.stats.cautions import too_few_tested
from robuststance.results.stats.metrics import is_share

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
    rules = []
    units = new.outcomes.clusters.units()
    if not can_be_significant(units, margin):
        message = f"With {units.count} distinct texts no regression could be significant. Add rows."
        rules.append(RuleResult("enough rows for a baseline", False, message, units.count))
    if new is not run and (lack := too_few_tested(new.record)):
        rules.append(RuleResult("enough shared rows were tested", False, lack))
    # The direction of a harm is a matter of the answers, so the baseline needs no flag of its own.
    judged = replace(old.outcomes.criterion, positive=new.outcomes.criterion.positive)
    found = changes(new.outcomes, replace(old.outcomes, criterion=judged), margin)
    if not found:
        rules.append(RuleResult("the baseline has figures", False, "It tested no row."))
    for change in found:
        name = f"no regression in {'.'.join(change.path)}"
        rules.append(RuleResult(name, not change.ground(margin), _told(change, margin), change.new))
    notes = [*_compared(run, baseline, len(new.outcomes.examples))]
    if all(rule.passed for rule in rules):
        notes.append(_reach(found, margin))
    return GateResult(tuple(rules), tuple(notes))


def _compared(run: Run, baseline: Run, shared: int) -> Iterator[str]:
    rows, before = len(run.outcomes.examples), len(baseline.outcomes.examples)
    if rows == before == shared:
        yield f"All {rows:,} rows were compared with the baseline."
    else:
        yield (
            f"{shared:,} shared rows were compared with the baseline, of this run's {rows:,} and "
            f"the baseline's {before:,}. Save a new baseline to cover them all."
        )
    ours, theirs = (replace(r.spec.criterion, positive=()) for r in (run, baseline))
    if ours != theirs:
        yield "The baseline keeps the answers that it gave at its own threshold, which is another."


def _reach(found: list[FigureChange], margin: Margin) -> str:
    named = [(_HEADLINES[change.path], change) for change in found if change.path in _HEADLINES]
    if of_attacks := [change for change in found if change.path[0] == "attacks"]:
        finest = min(of_attacks, key=lambda change: change.smallest_found(margin))
        named.append((f"the figures of a single attack ({finest.path[1]})", finest))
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
    }
    finding = findings.get(change.ground(margin) or "", f"which may be chance {chance}. {reach}")
    return f"{course}: {worse}, {finding}"
