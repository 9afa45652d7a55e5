"""The verdict on a run: limits on its figures, and no regression from a baseline."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from robuststance.core import Dataset, InputError
from robuststance.criterion import ThresholdOption
from robuststance.files import StrPath
from robuststance.gate.baseline import against_baseline, refuse_baseline
from robuststance.gate.basics import basic_rules, beyond_window, changed_rows
from robuststance.gate.ceilings import Ceilings, is_pooled_ceiling
from robuststance.gate.file import GateFile, Limit, read_gate
from robuststance.gate.limits import LimitChecker
from robuststance.results import pairing
from robuststance.results.run import Run, as_run
from robuststance.results.schema import GateResult
from robuststance.results.stats.cautions import CONSISTENCY
from robuststance.validation import unknown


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
            raise InputError(
                f"--min-resilience is in points, so {min_resilience:g} would pass nearly any "
                f"model. For {min_resilience:.0%}, write {100 * min_resilience:g}."
            )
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
        self.check_attacks(run.spec.attacks)
        asked = []
        if self.min_resilience is not None:
            headline = "partial" if run.spec.partial else "relative"
            asked.append(Limit(("resilience", headline), "min", self.min_resilience))
        ceilings = Ceilings(self.max_flip_rate, self.file, run.spec.attacks)
        limits = [*ceilings.pooled_limit(), *asked, *self.file.limits]
        rules = [*basic_rules(run, limits)]
        rules += (changed_rows(run.record, name) for name in self.file.attacks)
        notes = None if run.outcomes.labelled else CONSISTENCY, beyond_window(run)
        result = GateResult(tuple(rules), tuple(filter(None, notes)))
        result += ceilings.verdict(run) + self._within_limits(run, asked, ceilings)
        if self.baseline:
            result += against_baseline(run, self.baseline, self.file.margin)
        # An attack's own limit in the file is its ceiling too, and fails only once.
        return replace(result, rules=tuple({rule.name: rule for rule in result.rules}.values()))

    def _within_limits(self, run: Run, asked: list[Limit], ceilings: Ceilings) -> GateResult:
        checker, of_the_rest = LimitChecker(run), LimitChecker(ceilings.without_accepted(run))
        of_flags = [rule for limit in asked for rule in checker.check(limit)]
        try:
            of_file = [
                rule
                for limit in self.file.limits
                for rule in (of_the_rest if is_pooled_ceiling(limit) else checker).check(limit)
            ]
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None
        grounds = [f"The {rule.message}" for rule in of_flags]
        if of_file:
            grounds.append(f"Every limit in {self.source} holds.")
        return GateResult((*of_flags, *of_file), grounds=tuple(grounds))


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
    if given == "1":
        raise InputError("--max-flip-rate 1 can be read in two ways. Write 1% or 100%.")
    return share
