"""The verdict on a run: limits on its figures, and no regression from a baseline."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from robuststance.core import Dataset, InputError
from robuststance.criterion import ThresholdOption
from robuststance.files import StrPath
from robuststance.gate.baseline import against_baseline, refuse_baseline
from robuststance.gate.basics import basic_rules, changed_rows
from robuststance.gate.file import GateFile, Limit, read_gate
from robuststance.gate.limits import LimitChecker
from robuststance.results import pairing
from robuststance.results.run import Run, as_run
from robuststance.results.schema import GateResult, RunRecord
from robuststance.results.stats.cautions import CONSISTENCY
from robuststance.validation import unknown

_log = logging.getLogger("robuststance")


class GateFailed(AssertionError):
    """A run did not meet its limits. The message lists the rules that failed."""

    def __init__(self, run: Run, result: GateResult) -> None:
        failures = "".join(f"\n  {rule.name}: {rule.message}" for rule in result.failures)
        count = f"{len(result.failures)} of {len(result.rules)}"
        super().__init__(f"{count} robustness rules failed for {run!r}{failures}")
        self.run, self.result = run, result

    def __reduce__(self) -> tuple[type[AssertionError], tuple[object, ...]]:
        """A run's rows lie in a temporary file, so only the message reaches another process."""
        return AssertionError, self.args


@dataclass(frozen=True)
class Gate:
    """The rules, read once: a gate file may be a pipe."""

    max_flip_rate: float | None
    min_resilience: float | None
    file: GateFile
    source: StrPath | None
    baseline: Run | None

    @classmethod
    def read(
        cls,
        *,
        max_flip_rate: float | str | None = None,
        min_resilience: float | None = None,
        gate: StrPath | None = None,
        baseline: Run | StrPath | None = None,
    ) -> Gate:
        if min_resilience is not None and not 0 <= min_resilience <= 100:
            raise InputError(
                f"--min-resilience is in points from 0 to 100, not {min_resilience:g}."
            )
        if min_resilience is not None and 0 < min_resilience <= 1:
            _log.warning(f"Resilience is in points: {min_resilience:g} means {min_resilience:g} %.")
        share = None if max_flip_rate is None else _share(max_flip_rate)
        file = GateFile() if gate is None else read_gate(gate)
        if (share, min_resilience, baseline) == (None, None, None) and not (
            file.limits or file.attacks
        ):
            raise InputError(
                f"{gate or 'The gate'} has no rule. Give --max-flip-rate, --min-resilience, "
                "--baseline or a --gate file with limits; `robuststance gate --init RUN` writes "
                "one."
            )
        earlier = None if baseline is None else as_run(baseline)
        if earlier and earlier.record.get("interrupted"):
            raise InputError("The baseline is a run that was interrupted. Save a whole one.")
        return cls(share, min_resilience, file, gate, earlier)

    @property
    def has_limits(self) -> bool:
        """Whether it has more than a baseline."""
        return (self.max_flip_rate, self.min_resilience, self.source) != (None, None, None)

    def check_data(self, dataset: Dataset) -> None:
        """Refuses, before a run, a baseline that shares too few rows with its data."""
        if self.baseline:
            refuse_baseline(pairing.other_data(self.baseline, dataset))

    def check_attacks(self, names: Collection[str]) -> None:
        """Raises, before a run of these attacks, what `verdict` would raise after it."""
        for name in self.file.attacks:
            if name not in names:
                raise InputError(f"{self.source}: {unknown('attack in this run:', name, names)}")
        if self.baseline:
            refuse_baseline(pairing.other_attacks(self.baseline.record, names))

    def may_replace(self, folder: StrPath, result: GateResult | None) -> bool:
        """Only a run that has passed takes the place of its baseline."""
        kept = self.baseline.folder if self.baseline else None
        is_baseline = kept and kept.exists() and Path(folder).exists() and kept.samefile(folder)
        return not is_baseline or (result is not None and result.passed)

    def for_rescored(self, run: Run, rescored: Run) -> Gate:
        """The baseline loses the searches that scoring anew took from the run."""
        gone = run.outcomes.attacks.keys() - rescored.outcomes.attacks.keys()
        if named := gone.intersection(self.file.attacks):
            raise InputError(
                f"{self.source} sets limits on {min(named)}, and a search cannot be scored anew. "
                "Repeat the run with these options."
            )
        if not gone or not (old := self.baseline):
            return self
        return replace(self, baseline=old.with_only(old.spec.attacks.keys() - gone))

    def verdict(self, run: Run) -> GateResult:
        summary = run.record
        self.check_attacks(summary["attacks"])
        headline = "partial" if run.spec.partial else "relative"
        limits = list(self.file.limits)
        if self.min_resilience is not None:
            limits.insert(0, Limit(("resilience", headline), "min", self.min_resilience))
        if self.max_flip_rate is not None:
            limits.insert(0, Limit(("resilience", "flip_rate"), "max", self.max_flip_rate))
        rules = [*basic_rules(run, limits), *(changed_rows(summary, n) for n in self.file.attacks)]
        checker = LimitChecker(run)
        try:
            rules += (result for limit in limits for result in checker.check(limit))
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        notes = (*([] if run.outcomes.labelled else [CONSISTENCY]), *_doubts(summary, limits))
        if self.baseline is None:
            return GateResult(tuple(rules), notes)
        found = against_baseline(run, self.baseline, self.file.margin)
        return GateResult((*rules, *found.rules), (*notes, *found.notes))


