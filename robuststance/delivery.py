"""What becomes of a run once it is made: its verdict, its folder and its reports."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robuststance.engine.recording import Interrupted
from robuststance.gate.checking import Gate, GateFailed
from robuststance.plan.options import GateOptions, OutputOptions, take
from robuststance.reports.files import write_reports
from robuststance.reports.outputs import REPORTS, check_outputs
from robuststance.results.run import Run
from robuststance.results.storage import SUMMARY_FILE

log = logging.getLogger("robuststance")


@dataclass(frozen=True)
class Delivery:
    gate: Gate | None
    outputs: OutputOptions

    @classmethod
    def of(cls, keywords: Mapping[str, Any], **arguments: object) -> Delivery:
        """Refuses before the work what it would refuse after it. `arguments` are the inputs."""
        given = {f"--{name.replace('_', '-')}": value for name, value in keywords.items()}
        check_outputs(given | {name.upper(): value for name, value in arguments.items()}, REPORTS)
        rules = take(GateOptions, keywords)
        gate = None if rules == GateOptions() else Gate.read(**vars(rules))
        return cls(gate, take(OutputOptions, keywords))

    @contextmanager
    def keeping_a_partial_run(self) -> Iterator[None]:
        """A part of a run never replaces a whole one, or the reports of one."""
        try:
            yield
        except Interrupted as stopped:
            if self.outputs.out is not None and not Path(self.outputs.out, SUMMARY_FILE).exists():
                self._save(stopped.run)
            raise

    def deliver(self, run: Run) -> Run:
        """Raises `GateFailed`, once all is written, if there are limits and the gate fails."""
        try:
            run.gate = self.gate.verdict(run) if self.gate else None
        finally:
            self._save(run)
        write_reports(run, run.gate, self.outputs)
        if self.gate and self.gate.has_limits and run.gate and not run.gate.passed:
            raise GateFailed(run, run.gate)
        return run

    def _save(self, run: Run) -> None:
        if (out := self.outputs.out) is None:
            return
        if self.gate and not (run.gate and run.gate.passed) and Path(out, SUMMARY_FILE).exists():
            log.warning(
                "The run is not saved: %s holds a run, which only a passing one replaces. To keep "
                "this one, name another --out.",
                out,
            )
            return
        run.save(out)
        log.info("Saved the run in %s.", out)
