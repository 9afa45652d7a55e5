"""The verdict on a run: limits on its figures, and no regression from a baseline."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator

from robuststance.core import Dataset, InputError
from robuststance.files import StrPath
from robuststance.results import pairing
from robuststance.results.cautions import METRIC_NAMES, why_untested
from robuststance.results.gate_file import GateFile, Limit, read_gate, unknown
from robuststance.results.limits import LimitChecker
from robuststance.results.regression import Change, Margin, can_be_significant, changes
from robuststance.results.run import Run, as_run
from robuststance.results.schema import GateResult, RuleResult, RunSummary

_log = logging.getLogger("robuststance")


def check_gate(
    run: Run | StrPath,
    *,
    min_resilience: float | None = None,
    gate: StrPath | None = None,
    baseline: Run | StrPath | None = None,
) -> GateResult:
    """Raises `InputError` for no rule, an unknown name, or a baseline of another test."""
    run = as_run(run)
    summary = run.summary()
    rules = _read_rules(min_resilience, gate, baseline, summary["attacks"])
    if min_resilience is not None:
        if 0 < min_resilience <= 1:
            _log.warning(f"Resilience is in points: {min_resilience:g} means {min_resilience:g} %.")
        headline = "partial" if summary["settings"]["partial"] else "relative"
        rules.limits.insert(0, Limit(("resilience", headline), "min", min_resilience))

    results = [_beats_majority(summary), _tested_something(summary)]
    results += (_changed_rows(summary, name) for name in rules.attacks)
    checker = LimitChecker(run)
    try:
        results += (result for limit in rules.limits for result in checker.check(limit))
    except InputError as error:
        raise InputError(f"{gate}: {error}") from None
    if baseline is not None:
        results += _regressions(run, as_run(baseline), rules.margin)
    return GateResult(tuple(results))


def validate_gate(
    *,
    min_resilience: float | None = None,
    gate: StrPath | None = None,
    baseline: Run | StrPath | None = None,
    dataset: Dataset | None = None,
    attacks: Collection[str] | None = None,
) -> Run | None:
    """Raises early what `check_gate` would raise after the run. Returns the loaded baseline."""
    _read_rules(min_resilience, gate, baseline, attacks)
    if baseline is None:
        return None
    baseline = as_run(baseline)
    summary = baseline.summary()
    if dataset is not None:
        rows = len(dataset.examples)
        _refuse_baseline(pairing.other_data(summary, dataset.name, rows, dataset.fingerprint))
    if attacks is not None:
        _refuse_baseline(pairing.other_attacks(summary, attacks))
    return baseline


def assert_robust(
    run: Run | StrPath,
    *,
    min_resilience: float | None = None,
    gate: StrPath | None = None,
    baseline: Run | StrPath | None = None,
) -> None:
    """The gate as a test: raises an `AssertionError` that lists the failed rules."""
    __tracebackhide__ = True
    run = as_run(run)
    result = check_gate(run, min_resilience=min_resilience, gate=gate, baseline=baseline)
    if not result.passed:
        failures = "".join(f"\n  {rule.name}: {rule.message}" for rule in result.failures)
        count = f"{len(result.failures)} of {len(result.rules)}"
        raise AssertionError(f"{count} robustness rules failed for {run!r}{failures}")


def _read_rules(
    min_resilience: float | None,
    gate: StrPath | None,
    baseline: Run | StrPath | None,
    attacks: Collection[str] | None,
) -> GateFile:
    if min_resilience is not None and not 0 <= min_resilience <= 100:
        raise InputError(f"--min-resilience is in points from 0 to 100, not {min_resilience:g}.")
    rules = GateFile() if gate is None else read_gate(gate)
    if min_resilience is None and baseline is None and not (rules.limits or rules.attacks):
        raise InputError(
            f"{gate or 'The gate'} has no rule. Give --min-resilience, --baseline or a --gate file "
            "with limits; `robuststance gate --init RUN` writes one."
        )
    for name in rules.attacks:
        if attacks is not None and name not in attacks:
            raise InputError(f"{gate}: {unknown('attack in this run:', name, attacks)}")
    return rules


def _beats_majority(summary: RunSummary) -> RuleResult:
    score, majority = summary["clean"]["score"], summary["clean"]["majority_score"]
    message = (
        f"clean {METRIC_NAMES[summary['metric']]} is {score:.2f}, "
        f"{'better' if score > majority else 'no better'} than the {majority:.2f} of always "
        "answering the majority class."
    )
    if summary["metric"] == "accuracy":
        message += " A gate needs test rows of two classes or more."
    return RuleResult("beats the majority class", score > majority, message, score)


def _tested_something(summary: RunSummary) -> RuleResult:
    tested = sum(why_untested(attack) is None for attack in summary["attacks"].values())
    message = f"{tested} of {len(summary['attacks'])} attacks tested the model."
    return RuleResult("some attack changed rows", tested > 0, message, tested)


def _changed_rows(summary: RunSummary, name: str) -> RuleResult:
    attack = summary["attacks"][name]
    reason = why_untested(attack)
    message = f"{name} {reason or f'''covered {attack['coverage'] or 0:.1%} of the rows'''}."
    return RuleResult(f"{name} changed rows", reason is None, message, attack["coverage"])


def _refuse_baseline(reason: str | None) -> None:
    if reason:
        raise InputError(
            f"The baseline was made on {reason}. Run `robuststance attack --baseline` on the "
            "baseline's data, which replays its variants, or save a new baseline."
        )


def _regressions(run: Run, baseline: Run, margin: Margin) -> Iterator[RuleResult]:
    _refuse_baseline(pairing.other_test(baseline.summary(), run.summary()))
    units = run.outcomes.clusters.units()
    if not can_be_significant(units, margin):
        message = f"With {units.count} distinct texts no regression could be significant. Add rows."
        yield RuleResult("enough rows for a baseline", False, message, units.count)
    for change in changes(run.outcomes, baseline.outcomes):
        name = f"no regression in {'.'.join(change.path)}"
        yield RuleResult(name, not change.is_regression(margin), _told(change, margin), change.new)


def _told(change: Change, margin: Margin) -> str:
    digits = 3 if change.path[-1].endswith("rate") else 2
    if change.new is None:
        return f"It was {change.old:.{digits}f} in the baseline, and is now undefined."
    course = f"{change.old:.{digits}f} in the baseline, {change.new:.{digits}f} now"
    if change.harm <= 0:
        return f"{course}: no worse."
    worse = f"{course}: {change.harm:.2f} points worse"
    if change.harm <= margin.tolerance:
        return f"{worse}, within the tolerance of {margin.tolerance:g}."
    finding = "significant" if change.is_regression(margin) else "which may be chance"
    return f"{worse}, {finding} (corrected p = {change.p_value:.3f})."
