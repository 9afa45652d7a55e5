"""The record of one evaluation: its figures, and a row for each example, attack and draw."""

from __future__ import annotations

import json
import platform
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import msgspec
import numpy as np

from robuststance import __version__
from robuststance.core import Dataset, InputError, RobustStanceError, Row, labels_in
from robuststance.criterion import ThresholdOption
from robuststance.files import StrPath
from robuststance.results import storage, thresholds
from robuststance.results.schema import (
    RUN_FORMAT,
    AuditFigures,
    GateResult,
    RunRecord,
    RunSummary,
    ThresholdCurve,
)
from robuststance.results.spool import Spool
from robuststance.results.stats.audited import audited_again
from robuststance.results.stats.cautions import METRIC_NAMES, cautions
from robuststance.results.stats.findings import data_counts, findings, positive_label
from robuststance.results.stats.metrics import Scorer
from robuststance.results.stats.outcomes import Outcomes
from robuststance.results.stats.recording import OutcomeRecorder
from robuststance.results.typed import Headlines
from robuststance.results.verification import load
from robuststance.spec import RunSpec

if TYPE_CHECKING:
    import pandas as pd

INTERRUPTED = "The run was interrupted: its figures are partial, and it cannot pass a gate."
_ROWS_A_WRITE = 256


class Run(Headlines):
    """Made by `evaluate` or `load_run`."""

    def __init__(
        self, record: RunRecord, rows: Spool, outcomes: Outcomes, folder: Path | None = None
    ) -> None:
        self.record, self._rows = record, rows
        self.outcomes = outcomes
        """The compact arrays from which every figure is computed."""
        self.folder = folder
        """Where it was loaded from or last saved."""
        self.gate: GateResult | None = None
        """The verdict of the limits or the baseline that `evaluate` was given."""
        self._index: Any = None

    @property
    def spec(self) -> RunSpec:
        """All that decided the result, but for the data and the model's weights."""
        return self.record["settings"]

    def summary(self) -> RunSummary:
        """The dict in run.json."""
        return cast(RunSummary, json.loads(storage.to_json(self.record, indent=None)))

    def iter_rows(self) -> Iterator[Row]:
        """The lines of rows.jsonl, one at a time."""
        attacks = self.spec.attacks
        for line in self._rows.lines():
            row = _row(line)
            row["family"] = attacks[row["attack"]].family
            yield row

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The lines of rows.jsonl, all in memory, with the index of a DataFrame that was tested."""
        import pandas as pd

        rows = pd.DataFrame(list(self.iter_rows()))
        if self._index is None:
            return rows
        for level, name in enumerate(self._index.names):
            if name is None or name in rows:
                name = "index" if self._index.nlevels == 1 else f"index_{level}"
            rows[name] = self._index.get_level_values(level).take(rows["id"])
        return rows

    def save(self, folder: StrPath) -> None:
        """Writes run.json and rows.jsonl, and leaves the folder's other files alone."""
        storage.save(folder, self.record, self._rows)
        self.folder = Path(folder)

    def rescored(
        self, threshold: ThresholdOption = None, positive: str | Sequence[str] = ()
    ) -> Run:
        """The run as its stored scores decide it at another `--threshold` or `--positive`."""
        if threshold is None and not positive:
            return self
        scored = sorted({key for row in self.iter_rows() for key in row.get("clean_scores") or ()})
        criterion = thresholds.criterion_at(self.outcomes, scored, threshold, labels_in(positive))
        if criterion == self.spec.criterion:
            return self
        # What a search found, and where it gave up, holds only for the answers that it was given.
        searches = [name for name, attack in self.spec.attacks.items() if attack.search]
        spec = self.spec.with_only(self.spec.attacks.keys() - searches)
        if not spec.attacks:
            raise InputError("A search cannot be scored anew. Repeat the run with these options.")
        rows: Iterator[Row] = (row for row in self.iter_rows() if row["attack"] in spec.attacks)
        if threshold is not None:
            labels = sorted({*scored, *self.outcomes.classes})
            rows = (thresholds.decided(row, criterion, labels) for row in rows)
        why = "is left out, as it searched under another --threshold or --positive."
        warnings = [f"{name} {why}" for name in searches]
        return self.derived(rows, replace(spec, criterion=criterion), warnings)

    def threshold_curves(self) -> list[ThresholdCurve]:
        """How recall and false alarms move with each label's threshold; empty without scores."""
        positive = self.record["data"]["positive_label"]
        return thresholds.curves(self.outcomes, self.iter_rows(), positive)

    def with_only(self, attacks: Collection[str]) -> Run:
        """The run as it would be with only these attacks."""
        rows = (row for row in self.iter_rows() if row["attack"] in attacks)
        return self.derived(rows, self.spec.with_only(attacks))

    def derived(
        self,
        rows: Iterable[Row],
        spec: RunSpec | None = None,
        warnings: Sequence[str] = (),
        *,
        data: str | None = None,
    ) -> Run:
        """A run of some or changed rows of this one. `data` is their fingerprint, if it differs."""
        collector, known = _Collector(spec or self.spec), self.record
        collector.add(rows)
        own = set(cautions(known))
        kept = [warning for warning in known["warnings"] if warning not in own]
        fingerprints = {**known["fingerprints"], "data": data or known["fingerprints"]["data"]}
        run = collector.run({**known, "warnings": [*kept, *warnings], "fingerprints": fingerprints})
        run.folder = self.folder
        if audit := known["audit"]:
            run.record["audit"] = audited_again(run.outcomes, run.scorer, audit)
        return run

    def record_audit(self, figures: AuditFigures) -> None:
        """Adds an audit's figures to the run, and to its run.json if it has been saved."""
        self.record["audit"] = figures
        self.record["settings"] = self.spec.vouched_for_by("audit")
        if self.folder:
            storage.update_summary(self.folder, self.record)

    @property
    def scorer(self) -> Scorer:
        return Scorer.of(self.outcomes, self.record["data"]["positive_label"])

    def __repr__(self) -> str:
        data, clean = self.record["data"], self.record["clean"]
        figures = f"flip rate {_shown(self.flip_rate.value, '.1%')}"
        if clean["score"] is not None:
            figures += (
                f", clean {METRIC_NAMES[self.record['metric']]} {_shown(clean['score'])} (majority "
                f"{_shown(clean['majority_score'])}), resilience {_shown(self.resilience.value)}"
            )
        return f"<Run of {self.spec.model} on {data['rows']:,} rows of {data['name']}: {figures}>"

    def _repr_html_(self) -> str:
        from robuststance.reports.html import notebook_html

        return notebook_html(self)


