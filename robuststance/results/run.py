"""The record of one evaluation: its figures, and a row for each example, attack and draw."""

from __future__ import annotations

import json
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from robuststance import __version__
from robuststance.core import Dataset, InputError, RobustStanceError, Row
from robuststance.files import StrPath
from robuststance.results import storage
from robuststance.results.cautions import METRIC_NAMES, cautions
from robuststance.results.figures import breakdowns, run_figures
from robuststance.results.intervals import Bootstrap
from robuststance.results.metrics import Scorer
from robuststance.results.outcomes import OutcomeRecorder, Outcomes
from robuststance.results.schema import RUN_FORMAT, AuditFigures, DataSummary, RunSummary, Settings
from robuststance.results.spool import Spool
from robuststance.results.storage import check_destination

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Run", "RunBuilder", "as_run", "check_destination", "load_run"]

_POSITIVE = frozenset("same true yes 1 favor favour pro support agree positive".split())
_ROWS_A_WRITE = 256


class Run:
    """Made by `evaluate` or `load_run`."""

    def __init__(
        self,
        summary: RunSummary,
        rows: Spool,
        outcomes: Outcomes | None = None,
        folder: Path | None = None,
    ) -> None:
        self._summary, self._rows, self._outcomes = summary, rows, outcomes
        self.folder = folder
        """Where it was loaded from or last saved."""

    def summary(self) -> RunSummary:
        """The dict in run.json."""
        return cast(RunSummary, json.loads(json.dumps(self._summary)))

    def iter_rows(self) -> Iterator[Row]:
        """The lines of rows.jsonl, one at a time."""
        return (json.loads(line) for line in self._rows.lines())

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The lines of rows.jsonl, all in memory."""
        import pandas as pd

        return pd.DataFrame(list(self.iter_rows()))

    def save(self, folder: StrPath) -> None:
        """Writes run.json and rows.jsonl, and leaves the folder's other files alone."""
        storage.save(folder, self._summary, self._rows)
        self.folder = Path(folder)

    def record_audit(self, figures: AuditFigures) -> None:
        """Adds an audit's figures to the run, and to its run.json if it has been saved."""
        self._summary["audit"] = figures
        sources = self._summary["settings"]["correctness"]
        if "audit" not in sources:
            sources.append("audit")
        if self.folder:
            storage.update_summary(self.folder, self._summary)

    @property
    def outcomes(self) -> Outcomes:
        if self._outcomes is None:
            settings = self._summary["settings"]
            recorder = OutcomeRecorder(settings["attacks"], settings["by"])
            for row in self.iter_rows():
                recorder.add(row)
            self._outcomes = recorder.outcomes()
        return self._outcomes

    @property
    def scorer(self) -> Scorer:
        return _scorer(self.outcomes, self._summary["data"])

    def __repr__(self) -> str:
        summary = self._summary
        headline = "partial" if summary["settings"]["partial"] else "relative"
        resilience = summary["resilience"]["partial" if headline == "partial" else "relative"]
        return (
            f"<Run of {summary['settings']['model']} on {summary['data']['rows']:,} rows of "
            f"{summary['data']['name']}: clean {METRIC_NAMES[summary['metric']]} "
            f"{summary['clean']['score']:.1f} (majority {summary['clean']['majority_score']:.1f}), "
            f"{headline} resilience {'undefined' if resilience is None else f'{resilience:.1f}'}>"
        )

    def _repr_html_(self) -> str:
        from robuststance.reports.html import notebook_html

        return notebook_html(self)


def load_run(folder: StrPath) -> Run:
    """Raises `InputError` for a run that is incomplete, edited or of a newer format."""
    path = storage.folder_of(folder)
    return Run(*storage.load(path), folder=path)


def as_run(run: Run | StrPath) -> Run:
    return run if isinstance(run, Run) else load_run(run)


class RunBuilder:
    """Collects rows, example by example in the data's order, without holding them in memory."""

    def __init__(
        self, dataset: Dataset, settings: Mapping[str, Any], *, model_fingerprint: str | None
    ) -> None:
        if not settings["attacks"]:
            raise InputError("No attack is left to run. Name one with -a or --suite.")
        self._dataset, self._settings = dataset, settings
        self._model_fingerprint = model_fingerprint
        self._recorder = OutcomeRecorder(settings["attacks"], settings["by"])
        self._rows = Spool()

    def add(self, rows: Iterable[Row]) -> None:
        encode = json.JSONEncoder(default=dict, check_circular=False).encode
        remaining = iter(rows)
        while batch := list(islice(remaining, _ROWS_A_WRITE)):
            for row in batch:
                self._recorder.add(row)
            self._rows.write("".join([f"{encode(row)}\n" for row in batch]).encode())

    def finish(self, warnings: Sequence[str] = ()) -> Run:
        outcomes = self._recorder.outcomes()
        ids = np.fromiter((example.id for example in self._dataset.examples), int)
        if not np.array_equal(ids, outcomes.examples["id"]):
            raise RobustStanceError("The run's rows do not cover each example once and in order.")
        settings = cast(Settings, json.loads(storage.to_json(self._settings)))
        data = _data_summary(self._dataset, settings["labels"])
        scorer = _scorer(outcomes, data)
        figures = run_figures(outcomes, scorer)
        intervals = Bootstrap(outcomes, scorer).summary()
        summary: RunSummary = {
            "format": RUN_FORMAT,
            "data": data,
            **figures,
            "intervals": intervals,
            "audit": None,
            "warnings": [*warnings, *cautions(figures, intervals)],
            "settings": settings,
            "versions": _versions(),
            "fingerprints": {
                "model": self._model_fingerprint,
                "data": self._dataset.fingerprint,
                "variants": self._recorder.variant_fingerprints(),
                "rows": self._rows.sha256,
            },
            "breakdowns": breakdowns(outcomes, scorer),
        }
        return Run(summary, self._rows, outcomes)


def _scorer(outcomes: Outcomes, data: DataSummary) -> Scorer:
    positive = data["positive_label"]
    return Scorer(outcomes.attacks, None if positive is None else outcomes.code(positive))


def _data_summary(dataset: Dataset, model_labels: Mapping[str, str]) -> DataSummary:
    def positivity(label: str) -> tuple[bool, bool, str]:
        return label.lower() in _POSITIVE, model_labels.get(label, "").lower() in _POSITIVE, label

    return {
        "name": dataset.name,
        "rows": len(dataset.examples),
        "labels": dict(dataset.labels),
        "positive_label": max(dataset.labels, key=positivity) if len(dataset.labels) == 2 else None,
        "columns": dict(dataset.columns),
        "skipped": len(dataset.skipped),
        "skipped_rows": [
            {"id": row.id, "line": row.line, "reason": row.reason} for row in dataset.skipped
        ],
    }


def _versions() -> dict[str, str]:
    """Of what is installed, not of what is loaded, so that a cached rerun records the same."""
    versions = {"robuststance": __version__, "python": platform.python_version()}
    for package in ("numpy", "torch", "transformers", "textstat"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