def check_gate(
    run: Run | StrPath,
    *,
    max_flip_rate: float | str | None = None,
    min_resilience: float | None = None,
    gate: StrPath | None = None,
    baseline: Run | StrPath | None = None,
    threshold: ThresholdOption = None,
) -> GateResult:
    """Raises `InputError` for no rule, an unknown name, or a baseline of another test."""
    rules = Gate.read(
        max_flip_rate=max_flip_rate, min_resilience=min_resilience, gate=gate, baseline=baseline
    )
    run = as_run(run)
    rescored = run.rescored(threshold)
    return rules.for_rescored(run, rescored).verdict(rescored)


def assert_robust(
    run: Run | StrPath,
    *,
    max_flip_rate: float | str | None = None,
    min_resilience: float | None = None,
    gate: StrPath | None = None,
    baseline: Run | StrPath | None = None,
    threshold: ThresholdOption = None,
) -> None:
    """The gate as a test: raises `GateFailed`, an `AssertionError` that lists the failed rules."""
    __tracebackhide__ = True
    run = as_run(run)
    result = check_gate(
        run,
        max_flip_rate=max_flip_rate,
        min_resilience=min_resilience,
        gate=gate,
        baseline=baseline,
        threshold=threshold,
    )
    if not result.passed:
        raise GateFailed(run, result)


def _doubts(summary: RunRecord, limits: list[Limit]) -> Iterator[str]:
    """A limit is held against the measured figure; say where the rows cannot vouch for it."""
    rate = summary["resilience"]["flip_rate"]
    _, high = summary["intervals"]["resilience"]["flip_rate"] or (0, 0)
    for limit in limits:
        is_ceiling = limit == Limit(("resilience", "flip_rate"), "max", limit.value)
        if is_ceiling and rate is not None and rate <= limit.value < high:
            yield (
                f"The flip rate of {rate:.1%} is within the limit, but its interval reaches "
                f"{high:.1%}. More rows would settle it."
            )
            return


def _share(given: float | str) -> float:
    text = str(given).strip()
    try:
        share = round(float(text.removesuffix("%")) / (100 if text.endswith("%") else 1), 12)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError(
            f"--max-flip-rate is a share from 0 to 1, as in 0.05, or a percentage, as in 5%; "
            f"not '{text}'."
        )
    if share == 1 and not text.endswith("%"):
        _log.warning("--max-flip-rate 1 lets every answer flip. For one in a hundred, write 1%.")
    return share