def load_run(folder: StrPath) -> Run:
    """Raises `InputError` for a run that is incomplete, edited or of a newer format."""
    path = storage.folder_of(folder)
    return Run(*load(path, renew=False), folder=path)


def as_run(run: Run | StrPath) -> Run:
    """For a verdict or a report, so a saved run's intervals are worked out from its rows anew."""
    if isinstance(run, Run):
        return run
    path = storage.folder_of(run)
    return Run(*load(path, renew=True), folder=path)


class _Collector:
    def __init__(self, spec: RunSpec) -> None:
        if not spec.attacks:
            raise InputError("No attack is left to run. Name one with -a or --suite.")
        self.spec, self.recorder = spec, OutcomeRecorder(spec)
        self._rows = Spool()

    def add(self, rows: Iterable[Row]) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, _ROWS_A_WRITE)):
            for row in batch:
                self.recorder.add(row)
            self._rows.write(b"\n".join(map(_line, batch)) + b"\n")

    def run(self, known: Mapping[str, Any]) -> Run:
        """`known` holds the parts of the summary that the rows do not give."""
        outcomes = self.recorder.outcomes(final=True)
        positive = positive_label(outcomes, self.spec.labels)
        found = findings(outcomes, Scorer.of(outcomes, positive))
        interrupted = known.get("interrupted", False)
        summary = {
            "format": RUN_FORMAT,
            "data": {**known["data"], **data_counts(outcomes), "positive_label": positive},
            **found,
            **({"interrupted": True} if interrupted else {}),
            "audit": None,
            "warnings": [*known["warnings"], *cautions(found)],
            "settings": self.spec,
            "versions": known["versions"],
            "fingerprints": {
                **known["fingerprints"],
                "variants": self.recorder.variant_fingerprints(),
                "rows": self._rows.sha256,
            },
        }
        summary["breakdowns"] = summary.pop("breakdowns")  # The longest part goes last.
        return Run(cast(RunRecord, summary), self._rows, outcomes)


class RunBuilder(_Collector):
    """Collects rows, example by example in the data's order, without holding them in memory."""

    def __init__(self, dataset: Dataset, spec: RunSpec, *, model_fingerprint: str | None) -> None:
        super().__init__(spec)
        self.dataset, self._model_fingerprint = dataset, model_fingerprint

    def finish(self, warnings: Sequence[str] = (), *, interrupted: bool = False) -> Run:
        dataset = self.dataset
        data = {
            "name": dataset.name,
            "columns": dict(dataset.columns),
            "skipped": len(dataset.skipped),
            "skipped_rows": [row._asdict() for row in dataset.skipped],
        }
        if missed := len(dataset.other_labels):
            warnings = [f"The rows tested lack {missed:,} of the file's labels.", *warnings]
        run = self.run(
            {
                "data": data,
                "interrupted": interrupted,
                "warnings": [INTERRUPTED, *warnings] if interrupted else warnings,
                "versions": _versions(),
                "fingerprints": {"model": self._model_fingerprint, "data": dataset.fingerprint},
            }
        )
        ids = np.fromiter((example.id for example in dataset.examples), int)
        if not np.array_equal(ids, run.outcomes.examples["id"]):
            raise RobustStanceError("The run's rows do not cover each example once and in order.")
        run._index = dataset.index
        return run


def _line(row: Row) -> bytes:
    """JSON in ASCII. msgspec is several times as fast, but cannot escape other characters."""
    with suppress(TypeError, UnicodeError):
        if (line := msgspec.json.encode(row)).isascii():
            return msgspec.json.format(line, indent=0)
    return json.dumps(row, default=dict).encode()


def _row(line: bytes) -> Row:
    try:
        return cast(Row, msgspec.json.decode(line))
    except msgspec.DecodeError:  # It refuses a lone surrogate, which a text may hold.
        return cast(Row, json.loads(line))


def _shown(value: float | None, form: str = ".1f") -> str:
    return "undefined" if value is None else format(value, form)


def _versions() -> dict[str, str]:
    """Of what is installed, not of what is loaded, so that a cached rerun records the same."""
    versions = {"robuststance": __version__, "python": platform.python_version()}
    for package in ("numpy", "torch", "transformers", "nltk", "textstat", "pyphen"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
