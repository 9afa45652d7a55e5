"""The output folder. It holds a checkpoint while a run is under way, and a model afterwards."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robuststance.core import InputError
from robuststance.files import StrPath, write_text

FORMAT = 1


class OutputFolder:
    """`job` is JSON that says what is trained on what. Only the same job may reuse a folder."""

    def __init__(self, path: StrPath, job: Mapping[str, Any]) -> None:
        self.path = Path(path)
        self.checkpoint = self.path / "checkpoint" / "state.pt"
        self._claim = self.path / "checkpoint" / "job.json"
        self._report = self.path / "training.json"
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
            found: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
            version, job = int(found["format"]), dict(found.get("job", {}))
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path} holds something else. Give a new or empty --out."
            ) from None
        _check_format(version, path)
        wanted = self._head["job"]
        if changed := [key for key in {**job, **wanted} if job.get(key) != wanted.get(key)]:
            raise InputError(
                f"{self.path} holds a training run that differs in: {', '.join(changed)}. "
                "Repeat its command to continue it, or give a new --out."
            )
        return found


def recorded_labels(folder: StrPath) -> list[str] | None:
    """The labels of a model trained here, in logit order."""
    path = Path(folder) / "robuststance.json"
    if not path.is_file():
        return None
    description = json.loads(path.read_text(encoding="utf-8"))
    _check_format(description["format"], path)
    return list(description["labels"])


def _check_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise InputError(f"{path} was written by a newer robuststance. Upgrade to use it.")


def _as_json(value: Mapping[str, Any]) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
