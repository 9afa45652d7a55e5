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

import msgspec
import numpy as np

from robuststance import __version__, notebook
from robuststance.core import Dataset, InputError, RobustStanceError, Row
from robuststance.criterion import ThresholdOption
from robuststance.files import StrPath
from robuststance.results import storage, thresholds
from robuststance.results.schema import (
    RUN_FORMAT,
    AuditFigures,
    RunSummary,
    ThresholdCurve,
)
from robuststance.results.spool import Spool
from robuststance.results.stats.audited import audited_again
from robuststance.results.stats.cautions import METRIC_NAMES, cautions
from robuststance.results.stats.findings import data_counts, findings, positive_label
from robuststance.results.stats.metrics import Scorer
from robuststance.results.stats.outcomes import Outcomes
from robuststance.results.stats.recording import OutcomeRecorder, as_answer, expected_of
from robuststance.results.storage import check_destination
from robuststance.results.verification import load

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Run", "RunBuilder", "as_run", "check_destination", "load_run"]

INTERRUPTED = "The run was interrupted: its figures are partial, and it cannot pass a gate."
_ROWS_A_WRITE = 256


class Run:
    """Made by `evaluate` or `load_run`."""

    def __init__(
        self, summary: RunSummary, rows: Spool, outcomes: Outcomes, folder: Path | None = None
    ) -> None:
        self._summary, self._rows, self._outcomes = summary, rows, outcomes
        self.folder = folder
        """Where it was loaded from or last saved."""
        self._index: Any = None

    @property
    def outcomes(self) -> Outcomes:
        """The compact arrays from which every figure is computed."""
        return self._outcomes

    def summary(self) -> RunSummary:
        """The dict in run.json."""
        return cast(RunSummary, json.loads(json.dumps(self._summary)))

    def iter_rows(self) -> Iterator[Row]:
        """The lines of rows.jsonl, one at a time."""
        return (json.loads(line) for line in self._rows.lines())

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The lines of rows.jsonl, all in memory, with the index of a DataFrame that was tested."""
        import pandas as pd

        rows = pd.DataFrame(list(self.iter_rows()))
        for level, name in enumerate(() if self._index is None else self._index.names):
            if name is None or name in rows:
                name = "index" if self._index.nlevels == 1 else f"index_{level}"
            rows[name] = self._index.get_level_values(level).take(rows["id"])
        return rows

    def broke(self, row: Row) -> bool:
        """Whether this row's variant is valid, and turned a right answer wrong."""
        if row["status"] != "valid":
            return False
        criterion = self.outcomes.criterion
        clean, answer = as_answer(row["clean_prediction"]), as_answer(row["prediction"])
        if not criterion.labelled:
            return not criterion.is_right(clean, answer)
        was_right = criterion.is_right(as_answer(row["label"]), clean)
        return bool(was_right and not criterion.is_right(expected_of(row), answer))

    def save(self, folder: StrPath) -> None:
        """Writes run.json and rows.jsonl, and leaves the folder's other files alone."""
        storage.save(folder, self._summary, self._rows)
        self.folder = Path(folder)

    def rescored(
        self, threshold: ThresholdOption = None, positive: str | Sequence[str] = ()
    ) -> Run:
        """The run as its stored scores decide it at another `--threshold` or `--positive`."""
        return thresholds.rescored(self, threshold, positive)

    def threshold_curves(self) -> list[ThresholdCurve]:
        """How recall and false alarms move with each label's threshold; empty without scores."""
        return thresholds.curves(self)

    def derived(
        self,
        rows: Iterable[Row],
        settings: Mapping[str, Any] | None = None,
        warnings: Sequence[str] = (),
        *,
        data: str | None = None,
    ) -> Run:
        """A run of some or changed rows of this one. `data` is their fingerprint, if it differs."""
        summary = self.summary()
        collector = _Collector({**summary["settings"], **(settings or {})})
        collector.add(rows)
        own = set(cautions(summary))
        kept = [warning for warning in summary["warnings"] if warning not in own]
        summary["warnings"] = [*kept, *warnings]
        summary["fingerprints"]["data"] = data or summary["fingerprints"]["data"]
        run = collector.run(summary)
        run.folder = self.folder
        if audit := summary["audit"]:
            run._summary["audit"] = audited_again(run.outcomes, run.scorer, audit)
        return run

    def record_audit(self, figures: AuditFigures) -> None:
        """Adds an audit's figures to the run, and to its run.json if it has been saved."""
        self._summary["audit"] = figures
        sources = self._summary["settings"]["correctness"]
        if "audit" not in sources:
            sources.append("audit")
        if self.folder:
            storage.update_summary(self.folder, self._summary)

    @property
    def scorer(self) -> Scorer:
        return Scorer.of(self.outcomes, self._summary["data"]["positive_label"])

    def __repr__(self) -> str:
        summary = self._summary
        clean, resilience = summary["clean"], summary["resilience"]
        headline = "partial" if summary["settings"]["partial"] else "relative"
        figures = f"no labels, flip rate {_shown(resilience['flip_rate'], '.1%')}"
        if summary["data"]["labelled"]:
            value = resilience["partial" if headline == "partial" else "relative"]
            figures = (
                f"clean {METRIC_NAMES[summary['metric']]} {_shown(clean['score'])} (majority "
                f"{_shown(clean['majority_score'])}), {headline} resilience {_shown(value)}"
            )
        return (
            f"<Run of {summary['settings']['model']} on {summary['data']['rows']:,} rows of "
            f"{summary['data']['name']}: {figures}>"
        )

    def _repr_html_(self) -> str:
        return notebook.views["run"](self)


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
    def __init__(self, settings: Mapping[str, Any]) -> None:
        if not settings["attacks"]:
            raise InputError("No attack is left to run. Name one with -a or --suite.")
        self.settings = json.loads(storage.to_json(settings))
        self.recorder = OutcomeRecorder(self.settings)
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
        positive = positive_label(outcomes, self.settings["labels"])
        found = findings(outcomes, Scorer.of(outcomes, positive))
        interrupted = known.get("interrupted", False)
        # The first format's readers take every run for a whole one, with a grid of single labels.
        as_first = "counts" in found["clean"].get("confusion", ()) and not interrupted
        summary = {
            "format": 1 if as_first and outcomes.aimed.all() else RUN_FORMAT,
            "data": {**known["data"], **data_counts(outcomes), "positive_label": positive},
            **found,
            **({"interrupted": True} if interrupted else {}),
            "audit": None,
            "warnings": [*known["warnings"], *cautions(found)],
            "settings": self.settings,
            "versions": known["versions"],
            "fingerprints": {
                **known["fingerprints"],
                "variants": self.recorder.variant_fingerprints(),
                "rows": self._rows.sha256,
            },
        }
        summary["breakdowns"] = summary.pop("breakdowns")  # The longest part goes last.
        return Run(cast(RunSummary, summary), self._rows, outcomes)


class RunBuilder(_Collector):
    """Collects rows, example by example in the data's order, without holding them in memory."""

    def __init__(
        self, dataset: Dataset, settings: Mapping[str, Any], *, model_fingerprint: str | None
    ) -> None:
        super().__init__(settings)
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
                "warnings": [*[INTERRUPTED] * interrupted, *warnings],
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


def _shown(value: float | None, form: str = ".1f") -> str:
    return "undefined" if value is None else format(value, form)


def _versions() -> dict[str, str]:
    """Of what is installed, not of what is loaded, so that a cached rerun records the same."""
    versions = {"robuststance": __version__, "python": platform.python_version()}
    for package in ("numpy", "torch", "transformers", "pyphen"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
