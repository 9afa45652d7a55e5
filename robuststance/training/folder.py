"""The output folder. It holds a checkpoint while a run is under way, and a model afterwards."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from robuststance.core import InputError
from robuststance.files import StrPath, parse_json, write_text

FORMAT = 1
_CLAIM, _REPORT = "checkpoint/job.json", "training.json"


class OutputFolder:
    """`job` is JSON that says what is trained on what. Only the same job may reuse a folder.

    A setting that an earlier version did not record counts as its value in `defaults`.
    """

    def __init__(self, path: StrPath, job: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
        self.path, self._defaults = Path(path), defaults
        self.checkpoint = self.path / "checkpoint" / "state.pt"
        self._claim, self._report = self.path / _CLAIM, self.path / _REPORT
        self._head = {"format": FORMAT, "job": json.loads(json.dumps(job))}

    def finished_report(self) -> dict[str, Any] | None:
        """Refuses a folder that holds anything but this job, finished or not."""
        if self._report.exists():
            return self._same_job(self._report)
        if self._claim.exists():
            self._same_job(self._claim)
        elif self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{self.path} holds something else. Give a new or empty --out.")
        return None

    def claim(self) -> None:
        write_text(self._claim, _as_json(self._head))

    def finish(self, model: Mapping[str, Any], report: Mapping[str, Any]) -> None:
        """Call when the weights are saved: the report is written last, and marks the end."""
        write_text(self.path / "robuststance.json", _as_json({"format": FORMAT, **model}))
        write_text(self._report, _as_json(self.stamped(report)))
        shutil.rmtree(self.checkpoint.parent)

    def stamped(self, report: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._head, **report}

    def _same_job(self, path: Path) -> dict[str, Any]:
        try:
            found: dict[str, Any] = parse_json(path.read_text(encoding="utf-8"))
            version, job = int(found["format"]), dict(found.get("job", {}))
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path} holds something else. Give a new or empty --out."
            ) from None
        if version > FORMAT:
            raise InputError(f"{path} was written by a newer robuststance. Upgrade to use it.")
        wanted = self._head["job"]
        job = {key: self._defaults.get(key) for key in wanted} | job
        if changed := [key for key in job if job[key] != wanted.get(key)]:
            raise InputError(
                f"{self.path} holds a training run that differs in: {', '.join(changed)}. "
                "Repeat its command to continue it, or give a new --out."
            )
        return found


def recorded_job(path: StrPath) -> Mapping[str, Any]:
    """Of the run that a folder holds, finished or not; empty where it holds none."""
    for name in _REPORT, _CLAIM:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return dict(parse_json(Path(path, name).read_text(encoding="utf-8"))["job"])
    return {}


def _as_json(value: Mapping[str, Any]) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
